"""Where cases are fitted and scored: in processes of their own, on cores, clusters or elsewhere."""

# For one fit, by default. It stands here, since options need it before NumPy is loaded.
MEMORY_LIMIT_GB = 8.0
