"""Levels that a user names, in any format that holds some, as the evaluations of a sample's nuclides."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import MAX_FISSION_CHANNELS, Nuclide

from .evaluation import FILE_2_ALONE, Evaluation, is_evaluation, read_evaluation
from .ladders import LadderTable, read_ladder_table
from .levels import ParGroup
from .par import groups_of, par_levels
from .parsing import naming
from .sammy.input import input_beside
from .sammy.par import read_par_file
from .sammy.target import TARGET_CARDS, WITHOUT_EFFECT, own_nuclides

SAME_MASS = 0.5  # neutron masses: neighbouring isotopes differ by one


def read_reference(
    path: Path, data: ResonanceData, groups: Sequence[ParGroup | None], notes: list[str], exact: bool = True
) -> dict[int, Evaluation]:
    """An ENDF-6 file, a .par file or a ladder table, by the places of the nuclides that it is of.

    Whatever it says of radii and formalism holds, unless only its levels are wanted and not an `exact` curve.
    How it was understood is added to `notes`.
    """
    if is_evaluation(path):
        isotopes = read_evaluation(path).isotopes()
        notes.append(f"{path.name}: {FILE_2_ALONE}")
        with naming(path):
            return _placed(isotopes, data.nuclides, exact)
    if exact and (inp := _describing_input(path)):
        isotopes = read_evaluation(path).isotopes()
        notes.append(f"{path.name}: with the spin groups, the target and the energy range of {inp.name}")
        with naming(path):
            return _placed(isotopes, data.nuclides, exact)
    fitted = sorted({group.nuclide for group in data.averages}) or list(range(len(data.nuclides)))
    if path.suffix.lower() == ".par":
        file = read_par_file(path)
        if exact and data.others:
            for title, _ in file.card_sets:
                if title.key in TARGET_CARDS:
                    raise title.refusal(
                        f"for a mixture, and without {path.stem}.inp beside the file, a change of radii or isotopes"
                    )
                if title.key not in WITHOUT_EFFECT:
                    notes.append(f"{path.name}, line {title.line}: the cards {title.key} are not used")
        elif exact and (parts := own_nuclides(file, data.nuclide, groups, notes)):
            with naming(path):
                return _placed([Evaluation.of([part]) for part in parts], data.nuclides, exact)
        table = LadderTable(par_levels(path, file, groups), names_nuclides=True)
    else:
        table = read_ladder_table(path)
        notes += [f"{path.name}, {note}" for note in table.notes]
    with naming(path):
        if not table.names_nuclides and len(fitted) > 1:
            raise InputError(
                "the sample is a mixture, so each level needs its number in a column `nuclide_index`"
            )
        ladder = table.ladder if table.names_nuclides else table.ladder.of_nuclide(fitted[0])
        if ladder.nuclide.max(initial=0) >= len(data.nuclides):
            raise InputError(
                f"it has levels of nuclide {ladder.nuclide.max()}, but the sample's are 0 to {len(data.nuclides) - 1}"
            )
        places = sorted({*fitted, *ladder.nuclide.tolist()})
        return {
            place: _with_levels(data.nuclides[place], ladder[ladder.nuclide == place], table)
            for place in places
        }


def joined_levels(evaluations: Mapping[int, Evaluation]) -> Ladder:
    """Each level of them all once, numbered by the place of its nuclide."""
    return Ladder.joined(*(each.ladder.of_nuclide(place) for place, each in evaluations.items())).sorted()


def listed_evaluation(path: Path, nuclide: Nuclide, needs_radius: bool = False) -> Evaluation:
    """A .par file or a ladder table of this nuclide, which with `needs_radius` must state the radius."""
    if _describing_input(path):
        return read_evaluation(path)
    if path.suffix.lower() == ".par":
        file, groups = read_par_file(path), groups_of([nuclide])
        if parts := own_nuclides(file, nuclide, groups, []):
            return Evaluation.of(parts)
        table = LadderTable(par_levels(path, file, groups))
    else:
        table = read_ladder_table(path)
    with naming(path):
        if needs_radius and table.radius_fm is None:
            raise InputError(
                "it has no line '# Scattering radius [fm]: ...', so its nuclide needs `radius_fm`"
            )
        return _with_levels(nuclide, table.ladder, table)


def _describing_input(path: Path) -> Path | None:
    return input_beside(path) if path.suffix.lower() == ".par" else None


def refuse_other_nuclide(found: Nuclide, wanted: Nuclide) -> None:
    if not _same(found, wanted):
        raise InputError(f"it is of {_label(found)}, but the sample is of {_label(wanted)}")


def _same(one: Nuclide, other: Nuclide) -> bool:
    named_apart = "-" in one.name and "-" in other.name and one.name != other.name
    return abs(one.awr - other.awr) < SAME_MASS and one.spin == other.spin and not named_apart


def _identical(one: Nuclide, other: Nuclide) -> bool:
    """To the digits that files keep."""
    return np.allclose([one.awr, one.abundance], [other.awr, other.abundance], rtol=1e-6, atol=0)


def _label(nuclide: Nuclide) -> str:
    return f"{nuclide.name or 'a nuclide'} (awr {nuclide.awr:.5g}, spin {nuclide.spin:g})"


def _placed(
    isotopes: Sequence[Evaluation], nuclides: Sequence[Nuclide], exact: bool
) -> dict[int, Evaluation]:
    """Of a file's several isotopes, the sample may lack some."""
    placed: dict[int, Evaluation] = {}
    for isotope in isotopes:
        places = [place for place, nuclide in enumerate(nuclides) if _same(isotope.ranges[0], nuclide)]
        if (
            len(isotopes) > 1
        ):  # isobars, and the parts of one isotope, are told apart by their masses and abundances
            places = [place for place in places if _identical(isotope.ranges[0], nuclides[place])] or places
        if len(places) > 1 and exact:  # as where SAMMY's spin groups of one isotope differ in abundance
            abundances = " and ".join(f"{nuclides[place].abundance:g}" for place in places)
            raise InputError(
                f"{_label(isotope.ranges[0])} fits several parts of the sample, of abundances {abundances}; "
                "give each isotope one abundance, and a mass of its own"
            )
        placed |= dict.fromkeys(places[:1], isotope)
    if not placed:
        found = ", ".join(_label(isotope.ranges[0]) for isotope in isotopes)
        raise InputError(f"it is of {found}, but the sample is of {', '.join(map(_label, nuclides))}")
    return placed


def _with_levels(nuclide: Nuclide, ladder: Ladder, table: LadderTable) -> Evaluation:
    """The nuclide gains the waves and fission channels that the levels need."""
    if table.radius_fm is not None and (table.radius_fm != nuclide.radius_fm or not nuclide.groups):
        nuclide = replace(nuclide, radius_fm=table.radius_fm, groups=())
    if not nuclide.groups:
        channels = int(np.flatnonzero(ladder.further_widths.any(axis=0)).max(initial=-1)) + 1
        nuclide = replace(
            nuclide,
            l_max=max(nuclide.l_max, int(ladder.l.max(initial=0))),
            fission_channels=max(nuclide.fission_channels, min(channels, MAX_FISSION_CHANNELS)),
        )
    limits = (0.0, table.top) if table.top else None
    nuclide = replace(nuclide, formalism=table.formalism or nuclide.formalism, abundance=1.0, limits=limits)
    for _, l, j, sequence in set(ladder.labels()):
        nuclide.group(l, j, sequence)
    return Evaluation.of([(nuclide, ladder)])
