"""From chains over the standardised network to draws of D, with their convergence diagnostics."""

import jax
import numpy as np
from numpy.typing import NDArray
from numpyro.diagnostics import split_gelman_rubin
from scipy.special import softmax

from benchmark_suite.fusion import BarrierEstimate, FusionData, distribution_from_log

from .network import Curve, Frame
from .sampler import Settings, derivatives, draw_readouts, run_chain

Array = NDArray[np.float64]

CHUNK = 32  # energies evaluated in one call, so that one compilation serves every grid
MARGIN = 25  # grid steps by which the penalty reaches beyond the data: 5 MeV


def sample(
    data: FusionData, rng: np.random.Generator, settings: Settings, penalty: float, gate_width: float
) -> BarrierEstimate:
    """The chains leave out the third-derivative prior, which is mild; it then weights their draws."""
    log = np.log(data.cross_section)
    centre, unit, level, scale = data.energy.mean(), data.energy.std(), log.mean(), max(log.std(), 1e-6)
    columns = (data.energy - centre) / unit, (log - level) / scale, scale / data.relative_uncertainty
    x, y, precision = (np.pad(column, (0, settings.length - len(log))) for column in columns)
    span = np.ptp(data.energy)
    frame = Frame(*jax.device_put([x[0], span / unit, max(span / len(log), gate_width) / unit, span]))
    curve = Curve._make(jax.device_put((x, y, precision, frame)))

    grid = data.grid
    wide = grid[0] + (grid[1] - grid[0]) * np.arange(-MARGIN, len(grid) + MARGIN)
    chunks = np.resize((wide - centre) / unit, (-(-len(wide) // CHUNK), CHUNK))
    values, fitted, log_posterior, diverged = [], [], [], []
    for key in jax.random.split(jax.random.key(rng.integers(2**32)), (settings.chains, 2)):
        draws = run_chain(key[0], curve, settings)
        readouts, at_data = draw_readouts(key[1], draws, curve)
        values.append(
            np.concatenate([derivatives(draws, readouts, frame, chunk) for chunk in chunks], axis=-1)
        )
        fitted.append(at_data)
        log_posterior.append(draws.log_posterior)
        diverged.append(draws.diverged)
    g, slope, curvature, third = (scale / unit**k * np.array(values)[:, :, k, : len(wide)] for k in range(4))
    distribution = distribution_from_log(
        grid, *(v[..., MARGIN:-MARGIN] for v in (level + g, slope, curvature))
    )

    log_weight = -penalty * np.mean(third**2, axis=-1)
    r_hat = split_gelman_rubin(
        np.array([d[_resample(w)] for d, w in zip(distribution, log_weight, strict=True)])
    )
    r_hat = np.nan_to_num(r_hat, nan=99.0, posinf=99.0)  # of a chain that never moved
    picks = np.unravel_index(_resample(log_weight.ravel()), log_weight.shape)
    diagnostics = {
        "r_hat_90": np.quantile(r_hat, 0.9),
        "converged_share": np.mean(r_hat <= 1.1),
        "divergent_share": np.mean(diverged),
        "effective_share": 1 / np.sum(softmax(log_weight) ** 2) / log_weight.size,
        "log_posterior": np.mean((np.array(log_posterior) + log_weight)[picks]),
    }
    cross_section = np.exp(level + scale * np.median(np.array(fitted)[picks], axis=0)[: len(log)])
    return BarrierEstimate(distribution[picks], cross_section, diagnostics)


def _resample(log_weight: Array) -> NDArray[np.intp]:
    """As many indices as weights, in order, each about as often as its weight says."""
    return np.searchsorted(softmax(log_weight).cumsum(), (np.arange(len(log_weight)) + 0.5) / len(log_weight))
