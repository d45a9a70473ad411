"""The numbers by which ENDF-6 names formats and reactions."""

from benchmark_suite.resonance.physics.nuclide import Formalism

FM = 10.0  # in ENDF-6's unit of length, 1e-12 cm

RESOLVED, UNRESOLVED = 1, 2  # LRU
BY_WAVE = {1: Formalism.SINGLE_LEVEL, 2: Formalism.MULTI_LEVEL, 3: Formalism.REICH_MOORE}  # LRF
R_MATRIX = 7  # LRF
REICH_MOORE = 3  # KRM
SAMMY_BACKGROUND = 2  # LBK
LEVEL_BY_LEVEL, GENERAL, COMPACT = 0, 1, 2  # LCOMP
HISTOGRAM, LINEAR = 1, 2  # INT
ELASTIC, CAPTURE, FISSION = 2, 102, (18, 19, 20, 21, 38)  # MT
