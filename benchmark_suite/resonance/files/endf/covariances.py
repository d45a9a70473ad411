"""The covariance of resolved resonance parameters (MF 32, MT 151).

That of the unresolved range, and the scattering radius's uncertainty, are passed over.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.evaluation import Evaluation
from benchmark_suite.resonance.physics.banded import Indices
from benchmark_suite.resonance.physics.layout import PARAMETERS

from .codes import BY_WAVE, COMPACT, GENERAL, LEVEL_BY_LEVEL, R_MATRIX, RESOLVED
from .resonances import Records, section_records

MAX_PARAMETERS = 20_000  # whose dense covariance takes 3.2 GB
_SAME_ENERGY = 1e-4  # the share by which Files 2 and 32 may round a level's energy differently
_SAME_WIDTH = 0.2  # and by which most of their widths may differ
_LINE = 6  # numbers
_ON_A_LINE = {2: 18, 3: 13, 4: 11, 5: 9, 6: 8}  # correlations, by NDIGIT
# Where a row has the energy, and the neutron, capture and further widths.
_REICH_MOORE_ROW, _BREIT_WIGNER_ROW = [0, 2, 3, 4, 5], [0, 3, 4, 5]
_REICH_MOORE = 3  # LRF


class _Block(NamedTuple):
    """Levels, and the covariance of their parameters, level by level.

    `values` has a row for each level: its energy, and its neutron, capture and further widths. `places` is shaped
    like it, and holds where each stands in `matrix`, or -1. `j` is NaN where the format does not repeat it.
    """

    values: Floats
    j: Floats
    places: Indices
    matrix: Floats


def read_covariance(path: Path, section: dict[int, str], evaluation: Evaluation) -> Floats:
    """That of the evaluation's parameters, from the section's lines. What it does not list is known exactly."""
    size = evaluation.layout.size
    if size > MAX_PARAMETERS:
        raise InputError(f"{path}: File 32 can be read for {MAX_PARAMETERS:,} parameters, not {size:,}")
    covariance = np.zeros((size, size))
    with section_records(path, section, "covariances of resonance parameters") as records:
        for candidates, block in _blocks(records, evaluation):
            _add(covariance, evaluation, _matched(evaluation, candidates, block), block)
    return covariance


def _blocks(records: Records, evaluation: Evaluation) -> Iterator[tuple[Indices, _Block]]:
    """Each with the levels of File 2 that it may speak of."""
    isotopes = evaluation.places_of_isotopes()
    if (count := records.control()[4]) != len(isotopes):
        raise InputError(f"File 32 has {count} isotopes, where File 2 resolves {len(isotopes)}")
    for places in isotopes:
        for _ in range(records.control()[4]):
            low, high, kind, layout, varying_radius, _ = records.control()
            for _ in range(records.control()[5] if varying_radius else 0):
                records.rows(1)
            if kind != RESOLVED:
                for _ in range(records.control()[4] + 1):
                    records.rows(1)
                continue
            limits = np.array([evaluation.ranges[place].limits for place in places])
            overlap = np.minimum(limits[:, 1], high) - np.maximum(limits[:, 0], low)
            (candidates,) = np.nonzero(evaluation.parameters.nuclide == places[overlap.argmax()])
            yield from ((candidates, block) for block in _range(records, layout) if len(block.values))


def _range(records: Records, layout: int) -> Iterator[_Block]:
    if layout != R_MATRIX and layout not in BY_WAVE:
        raise InputError(f"File 32 is not implemented for LRF = {layout}")
    *_, form, count, has_radius = records.control()
    if has_radius:
        _ = records.rows(1) if layout in (_REICH_MOORE, R_MATRIX) else records.control()
    row = _REICH_MOORE_ROW if layout == _REICH_MOORE else _BREIT_WIGNER_ROW
    if form == GENERAL:
        *_, blocks, long_range = records.control()
        if long_range:
            raise InputError("long-range covariances (NLRS > 0) are not implemented")
        for _ in range(blocks):
            yield _general_groups(records) if layout == R_MATRIX else _general_waves(records, row)
    elif form == COMPACT:
        yield _compact_groups(records, count) if layout == R_MATRIX else _compact_waves(records, row)
    elif form == LEVEL_BY_LEVEL and layout < _REICH_MOORE:
        yield from (_level_by_level(records) for _ in range(count))
    else:
        raise InputError(f"File 32 is not implemented for LCOMP = {form} with LRF = {layout}")


def _level_by_level(records: Records) -> _Block:
    """After a level's six numbers come the variance of its energy, and the lower triangle of its three widths."""
    rows = records.rows(3 * _LINE)[1]
    matrices = np.zeros((len(rows), 4, 4))
    matrices[:, 0, 0] = rows[:, 6]
    below, beside = np.tril_indices(3)
    matrices[:, 1 + below, 1 + beside] = matrices[:, 1 + beside, 1 + below] = rows[:, 7:13]
    return _of_waves(rows, _BREIT_WIGNER_ROW, 4, block_diag(*matrices))


def _general_waves(records: Records, row: list[int]) -> _Block:
    (_, _, varied, _, _, count), numbers = records.rows(1)
    levels, triangle = np.split(numbers.ravel(), [_LINE * count])
    return _of_waves(levels.reshape(-1, _LINE), row, varied, _symmetric(triangle, varied * count))


def _compact_waves(records: Records, row: list[int]) -> _Block:
    levels, sigma = np.hsplit(records.rows(2 * _LINE)[1], 2)
    correlation = _correlation(records)
    varied = len(correlation) // max(len(levels), 1)
    sigma = sigma[:, row[:varied]].ravel()
    return _of_waves(levels, row, varied, correlation * np.outer(sigma, sigma))


def _of_waves(levels: Floats, row: list[int], varied: int, matrix: Floats) -> _Block:
    """A competitive width, which is a fifth parameter of Breit-Wigner levels, is left out."""
    places = np.arange(varied * len(levels)).reshape(len(levels), varied)[:, : len(row)]
    places = np.pad(places, [(0, 0), (0, len(row) - places.shape[1])], constant_values=-1)
    return _Block(levels[:, row], np.abs(levels[:, 1]), places, matrix)


def _general_groups(records: Records) -> _Block:
    groups = []
    for _ in range(records.control()[2]):
        (_, _, channels, count, _, _), numbers = records.rows()
        groups.append(_padded(numbers, count, 1, channels)[:, 0])
    (*_, size), triangle = records.rows(1)
    return _of_groups(groups, [np.nan] * len(groups), _symmetric(triangle.ravel(), size))


def _compact_groups(records: Records, count: int) -> _Block:
    records.rows()  # the particle pairs
    groups, spins, sigmas = [], [], []
    for _ in range(count):
        (j, *_, channels), _ = records.rows()
        (*_, levels, _, _), numbers = records.rows()
        values, sigma = _padded(numbers, levels, 2, channels).swapaxes(0, 1)
        groups.append(values)
        spins.append(abs(j))
        sigmas.append(sigma.ravel())
    sigma = np.concatenate(sigmas)
    return _of_groups(groups, spins, _correlation(records) * np.outer(sigma, sigma))


def _padded(numbers: Floats, count: int, rows: int, channels: int) -> Floats:
    """Each level has this many rows of its energy and its widths, and each row fills whole lines."""
    length = _LINE * (channels // _LINE + 1)
    return numbers.ravel()[: count * rows * length].reshape(count, rows, length)[..., : channels + 1]


def _of_groups(groups: list[Floats], spins: list[float], matrix: Floats) -> _Block:
    """Capture is taken to be each group's first channel, with the elastic ones next."""
    width = max(len(PARAMETERS), *(group.shape[1] for group in groups))
    is_listed = np.concatenate([np.tile(np.arange(width) < each.shape[1], (len(each), 1)) for each in groups])
    values, places = np.zeros(is_listed.shape), np.full(is_listed.shape, -1)
    values[is_listed] = np.concatenate([group.ravel() for group in groups])
    places[is_listed] = np.arange(len(matrix))
    order = [0, 2, 1, *range(3, width)]
    return _Block(values[:, order], np.repeat(spins, list(map(len, groups))), places[:, order], matrix)


def _symmetric(triangle: Floats, size: int) -> Floats:
    matrix, is_upper = np.zeros((size, size)), np.tri(size, dtype=bool).T
    matrix[is_upper] = matrix.T[is_upper] = triangle
    return matrix


def _correlation(records: Records) -> Floats:
    """INTG records: a row, a first column, and whole numbers that each stand for the middle of their interval."""
    _, _, digits, size, count, _ = records.control()
    if size > MAX_PARAMETERS:
        raise ValueError(f"a correlation matrix announces {size} rows")
    digits, matrix = digits or 2, np.zeros((size, size))
    gap = [1] * (digits < 6)
    widths = [5, 5, *gap, *[digits + 1] * _ON_A_LINE[digits]]
    if lines := [records.readline() for _ in range(count)]:
        table = np.genfromtxt(lines, int, delimiter=widths, filling_values=0, loose=False, ndmin=2)
        coded = table[:, 2 + len(gap) :]
        line, place = np.nonzero(coded)
        coded = coded[line, place]
        matrix[table[line, 0] - 1, table[line, 1] - 1 + place] = (coded + np.sign(coded) / 2) / 10**digits
    matrix = np.tril(matrix, -1)
    return matrix + matrix.T + np.eye(size)


def _matched(evaluation: Evaluation, candidates: Indices, block: _Block) -> Indices:
    """The level of File 2 that each of the block's is: of those at its energy, the nearest in spin and widths."""
    levels, matches = evaluation.parameters, []
    is_free = np.ones(len(candidates), bool)
    own = np.column_stack([levels.energy, levels.neutron_width, levels.capture_width])[candidates]
    differences = []
    for values, j in zip(block.values[:, : len(PARAMETERS)], block.j, strict=True):
        (near,) = np.nonzero(is_free & (np.abs(own[:, 0] - values[0]) <= _SAME_ENERGY * abs(values[0])))
        if not len(near):
            raise InputError(f"File 32 has a level at {values[0]:.8g} eV that File 2 lacks")
        sizes = np.abs(own[near]) + np.abs(values) + np.finfo(float).tiny
        difference = np.abs(np.abs(own[near]) - np.abs(values)) / sizes
        best = np.argmin(difference @ [1 / _SAME_ENERGY, 1, 1] + (np.abs(levels.j[candidates[near]] - j) > 0))
        is_free[near[best]] = False
        matches.append(candidates[near[best]])
        differences.append(2 * difference[best].max())
    if np.median(differences) > _SAME_WIDTH:
        raise InputError(
            "File 32 lists other widths than File 2. Amplitudes (IFG = 1), and groups whose first channel is not "
            "capture, are not implemented"
        )
    return np.array(matches)


def _add(covariance: Floats, evaluation: Evaluation, levels: Indices, block: _Block) -> None:
    """The file has signed widths, where a ladder has positive ones, and amplitudes that follow the first's sign."""
    layout = evaluation.layout
    count = min(len(layout.per_level), block.values.shape[1])
    values, places = block.values[:, :count], block.places[:, :count]
    slopes = np.where(values < 0, -1.0, 1.0)
    slopes[:, 0] = 1
    amplitudes = np.abs(evaluation.parameters.further_amplitudes[levels, : count - len(PARAMETERS)])
    slopes[:, len(PARAMETERS) :] = slopes[:, 1:2] / np.where(amplitudes, 2 * amplitudes, np.inf)
    is_listed = places >= 0
    columns = layout.of_levels(levels).reshape(-1, len(levels)).T[:, :count][is_listed]
    matrix = block.matrix[np.ix_(places[is_listed], places[is_listed])]
    if not np.isfinite(matrix).all() or (matrix.diagonal() < 0).any():
        raise InputError("File 32 has a variance that is negative or not finite")
    covariance[np.ix_(columns, columns)] += matrix * np.outer(slopes[is_listed], slopes[is_listed])
