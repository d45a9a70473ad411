"""Where one more weak level would help: a matched filter across the whole range."""

import math
from dataclasses import dataclass

import numpy as np

from benchmark_suite.resonance import Floats

from .posterior import Mode, Posterior
from .prior import Levels

_BATCH = 64  # probes at once
_MAX_PROBES, _MAX_SUMMITS = 4000, 20


@dataclass(frozen=True, eq=False)
class Scan:
    """Probe levels with the Γn that each would take, its 1σ, and how wide each looks (eV)."""

    probes: Levels
    error: Floats
    reach: Floats

    def summits(self, significance: float, apart: float) -> Levels:
        """The best probe of each significant stretch, if it is `apart` times its reach from any better one."""
        score, energy = self.significance, self.probes["energy"]
        stretch = np.cumsum(score < significance / 2)
        chosen: list[int] = []
        for index in np.argsort(-score)[: np.sum(score >= significance)]:
            near = np.abs(energy[chosen] - energy[index]) <= apart * self.reach[index]
            if not (near | (stretch[chosen] == stretch[index])).any():
                chosen.append(index)
        return self.probes[chosen[:_MAX_SUMMITS]]

    @property
    def significance(self) -> Floats:
        return self.probes["neutron_width"] / self.error


def scan(posterior: Posterior, mode: Mode) -> Scan:
    """Each probe is fitted alone and linearly, with the mode's own parameters free to adjust."""
    prior, problem = posterior.prior, posterior.problem
    probes = _probes(posterior)
    slopes = []
    for batch in np.array_split(probes, 1 + len(probes) // _BATCH):
        ladder = prior.ladder(np.concatenate([batch, mode.levels]))
        slopes.append(problem.linearise(ladder, mode.nuisance, ["neutron_width"])[1][:, : len(batch)])
    slope = np.hstack(slopes)
    overlap = mode.jacobian[: len(slope)].T @ slope
    absorbed = mode.covariance @ overlap
    information = (
        (slope**2).sum(axis=0) - (overlap * absorbed).sum(axis=0) + (3 * prior.mean_width(probes)) ** -2
    )
    gradient = mode.residuals[: len(slope)] @ slope
    probes["neutron_width"] = -gradient / information
    return Scan(probes, information**-0.5, prior.reach(probes))


def invisible_share(posterior: Posterior, result: Scan) -> Floats:
    """For each group, the Porter-Thomas probability of a level too weak to be a peak of the scan."""
    prior, probes = posterior.prior, result.probes.copy()
    limit = 1.5 * result.error * prior.spin_weight[probes["group"]]
    low, high = posterior.problem.data.window
    inside = np.abs(probes["energy"] - (low + high) / 2) <= (high - low) / 2 + result.reach
    shares = []
    for group in prior.groups:
        probes["group"] = group
        ratio = limit / prior.spin_weight[group] / prior.mean_width(probes)
        shares.append(math.erf(np.sqrt(np.median(ratio[inside]) / 2)))
    return np.clip(shares, 0.02, 0.9)


def _probes(posterior: Posterior) -> Levels:
    """Levels of no width, about their own reach apart, in the group that shows most."""
    prior, (low, high) = posterior.prior, posterior.problem.data.level_range
    middle = np.array([(low + high) / 2])
    strength = [
        prior.spin_weight[g] * prior.mean_width(prior.levels(g, middle, 0.0))[0] for g in prior.groups
    ]
    group, fine = int(np.argmax(strength)), np.linspace(low, high, 400)
    density = 1 / prior.reach(prior.levels(group, fine, 0.0))
    count = np.r_[0, np.cumsum(density[1:] + density[:-1])] * (fine[1] - fine[0]) / 2
    energy = np.interp(np.linspace(0, count[-1], min(int(count[-1]) + 5, _MAX_PROBES)), count, fine)
    return prior.levels(group, energy[1:-1], 0.0)
