"""True excitation functions, their measurement, and the studies made of them."""
