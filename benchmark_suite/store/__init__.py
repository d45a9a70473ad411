"""Where fits and scores are kept, and whether a kept fit still holds."""
