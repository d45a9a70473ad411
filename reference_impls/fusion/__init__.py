"""Reference fitters of barrier distributions."""
