"""An evaluation's resolved resonances: their cross sections, and what a fit can take from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.inference.averages import average_parameters
from benchmark_suite.resonance.physics.channels import ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder, SpinGroup
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, ParameterLayout
from benchmark_suite.resonance.physics.nuclide import MAX_FISSION_CHANNELS, Formalism, GroupLabel, Nuclide
from benchmark_suite.resonance.physics.theory.cross_sections import CrossSections, cross_sections

from .parsing import fortran_number

_RESONANCE_SECTION = " 2151"  # MF and MT, in columns 71-75
# A fit leaves out channels that hold less than this share of the capture widths, as U-238's fission does.
MINOR_CHANNELS = 0.05


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Resolved resonances, as `read_evaluation` returns them.

    Args:
        ranges: a nuclide for each energy range of each isotope, with its formalism, channels and `limits`.
        parameters: the levels of them all. A level near the end of a range is often listed in the next one too.
        awr: the mass that heads the file, which `target` takes. A range may round its own differently.
        covariance: that of `parameters`, or None. Its rows are those of `layout`: each level's energy, then each
            neutron width, each capture width (all eV), and the amplitudes (√eV) of each further channel.

    >>> nuclide = Nuclide(179.3936, 3.5, 8.127, limits=(1e-5, 300))
    >>> evaluation = Evaluation((nuclide,), Ladder([215.1], 0, 3, 0.048, 0.064))
    >>> evaluation.cross_sections([215.1, 400], temperature=0).capture.round().tolist()
    [1312.0, 0.0]
    """

    ranges: tuple[Nuclide, ...]
    parameters: Ladder
    awr: float | None = None
    covariance: Floats | None = None

    @property
    def layout(self) -> ParameterLayout:
        """Where each parameter stands in `covariance`."""
        return ParameterLayout.of(self.parameters, ALL_PARAMETERS)

    @classmethod
    def of(cls, parts: Sequence[tuple[Nuclide, Ladder]], awr: float | None = None) -> Evaluation:
        """From each range with its own levels."""
        ladders = (ladder.of_nuclide(place) for place, (_, ladder) in enumerate(parts))
        return cls(tuple(nuclide for nuclide, _ in parts), Ladder.joined(*ladders), awr)

    def cross_sections(
        self, energy: ArrayLike, temperature: float = 293.6, tolerance: float = 1e-6
    ) -> CrossSections:
        """Those of the resolved resonances alone, which are zero outside their ranges before broadening.

        Args:
            energy: in eV, in any order.
            temperature: in K.
            tolerance: the relative error of broadening.
        """
        return cross_sections(self.ranges, self.parameters, energy, temperature, tolerance)

    def parts(self) -> list[tuple[Nuclide, Ladder]]:
        """Each range with its own levels."""
        levels = self.parameters
        return [
            (each, levels[levels.nuclide == place].of_nuclide(0)) for place, each in enumerate(self.ranges)
        ]

    def isotopes(self) -> list[Evaluation]:
        """One for each isotope, in the file's order."""
        names = dict.fromkeys(nuclide.name for nuclide in self.ranges)
        if len(names) == 1:
            return [self]
        parts = self.parts()
        return [Evaluation.of([part for part in parts if part[0].name == name]) for name in names]

    @property
    def limits(self) -> tuple[float, float]:
        """Where the resolved ranges start and end (eV). Without limits, they end at the last level."""
        last = max(self.parameters.energy.max(initial=0), np.finfo(float).tiny)
        lows, highs = zip(*(nuclide.limits or (0.0, last) for nuclide in self.ranges), strict=True)
        return min(lows), max(highs)

    @cached_property
    def ladder(self) -> Ladder:
        """Each level once, ascending, and numbered by isotope. A range speaks for the levels between its limits."""
        ladders = []
        for place, isotope in enumerate(self.isotopes()):
            bottom, top = isotope.limits
            for nuclide, levels in isotope.parts():
                low, high = nuclide.limits or (bottom, top)
                own = ((levels.energy >= low) | (low == bottom)) & ((levels.energy < high) | (high == top))
                ladders.append(levels[own].of_nuclide(place))
        return Ladder.joined(*ladders).sorted()

    @property
    def nuclide(self) -> Nuclide:
        """The first range's `target`."""
        return self.target(0.0)

    def target(self, energy: float, with_fission: bool = False, exact: bool = False) -> Nuclide:
        """The nuclide for a Reich-Moore fit near this energy (eV): as plain as the radii and the channels allow.

        With `exact` it is that range's own, for levels that are not fitted.
        """
        if len(self.isotopes()) > 1:
            raise InputError("it holds several isotopes, where one is needed")
        source = next(
            (each for each in self.ranges if not each.limits or energy < each.limits[1]), self.ranges[-1]
        )
        if exact:
            return replace(source, abundance=1.0, limits=None)
        groups = tuple(group for group in source.channel_groups.values() if group.scatters)
        listed = replace(
            source,
            awr=self.awr or source.awr,
            fission_channels=0,
            abundance=1.0,
            formalism=Formalism.REICH_MOORE,
            groups=groups,
            limits=None,
        )
        levels, channels = self.ladder, [channel for group in groups for channel in group.channels]
        elastic = [channel for channel in channels if channel.reaction is ReactionKind.ELASTIC]
        radii = {channel.scattering_radius_fm or channel.radius_fm for channel in elastic}
        special = any(channel.external or channel.boundary is not None for channel in channels)
        if radii != {source.radius_fm} or special or levels.sequence.any():
            return listed
        plain = replace(listed, groups=(), l_max=int(levels.l.max(initial=0)))
        minor = np.abs(levels.further_widths).sum() <= MINOR_CHANNELS * levels.capture_width.sum()
        if minor and not with_fission:
            return plain
        most = max(len(group.channels) for group in groups) - 1
        if (
            len(elastic) == len(groups)
            and ReactionKind.OTHER not in listed.reactions
            and most <= MAX_FISSION_CHANNELS
        ):
            return replace(plain, fission_channels=most)
        return listed

    def levels_of(self, nuclide: Nuclide) -> Ladder:
        """Those of `ladder` that a nuclide has spin groups for, with the widths that it has channels for."""
        further = {label: len(group.channels) - 1 for label, group in nuclide.channel_groups.items()}
        counts = np.array([further.get(GroupLabel(*label[1:]), -1) for label in self.ladder.labels()], int)
        levels, counts = self.ladder[counts >= 0], counts[counts >= 0]
        most = max(further.values())
        return replace(levels, further_widths=levels.widths_in(most) * (np.arange(most) < counts[:, None]))

    def averages(self, nuclide: Nuclide) -> tuple[SpinGroup, ...]:
        """For each spin group of `nuclide` with levels here, allowing for the weak ones that were missed."""
        return average_parameters(nuclide, self.ladder, (0, self.limits[1]))


def is_evaluation(path: Path) -> bool:
    """Whether a file holds resonance parameters in the ENDF-6 format."""
    return bool(_resonance_section(path))


def read_evaluation(path: str | PathLike[str]) -> Evaluation:
    """The resolved resonances (MF 2, MT 151) of an ENDF-6 file of one material.

    It reads the Breit-Wigner, Reich-Moore and R-matrix limited formats (LRF 1, 2, 3 and 7), with any number of
    isotopes and ranges. What it cannot compute exactly, it refuses by name with an `InputError`.

    >>> import tempfile
    >>> records = [(26056, 55.45, 0, 0, 1, 0), (26056, 1, 0, 0, 1, 0), (1e-5, 5e4, 1, 3, 0, 1),
    ...            (0, 0.54, 0, 0, 1, 0), (55.45, 0, 0, 0, 6, 1), (27790, 0.5, 1409, 1, 0, 0)]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = Path(folder, "Fe56.endf")
    ...     _ = path.write_text("".join(("{:11}" * 6).format(*record) + "2631 2151\\n" for record in records))
    ...     iron = read_evaluation(path)
    >>> iron.nuclide.name, iron.cross_sections([27790.0], temperature=293.6).total.round().tolist()
    ('Fe-56', [93.0])
    """
    from .endf.resonances import read_ranges  # whose libraries are slow to load

    path = Path(path)
    # endf.Material would parse every other section too, and never returns from a truncated one.
    section = _resonance_section(path)
    if not section:
        raise InputError(f"{path}: no resonance parameters (MF 2, MT 151); is it an ENDF-6 file?")
    parts = list(read_ranges(path, section))
    if not parts:
        raise InputError(f"{path}: no resolved resonances")
    first = min(section)
    return Evaluation.of(parts, fortran_number(section[first][11:22], path, first))


def _resonance_section(path: Path) -> dict[int, str]:
    lines = enumerate(read_text(path).split("\n"), 1)
    return {n: text for n, text in lines if text[70:75] == _RESONANCE_SECTION}
