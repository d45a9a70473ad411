"""Where scores become verdicts, baselines and choices of hyperparameters."""
