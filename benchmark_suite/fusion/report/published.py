"""Figures from the public code and results of the barrier-distribution paper's authors, for 10 curves each."""

from typing import NamedTuple


class AuthorsScores(NamedTuple):
    barrier_error: float
    coverage_68: float
    coverage_95: float


def _row(*triples: tuple[float, float, float]) -> dict[str, AuthorsScores]:
    return {
        name: AuthorsScores(*triple)
        for name, triple in zip(("autobnn", "gp", "three-point"), triples, strict=True)
    }


PUBLISHED = {
    "fusion/wong-k0-de0.25-eta1": _row((3.30, 0.79, 0.93), (11.45, 0.39, 0.67), (8.98, 0.42, 0.61)),
    "fusion/wong-k0-de0.5-eta1": _row((3.93, 0.72, 0.90), (17.11, 0.41, 0.70), (9.20, 0.40, 0.59)),
    "fusion/wong-k0-de1-eta1": _row((3.48, 0.63, 0.86), (18.53, 0.39, 0.67), (7.50, 0.47, 0.61)),
    "fusion/wong-k0-de2-eta1": _row((1.82, 0.89, 1.00), (17.21, 0.44, 0.68), (7.73, 0.45, 0.59)),
}
CURVES = 10
