"""What a joint fit says: its covariance, ladders drawn from that, and the error of each level."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.linalg import cholesky, lapack

from benchmark_suite.core.checks import Floats
from benchmark_suite.resonance.data import LevelUncertainty, ResonanceEstimate
from benchmark_suite.resonance.inference.flaws import flaws_found
from benchmark_suite.resonance.physics.layout import FURTHER, PARAMETERS, Nuisance, NuisanceKind

from .joint.fit import FitPoint

SAMPLES = 80
_LEAST_SHARE = 0.01  # of its fitted value, below which no width is drawn
_BLEND_CAPTURE = 1.5  # the share by which a blend's capture width is too small, as `resonance/range` has it


def bare_estimate(point: FitPoint) -> ResonanceEstimate:
    """The levels and the nuisances, without uncertainties."""
    named = {each.name: value for each, value in point.unknowns.nuisances(point.vector).items()}
    return ResonanceEstimate(point.ladder, nuisances=named)


def posterior(
    point: FitPoint, existence: Floats, spin_probability: Floats, rng: np.random.Generator
) -> ResonanceEstimate:
    """With Laplace's approximation at the given spins. The probabilities are those of the proposed levels."""
    unknowns, layout = point.unknowns, point.unknowns.layout
    root = np.column_stack([_covariance_root(point)[: layout.size], _hidden_capture(point)])
    errors = np.sqrt(np.vecdot(root, root))
    draws = _draws(point, root, rng)
    uncertainty = _level_uncertainty(point, root, errors, existence, spin_probability)
    estimate, allowed = bare_estimate(point), unknowns.allowed
    pull_errors = errors[layout.nuisance_columns] / list(allowed.priors.values())
    root = _without_radius(point, root)
    return replace(
        estimate,
        remarks=tuple(flaws_found(allowed, allowed.vector(estimate.nuisances), pull_errors)),
        samples=tuple(map(unknowns.ladder, draws)),
        uncertainty=uncertainty,
        nuisance_samples={each.name: draws[:, layout.column_of[each]] for each in layout.nuisances},
        covariance=root @ root.T,
    )


def _draws(point: FitPoint, root: Floats, rng: np.random.Generator) -> Floats:
    """A row for each sample. Successive ones answer opposite noise, which steadies their mean."""
    layout = point.unknowns.layout
    steps = rng.standard_normal((SAMPLES // 2, root.shape[1])) @ root.T
    draws = point.vector[: layout.size] + np.stack([steps, -steps], axis=1).reshape(SAMPLES, -1)
    for width in layout.columns("neutron_width"), layout.columns("capture_width"):
        draws[:, width] = np.maximum(draws[:, width], _LEAST_SHARE * point.vector[width])
    return draws


def _level_uncertainty(
    point: FitPoint, root: Floats, errors: Floats, existence: Floats, spin_probability: Floats
) -> LevelUncertainty:
    ladder, layout = point.ladder, point.unknowns.layout
    energy, neutron, capture, *_ = layout.by_level(errors)
    further = None
    if layout.channels:
        amplitudes = root[layout.columns(FURTHER)].reshape(layout.channels, len(ladder), root.shape[1])
        further = np.linalg.norm(np.einsum("lc,cln->ln", 2 * ladder.further_amplitudes, amplitudes), axis=1)
    # A stand-in for distant levels is no level at all.
    distant = 0, len(ladder) - point.unknowns.count
    existence, spin_probability = np.pad(existence, distant), np.pad(spin_probability, distant)
    # With the other spin, a level would keep its gΓn.
    other_spin = np.sqrt((1 - spin_probability) * (existence > 0)) * ladder.neutron_width / (ladder.j + 0.5)
    neutron = np.hypot(neutron, other_spin)
    return LevelUncertainty(energy, neutron, capture, existence, spin_probability, further)


def _hidden_capture(point: FitPoint) -> Floats:
    """An error that all capture widths share, since two levels capture more than one of their joint gΓn."""
    layout = point.unknowns.layout
    error = np.zeros(layout.size)
    error[layout.columns("capture_width")] = _BLEND_CAPTURE * point.blending() * point.ladder.capture_width
    return error


def _covariance_root(point: FitPoint) -> Floats:
    """A matrix whose product with its transpose is the covariance. This alone is not linear in the range."""
    scale = point.precision.diagonal() ** -0.5
    correlation = (point.precision * scale * scale[:, None]).toarray(order="F")
    inverse, _ = lapack.dtrtri(cholesky(correlation, overwrite_a=True), overwrite_c=True)
    inverse *= scale[:, None]
    return np.asarray(inverse)


def _without_radius(point: FitPoint, root: Floats) -> Floats:
    """The levels' rows, in which the farthest distant ones turn the phase as the radius would have: Eq. 10."""
    unknowns, ladder, layout = point.unknowns, point.ladder, point.unknowns.layout
    column = layout.column_of.get(Nuisance(NuisanceKind.RADIUS))
    if column is not None:
        distance, centre = unknowns.distant.distance, np.mean(unknowns.data.window)
        for level in unknowns.count + np.flatnonzero(distance == distance.max(initial=0)):
            nuclide, energy = unknowns.data.nuclides[ladder.nuclide[level]], ladder.energy[level]
            channel = nuclide.group(0, ladder.j[level], ladder.sequence[level]).channels[0]
            phase = channel.phase(nuclide.awr, np.array([centre]))[0] * np.sqrt(abs(energy) / centre)
            row = layout.of_levels([level])[PARAMETERS.index("neutron_width")]
            root[row] -= phase * (energy - centre) * root[column]
    return root[layout.level_columns]
