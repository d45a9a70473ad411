"""Where scores become verdicts, baselines and choices of hyperparameters."""

BUDGET = (
    4  # an unsure gate may fit this many times its cases; here, since options need it before NumPy is loaded
)
