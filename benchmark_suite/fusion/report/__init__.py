"""Figures and report sections."""
