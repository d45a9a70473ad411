"""The forward model, from a ladder of levels to what a time-of-flight experiment measures."""

import numpy as np

# The model makes and drops arrays of a few MB at every step, which glibc would return to the system and fault in
# again, at a third of the time. Once it has seen a larger block freed it keeps them (mallopt(3), M_MMAP_THRESHOLD).
np.empty(30_000_000, np.uint8)
