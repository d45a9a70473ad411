"""Speed benchmarks: `python -m benchmarks [PART]...`."""
