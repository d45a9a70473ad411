"""Barriers, their distributions, and a coupled-channels model."""
