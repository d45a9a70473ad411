"""A fitter in a process of its own, seen from outside (`sandbox`) and from inside (`host`)."""
