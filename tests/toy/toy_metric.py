"""A metric that another package adds to a domain."""

from benchmark_suite import Metric

BIAS = Metric("bias", "mean signed miss", compute=lambda case, estimate: (estimate.value - case.truth).mean())
