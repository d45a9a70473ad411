"""One least-squares fit of all the levels and points of a range."""
