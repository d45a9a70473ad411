"""Where one more weak level would help: a matched filter across the whole range."""

import math
from dataclasses import dataclass

import numpy as np

from benchmark_suite.resonance import Floats

from .posterior import LadderMode, LadderPosterior
from .prior import Levels

_BATCH = 64  # probes at once
_MAX_PROBES, _MAX_PEAKS = 4000, 20
_PRIOR_WIDTHS = 3.0  # the 1σ of a probe's Γn before the data, in mean widths
_VISIBLE = 1.5  # a level of this many σ makes a peak of the scan about half the time
_INVISIBLE_SHARES = 0.02, 0.9  # bounds, which keep every gap possible and every group present
_FINE_POINTS, _SPARE_PROBES = 400, 5  # for placing the probes


@dataclass(frozen=True, eq=False)
class LevelScan:
    """Probe levels with the Γn that each would take, its 1σ, and how wide each looks (eV)."""

    probes: Levels
    error: Floats
    reach: Floats

    def peaks(self, significance: float, apart: float) -> Levels:
        """The best probe of each significant stretch, if it is `apart` times its reach from any better one."""
        score, energy = self.significance, self.probes["energy"]
        stretch = np.cumsum(score < significance / 2)
        chosen: list[int] = []
        for index in np.argsort(-score)[: np.sum(score >= significance)]:
            near = np.abs(energy[chosen] - energy[index]) <= apart * self.reach[index]
            if not (near | (stretch[chosen] == stretch[index])).any():
                chosen.append(index)
        return self.probes[chosen[:_MAX_PEAKS]]

    @property
    def significance(self) -> Floats:
        return self.probes["neutron_width"] / self.error


def scan(posterior: LadderPosterior, mode: LadderMode) -> LevelScan:
    """Eq. 12: each probe is fitted alone and linearly, with the mode's own parameters free to adjust."""
    prior, problem = posterior.prior, posterior.problem
    probes = _probes(posterior)
    slopes = []
    for batch in np.array_split(probes, 1 + len(probes) // _BATCH):
        ladder = prior.ladder(np.concatenate([batch, mode.levels]))
        _, jacobian = problem.linearise(ladder, mode.nuisance, ["neutron_width"])
        slopes.append(jacobian[:, problem.layout(ladder, ["neutron_width"]).of_levels(range(len(batch)))])
    slope = np.hstack(slopes)
    overlap = mode.jacobian[: len(slope)].T @ slope
    absorbed = mode.covariance @ overlap
    information = (
        (slope**2).sum(axis=0)
        - (overlap * absorbed).sum(axis=0)
        + (_PRIOR_WIDTHS * prior.mean_width(probes)) ** -2
    )
    gradient = mode.residuals[: len(slope)] @ slope
    probes["neutron_width"] = -gradient / information
    return LevelScan(probes, information**-0.5, prior.reach(probes))


def invisible_share(posterior: LadderPosterior, result: LevelScan) -> Floats:
    """For each group, the Porter-Thomas probability of a level too weak to be a peak of the scan."""
    prior, probes = posterior.prior, result.probes.copy()
    limit = _VISIBLE * result.error * prior.spin_weight[probes["group"]]
    low, high = posterior.problem.data.window
    inside = np.abs(probes["energy"] - (low + high) / 2) <= (high - low) / 2 + result.reach
    shares = []
    for group in prior.groups:
        probes["group"] = group
        ratio = limit / prior.spin_weight[group] / prior.mean_width(probes)
        shares.append(math.erf(np.sqrt(np.median(ratio[inside]) / 2)))
    return np.clip(shares, *_INVISIBLE_SHARES)


def _probes(posterior: LadderPosterior) -> Levels:
    """Levels of no width, about their own reach apart, in the group that shows most."""
    prior, (low, high) = posterior.prior, posterior.problem.data.level_range
    middle = np.array([(low + high) / 2])
    strength = [
        prior.spin_weight[g] * prior.mean_width(prior.levels(g, middle, 0.0))[0] for g in prior.groups
    ]
    group, fine = int(np.argmax(strength)), np.linspace(low, high, _FINE_POINTS)
    density = 1 / prior.reach(prior.levels(group, fine, 0.0))
    count = np.r_[0, np.cumsum(density[1:] + density[:-1])] * (fine[1] - fine[0]) / 2
    energy = np.interp(
        np.linspace(0, count[-1], min(int(count[-1]) + _SPARE_PROBES, _MAX_PROBES)), count, fine
    )
    return prior.levels(group, energy[1:-1], 0.0)
