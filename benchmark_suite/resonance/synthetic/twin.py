"""Synthetic twins of a user's measurements, and their what-if variants."""

from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Study
from benchmark_suite.measured.twins import twin_studies
from benchmark_suite.resonance.allowances import Allowances, mean_spacing
from benchmark_suite.resonance.covariance import Covariance
from benchmark_suite.resonance.data import Measurement, ResonanceData
from benchmark_suite.resonance.files.description import restricted
from benchmark_suite.resonance.files.toml.reader import WhatIfTable, read_description
from benchmark_suite.resonance.inference.reweighting import covariance_at
from benchmark_suite.resonance.physics.setup import MultipleScattering, Setup

from .experiment import Experiment
from .studies import TIERS

MAX_LEVELS = 100  # expected in a twin's window, which a fitter gets whole


@dataclass(frozen=True, eq=False)
class Replica:
    """An instrument whose errors depend on energy and value as those of a real measurement do."""

    setup: Setup
    original: Measurement
    allowances: Allowances
    beam_time: float = 1.0

    def measure(self, truth: Floats, rng: np.random.Generator) -> Measurement:
        scale, background = rng.normal([1, 0], [self.allowances.normalisation, self.allowances.background])
        mean = scale * truth + background
        errors = self._covariance(mean)
        value = rng.normal(mean, errors.statistical) + errors.systematic @ rng.normal(
            size=errors.systematic.shape[1]
        )
        # Errors evaluated at the truth would reveal it.
        return Measurement(self.setup, value, self._covariance(value))

    def _covariance(self, value: Floats) -> Covariance:
        covariance = covariance_at(self.original, self.original.value, instead=value)
        return replace(covariance, statistical=covariance.statistical / np.sqrt(self.beam_time))


def load_studies(path: Path, data_dir: Path | None) -> list[Study]:
    """The twin and a study for each what-if table, all with the same true ladders."""
    description = read_description(path, data_dir)
    data = restricted(description.data, description.data.window)
    if (levels := np.ptp(data.window) / mean_spacing(data.averages)) > MAX_LEVELS:
        raise InputError(
            f"{path}: the window holds about {levels:.0f} levels; a twin's limit is {MAX_LEVELS}"
        )
    return twin_studies(
        "resonance", path, partial(_experiment, data), WhatIfTable(), description.what_ifs, TIERS
    )


def _experiment(data: ResonanceData, name: str, what_if: WhatIfTable) -> Experiment:
    names = [measurement.setup.name for measurement in data.measurements]
    beam_time = (
        what_if.beam_time if isinstance(what_if.beam_time, dict) else dict.fromkeys(names, what_if.beam_time)
    )
    if unknown := {*beam_time, *what_if.thickness, *what_if.temperature, *what_if.without}.difference(names):
        raise InputError(
            f"no measurement in the window is named {min(unknown)!r}; there are {', '.join(names)}"
        )
    # A twin's clocks are right, and it has no levels beyond the margin.
    allowances = replace(data.allowances, time_offset=0.0, scattering=0.0)
    instruments = []
    for label, original in zip(names, data.measurements, strict=True):
        setup = replace(
            original.setup,
            thickness=what_if.thickness.get(label, original.setup.thickness),
            temperature=what_if.temperature.get(label, original.setup.temperature),
            multiple_scattering=_scattering(data, original.setup),
        )
        if label not in what_if.without:
            instruments.append(Replica(setup, original, allowances, beam_time.get(label, 1.0)))
    if not instruments:
        raise InputError("no measurement is left")
    return Experiment(
        name,
        data.nuclide,
        data.window,
        data.averages,
        tuple(instruments),
        allowances,
        others=data.others,
        known=data.known,
    )


def _scattering(data: ResonanceData, setup: Setup) -> MultipleScattering:
    """Baselines hold the twins of a single nuclide with the series, which its fitters then use too."""
    return "series" if setup.multiple_scattering is True and not data.others else setup.multiple_scattering
