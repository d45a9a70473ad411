"""The s-wave spins of all the levels of a range, chosen together."""
