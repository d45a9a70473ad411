"""Doppler broadening by the exact free-gas kernel. Equation numbers are those of docs/methods/doppler.md."""

from .broadening import BOLTZMANN, Doppler, doppler_width

__all__ = ["BOLTZMANN", "Doppler", "doppler_width"]
