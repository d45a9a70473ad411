"""Where one more weak level would help: a matched filter across the whole range."""

import math
from dataclasses import dataclass, replace

import numpy as np

from benchmark_suite.resonance import Covariance, Floats, Formalism, Ladder, LeastSquares, ReactionKind
from reference_impls.resonance.ladder_bayes.model.posterior import LadderMode, LadderPosterior
from reference_impls.resonance.ladder_bayes.model.prior import LevelPrior, Levels, apparent_width

_EVEN = 30.0  # the width of a level that absorbs evenly, over that of the range
_FAR = 7.0  # in a profile's σ
_MAX_PROBES, _MAX_PEAKS = 4000, 20
_PRIOR_WIDTHS = 3.0  # the 1σ of a probe's Γn before the data, in mean widths
_VISIBLE = 1.5  # a level of this many σ makes a peak of the scan about half the time
_UNSEEN = 2.5  # and one of more would have been among the options
_INVISIBLE_SHARES = 0.02, 0.9  # bounds, which keep every gap possible and every group present
_FINE_POINTS, _SPARE_PROBES = 400, 5  # for placing the probes


@dataclass(frozen=True, eq=False)
class LevelScan:
    """Probe levels with the Γn that each would take, its 1σ, and how wide each looks (eV).

    `held_error` is that 1σ if nothing else may adjust.
    """

    probes: Levels
    error: Floats
    held_error: Floats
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
    prior, probes = posterior.prior, _probes(posterior)
    slope = _responses(posterior, mode, probes).T
    overlap = mode.jacobian[: len(slope)].T @ slope
    absorbed = mode.covariance @ overlap
    loose = (_PRIOR_WIDTHS * prior.mean_width(probes)) ** -2
    information = (slope**2).sum(axis=0) - (overlap * absorbed).sum(axis=0) + loose
    gradient = mode.residuals[: len(slope)] @ slope
    probes["neutron_width"] = -gradient / information
    return LevelScan(probes, information**-0.5, ((slope**2).sum(axis=0) + loose) ** -0.5, prior.reach(probes))


def _responses(posterior: LadderPosterior, mode: LadderMode, probes: Levels) -> Floats:
    """A row for each probe: the derivatives of the data's residuals by its Γn.

    Among the points, that is its profile times the response to an even absorption, which one very broad level gives.
    Beyond them only a wing shows, and the model is asked for each.
    """
    prior, problem, data = posterior.prior, posterior.problem, posterior.problem.data
    is_outside = (probes["energy"] < data.window[0]) | (probes["energy"] > data.window[1])
    middle, inside = probes[[len(probes) // 2]], probes[~is_outside]
    even, breadth = prior.ladder(middle), _EVEN * np.ptp(data.level_range)
    factor = breadth / even.total_width[0]
    even = replace(
        even, capture_width=factor * even.capture_width, further_widths=factor * even.further_widths
    )
    ladder = Ladder.joined(even, prior.ladder(probes[is_outside]))
    plain, ladder = _isolated(problem, ladder) if prior.channels else (problem, ladder)
    plain = plain.weighted([Covariance(np.ones(len(m.value))) for m in data.measurements])
    slopes = plain.linearise(ladder, mode.nuisance, ["neutron_width"], prior.ladder(mode.levels))[1].T

    area = np.pi * breadth / 2 * prior.mean_width(middle) / prior.mean_width(inside)
    natural, parts = prior.ladder(inside).total_width / 2, []
    ends = np.cumsum([len(m.value) for m in data.measurements])
    for m, own in zip(data.measurements, np.split(slopes[: len(ladder)], ends, axis=1), strict=False):
        width = np.hypot(apparent_width(data, m, inside["energy"]), natural)
        distance = ((m.setup.energy - inside["energy"][:, None]) / width[:, None]).astype(np.float32)
        profile = np.exp(-np.minimum(distance**2, _FAR**2) / 2)
        rows = np.empty((len(probes), len(m.value)))
        rows[is_outside] = own[1:]
        rows[~is_outside] = profile * own[0] * (area / width / np.sqrt(2 * np.pi))[:, None]
        parts.append(rows)
    return problem.whiten(parts)


def invisible_share(posterior: LadderPosterior, result: LevelScan) -> Floats:
    """For each group, the Porter-Thomas probability of a level too weak to be a peak of the scan."""
    prior, probes = posterior.prior, result.probes.copy()
    limit = _VISIBLE * result.error * prior.weight[probes["group"]]
    low, high = posterior.problem.data.window
    inside = np.abs(probes["energy"] - (low + high) / 2) <= (high - low) / 2 + result.reach
    shares = []
    for group in prior.groups:
        probes["group"] = group
        ratio = limit / prior.weight[group] / prior.mean_width(probes)
        shares.append(math.erf(np.sqrt(np.median(ratio[inside]) / 2)))
    return np.clip(shares, *_INVISIBLE_SHARES)


def invisible_levels(
    prior: LevelPrior, result: LevelScan, count: int, rng: np.random.Generator
) -> list[Levels]:
    """So many draws of the levels that are too weak to see: those of the prior that would pass unnoticed."""
    (low, high), probes = prior.data.level_range, result.probes
    group = np.repeat(prior.groups, rng.poisson(count * (high - low) / prior.spacing))
    levels = prior.levels(group, rng.uniform(low, high, len(group)), 0.0)
    levels["neutron_width"] = prior.mean_width(levels) * rng.chisquare(1, len(levels))
    levels["further"] = rng.standard_normal(levels["further"].shape)
    error = np.interp(levels["energy"], probes["energy"], result.held_error * prior.weight[probes["group"]])
    size = levels["neutron_width"] * prior.weight[group] / error
    levels = levels[(size < _UNSEEN) & (size**2 < rng.exponential(2, len(size)))]
    owner = rng.integers(count, size=len(levels))
    return [levels[owner == index] for index in range(count)]


def _probes(posterior: LadderPosterior) -> Levels:
    """Levels of no width, about their own reach apart, in the group that shows most."""
    prior, (low, high) = posterior.prior, posterior.problem.data.level_range
    (group,) = prior.strongest(np.array([(low + high) / 2]))["group"]
    fine = np.linspace(low, high, _FINE_POINTS)
    density = 1 / prior.reach(prior.levels(group, fine, 0.0))
    count = np.r_[0, np.cumsum(density[1:] + density[:-1])] * (fine[1] - fine[0]) / 2
    energy = np.interp(
        np.linspace(0, count[-1], min(int(count[-1]) + _SPARE_PROBES, _MAX_PROBES)), count, fine
    )
    return prior.levels(group, energy[1:-1], 0.0)


def _isolated(problem: LeastSquares, probes: Ladder) -> tuple[LeastSquares, Ladder]:
    """The probes as single Breit-Wigner levels of a nuclide of their own, and the problem with that nuclide.

    Through their fission widths they would interfere with the real levels, even with no neutron width.
    """
    data, (place, *label) = problem.data, probes.labels()[0]
    nuclide = data.nuclides[place]
    group = nuclide.group(*label)  # type: ignore[arg-type]
    kept = [i for i, channel in enumerate(group.channels[1:]) if channel.reaction is not ReactionKind.ELASTIC]
    channels = tuple(replace(group.channels[i], external=None) for i in (0, *(1 + i for i in kept)))
    group = replace(group, channels=channels, scatters=False)
    copy = replace(nuclide, fission_channels=0, formalism=Formalism.SINGLE_LEVEL, groups=(group,))

    measurements = []
    for measurement in data.measurements:
        abundances = measurement.setup.composition(data.nuclides)
        setup = replace(measurement.setup, abundances=(*abundances, abundances[place]))
        measurements.append(replace(measurement, setup=setup))
    allowances = replace(data.allowances, reweight=False)  # the covariances are those of `problem`
    widened = replace(
        data, measurements=tuple(measurements), allowances=allowances, others=(*data.others, copy)
    )
    own = replace(probes, further_widths=probes.further_widths[:, kept], sequence=0 * probes.sequence)
    return LeastSquares(widened, problem.model.tolerance).weighted(problem.covariances), own.of_nuclide(
        len(data.nuclides)
    )
