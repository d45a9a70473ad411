"""Fits of measured transmissions and yields."""
