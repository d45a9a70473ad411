"""Draws from the posterior, and what follows from them. Equations are those of docs/methods/barrier-bayes.md."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from benchmark_suite.fusion import BarrierParameters, Floats

from . import layout
from .model import CurveModel
from .modes import Modes
from .noise import NoiseHypotheses

REFIT_STEPS, REFIT_DAMPING = 4, 0.1
CHUNK = 80  # draws whose arrays stay in the cache
ENOUGH_FOR_BANDS = 1600  # draws; a peak's probability needs more
# Eq. 15: the scales of the drift by which σ beyond the data falls short of the model or exceeds it, and Student's ν.
# They were set on the highest points of EXFOR's tables.
SHORTFALL, SURPLUS, DRIFT_DEGREES = 0.15, 0.02, 3
LEAST_LOG, GREATEST_LOG = -200.0, 12.0  # of σ in mb: nothing, and a hundred times any cross section


@dataclass(frozen=True)
class PosteriorDraws:
    """A row for each draw. `normalisation` is its share in an error that the points have in common, unstated."""

    model: CurveModel
    parameters: Floats
    count: NDArray[np.intp]
    noise: NoiseHypotheses
    normalisation: Floats

    @classmethod
    def of(cls, modes: Modes, draws: int, rng: np.random.Generator) -> "PosteriorDraws":
        """Eq. 12, from modes picked by systematic resampling."""
        model, shares = modes.batch.model, (np.arange(draws) + rng.random()) / draws
        picks = np.searchsorted(modes.weights.cumsum()[:-1], shares)
        labels = modes.batch.prior.label[picks // modes.weights.shape[1]]
        picks = picks[labels.argsort(kind="stable")]  # a chunk of like hypotheses has fewer coordinates
        mode, level = np.unravel_index(picks, modes.weights.shape)
        parameters = []
        for chunk in _chunks(draws):
            batch, errors = modes.batch[mode[chunk]].trimmed(), modes.noise.errors[level[chunk]]
            target = model.target + errors * rng.standard_normal(errors.shape)
            anchor = rng.standard_normal(batch.z.shape)
            parameters.append(batch.descend(target, errors, anchor, REFIT_STEPS, REFIT_DAMPING).parameters)
        noise = modes.noise[level]
        normalisation = np.exp(noise.unstated_normalisation(model.data) * rng.standard_normal(draws))
        return cls(model, np.concatenate(parameters), modes.batch.prior.count[mode], noise, normalisation)

    @classmethod
    def pooled(cls, parts: Sequence["PosteriorDraws"]) -> "PosteriorDraws":
        return cls(
            parts[0].model,
            np.concatenate([part.parameters for part in parts]),
            np.concatenate([part.count for part in parts]),
            NoiseHypotheses.joined([part.noise for part in parts]),
            np.concatenate([part.normalisation for part in parts]),
        )

    def thinned(self) -> "PosteriorDraws":
        """To no more than bands need."""
        rows = slice(None, None, -(-len(self.count) // ENOUGH_FOR_BANDS))
        return PosteriorDraws(
            self.model, self.parameters[rows], self.count[rows], self.noise[rows], self.normalisation[rows]
        )

    def distribution(self) -> Floats:
        return self._each(self.model.distribution) * self.normalisation[:, None]

    def fitted(self) -> Floats:
        """The median σ at the data."""
        curve = np.median(self._each(self.model.at_data), axis=0)
        return np.exp(curve) / self.model.weight(self.model.data.energy)

    def predictions(self, rng: np.random.Generator) -> Floats:
        """Eq. 15. A draw has one deviate for all energies, which keeps the bands smooth."""
        model, data = self.model, self.model.data
        energy = np.append(data.predict_at, data.energy[[0, -1]])
        curves = self._each(lambda parameters, count: model.as_measured(parameters, count, energy))
        curve, at_first, at_last = np.split(curves, [-2, -1], axis=1)
        few = slice(None, None, max(len(curve) // CHUNK, 1))
        slope = np.median(model.log_slope(self.parameters[few], self.count[few], data.predict_at), axis=0)
        unquoted = self.noise.beyond_quoted(data, data.predict_at, slope)
        scatter = unquoted * rng.standard_normal((len(curve), 1))

        beyond = [data.predict_at < data.energy[0], data.predict_at > data.energy[-1]]
        change = np.abs(curve - np.select(beyond, [at_first, at_last], curve))
        deviate = rng.standard_t(DRIFT_DEGREES, (len(curve), 1))
        drift = deviate * np.where(deviate < 0, SHORTFALL, SURPLUS) * change / (1 + change)
        logarithm = curve + scatter + drift - np.log(model.weight(data.predict_at))
        return np.exp(logarithm.clip(LEAST_LOG, GREATEST_LOG))

    def barrier_parameters(self) -> BarrierParameters:
        """Eq. 14."""
        parameters, data = self.parameters, self.model.data
        heights, shares = layout.heights(parameters), layout.shares(parameters, self.count)
        curvatures = 2 * np.pi * np.exp(parameters[:, layout.LOG_WIDTHS])
        height = np.vecdot(shares, heights)
        variance = np.vecdot(shares, (heights - height[:, None]) ** 2 + curvatures**2 / 12)
        radius = np.sqrt(self.normalisation * self.model.area(parameters) / (10 * np.pi))  # 10 mb in a fm²
        several = len(data.calibrations) > 1 and self.model.size > layout.SHARED
        return BarrierParameters(
            height,
            None if data.quasi_elastic else radius,
            np.vecdot(shares, curvatures),
            np.sqrt(variance),
            np.exp(parameters[:, layout.NORMALISATIONS]) if several else None,
            parameters[:, layout.OFFSETS] if several else None,
        )

    def _each(self, evaluate: Callable[[Floats, NDArray[np.intp]], Floats]) -> Floats:
        return np.concatenate(
            [evaluate(self.parameters[rows], self.count[rows]) for rows in _chunks(len(self.count))]
        )


def _chunks(draws: int) -> list[slice]:
    return [slice(start, start + CHUNK) for start in range(0, draws, CHUNK)]
