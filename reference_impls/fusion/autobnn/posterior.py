"""From chains over the standardised network to draws of D, in rounds until the chains agree."""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from numpy.typing import NDArray
from numpyro.diagnostics import split_gelman_rubin
from scipy.special import softmax

from benchmark_suite.fusion import BarrierEstimate, Floats, FusionData, distribution_from_log
from reference_impls.fusion.prediction import as_measured

from .network import Frame, PaddedCurve
from .sampler import ChainDraws, Position, Settings, derivatives, draw_readouts, of_curve, run_round

CHUNK = 32  # energies evaluated in one call, so that one compilation serves every grid
MARGIN = 5.0  # MeV by which the penalty reaches beyond the data
CONVERGED = 1.1  # R-hat, over 90% of the grid
STUCK = 99.0  # stands for the infinite R-hat of a chain that never moved
GROWTH = 3  # of the chains' length from one round to the next
# Curves that run side by side. Each number compiles once, and a step of FEW costs a GPU no more than one of 1.
FEW, MANY = 32, 256
LONGEST_OF_MANY = 64  # points; FEW longer curves already fill a GPU


class Inference:
    """One fit of one curve: its standardised data, where its chains stand, and its latest estimate."""

    def __init__(
        self,
        data: FusionData,
        rng: np.random.Generator,
        settings: Settings,
        penalty: float,
        gate_width: float,
    ) -> None:
        self._data, self._settings, self._penalty, self.seed = data, settings, penalty, rng.integers(2**32)
        log = np.log(data.cross_section)
        self._centre, self._unit = data.energy.mean(), data.energy.std()
        self._level, self._scale = log.mean(), max(log.std(), 1e-6)
        columns = (
            self._standard(data.energy),
            (log - self._level) / self._scale,
            self._scale / data.relative_uncertainty,
        )
        x, y, precision = (np.pad(column, (0, settings.length - len(log))) for column in columns)
        span = np.ptp(data.energy)
        scalars: list[Any] = [x[0], span / self._unit, max(span / len(log), gate_width) / self._unit, span]
        self.curve = PaddedCurve._make([x, y, precision, Frame._make(scalars)])
        self.position = Position.unstarted(settings)
        self.estimate: BarrierEstimate | Exception = ValueError("the chains have not run")
        self.log_posterior, self.finished = -np.inf, False

    def conclude(self, draws: ChainDraws, position: Position, rounds: int) -> None:
        """Take a round's draws. A curve whose chains have broken down fails alone."""
        self.position = jax.device_get(position)
        try:
            self.estimate = self._estimate(draws, rounds)
        except (ValueError, IndexError) as error:
            self.estimate, self.finished = error, True
        else:
            self.log_posterior = self.estimate.diagnostics["log_posterior"]
            self.finished = self.estimate.diagnostics["r_hat_90"] <= CONVERGED

    def _estimate(self, draws: ChainDraws, rounds: int) -> BarrierEstimate:
        """The chains leave out the third-derivative prior, which is mild; it then weights their draws."""
        settings, data, grid = self._settings, self._data, self._data.grid
        shape = settings.chains, settings.kept
        margin = round(MARGIN / data.grid_step)
        wide = grid[0] + (grid[1] - grid[0]) * np.arange(-margin, len(grid) + margin)
        wanted = np.concatenate([wide, data.predict_at])
        chunks = np.resize(self._standard(wanted), (-(-len(wanted) // CHUNK), CHUNK))
        readouts, fitted = draw_readouts(self.seed, draws, self.curve, settings.side_by_side)
        values = np.concatenate(
            [
                derivatives(draws, readouts, self.curve.frame, chunk, settings.side_by_side)
                for chunk in chunks
            ],
            axis=-1,
        )
        g, slope, curvature, third = (
            self._scale / self._unit**k * values[:, k, : len(wide)] for k in range(4)
        )
        distribution = distribution_from_log(
            grid,
            *(v[:, margin:-margin] for v in (self._level + g, slope, curvature)),
            quasi_elastic=data.quasi_elastic,
        )

        log_weight = -self._penalty * np.mean(third**2, axis=-1)
        chains = zip(distribution.reshape(*shape, -1), log_weight.reshape(shape), strict=True)
        r_hat = split_gelman_rubin(np.array([chain[_resample(weights)] for chain, weights in chains]))
        r_hat = np.nan_to_num(r_hat, nan=STUCK, posinf=STUCK)
        picks = _resample(log_weight)
        diagnostics = {
            "r_hat_90": np.quantile(r_hat, 0.9),
            "converged_share": np.mean(r_hat <= CONVERGED),
            "rounds": rounds,
            "divergent_share": np.mean(np.asarray(draws.diverged)),
            "effective_share": 1 / np.sum(softmax(log_weight) ** 2) / log_weight.size,
            "log_posterior": np.mean((np.asarray(draws.log_posterior) + log_weight)[picks]),
        }
        median = np.median(np.asarray(fitted)[picks], axis=0)[: len(data.energy)]
        cross_section = np.exp(self._level + self._scale * median)
        further = self._level + self._scale * values[picks, 0, len(wide) : len(wanted)]
        predictions = as_measured(data, further, cross_section, np.random.default_rng(self.seed))
        return BarrierEstimate(
            distribution[picks], cross_section, diagnostics, predictions, quasi_elastic=data.quasi_elastic
        )

    def _standard(self, energy: Floats) -> Floats:
        return (energy - self._centre) / self._unit


def sample(fits: Sequence[Inference], settings: Settings, rounds: int) -> None:
    """Run fits of one length until each has converged, or the rounds are spent."""
    with jax.enable_x64():
        for done in range(rounds):
            for group, size in _groups([fit for fit in fits if not fit.finished], len(fits), settings):
                padded = [
                    (fit.seed, fit.position, fit.curve) for fit in group + group[:1] * (size - len(group))
                ]
                stacked = jax.tree.map(lambda *values: np.stack(values), *padded)
                result = run_round(*stacked, done, settings.thinning * GROWTH**done, settings)
                for index, fit in enumerate(group):
                    draws, position = of_curve(*result, index)
                    fit.conclude(draws, position, rounds=done + 1)


def _groups(fits: list[Inference], total: int, settings: Settings) -> Iterator[tuple[list[Inference], int]]:
    """Those of `total` fits that run together, with the number to which they are padded."""
    while fits:
        size = MANY if len(fits) > 3 * FEW and settings.length <= LONGEST_OF_MANY else FEW
        if jax.default_backend() == "cpu":  # where padding costs
            size = min(total, FEW) if settings.side_by_side else 1
        yield fits[:size], size
        fits = fits[size:]


def _resample(log_weight: Floats) -> NDArray[np.intp]:
    """As many indices as weights, in order, each about as often as its weight says."""
    return np.searchsorted(softmax(log_weight).cumsum(), (np.arange(len(log_weight)) + 0.5) / len(log_weight))
