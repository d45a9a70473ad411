"""Finding the modes of the posterior, and weighing their combinations."""
