"""True ladders, their measurement, and the studies made of them."""
