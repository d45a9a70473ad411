"""Fits of measured excitation functions."""
