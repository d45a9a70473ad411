"""What evaluators check of an evaluation: its level statistics and its integral quantities."""
