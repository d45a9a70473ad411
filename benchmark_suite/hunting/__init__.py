"""The search for cases that break a fitter, and the found ones that are kept for later gates."""
