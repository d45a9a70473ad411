"""What a description says of the sample: one nuclide, or the constituents of a mixture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ConfigDict, NonNegativeFloat

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.config import Strict, validate
from benchmark_suite.resonance.files.evaluation import Evaluation, is_evaluation, read_evaluation
from benchmark_suite.resonance.files.isotopes import (
    formula_atoms,
    ground_state_spin,
    mass_ratio,
    natural_isotopes,
    standard_name,
)
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.files.reference import listed_evaluation, refuse_other_nuclide
from benchmark_suite.resonance.physics.ladder import Ladder, SpinGroup
from benchmark_suite.resonance.physics.nuclide import Nuclide

from .finder import FileFinder

# An isotope rarer than this in its element may go without a table: O-18 can, and Hf-176 cannot.
TRACE = 0.0025

Composition = str | dict[str, NonNegativeFloat]  # a formula, or the atoms of each element or nuclide
Window = tuple[float, float]


class ConstituentTable(Strict):
    """Any further keys are those of a `Nuclide`, and override what the files say.

    evaluation: gives the nuclide, and the averages of the levels that a fit is to find.
    known: gives the nuclide, and levels that a fit holds as they are.
    """

    model_config = ConfigDict(extra="allow")
    evaluation: Path | None = None
    known: Path | None = None
    spin_group: tuple[SpinGroup, ...] = ()


class _NuclideKeys(Strict):
    nuclide: Nuclide


class _Constituent(NamedTuple):
    """`key` is the name of its table. A table of an element makes a constituent of each isotope in its file."""

    key: str
    nuclide: Nuclide
    averages: Sequence[SpinGroup]
    known: Ladder | None
    evaluation: Evaluation | None


@dataclass
class DescribedSample:
    """The constituents, each numbered by its place. A nuclide's abundance is its share of its table's atoms."""

    constituents: list[_Constituent]
    composition: Composition | None = None
    notes: list[str] = field(default_factory=list)

    def abundances(self, composition: Composition | None) -> tuple[float, ...]:
        """The atoms of each nuclide in a sample of this composition."""
        if composition is None:
            return tuple(each.nuclide.abundance for each in self.constituents)
        atoms = _atoms(composition, [each.key for each in self.constituents])[0]
        return tuple(atoms[each.key] * each.nuclide.abundance for each in self.constituents)

    @property
    def nuclides(self) -> list[Nuclide]:
        shares = zip(self.constituents, self.abundances(self.composition), strict=True)
        return [replace(each.nuclide, abundance=share) for each, share in shares]

    @property
    def averages(self) -> tuple[SpinGroup, ...]:
        return tuple(
            replace(group, nuclide=place)
            for place, each in enumerate(self.constituents)
            for group in each.averages
        )

    @property
    def known(self) -> Ladder | None:
        """None where there are only levels to find."""
        ladders = [
            each.known.of_nuclide(place)
            for place, each in enumerate(self.constituents)
            if each.known is not None
        ]
        return Ladder.joined(*ladders) if ladders or not self.averages else None

    @property
    def evaluations(self) -> dict[int, Evaluation]:
        return {place: each.evaluation for place, each in enumerate(self.constituents) if each.evaluation}


def single(
    table: ConstituentTable, finder: FileFinder, window: Window, with_fission: bool
) -> DescribedSample:
    """The sample of a description that names no composition."""
    if not (table.model_extra or table.evaluation or table.known):
        raise InputError(
            f"{finder.description}: give [nuclide] and [[spin_group]] tables, or an ENDF-6 file as `evaluation`"
        )
    return DescribedSample(list(_constituents("", table, finder, window, with_fission)))


def mixture(
    tables: Mapping[str, ConstituentTable],
    composition: Composition | None,
    measured: Sequence[Composition],
    finder: FileFinder,
    window: Window,
    with_fission: bool,
) -> DescribedSample:
    """`composition` is the description's own, and `measured` lists that of each measurement."""
    by_key = {standard_name(name) or name: table for name, table in tables.items()}
    with naming(finder.description):
        if len(by_key) < len(tables):
            raise InputError("two tables in [nuclides] name the same nuclide")
        found = [_atoms(each, by_key) for each in measured]
        if unused := [key for key in by_key if not any(key in atoms for atoms, _ in found)]:
            raise InputError(f"no composition holds [nuclides.{unused[0]}]")
    parts = [
        each
        for key, table in by_key.items()
        for each in _constituents(key, table, finder, window, with_fission)
    ]
    notes = [f"nuclide {place}: {each.nuclide.name or each.key}" for place, each in enumerate(parts)]
    notes += dict.fromkeys(
        f"{name} is left out: it is a trace, and has no table" for _, traces in found for name in traces
    )
    return DescribedSample(parts, composition, notes)


def _atoms(composition: Composition, keys: Collection[str]) -> tuple[Counter[str], list[str]]:
    """The atoms of each table's nuclide, and the trace isotopes that have none."""
    atoms, traces = Counter[str](), []
    listed = formula_atoms(composition) if isinstance(composition, str) else composition
    for written, count in listed.items():
        name = standard_name(written) or written
        if name not in keys and not standard_name(name):
            raise InputError(
                f"the composition's {written!r} is no element or isotope, and has no table in [nuclides]"
            )
        for isotope, share in ({name: 1.0} if name in keys else natural_isotopes(name)).items():
            if isotope in keys:
                atoms[isotope] += count * share  # type: ignore[assignment]
            elif share < TRACE:
                traces.append(isotope)
            else:
                whole = f", or [nuclides.{name}] for the whole element" if isotope != name else ""
                raise InputError(f"the sample holds {isotope}: add a table [nuclides.{isotope}]{whole}")
    return atoms, traces


def _constituents(
    key: str, table: ConstituentTable, finder: FileFinder, window: Window, with_fission: bool
) -> Iterator[_Constituent]:
    given = dict(table.model_extra or {})
    source = f"{finder.description}, [nuclides.{key}]" if key else str(finder.description)
    if not (name := table.evaluation or table.known):
        yield _Constituent(key, _stated(key, given, source), table.spin_group, None, None)
        return
    path = finder.find(name)
    isotopes = _evaluation(path, key, given, source).isotopes()
    if len(isotopes) > 1 and (given or table.spin_group or (table.evaluation and table.known)):
        raise InputError(f"{source}: {path.name} holds several isotopes, so nothing else can describe them")
    for evaluation in isotopes:
        with naming(path):
            target = evaluation.target(
                window[0], with_fission, exact=not (table.evaluation or table.spin_group)
            )
        if len(isotopes) > 1:
            target = replace(target, abundance=evaluation.ranges[0].abundance)
        nuclide = _overridden(target, key, given, source)
        if len(isotopes) == 1:
            with naming(path):
                refuse_other_nuclide(target, nuclide)
        averages: Sequence[SpinGroup] = table.spin_group
        if table.evaluation and not averages:
            with naming(path):
                averages = evaluation.averages(nuclide)
                if not averages:
                    raise InputError(f"no levels that the nuclide of {source} can have")
        known = None
        if table.known:
            held = (
                _evaluation(finder.find(table.known), key, given, source, nuclide)
                if table.evaluation
                else evaluation
            )
            known = held.levels_of(nuclide)
        yield _Constituent(
            key, nuclide, averages, known, evaluation if table.evaluation or not averages else None
        )


def _evaluation(
    path: Path, key: str, given: dict[str, Any], source: str, nuclide: Nuclide | None = None
) -> Evaluation:
    if is_evaluation(path):
        return read_evaluation(path)
    if nuclide is None:
        # A table of levels may state the radius, and is refused below if it does not.
        nuclide = _stated(key, {"radius_fm": 1.0} | given, source)
        return listed_evaluation(path, nuclide, needs_radius="radius_fm" not in given)
    return listed_evaluation(path, nuclide)


def _stated(key: str, given: dict[str, Any], source: str) -> Nuclide:
    """A name gives the mass, and mostly the spin."""
    defaults: dict[str, Any] = {}
    if name := standard_name(str(given.get("name", key))):
        with naming(source):
            defaults = {"name": name, "awr": mass_ratio(name), "spin": ground_state_spin(name)}
    values = {field: value for field, value in defaults.items() if value is not None} | given
    return validate(_NuclideKeys, {"nuclide": values}, source).nuclide


def _overridden(target: Nuclide, key: str, given: dict[str, Any], source: str) -> Nuclide:
    """Keys that describe a whole nuclide stand alone. A radius replaces those of all channels."""
    if {"awr", "spin", "radius_fm"} <= given.keys():
        return _stated(key, given, source)
    values = vars(replace(target))
    values = {name: values[name] for name in Nuclide.__dataclass_fields__}
    if given.keys() & {"radius_fm", "l_max", "fission_channels"}:
        values["groups"] = ()
    name = standard_name(key) or target.name
    return validate(_NuclideKeys, {"nuclide": values | {"name": name} | given}, source).nuclide
