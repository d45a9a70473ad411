"""Where scores become verdicts, baselines and choices of hyperparameters."""

# An unsure gate may fit this many times its cases. It stands here, since options need it before NumPy is loaded.
BUDGET = 4
