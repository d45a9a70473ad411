"""An evaluation's resolved resonances: their cross sections, and what a fit can take from them."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from benchmark_suite.core.checks import Floats, checked
from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.inference.averages import average_parameters
from benchmark_suite.resonance.physics.channels import ReactionKind
from benchmark_suite.resonance.physics.ladder import Ladder, SpinGroup
from benchmark_suite.resonance.physics.layout import ALL_PARAMETERS, ParameterLayout
from benchmark_suite.resonance.physics.nuclide import MAX_FISSION_CHANNELS, Formalism, GroupLabel, Nuclide
from benchmark_suite.resonance.physics.theory.cross_sections import CrossSections, cross_sections

from .parsing import fortran_number

_RESONANCE_SECTION, _COVARIANCE_SECTION = " 2151", "32151"  # MF and MT, in columns 71-75
FILE_2_ALONE = "its resolved resonances, without any background that File 3 adds"  # for a summary
# A fit leaves out channels that hold less than this share of the capture widths, as U-238's fission does.
MINOR_CHANNELS = 0.05


class _OnDemand:
    """The field `covariance`, which may be given a function in place of its value, to call when it is needed."""

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is None:
            return None  # the field's default
        if callable(value := vars(instance)["covariance"]):
            value = vars(instance)["covariance"] = value()
        return value

    def __set__(self, instance: Any, value: Any) -> None:
        if not (value is None or callable(value)):
            value = checked("covariance", value, "finite", (instance.layout.size,) * 2)
        vars(instance)["covariance"] = value


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """Resolved resonances, as `read_evaluation` returns them.

    Args:
        ranges: a nuclide for each energy range of each isotope, with its formalism, channels and `limits`.
        parameters: the levels of them all. A level near the end of a range is often listed in the next one too.
        awr: the mass that heads the file, which `target` takes. A range may round its own differently.
        covariance: that of `parameters`, or None. Its rows are those of `layout`: each level's energy, then each
            neutron width, each capture width (all eV), and the amplitudes (√eV) of each further channel.
            A file's is read when it is first used, and one that is not implemented raises an `InputError` only then.

    >>> nuclide = Nuclide(179.3936, 3.5, 8.127, limits=(1e-5, 300))
    >>> evaluation = Evaluation((nuclide,), Ladder([215.1], 0, 3, 0.048, 0.064))
    >>> evaluation.cross_sections([215.1, 400], temperature=0).capture.round().tolist()
    [1312.0, 0.0]
    """

    ranges: tuple[Nuclide, ...]
    parameters: Ladder
    awr: float | None = None
    covariance: Floats | None = _OnDemand()  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"Evaluation({self.ranges!r}, {self.parameters!r}, awr={self.awr!r})"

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
        isotopes, parts = self.places_of_isotopes(), self.parts()
        if len(isotopes) == 1:
            return [self]
        return [
            Evaluation.of([parts[place] for place in places])._with(partial(self._covariance_of, places))
            for places in isotopes
        ]

    def places_of_isotopes(self) -> list[list[int]]:
        """Where each isotope's ranges stand in `ranges`. They share a name, and no two have the same limits."""
        isotopes, seen = defaultdict(list), Counter[Hashable]()
        for place, nuclide in enumerate(self.ranges):
            isotopes[nuclide.name, seen[nuclide.name, nuclide.limits]].append(place)
            seen[nuclide.name, nuclide.limits] += 1
        return list(isotopes.values())

    def _with(self, covariance: Callable[[], Floats | None]) -> Evaluation:
        return replace(self, covariance=covariance)  # type: ignore[arg-type]

    def _covariance_of(self, places: Sequence[int]) -> Floats | None:
        levels = np.concatenate([np.flatnonzero(self.parameters.nuclide == place) for place in places])
        columns = self.layout.of_levels(levels)
        return None if self.covariance is None else self.covariance[np.ix_(columns, columns)]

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
    return bool(_sections(path)[0])


def read_evaluation(path: str | PathLike[str]) -> Evaluation:
    """The resolved resonances (File 2) of an ENDF-6 file of one material, with their covariance (File 32).

    It reads the Breit-Wigner, Reich-Moore and R-matrix limited formats (LRF 1, 2, 3 and 7), with any number of
    isotopes and ranges. What it cannot compute exactly, it refuses by name with an `InputError`.

    It also reads SAMMY's .par file, whose spin groups are its own or those of the .inp file of the same stem.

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
    # Their libraries take longer to load than a fit's whole process.
    from .endf.covariances import read_covariance
    from .endf.resonances import read_ranges
    from .sammy.input import read_parameters

    path = Path(path)
    # endf.Material would parse every other section too, and never returns from a truncated one.
    section, covariances = _sections(path)
    if not section and path.suffix.lower() == ".par":
        return Evaluation.of(read_parameters(path))
    if not section:
        raise InputError(f"{path}: no resonance parameters (MF 2, MT 151); is it an ENDF-6 file?")
    parts = list(read_ranges(path, section))
    if not parts:
        raise InputError(f"{path}: no resolved resonances")
    first = min(section)
    evaluation = Evaluation.of(parts, fortran_number(section[first][11:22], path, first))
    return (
        evaluation._with(partial(read_covariance, path, covariances, evaluation))
        if covariances
        else evaluation
    )


def write_endf(
    path: str | PathLike[str], evaluation: Evaluation, lrf: int | None = None, as_given: bool = False
) -> str:
    """Write an ENDF-6 file that NJOY processes, and return a line that says what it holds.

    A nuclide that the format cannot hold is refused by name, with an `InputError`.

    Args:
        path: the file, which is replaced if it exists.
        evaluation: each nuclide's `limits` become its resolved range, and any covariance File 32.
        lrf: the format of Reich-Moore levels, 3 or 7. By default it is 3, unless that cannot hold the nuclide.
        as_given: keep the covariance element by element. Otherwise the errors of widths far above the range may be
            moved onto bound levels, which keeps those of the cross sections and lets NJOY propagate them.

    >>> tantalum = Nuclide(179.3936, 3.5, 7.86, name="Ta-181", limits=(150, 300))
    >>> ladder = Ladder([215.1], 0, 3, 0.048, 0.064)
    >>> write_endf("Ta181.endf", Evaluation((tantalum,), ladder, covariance=np.diag([1e-4, 1e-6, 4e-6])))
    'ZA = 73181 (Ta-181), MAT = 7328; 1 level (LRF = 3) for 150-300 eV, with covariances'
    """
    from .endf.writer import write_evaluation

    return write_evaluation(Path(path), evaluation, lrf, as_given)


def _sections(path: Path) -> list[dict[int, str]]:
    """The lines of Files 2 and 32, by their numbers."""
    lines = list(enumerate(read_text(path).split("\n"), 1))
    return [
        {n: text for n, text in lines if text[70:75] == section}
        for section in (_RESONANCE_SECTION, _COVARIANCE_SECTION)
    ]
