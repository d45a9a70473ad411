"""The resolved resonances of an ENDF-6 file (MF 2, MT 151), as ENDF-102 lays them out.

Each resolved range of each isotope becomes a `Nuclide` with its `limits`. Capital names are the manual's.
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import StringIO
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from endf.records import get_cont_record, get_list_record, get_tab1_record

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS, isotope_name
from benchmark_suite.resonance.files.levels import GroupLevels, assembled, channel_radius
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.physics.channels import (
    MAX_L,
    Channel,
    ChannelGroup,
    ExitPair,
    ExternalR,
    Radius,
    RadiusTable,
    ReactionKind,
)
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Formalism, Nuclide, couplings

from .codes import (
    BY_WAVE,
    CAPTURE,
    ELASTIC,
    FISSION,
    FM,
    HISTOGRAM,
    LINEAR,
    R_MATRIX,
    REICH_MOORE,
    RESOLVED,
    SAMMY_BACKGROUND,
    UNRESOLVED,
)

_NUMBERS = re.compile(r"[-+.0-9eEdD ]{66}")
_MAX_NUMBERS = 50_000_000  # in one record, as the covariance of 10,000 parameters has

_NAMES = {4: "Adler-Adler", 5: "general R-matrix", 6: "hybrid R-function"}  # LRF
_RESAMPLED = 1.005  # the ratio of energies at which another law is made linear, which holds it to 1e-5 or so
_JUMP = 1e-9  # the share of its energy over which a radius jumps
_LEAST_COMPETITION = 1e-5  # of a total width: less is the rounding of the partial widths


class Records(StringIO):
    """Lines that end in an error, where the library would read zeros."""

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        if line := super().readline(size):
            return line
        raise InputError("the resonance parameters are cut short")

    def control(self) -> tuple[Any, ...]:
        """A CONT record: two reals and four integers."""
        return tuple(get_cont_record(self))

    def rows(self, width: int = 6) -> tuple[tuple[Any, ...], Floats]:
        """A LIST record: its heading, and its numbers in rows of this width."""
        self._check_length(4)
        heading, numbers = get_list_record(self)
        return tuple(heading), numbers.reshape(-1, width)

    def radii(self) -> RadiusTable:
        """A TAB1 record of radii."""
        self._check_length(4, 5)
        table = get_tab1_record(self)[1]
        energy, radius = [float(table.x[0])], [float(table.y[0])]
        for place, (low, high) in enumerate(pairwise(table.x.tolist()), 1):
            law = table.interpolation[np.searchsorted(table.breakpoints, place + 1)]
            if law not in range(1, 6):
                raise InputError(f"the interpolation law INT = {law} of AP(E) is not implemented")
            inner = []
            if law == HISTOGRAM and low < high:
                inner = [high * (1 - _JUMP)]
            elif law != LINEAR and low < high:
                inner = np.geomspace(low, high, 2 + int(np.log(high / low) / np.log(_RESAMPLED)))[
                    1:-1
                ].tolist()
            energy += [*inner, high if low != high else high * (1 + _JUMP)]
            radius += [*map(table, inner), table.y[place]]
        return RadiusTable(tuple(energy), tuple(FM * np.array(radius)))

    def _check_length(self, *fields: int) -> None:
        start, heading = self.tell(), self.control()
        self.seek(start)
        if not all(0 <= heading[field] <= _MAX_NUMBERS for field in fields):
            raise ValueError(f"a record announces {max(heading[4:])} numbers")


@dataclass(frozen=True)
class _RangeHeading:
    """What precedes a resolved range's own records."""

    awr: float
    name: str
    abundance: float
    limits: tuple[float, float]
    naps: int
    radii: RadiusTable | None


def read_ranges(path: Path, section: dict[int, str]) -> Iterator[tuple[Nuclide, Ladder]]:
    """Each resolved range with its levels, from the section's lines by their numbers in the file."""
    with section_records(path, section, "resonance parameters") as records:
        ranges = list(_ranges(records))
    yield from ranges


@contextmanager
def section_records(path: Path, section: dict[int, str], content: str) -> Iterator[Records]:
    """Whatever goes wrong with them is an `InputError` that names the file."""
    if len({text[66:70] for text in section.values()}) > 1:
        raise InputError(f"{path}: several materials; keep one")
    for n, text in section.items():
        if not _NUMBERS.match(text):
            raise InputError(f"{path}, line {n}: columns 1-66 must hold numbers")
    with naming(path):
        try:
            with np.errstate(all="raise", under="ignore"):
                yield Records("\n".join(section.values()))
        except InputError:
            raise
        except (ValueError, LookupError, ArithmeticError) as error:
            raise InputError(f"malformed {content} ({error})") from None


def _ranges(records: Records) -> Iterator[tuple[Nuclide, Ladder]]:
    _, awr, _, _, isotopes, _ = records.control()
    for isotope in range(isotopes):
        za, abundance, _, has_fission, count, _ = records.control()
        for place in range(count):
            low, high, kind, layout, varying_radius, naps = records.control()
            if kind == UNRESOLVED and (isotope, place) == (isotopes - 1, count - 1):
                return
            radii = records.radii() if varying_radius else None
            heading = _RangeHeading(awr, isotope_name(za), abundance, (low, high), naps, radii)
            if kind == UNRESOLVED:
                _skip_unresolved(records, layout, has_fission)
            elif kind != RESOLVED:
                records.control()  # a radius alone
            elif layout == R_MATRIX:
                yield _r_matrix_range(records, heading)
            elif layout in BY_WAVE:
                yield _range_by_wave(records, heading, BY_WAVE[layout])
            else:
                raise InputError(
                    f"the {_NAMES.get(layout, 'unknown')} format (LRF = {layout}) is not implemented"
                )


def _skip_unresolved(records: Records, layout: int, has_fission: int) -> None:
    tabulated_fission = layout == 1 and has_fission
    waves = records.rows(1)[0][5] if tabulated_fission else records.control()[4]
    for _ in range(waves):
        for _ in range(records.control()[4] if tabulated_fission or layout == 2 else 1):
            records.rows(1)


def _range_by_wave(records: Records, heading: _RangeHeading, formalism: Formalism) -> tuple[Nuclide, Ladder]:
    """LRF = 1, 2 and 3. Every channel spin and J of a listed l scatters, whether it has levels or not."""
    spin, radius, _, _, count, _ = records.control()
    waves = [records.rows() for _ in range(count)]
    if not waves:
        raise InputError("a resolved range lists no partial wave")
    awr, groups = waves[0][0][0], list[GroupLevels]()
    if len({wave[0][2] for wave in waves}) < len(waves) or not all(
        0 <= wave[0][2] <= MAX_L for wave in waves
    ):
        raise InputError(f"each l of a range must be listed once, and lie between 0 and {MAX_L}")
    target = Nuclide(awr, spin, 1.0)  # which checks them
    for (_, second, l, competes, _, _), rows in waves:
        if formalism is Formalism.REICH_MOORE:
            elastic = _elastic_channel(heading, awr, l, FM * radius, FM * second)
            groups += _reich_moore_groups(target.spin, elastic, rows)
        else:
            if competes:
                _check_competition(rows, -second * (awr + 1) / awr, heading.limits[1])
            groups += _breit_wigner_groups(
                target.spin, _elastic_channel(heading, awr, l, FM * radius, 0.0), rows, formalism
            )
    return assembled(_nuclide(heading, awr, spin, formalism), groups)


def _elastic_channel(heading: _RangeHeading, awr: float, l: int, radius: float, own_radius: float) -> Channel:
    """With the radii that NAPS chooses from AP, APL and AP(E)."""
    if heading.radii and own_radius not in (0, radius):
        raise InputError(
            "a radius by energy (NRO = 1) together with one by partial wave (APL) is not implemented"
        )
    scattering: Radius = heading.radii or own_radius or radius
    by_mass = channel_radius(awr * NEUTRON_MASS)  # the mass is in atomic units, as NJOY has it
    choices = {0: by_mass, 1: scattering} | ({2: radius} if heading.radii else {})
    if heading.naps not in choices:
        raise InputError(f"NAPS = {heading.naps} has no meaning with NRO = {int(bool(heading.radii))}")
    return Channel(ReactionKind.ELASTIC, l, 0.0, choices[heading.naps], scattering)


def _reich_moore_groups(spin: float, elastic: Channel, rows: Floats) -> Iterator[GroupLevels]:
    """Rows are ER, AJ, GN, GG, GFA, GFB. Where two channel spins make a J, a negative AJ marks the lower."""
    allowed, j = couplings(spin, elastic.l), np.abs(rows[:, 1])
    for stray in set(j.tolist()).difference(each for _, each in allowed):
        raise InputError(
            f"Reich-Moore levels with l = {elastic.l} cannot have J = {stray:g}, for a spin of {spin:g}"
        )
    for own_j in sorted({each for _, each in allowed}):
        spins, own = sorted(s for s, each in allowed if each == own_j), rows[j == own_j]
        parts = [(spins[-1], own[own[:, 1] >= 0]), (spins[0], own[own[:, 1] < 0])]
        parts.sort(key=lambda part: not len(part[1]))
        if len(spins) == 1 and len(parts.pop()[1]):
            raise InputError(f"(l, J) = ({elastic.l}, {own_j:g}) has one channel spin, but AJ has both signs")
        for channel_spin, levels in parts:
            fission = 2 if levels[:, 5].any() else int(levels[:, 4].any())
            channels = (replace(elastic, spin=channel_spin), *[Channel(ReactionKind.FISSION)] * fission)
            widths = levels[:, [2, 4, 5][: len(channels)]]
            yield GroupLevels(ChannelGroup(own_j, channels), levels[:, 0], levels[:, 3], widths)


def _breit_wigner_groups(
    spin: float, elastic: Channel, rows: Floats, formalism: Formalism
) -> Iterator[GroupLevels]:
    """Rows are ER, AJ, GT, GN, GG, GF. A J that l cannot make marks a level whose spin is not known."""
    if (rows[:, 3:] < 0).any():
        raise InputError(
            f"the level at {rows[(rows[:, 3:] < 0).any(axis=1), 0][0]:g} eV has a negative width"
        )
    allowed, j = couplings(spin, elastic.l), np.abs(rows[:, 1])
    if (
        formalism is Formalism.MULTI_LEVEL
    ):  # where a level must interfere with some group: NJOY's choice of it
        least, most = min(each for _, each in allowed), max(each for _, each in allowed)
        j = least + np.floor(j - least + 0.5)
        for stray in np.abs(rows[(j < least) | (j > most), 1]):
            raise InputError(
                f"multi-level Breit-Wigner levels with l = {elastic.l} cannot have J = {stray:g}"
            )
    unknown = sorted(set(j.tolist()).difference(each for _, each in allowed))
    taken = set()
    for channel_spin, own_j in [*allowed, *((allowed[0][0], each) for each in unknown)]:
        levels = rows[(j == own_j) & (own_j not in taken)]
        taken.add(own_j)
        channels = (
            replace(elastic, spin=channel_spin),
            *[Channel(ReactionKind.FISSION)] * bool(levels[:, 5].any()),
        )
        group = ChannelGroup(own_j, channels, scatters=own_j not in unknown)
        yield GroupLevels(group, levels[:, 0], levels[:, 4], levels[:, [3, 5][: len(channels)]])


def _check_competition(rows: Floats, threshold: float, top: float) -> None:
    """The format does not say which partial wave a competing reaction has, and so how its width grows."""
    competing = rows[:, 2] - rows[:, 3:].sum(axis=1) > _LEAST_COMPETITION * rows[:, 2]
    if threshold < top and competing.any():
        raise InputError(
            f"competitive widths (LRX = 1) are not implemented, and their reaction opens at {threshold:g} eV"
        )


class ParticlePair(NamedTuple):
    """A particle pair of LRF = 7."""

    mass_a: float
    mass_b: float
    charge_a: float
    charge_b: float
    spin_a: float
    spin_b: float
    q_value: float
    penetrates: float
    shifts: float
    mt: float
    parity_a: float
    parity_b: float

    def channel(self, l: float, spin: float, boundary: float, scattering: float, radius: float) -> Channel:
        if self.shifts > 1:
            raise InputError(f"Brune's parameters (SHF = {self.shifts:g}) are not implemented")
        if self.mt == ELASTIC:
            if self.penetrates < 0:
                raise InputError("an elastic channel without a penetrability (PNT = -1) is not implemented")
            shift = boundary if self.shifts > 0 else None
            return Channel(ReactionKind.ELASTIC, l, abs(spin), FM * radius, FM * scattering, shift)  # type: ignore[arg-type]
        reaction = ReactionKind.FISSION if self.mt in FISSION else ReactionKind.OTHER
        if self.penetrates < 0 or (not self.penetrates and reaction is ReactionKind.FISSION):
            return Channel(reaction)
        if self.shifts > 0:
            raise InputError(
                f"a level shift (SHF = 1) in the channels of MT = {self.mt:g} is not implemented"
            )
        reduced_mass = self.mass_a * self.mass_b / (self.mass_a + self.mass_b)
        pair = ExitPair(self.q_value, reduced_mass, self.charge_a * self.charge_b)
        return Channel(reaction, l, abs(spin), FM * radius, pair=pair)  # type: ignore[arg-type]


def _r_matrix_range(records: Records, heading: _RangeHeading) -> tuple[Nuclide, Ladder]:
    """LRF = 7. Only the channels that are listed scatter."""
    _, _, amplitudes, approximation, count, relativistic = records.control()
    if approximation != REICH_MOORE:
        raise InputError(
            f"of the R-matrix limited format, KRM = {approximation} is not implemented: only Reich-Moore"
        )
    if relativistic or heading.radii:
        option = "relativistic kinematics (KRL = 1)" if relativistic else "a radius by energy (NRO = 1)"
        raise InputError(f"the R-matrix limited format is not implemented with {option}")
    pairs = [ParticlePair(*row) for row in records.rows(len(ParticlePair._fields))[1].tolist()]
    entrances = [pair for pair in pairs if pair.mt == ELASTIC]
    if len(entrances) != 1 or entrances[0].charge_a or not np.isclose(entrances[0].mass_a, 1, rtol=0.01):
        raise InputError("there must be one elastic pair (MT = 2), and a neutron must be its first particle")
    awr = entrances[0].mass_b / entrances[0].mass_a
    groups = [_r_matrix_group(records, pairs, awr, bool(amplitudes)) for _ in range(count)]
    nuclide = _nuclide(heading, awr, abs(entrances[0].spin_b), Formalism.REICH_MOORE)
    return assembled(nuclide, [group for group in groups if group])


def _r_matrix_group(
    records: Records, pairs: list[ParticlePair], awr: float, amplitudes: bool
) -> GroupLevels | None:
    """None for a group that no neutron can form."""
    (j, _, backgrounds, phases, _, _), rows = records.rows()
    if phases:
        raise InputError("tabulated phase shifts (KPS > 0) are not implemented")
    if not np.isin(rows[:, 0], np.arange(len(pairs)) + 1).all():
        raise InputError(f"a channel of J = {j:g} names a particle pair that is not listed")
    own = [pairs[int(number) - 1] for number in rows[:, 0]]
    photons = [place for place, pair in enumerate(own) if pair.mt == CAPTURE]
    if len(photons) > 1:
        raise InputError("several capture channels in one spin group are not implemented")
    channels = {
        c: pair.channel(*row[1:])
        for c, (pair, row) in enumerate(zip(own, rows, strict=True))
        if c not in photons
    }

    (*_, count, _, _), numbers = records.rows()
    levels = (
        numbers.reshape(count, -1) if count else np.empty((0, len(own) + 1))
    )  # each is padded to whole lines
    for _ in range(backgrounds):
        _, _, number, kind, _, _ = records.control()
        if kind == SAMMY_BACKGROUND:
            (low, high, *_), terms = records.rows(5)
            channels[number - 1] = replace(channels[number - 1], external=ExternalR(low, high, *terms[0]))
        elif kind:
            raise InputError(
                f"a background R-matrix of the kind LBK = {kind} is not implemented: only SAMMY's"
            )

    order = sorted(channels, key=lambda place: channels[place].reaction is not ReactionKind.ELASTIC)
    if not order or channels[order[0]].reaction is not ReactionKind.ELASTIC:
        return None
    group = ChannelGroup(abs(j), tuple(channels[place] for place in order))
    found = GroupLevels(group, levels[:, 0], levels[:, 1:][:, photons].sum(axis=1), levels[:, 1:][:, order])
    return found.from_amplitudes(awr) if amplitudes else found


def _nuclide(heading: _RangeHeading, awr: float, spin: float, formalism: Formalism) -> Nuclide:
    """Still without its groups and its radius."""
    return Nuclide(
        awr,
        spin,
        1.0,
        abundance=heading.abundance,
        name=heading.name,
        formalism=formalism,
        limits=heading.limits,
    )
