"""Least squares on ladders, and what fitters share."""
