"""A case to try things on."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from benchmark_suite.core.study import Case
    from benchmark_suite.resonance.data import ResonanceData
    from benchmark_suite.resonance.physics.ladder import Ladder


def example_case() -> Case[ResonanceData, Ladder]:
    """The first case of the study `resonance/2.1-C`: five measurements of Ta-181, and their true levels.

    >>> case = example_case()
    >>> len(case.data.measurements), bool(case.truth.inside(case.data.window).all())
    (5, True)
    """
    from .studies import STUDIES  # which a fit process has no other reason to load

    return next(study for study in STUDIES if study.name == "resonance/2.1-C").case(0, 0)
