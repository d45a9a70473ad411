"""Resolved resonances of an ENDF-6 evaluation, and the average parameters that they imply."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
from endf.mf2 import MLBW, SLBW, ReichMoore
from endf.records import get_cont_record, get_list_record

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.physics.nuclide import MAX_L, Ladder, Nuclide, SpinGroup

from .parsing import naming

MIN_LEVELS = 5  # of a spin group, for its averages
MAX_OTHER_WIDTHS = 0.05  # fission and the like, as a fraction of all capture widths
# Levels are taken to be seen for certain above this fraction of the mean reduced width.
VISIBLE = 0.25

_RESONANCE_SECTION = " 2151"  # MF and MT, in columns 71-75
_NUMBERS = re.compile(r"[-+.0-9eEdD ]{66}")
_CAPTURE, _ELASTIC = 102, 2  # MT
_RESOLVED = 1  # LRU
_BY_WAVE, _R_MATRIX = {1: SLBW, 2: MLBW, 3: ReichMoore}, 7  # LRF


@dataclass(frozen=True)
class Evaluation:
    """`top` (eV) is where the resolved range ends."""

    nuclide: Nuclide
    ladder: Ladder
    top: float

    def averages(self, nuclide: Nuclide) -> tuple[SpinGroup, ...]:
        """For each spin group of `nuclide` with levels here, allowing for the weak ones that were missed."""
        resolved, groups = self.ladder.within((0, self.top)), []
        for l, j in nuclide.spin_groups:
            levels = resolved[(resolved.l == l) & (resolved.j == j) & (resolved.neutron_width > 0)]
            if not len(levels):
                continue
            if len(levels) < MIN_LEVELS:
                raise InputError(
                    f"(l, J) = ({l}, {j:g}) has {len(levels)} levels, too few for averages; "
                    "give [[spin_group]] tables, or lower l_max"
                )
            reduced = levels.neutron_width / (2 * nuclide.penetrability(l, levels.energy))
            count = _true_count(reduced)
            spacing = np.ptp(levels.energy) / (count - 1)
            groups.append(
                SpinGroup(l, j, spacing, reduced.sum() / count, float(np.median(levels.capture_width)))
            )
        return tuple(groups)


def is_evaluation(path: Path) -> bool:
    return bool(_resonance_section(path))


def read_evaluation(path: Path) -> Evaluation:
    """Breit-Wigner, Reich-Moore and R-matrix limited formats, for one isotope without fission."""
    # endf.Material would parse every other section too, and never returns from a truncated one.
    lines = _resonance_section(path)
    if not lines:
        raise InputError(f"{path}: no resonance parameters (MF 2, MT 151); is it an ENDF-6 file?")
    if len({text[66:70] for text in lines.values()}) > 1:
        raise InputError(f"{path}: several materials; keep one")
    for n, text in lines.items():
        if not _NUMBERS.match(text):
            raise InputError(f"{path}, line {n}: columns 1-66 must hold numbers")
    with naming(path):
        try:
            return _evaluation(_Records("\n".join(lines.values())))
        except InputError:
            raise
        except (ValueError, LookupError, MemoryError) as error:
            raise InputError(f"malformed resonance parameters ({error})") from None


class _Records(StringIO):
    """Lines that end in an error, where the library would read zeros."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if line := super().readline(size):
            return line
        raise InputError("the resonance parameters are cut short")


@dataclass(frozen=True)
class _Range:
    """Each block holds energy, l, J, and the neutron, capture and other widths. The radius is in 10 fm."""

    spin: float
    radius: float
    blocks: list[tuple[Any, ...]]


def _resonance_section(path: Path) -> dict[int, str]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return {n: text for n, text in lines if text[70:75] == _RESONANCE_SECTION}


def _evaluation(records: _Records) -> Evaluation:
    _, awr, _, _, isotopes, _ = get_cont_record(records)
    if isotopes != 1:
        raise InputError(f"{isotopes} isotopes, where only one can be modelled")
    ranges, top = [], 0.0
    for _ in range(get_cont_record(records)[4]):
        _, high, kind, formalism, varying_radius, _ = get_cont_record(records)
        if kind != _RESOLVED:
            break
        if formalism == _R_MATRIX:
            ranges.append(_r_matrix(records))
        elif formalism in _BY_WAVE:
            ranges.append(_by_wave(_BY_WAVE[formalism].dict_from_endf(records, varying_radius)))
        else:
            raise InputError(f"the resonance format LRF = {formalism} is not read")
        top = high
    if not (blocks := [block for resolved in ranges for block in resolved.blocks]):
        raise InputError("no resolved resonances")
    *columns, other = np.hstack([np.broadcast_arrays(*block) for block in blocks])
    ladder = Ladder(*columns)
    if other.sum() > MAX_OTHER_WIDTHS * ladder.capture_width.sum():
        raise InputError("the levels have fission or other reaction widths, which are not modelled")
    ladder = ladder[ladder.l <= MAX_L].sorted()
    return Evaluation(
        Nuclide(awr, ranges[0].spin, 10 * ranges[0].radius, ladder.l.max(initial=0)), ladder, top
    )


def _by_wave(resolved: Mapping[str, Any]) -> _Range:
    """Signs only mark channel spins and amplitudes."""
    waves, blocks = resolved["sections"], []
    for wave in waves:
        fission = sum(abs(wave[key]) for key in ("GF", "GFA", "GFB") if key in wave)
        blocks.append((wave["ER"], wave["L"], abs(wave["AJ"]), abs(wave["GN"]), abs(wave["GG"]), fission))
    return _Range(resolved["SPI"], waves[0].get("APL") or resolved["AP"], blocks)


def _r_matrix(records: _Records) -> _Range:
    """A group's neutron channels are summed into that of the lowest l.

    The library's own reader of this format overlooks that each level is padded to whole lines.
    """
    _, _, amplitudes, approximation, groups, _ = get_cont_record(records)
    if amplitudes or approximation != 3:
        raise InputError("of the R-matrix limited format, only Reich-Moore widths (KRM 3, IFG 0) are read")
    spins, reactions = get_list_record(records)[1].reshape(-1, 12)[:, [5, 9]].T
    radii, blocks = [], []
    for _ in range(groups):
        (j, _, background, phases, _, _), channels = get_list_record(records)
        if background or phases:
            raise InputError("background R-matrices and tabulated phase shifts are not read")
        pair, l, _, _, radius, _ = channels.reshape(-1, 6).T
        neutron, capture = (reactions[pair.astype(int) - 1] == mt for mt in (_ELASTIC, _CAPTURE))
        (*_, count, _, _), values = get_list_record(records)
        if count and neutron.any():
            levels = values.reshape(count, -1).T
            widths = abs(levels[1 : len(pair) + 1])
            sums = (widths[kind].sum(axis=0) for kind in (neutron, capture, ~(neutron | capture)))
            blocks.append((levels[0], l[neutron].min(), abs(j), *sums))
        radii.extend(radius[neutron])
    return _Range(abs(spins[reactions == _ELASTIC][0]), radii[0], blocks)


def _true_count(reduced: Floats) -> float:
    """How many levels there are, if those above VISIBLE are as common as Porter and Thomas predict."""
    share = math.erfc(math.sqrt(VISIBLE / 2))
    count = float(len(reduced))
    for _ in range(20):
        count = max(len(reduced), np.count_nonzero(reduced > VISIBLE * reduced.sum() / count) / share)
    return count
