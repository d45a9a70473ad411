"""Ladders as SAMMY's parameter files (.par), whose spin groups are numbered from 1 in the order given."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.nuclide import Nuclide

from .levels import ParGroup
from .parsing import fortran_field, naming
from .sammy.par import FIELD, FIELDS, MEV, ListedLevel, ParFile, read_par_file

MAX_GROUP = 99  # that two columns can hold
Groups = Sequence[ParGroup | tuple[int, float] | None]  # None stands for a number that means nothing


def numbered_groups(data: ResonanceData) -> Sequence[ParGroup]:
    """The spin groups with average parameters, in their order, then each nuclide's others."""
    groups = {group.label: group for group in groups_of(data.nuclides)}
    return [groups[label] for label in dict.fromkeys([*(each.label for each in data.averages), *groups])]


def groups_of(nuclides: Sequence[Nuclide]) -> list[ParGroup]:
    """Each nuclide's spin groups by l and J. Second ones of an l and J come last."""
    return [
        ParGroup(label.l, label.j, place, label.sequence, len(nuclide.channel_groups[label].channels) - 1)
        for place, nuclide in enumerate(nuclides)
        for label in sorted(nuclide.channel_groups, key=lambda label: (label.sequence, label))
    ]


def read_par(path: Path, groups: Groups) -> Ladder:
    """The levels above the first blank line. A file that lists its own spin groups numbers those."""
    return par_levels(path, read_par_file(path), groups)


def par_levels(path: Path, file: ParFile, groups: Groups) -> Ladder:
    """The same, of a file that has been read."""
    known = [ParGroup(*each) if each else None for each in groups]
    if file.groups:
        known = _own_groups(file, known)
    rows = [_row(level, known) for level in file.levels]
    channels = max((len(widths) for _, widths in rows), default=1)
    widths = np.reshape([[*own, *[0] * channels][:channels] for _, own in rows], (-1, channels))
    widths = (
        np.where(widths[:, :1] < 0, -widths, widths) + 0.0
    )  # only the relative signs of amplitudes matter
    l, j, nuclide, sequence, _ = np.reshape([group for group, _ in rows], (-1, len(ParGroup._fields))).T
    energy = [level.energy for level in file.levels]
    capture = [abs(level.capture_width) for level in file.levels]
    with naming(path):
        return Ladder(energy, l, j, widths[:, 0], capture, widths[:, 1:], nuclide, sequence)


def write_par(ladder: Ladder, groups: Groups, path: Path) -> None:
    """The levels alone."""
    path.write_text("\n".join([*level_cards(ladder, groups, path), "", ""]))


def level_cards(ladder: Ladder, groups: Groups, path: Path) -> list[str]:
    """Energies and widths are flagged as varied, ready for SAMMY to refine."""
    known = {
        group.label: (number, group)
        for number, group in enumerate((ParGroup(*each) if each else None for each in groups), 1)
        if group
    }
    lines = []
    for level, label in enumerate(ladder.labels()):
        number, group = known[label]
        if number > MAX_GROUP:
            raise InputError(
                f"{path.name} can number {MAX_GROUP} spin groups, and this sample has {len(groups)}"
            )
        widths = [
            ladder.capture_width[level],
            ladder.neutron_width[level],
            *ladder.widths_in(group.further)[level],
        ]
        numbers = [ladder.energy[level], *(width / MEV for width in widths)]
        for start in range(0, len(numbers), FIELDS):
            own = numbers[start : start + FIELDS]
            flags = " 1" * len(own) + " 0" * (FIELDS - len(own))
            goes_on = " -1.0" if start + FIELDS < len(numbers) else ""
            fields = "".join(fortran_field(each, FIELD) for each in own)
            lines.append(f"{fields:{FIELDS * FIELD}}{flags}{number:2}{goes_on}")
    return lines


def _own_groups(file: ParFile, described: Sequence[ParGroup | None]) -> list[ParGroup | None]:
    """Each of the file's groups is the next of the described ones with its l and J."""
    unused, found = [each for each in described if each], list[ParGroup | None]()
    if len({each.nuclide for each in unused}) > 1:
        raise file.groups[0].card.error("its own spin groups cannot be matched with those of a mixture")
    for group in file.groups:
        label = group.channels[0].l, group.j
        match = next((each for each in unused if each[:2] == label), None)
        found.append(match or ParGroup(*label, further=len(group.channels) - 1))
        if match:
            unused.remove(match)
    return found


def _row(level: ListedLevel, groups: Sequence[ParGroup | None]) -> tuple[ParGroup, Sequence[float]]:
    group = groups[level.group - 1] if 1 <= level.group <= len(groups) else None
    if group is None:
        raise level.card.error(f"spin group {level.group} is not among the {len(groups)} that are described")
    if any(level.widths[1 + group.further :]):
        which = "second" if not group.further else "further"
        raise level.card.error(
            f"a {which} channel has a width, but spin group {level.group} has no such channel"
        )
    return group, level.widths[: 1 + group.further]
