"""fitgate: synthetic experiments with a known truth, and a regression gate for their fitters."""
