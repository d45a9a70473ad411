"""The paper's studies: five measurements of Ta-181 at RPI, from 202 to 227 eV."""

from dataclasses import replace

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.study import Study
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import SpinGroup
from benchmark_suite.resonance.physics.nuclide import Nuclide
from benchmark_suite.resonance.physics.resolution.flight import flight_energy, flight_time
from benchmark_suite.resonance.physics.resolution.orr import LithiumGlass, OrrResolution
from benchmark_suite.resonance.physics.setup import Setup

from .experiment import Experiment
from .laboratory import BeamRun, CaptureCounts, Instrument, TransmissionCounts

TIERS = {"smoke": 2, "ci": 30, "paper": 500}
WINDOW = (202.0, 227.0)
TANTALUM = Nuclide(awr=179.3936, spin=3.5, radius_fm=8.127)
SPIN_3 = SpinGroup(l=0, j=3, spacing=9.003, reduced_neutron_width=0.45256, capture_width=0.064)
SPIN_4 = SpinGroup(l=0, j=4, spacing=8.3031, reduced_neutron_width=0.33224, capture_width=0.064)

_TRANSMISSION_SAMPLES = {
    "1 mm": (0.00566, BeamRun(2.909e7, (1.653, 0.024), (123.95, 0.82))),
    "3 mm": (0.017131, BeamRun(2.940e7, (1.519, 0.022), (120.98, 0.80))),
    "6 mm": (0.03356, BeamRun(2.939e7, (1.367, 0.023), (116.40, 0.79))),
}
_CAPTURE_SAMPLES = {"1 mm": 0.005631, "2 mm": 0.011179}
_NARROWER_ABOVE = 216.16  # eV; transmission channels are half as wide from here on


def rpi_instruments(
    window: tuple[float, float] = WINDOW, exponent_error: float = 0.006
) -> tuple[Instrument, ...]:
    """Three transmission and two capture measurements. `exponent_error` is the 1σ of the background's b."""
    far, near = OrrResolution(100.13, 14.965, detector=LithiumGlass()), OrrResolution(45.27, 8.8)
    transmission = [
        TransmissionCounts(
            Setup(f"transmission {label}", "transmission", _channels(window, far, 204.8), thickness, far),
            sample=run,
            open_beam=BeamRun(1.99e7, (1.882, 0.043), (126.48, 1.0)),
            amplitude=(26270.0, 383.0),
            exponent=(0.895, exponent_error),
            correlation=0.993,
            monitor=0.01,
            open_rate=308.0,
            flux_exponent=0.62,
        )
        for label, (thickness, run) in _TRANSMISSION_SAMPLES.items()
    ]
    capture = [
        CaptureCounts(
            Setup(f"capture {label}", "capture", _channels(window, near, 102.4), thickness, near),
            unit_counts=85.0,
            background_counts=2.5,
            normalisation=0.0384,
        )
        for label, thickness in _CAPTURE_SAMPLES.items()
    ]
    return (*transmission, *capture)


def _channels(window: tuple[float, float], resolution: OrrResolution, slow_width: float) -> Floats:
    """Energies of channels that are `slow_width` ns wide at low energy, and 102.4 ns at high."""
    last, change, first = flight_time([window[0], _NARROWER_ABOVE, window[1]], resolution.flight_path)
    time = np.concatenate(
        [np.arange(change + slow_width / 2, last, slow_width), np.arange(change - 51.2, first, -102.4)]
    )
    return np.sort(flight_energy(time[(time > first) & (time < last)], resolution.flight_path))


def diagonal_covariance(data: ResonanceData) -> ResonanceData:
    measurements = tuple(replace(m, covariance=m.covariance.diagonal()) for m in data.measurements)
    return replace(data, measurements=measurements)


def wrong_capture_width(data: ResonanceData) -> ResonanceData:
    averages = tuple(replace(group, capture_width=1.1 * group.capture_width) for group in data.averages)
    return replace(data, averages=averages)


def _dataset(name: str, *averages: SpinGroup, exponent_error: float = 0.006) -> Experiment:
    return Experiment(
        f"resonance/{name}", TANTALUM, WINDOW, averages, rpi_instruments(WINDOW, exponent_error)
    )


_A, _B = (_dataset(name, SPIN_3) for name in "AB")
_C, _D = (_dataset(name, SPIN_3, SPIN_4) for name in "CD")
_PPP = _dataset("ppp", SPIN_3, SPIN_4, exponent_error=0.06)

STUDIES = tuple(
    Study(f"resonance/{label}", description, dataset, tell, TIERS)
    for label, description, dataset, tell in [
        ("1.1-A", "One spin group, training set", _A, None),
        ("1.1-B", "One spin group, validation set", _B, None),
        ("1.2-A", "One spin group, told only the diagonal of the covariance", _A, diagonal_covariance),
        ("1.3-A", "One spin group, told an average capture width 10% too large", _A, wrong_capture_width),
        ("2.1-C", "Two spin groups, training set", _C, None),
        ("2.1-D", "Two spin groups, validation set", _D, None),
        ("2.2-C", "Two spin groups, told only the diagonal of the covariance", _C, diagonal_covariance),
        (
            "ppp",
            "Two spin groups, with a background uncertain enough for Peelle's Pertinent Puzzle",
            _PPP,
            None,
        ),
    ]
)
