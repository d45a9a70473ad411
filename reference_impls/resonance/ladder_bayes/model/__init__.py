"""The posterior: the priors of levels and of flaws, the noise, and its modes."""
