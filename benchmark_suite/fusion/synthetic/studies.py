"""The paper's 16 Wong datasets, five whose truths no fitter contains, and those with the flaws of real tables."""

from benchmark_suite.core.study import Dataset, Study

from .curves import CcfullCurves, CoupledCurves, RealisticCurves, Scan, WongCurves
from .flaws import FLAWS, FlawedCurves
from .truths import Coupling

TIERS = {"smoke": 2, "ci": 30, "paper": 100}


def _study(dataset: Dataset, description: str) -> Study:
    return Study(dataset.name, description, dataset, tiers=TIERS)


def _wong(kappa: float, step: float, percent: int, suffix: str = "") -> Study:
    name = f"fusion/wong-k{kappa:g}-de{step:g}-eta{percent}{suffix}"
    description = f"Wong barriers; steps of {step:g} MeV with κ = {kappa:g}; {percent}% noise"
    return _study(WongCurves(name, Scan(step, kappa, percent / 100)), description)


STUDIES = (
    *(_wong(0, step, percent) for percent in (1, 2) for step in (0.25, 0.5, 1, 2)),
    *(_wong(kappa, step, 1, "" if kappa else "-b") for step in (0.5, 1) for kappa in (0, 0.25, 0.5, 0.75)),
    *(
        _study(
            CoupledCurves(f"fusion/coupled-{coupling}", coupling),
            f"Random systems with {coupling} couplings; steps of 0.5 MeV; 1% noise",
        )
        for coupling in Coupling
    ),
    _study(CcfullCurves("fusion/ccfull"), "Five CCFULL calculations; steps of 0.5 MeV; 1% noise"),
    _study(
        RealisticCurves("fusion/realistic"),
        "Random coupled systems; uneven steps, and understated errors that grow below the barrier",
    ),
    *(
        _study(FlawedCurves(f"fusion/flawed-{name}", name), f"Random coupled systems; {flaw.description}")
        for name, flaw in FLAWS.items()
    ),
)
