"""Studies, fits, the store, baselines and verdicts. Knows no physics and no pytest."""
