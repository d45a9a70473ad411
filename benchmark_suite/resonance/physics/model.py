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
from .lattice import Lattice, SignalPath, is_pointwise
from .layout import NuisanceKind, Parameter, ParameterLayout
from .nuclide import Nuclides, as_mixture
from .setup import Setup
from .theory.cold import each_nuclide, partials
from .theory.wave import Partial

_LEAST_ELASTIC = 1e-9  # b, so that no fitted background makes a sample transparent or a chance negative
_lattice = lru_cache(maxsize=16)(Lattice)


class ForwardModel:
    """Predicts a set of measurements. Models of equal arguments share their tables, so another costs nothing.

    Args:
        nuclide: the target, or the nuclides of a mixture.
        setups: the measurements.
        tolerance: about the largest error in a transmission or a yield.
        max_offset: the largest time offset (ns) that will be asked for.

    >>> from benchmark_suite.resonance import GaussianResolution, Nuclide
    >>> foil = Setup("foil", "transmission", [214.0, 215.1], 0.0056, GaussianResolution(100, burst=15))
    >>> model = ForwardModel(Nuclide(179.3936, 3.5, 8.127), [foil])
    >>> model.predict(Ladder([215.1], 0, 3, 0.048, 0.064))[0].round(2).tolist()
    [0.95, 0.04]
    """

    def __init__(
        self, nuclide: Nuclides, setups: Sequence[Setup], tolerance: float = 1e-3, max_offset: float = 0.0
    ) -> None:
        self.nuclides, self.setups = as_mixture(nuclide), tuple(setups)
        self.tolerance, self._max_offset = tolerance, max_offset
        self._compositions = [setup.composition(self.nuclides) for setup in self.setups]
        self._partials = partials(self.nuclides)
        self._routes: dict[type, list[tuple[Lattice, SignalPath]]] = {}
        for setup in self.setups:
            if "fission" in setup.kind and not any(
                ReactionKind.FISSION in each.reactions for each in self.nuclides
            ):
                raise InputError(f"{setup.name} measures fission, but no nuclide has a fission channel")

    def predict(self, ladder: Ladder) -> list[Floats]:
        """The values of each measurement."""
        return [jet[0] for jet in self.jets(ladder)]

    def jets(self, ladder: Ladder, vary: Sequence[Parameter] = ()) -> list[Jet]:
        """For each measurement, a row of values and then the derivatives by `vary` of each level."""
        return self.evaluate(ladder, ParameterLayout.of(ladder, vary))

    def evaluate(self, ladder: Ladder, layout: ParameterLayout, nuisance: Iterable[float] = ()) -> list[Jet]:
        """For each measurement, a row of values and then a row of derivatives for each column of `layout`.

        `nuisance` holds the values of the layout's nuisances, in their own units. Where levels vary the result
        is in single precision, which is twice as fast and good to about 1e-6.
        """
        routes = self._routes_in(np.float32 if layout.vary else np.float64)
        values = dict(enumerate(nuisance, layout.nuisance_columns.start))
        shared = {kind: values[column] for kind, column in layout.nuisances_of(None).items()}
        cold = list(each_nuclide(self.nuclides, ladder, layout))
        warm = {
            lattice: [
                _Warm(broaden(each), rows)
                for broaden, (each, rows) in zip(lattice.broaden, cold, strict=True)
            ]
            for lattice in dict(routes)
        }
        mixed: dict[tuple[Lattice, tuple[float, ...]], Floats] = {}
        jets = []
        for (lattice, path), composition in zip(routes, self._compositions, strict=True):
            if (lattice, composition) not in mixed:
                mixed[lattice, composition] = self._sample(
                    lattice, warm[lattice], composition, layout, shared
                )
            sample = SampleJets(mixed[lattice, composition][..., path.span])
            if path.scatterers:
                sample = self._with_scatterers(sample, path, warm[lattice], composition)
            columns = layout.nuisances_of(path.setup.name)
            own = {kind: values[column] for kind, column in columns.items()}
            jet = path.measure(sample, own.get(NuisanceKind.TIME_OFFSET))
            jets.append(_with_own_nuisances(jet, own, columns, layout) if values else jet)
        return jets

    def _sample(
        self,
        lattice: Lattice,
        warm: list[_Warm],
        composition: Sequence[float],
        layout: ParameterLayout,
        shared: Mapping[NuisanceKind, float],
    ) -> Floats:
        """The jet of each `Partial`, with a row for each column of the levels and of the shared nuisances."""
        rows = 1 + layout.level_columns.stop
        if len(warm) == 1 and not shared:
            jets = warm[0].jets if composition[0] == 1 else warm[0].jets * composition[0]
        else:
            jets = np.zeros((self._partials, rows + len(shared), len(lattice.energy)), lattice.precision)
            _add(jets, warm, composition)
        total = jets[Partial.TOTAL]
        for row, (kind, size) in enumerate(shared.items(), rows):
            total[row] = scattering_shape(kind, lattice.energy, self.setups)
            total[0] += size * total[row]
        total[0] = np.maximum(total[0], np.abs(SampleJets(jets[:, 0]).absorption) + _LEAST_ELASTIC)
        return jets

    def _with_scatterers(
        self, sample: SampleJets, path: SignalPath, warm: list[_Warm], composition: Sequence[float]
    ) -> SampleJets:
        """The heaviest nuclides get what the others leave of the elastic cross section, any background included."""
        lighter = []
        for members in path.scatterers[:-1]:
            own = np.zeros_like(sample.partials)
            parts = [_Warm(warm[place].jets[..., path.span], warm[place].rows) for place in members]
            _add(own, parts, [composition[place] for place in members])
            lighter.append(SampleJets(own).elastic)
        return SampleJets(sample.partials, [*lighter, sample.elastic - sum(lighter)])

    def _routes_in(self, precision: type) -> list[tuple[Lattice, SignalPath]]:
        if precision not in self._routes:
            lattices = [
                _lattice(self.nuclides, self._sharing(setup), self.tolerance, self._max_offset, precision)
                for setup in self.setups
            ]
            self._routes[precision] = [
                (each, each.paths[s]) for each, s in zip(lattices, self.setups, strict=True)
            ]
        return self._routes[precision]

    def _sharing(self, setup: Setup) -> tuple[Setup, ...]:
        """The setups on the lattice of this one."""
        if is_pointwise(setup, self._max_offset):
            return (setup,)
        return tuple(
            other
            for other in self.setups
            if other.temperature == setup.temperature and not is_pointwise(other, self._max_offset)
        )


class _Warm(NamedTuple):
    """One nuclide's broadened cross sections, and where their rows stand among those of the mixture."""

    jets: Floats
    rows: Indices | slice


def scattering_shape(kind: NuisanceKind, energy: Floats, setups: Sequence[Setup]) -> Floats:
    """What 1 b of a shared nuisance adds to the elastic cross section. A tilt runs from -1 to 1 across the points."""
    if kind is NuisanceKind.SCATTERING:
        return np.ones(np.shape(energy))
    low, high = min(setup.energy[0] for setup in setups), max(setup.energy[-1] for setup in setups)
    return np.interp(energy, (low, np.nextafter(high, np.inf)), (-1, 1))


def _add(jets: Floats, warm: Sequence[_Warm], abundances: Sequence[float]) -> None:
    for (own, rows), abundance in zip(warm, abundances, strict=True):
        jets[:, rows] += abundance * own


def _with_own_nuisances(
    jet: Jet, own: Mapping[NuisanceKind, float], columns: Mapping[NuisanceKind, int], layout: ParameterLayout
) -> Jet:
    """A measurement's jet with its scale and background applied, and a row for every column of the layout."""
    scale, shared = 1 + own.get(NuisanceKind.NORMALISATION, 0.0), layout.nuisances_of(None)
    slopes = {
        NuisanceKind.TIME_OFFSET: scale * jet[-1],
        NuisanceKind.NORMALISATION: jet[0],
        NuisanceKind.BACKGROUND: 1.0,
    }
    levels = 1 + layout.level_columns.stop
    full = np.zeros((1 + layout.size, jet.shape[1]))
    np.multiply(scale, jet[:levels], out=full[:levels])
    full[0] += own.get(NuisanceKind.BACKGROUND, 0.0)
    for row, column in enumerate(shared.values(), levels):
        full[1 + column] = scale * jet[row]
    for kind, column in columns.items():
        full[1 + column] = slopes[kind]
    return full
