"""The forward model, from a ladder of levels to what a time-of-flight experiment measures."""
