"""What is derived from data or from an estimate."""
