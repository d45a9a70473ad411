"""Resonances: the physics, generator, scores and fitters, on the paper's window and on ten times its width."""

import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from benchmark_suite.core.study import Case, stream
from benchmark_suite.resonance import (
    PARAMETERS,
    ForwardModel,
    Ladder,
    ResonanceData,
    ResonanceEstimate,
    cross_sections,
)
from benchmark_suite.resonance.metrics import TEMPERATURE, score
from benchmark_suite.resonance.synthetic.experiment import Experiment
from benchmark_suite.resonance.synthetic.studies import SPIN_3, SPIN_4, TANTALUM, rpi_instruments
from reference_impls.resonance import ladder_bayes, start_from_true

from .timing import Timing, cpu_seconds

Window = tuple[float, float]
WINDOWS = (202.0, 227.0), (202.0, 452.0)


def measure() -> Iterator[Timing]:
    usual, tenfold = _both(_cross_sections, 100)
    peer = _nereids(WINDOWS[0])
    yield Timing(
        "cross_sections, 11 new levels at 2500 energies", usual, tenfold, f"{peer / usual:.0f} times nereids"
    )
    yield Timing("nereids, the same", peer)
    yield Timing("five measurements with their Jacobian, 6 levels", *_both(partial(_jacobian, False), 100))
    times = _both(partial(_jacobian, True), 100)
    yield Timing("the same with multiple scattering", *times, f"{_peak_megabytes():.0f} MB at ten times")
    yield Timing("resonance generator, a case", *_both(_generator, 50))
    yield Timing("resonance scores, one ladder", *_both(_scores, 50))
    yield Timing("start-from-true, a case generated, fitted and scored", *_both(_whole_case, 50))

    # Wider ranges reach ladder-bayes as windows of about this width.
    for groups, label in (1, "one spin group"), (2, "two spin groups"):
        cases = [_case(_experiment(WINDOWS[0], groups), index) for index in range(12)]
        yield Timing(f"ladder-bayes, {label}", cpu_seconds(partial(_ladder_bayes, cases), 11))
    estimate = _ladder_bayes(cases, 0)
    yield Timing("resonance scores, 80 sampled ladders", cpu_seconds(lambda _: score(cases[0], estimate)))


def _both(timed: Callable[[Window, int], float], repeats: int) -> tuple[float, float]:
    return timed(WINDOWS[0], repeats), timed(WINDOWS[1], repeats // 10)


def _ladders(window: Window, levels: int, repeats: int) -> list[Ladder]:
    """Random ladders with this many levels in each 25 eV."""
    rng, size = np.random.default_rng(0), round(levels * np.ptp(window) / 25)
    return [
        Ladder(rng.uniform(*window, size), 0, rng.choice([3, 4], size), 0.02 * rng.chisquare(1, size), 0.064)
        for _ in range(repeats + 1)
    ]


def _cross_sections(window: Window, repeats: int) -> float:
    ladders, grid = _ladders(window, 11, repeats), np.arange(*window, 0.01)
    return cpu_seconds(lambda i: cross_sections(TANTALUM, ladders[i], grid, TEMPERATURE), repeats)


def _nereids(window: Window) -> float:
    import nereids

    ladders, grid = _ladders(window, 11, 5), np.arange(window[0] - 2, window[1] + 2, 0.01)

    def work(index: int) -> object:
        energy, _, j, neutron, capture = ladders[index].table().tolist()
        levels = list(zip(energy, j, neutron, capture, strict=True))
        nuclide = nereids.create_resonance_data(
            73, 181, TANTALUM.awr, TANTALUM.radius_fm, levels, target_spin=3.5
        )
        cold = nereids.cross_sections(grid, nuclide)
        return [
            nereids.doppler_broaden(grid, cold[name], TANTALUM.awr, TEMPERATURE)
            for name in ("elastic", "capture")
        ]

    return cpu_seconds(work)


def _jacobian(multiple_scattering: bool, window: Window, repeats: int) -> float:
    setups = [
        replace(each.setup, multiple_scattering=multiple_scattering) for each in rpi_instruments(window)
    ]
    model, ladders = ForwardModel(TANTALUM, setups), _ladders(window, 6, repeats)
    return cpu_seconds(lambda i: model.jets(ladders[i], PARAMETERS), repeats)


def _peak_megabytes() -> float:
    """Of a wide window that no table is cached for."""
    tracemalloc.start()
    _jacobian(True, (WINDOWS[1][0], WINDOWS[1][1] + 1), 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def _experiment(window: Window, groups: int = 2) -> Experiment:
    return Experiment("benchmark", TANTALUM, window, (SPIN_3, SPIN_4)[:groups], rpi_instruments(window))


def _case(experiment: Experiment, index: int) -> Case[ResonanceData, Ladder]:
    return experiment.generate(stream("benchmark", index))


def _generator(window: Window, repeats: int) -> float:
    return cpu_seconds(partial(_case, _experiment(window)), repeats)


def _scores(window: Window, repeats: int) -> float:
    case = _case(_experiment(window), 0)
    return cpu_seconds(lambda _: score(case, ResonanceEstimate(case.truth)), repeats)


def _whole_case(window: Window, repeats: int) -> float:
    experiment = _experiment(window)

    def work(index: int) -> object:
        case = _case(experiment, index)
        return score(case, start_from_true.fit(case.data, np.random.default_rng(0), truth=case.truth))

    return cpu_seconds(work, repeats)


def _ladder_bayes(cases: list[Case[ResonanceData, Ladder]], index: int) -> ResonanceEstimate:
    return ladder_bayes.fit(cases[index].data, np.random.default_rng(index))
