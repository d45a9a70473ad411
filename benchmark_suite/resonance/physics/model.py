"""From a ladder to the measured values: Doppler broadening, the sample, then the resolution."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .banded import Indices
from .channels import ReactionKind
from .jets import Jet, SampleJets
from .ladder import Ladder
from .lattice import Latitude, Lattice, SignalPath, is_pointwise
from .layout import (
    OWN_KINDS,
    PATH_KINDS,
    SCATTERING_KINDS,
    SHARED_KINDS,
    Nuisance,
    NuisanceKind,
    Parameter,
    ParameterLayout,
)
from .nuclide import Nuclides, as_mixture
from .setup import Setup
from .theory.cold import ColdCrossSections, each_nuclide, partials
from .theory.wave import Partial

TOLERANCE = 1e-3  # in a transmission or a yield: below the noise of most measurements
_LEAST_ELASTIC = 1e-9  # b, so that no fitted background makes a sample transparent or a chance negative
_lattice = lru_cache(maxsize=16)(Lattice)


class ForwardModel:
    """Predicts a set of measurements. Models of equal arguments share their tables, so another costs nothing.

    Args:
        nuclide: the target, or the nuclides of a mixture.
        setups: the measurements.
        tolerance: about the largest error in a transmission or a yield.
        max_offset: the largest time offset (ns) that will be asked for.
        reshaped: whether nuisances of the resolution or of the temperature will be.

    >>> from benchmark_suite.resonance import GaussianResolution, Nuclide
    >>> foil = Setup("foil", "transmission", [214.0, 215.1], 0.0056, GaussianResolution(100, burst=15))
    >>> model = ForwardModel(Nuclide(179.3936, 3.5, 8.127), [foil])
    >>> model.predict(Ladder([215.1], 0, 3, 0.048, 0.064))[0].round(2).tolist()
    [0.95, 0.04]
    """

    def __init__(
        self,
        nuclide: Nuclides,
        setups: Sequence[Setup],
        tolerance: float = TOLERANCE,
        max_offset: float = 0.0,
        reshaped: bool = False,
    ) -> None:
        self.nuclides, self.setups = as_mixture(nuclide), tuple(setups)
        self.tolerance, self._latitude = tolerance, Latitude(max_offset, reshaped)
        self._felt = [felt_nuisances(setup) for setup in self.setups]
        self._compositions = [setup.composition(self.nuclides) for setup in self.setups]
        self._partials = partials(self.nuclides)
        self._routes: dict[type, list[tuple[Lattice, SignalPath]]] = {}
        for setup in self.setups:
            if "fission" in setup.kind and not any(
                ReactionKind.FISSION in each.reactions for each in self.nuclides
            ):
                raise InputError(f"{setup.name} measures fission, but no nuclide has a fission channel")

    def predict(self, ladder: Ladder, nuisances: Mapping[str, float] | None = None) -> list[Floats]:
        """The values of each measurement, with these nuisances by name, as an estimate holds them."""
        named, possible = nuisances or {}, possible_nuisances(self.setups) if nuisances else []
        held = {each: named[each.name] for each in possible if each.name in named}
        return [jet[0] for jet in self.evaluate(ladder, ParameterLayout.of(ladder, ()), held=held)]

    def jets(self, ladder: Ladder, vary: Sequence[Parameter] = ()) -> list[Jet]:
        """For each measurement, a row of values and then the derivatives by `vary` of each level."""
        return self.evaluate(ladder, ParameterLayout.of(ladder, vary))

    def evaluate(
        self,
        ladder: Ladder,
        layout: ParameterLayout,
        nuisance: Iterable[float] = (),
        held: Mapping[Nuisance, float] | None = None,
    ) -> list[Jet]:
        """For each measurement, a row of values and then a row of derivatives for each column of `layout`.

        `nuisance` holds the values of the layout's nuisances, in their own units, and `held` those of any that
        have no column. Where levels vary the result is in single precision, which is twice as fast and good to
        about 1e-6.
        """
        routes = self._routes_in(np.float32 if layout.vary else np.float64)
        values = {**(held or {}), **dict(zip(layout.nuisances, nuisance, strict=True))}
        shared = {each.kind: float(value) for each, value in values.items() if each.measurement is None}
        rows = _shared_rows(layout)
        cold = list(each_nuclide(self.nuclides, ladder, layout, shared.get(NuisanceKind.RADIUS, 0.0)))
        warm = {lattice: _warmed(lattice, cold, shared, layout) for lattice in dict(routes)}
        mixed: dict[tuple[Lattice, tuple[float, ...]], Floats] = {}
        jets = []
        for (lattice, path), composition, felt in zip(routes, self._compositions, self._felt, strict=True):
            if (lattice, composition) not in mixed:
                mixed[lattice, composition] = self._sample(
                    lattice, warm[lattice], composition, layout, shared
                )
            sample = SampleJets(mixed[lattice, composition][..., path.span])
            if path.scatterers:
                sample = self._with_scatterers(sample, path, warm[lattice], composition, rows)
            if not values:
                jets.append(path.measure(sample, {}, ())[0])
                continue
            own = {each.kind: float(values[each]) for each in felt if each in values}
            columns = {each.kind: layout.column_of[each] for each in felt if each in layout.column_of}
            jet, gained = path.measure(sample, own, columns)
            jets.append(_in_columns(jet, [*rows, *gained], own, columns, layout))
        return jets

    def _sample(
        self,
        lattice: Lattice,
        warm: list[_Warm],
        composition: Sequence[float],
        layout: ParameterLayout,
        shared: Mapping[NuisanceKind, float],
    ) -> Floats:
        """The jet of each `Partial`, with a row for each column of the levels, and then the `_shared_rows`."""
        rows, first = _shared_rows(layout), 1 + layout.level_columns.stop
        if len(warm) == 1 and not (shared or rows):
            jets = warm[0].jets if composition[0] == 1 and first > 1 else warm[0].jets * composition[0]
        else:
            jets = np.zeros((self._partials, first + len(rows), len(lattice.energy)), lattice.precision)
            _add(jets, warm, composition)
        total = jets[Partial.TOTAL]
        for kind in filter(shared.__contains__, SCATTERING_KINDS):
            shape = scattering_shape(kind, lattice.energy, self.setups)
            total[0] += shared[kind] * shape
            if kind in rows:
                total[first + rows.index(kind)] = shape
        total[0] = np.maximum(total[0], np.abs(SampleJets(jets[:, 0]).absorption) + _LEAST_ELASTIC)
        if NuisanceKind.DENSITY in rows:
            jets[:, -1] = jets[:, 0]
        return jets

    def _with_scatterers(
        self,
        sample: SampleJets,
        path: SignalPath,
        warm: list[_Warm],
        composition: Sequence[float],
        rows: Sequence[NuisanceKind],
    ) -> SampleJets:
        """The heaviest nuclides get what the others leave of the elastic cross section, any background included."""
        lighter = []
        for members in path.scatterers[:-1]:
            own = np.zeros_like(sample.partials)
            parts = [_Warm(warm[place].jets[..., path.span], warm[place].rows) for place in members]
            _add(own, parts, [composition[place] for place in members])
            if NuisanceKind.DENSITY in rows:
                own[:, -1] = own[:, 0]
            lighter.append(SampleJets(own).elastic)
        return SampleJets(sample.partials, [*lighter, sample.elastic - sum(lighter)])

    def _routes_in(self, precision: type) -> list[tuple[Lattice, SignalPath]]:
        if precision not in self._routes:
            lattices = [
                _lattice(self.nuclides, self._sharing(setup), self.tolerance, self._latitude, precision)
                for setup in self.setups
            ]
            self._routes[precision] = [
                (each, each.paths[s]) for each, s in zip(lattices, self.setups, strict=True)
            ]
        return self._routes[precision]

    def _sharing(self, setup: Setup) -> tuple[Setup, ...]:
        """The setups on the lattice of this one."""
        if is_pointwise(setup, self._latitude):
            return (setup,)
        return tuple(
            other
            for other in self.setups
            if other.temperature == setup.temperature and not is_pointwise(other, self._latitude)
        )


class _Warm(NamedTuple):
    """One nuclide's broadened cross sections, and where their rows stand among those of the mixture."""

    jets: Floats
    rows: Indices | slice


def predicted(
    nuclide: Nuclides, setups: Sequence[Setup], ladder: Ladder, nuisances: Mapping[str, float]
) -> list[Floats]:
    """The values of each measurement, from a model that has room for these nuisances, by name."""
    sizes = {each: abs(nuisances.get(each.name, 0.0)) for each in possible_nuisances(setups)}
    return ForwardModel(nuclide, setups, TOLERANCE, *Latitude.of(sizes)).predict(ladder, nuisances)


def felt_nuisances(setup: Setup) -> list[Nuisance]:
    """All that bear on a measurement."""
    owners = (SHARED_KINDS, None), (PATH_KINDS, setup.path_name), (OWN_KINDS, setup.name)
    return [Nuisance(kind, owner) for kinds, owner in owners for kind in kinds]


def possible_nuisances(setups: Sequence[Setup]) -> list[Nuisance]:
    """All that bear on any of these, each once."""
    return list(dict.fromkeys(each for setup in setups for each in felt_nuisances(setup)))


def scattering_shape(kind: NuisanceKind, energy: Floats, setups: Sequence[Setup]) -> Floats:
    """What 1 b of a shared nuisance adds to the elastic cross section. A tilt runs from -1 to 1 across the points."""
    if kind is NuisanceKind.SCATTERING:
        return np.ones(np.shape(energy))
    low, high = min(setup.energy[0] for setup in setups), max(setup.energy[-1] for setup in setups)
    return np.interp(energy, (low, np.nextafter(high, np.inf)), (-1, 1))


def _add(jets: Floats, warm: Sequence[_Warm], abundances: Sequence[float]) -> None:
    for (own, rows), abundance in zip(warm, abundances, strict=True):
        jets[:, rows] += abundance * own


@lru_cache(maxsize=256)
def _shared_rows(layout: ParameterLayout) -> tuple[NuisanceKind, ...]:
    """The derivatives of a sample that follow those by its levels. That by its density serves each thickness too."""
    kinds = {each.kind for each in layout.nuisances}
    rows = [
        kind for kind in (NuisanceKind.RADIUS, NuisanceKind.TEMPERATURE, *SCATTERING_KINDS) if kind in kinds
    ]
    if kinds & {NuisanceKind.DENSITY, NuisanceKind.THICKNESS, NuisanceKind.HOLES}:
        rows.append(NuisanceKind.DENSITY)
    return tuple(rows)


def _warmed(
    lattice: Lattice,
    cold: Sequence[tuple[ColdCrossSections, Indices | slice]],
    shared: Mapping[NuisanceKind, float],
    layout: ParameterLayout,
) -> list[_Warm]:
    """Each nuclide's. A change of the temperature is taken to second order in the values, and first in the rest."""
    parts, size = [], 1 + layout.level_columns.stop + layout.varies_radius
    for place, (each, rows) in enumerate(cold):
        jets, rows = lattice.broadened(place, each), slice(size) if isinstance(rows, slice) else rows
        if NuisanceKind.TEMPERATURE in shared:
            change, slopes = shared[NuisanceKind.TEMPERATURE], lattice.warming[place](jets)
            bend = change * lattice.warming[place](slopes[:, :1])
            jets = jets + change * slopes
            jets[:, :1] += change / 2 * bend
            if NuisanceKind.TEMPERATURE in _shared_rows(layout):
                jets = np.concatenate([jets, slopes[:, :1] + bend], axis=1)
                rows = slice(size + 1) if isinstance(rows, slice) else np.append(rows, size)
        parts.append(_Warm(jets, rows))
    return parts


def _in_columns(
    jet: Jet,
    rows: Sequence[NuisanceKind],
    own: Mapping[NuisanceKind, float],
    columns: Mapping[NuisanceKind, int],
    layout: ParameterLayout,
) -> Jet:
    """A measurement's jet with its scale and background applied, and a row for every column of the layout."""
    scale, levels = 1 + own.get(NuisanceKind.NORMALISATION, 0.0), 1 + layout.level_columns.stop
    full = np.zeros((1 + layout.size, jet.shape[1]))
    np.multiply(scale, jet[:levels], out=full[:levels])
    full[0] += own.get(NuisanceKind.BACKGROUND, 0.0)
    if columns:
        slopes: dict[NuisanceKind, Floats | float] = dict(zip(rows, scale * jet[levels:], strict=True))
        slopes |= {NuisanceKind.NORMALISATION: jet[0], NuisanceKind.BACKGROUND: 1.0}
        slopes[NuisanceKind.THICKNESS] = slopes.get(NuisanceKind.DENSITY, 0.0)
        for kind, column in columns.items():
            full[1 + column] = slopes.get(kind, 0.0)  # a measurement at 0 K has no resolution to vary
    return full
