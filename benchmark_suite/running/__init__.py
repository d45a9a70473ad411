"""Where cases are fitted and scored: in processes of their own, on cores, clusters or elsewhere."""
