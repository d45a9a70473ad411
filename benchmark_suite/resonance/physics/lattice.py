"""The energies on which measurements share their cross sections, and each one's way from there to its points."""

from __future__ import annotations

import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .banded import Band, Banded
from .jets import Jet, SampleJets
from .layout import PATH_KINDS, Nuisance, NuisanceKind
from .nuclide import Nuclide
from .resolution.blur import EARLIEST, LATEST, STENCIL, Blur
from .resolution.flight import METRES_PER_MM, flight_time
from .resolution.kernel import NoResolution
from .sample.observables import ReactionYield, Scattering, unhindered
from .sample.scattering import ScatteringPlan
from .setup import Setup
from .theory.cold import ColdCrossSections
from .theory.cross_sections import COLD, unbroadened
from .theory.doppler import Doppler, doppler_width

MAX_LATTICE = 1_000_000
# Points a Doppler width. A thick sample's edges are sharper than that width, and quintic interpolation holds them
# to 1e-3 with four; its error falls as about the fifth power.
_DENSITY, _AT_TOLERANCE, _ORDER, _LEAST_DENSITY = 4, 1e-3, 5, 2.0
_STEPS_FROM_ZERO = 10  # to the lowest point at least, which holds a 1/v cross section to 1e-5
_STRIDE = 0.8  # Doppler widths between the energies that scattered neutrons are given
_CURVATURE = np.array([2, -27, 270, -490, 270, -27, 2]) / 180  # sixth-order second differences


class Latitude(NamedTuple):
    """What a lattice leaves room for: a time offset of so many ns, and another resolution or temperature."""

    offset: float = 0.0
    reshaped: bool = False

    @classmethod
    def of(cls, sizes: Mapping[Nuisance, float]) -> Latitude:
        """For nuisances of up to these sizes. Offsets are rounded up, so that like problems share their lattices."""
        offset = max(size for each, size in sizes.items() if each.kind is NuisanceKind.TIME_OFFSET)
        kinds = {each.kind for each, size in sizes.items() if size}
        return cls(
            offset and 2.0 ** math.ceil(math.log2(offset)),
            bool(kinds & {*PATH_KINDS, NuisanceKind.TEMPERATURE}),
        )


class Lattice:
    """Energies at which the samples of one temperature share their cross sections.

    They are uniform in √E; or, for a single measurement that needs nothing between its points, those points.

    Attributes:
        paths: each setup's way from them to its own points.
    """

    def __init__(
        self,
        nuclides: tuple[Nuclide, ...],
        setups: tuple[Setup, ...],
        tolerance: float,
        latitude: Latitude,
        precision: type,
    ) -> None:
        self.precision, temperature = precision, setups[0].temperature
        self._widths, self._step = [doppler_width(nuclide, temperature) for nuclide in nuclides], 0.0
        if is_pointwise(setups[0], latitude):
            self.energy, self.paths = setups[0].true_energy, {setups[0]: SignalPath(setups[0])}
        elif temperature <= COLD:
            raise InputError(
                f"{setups[0].name} needs a temperature: at 0 K there can be no resolution function, time offset or "
                "multiple scattering"
            )
        else:
            self._lay_out(nuclides, setups, tolerance, latitude)
        self._held: dict[int, tuple[object, Floats]] = {}
        self._broaden: list[Callable[[ColdCrossSections], Floats]] = [
            # Synthetic counts are drawn around the values in double precision, so those must repeat to rounding.
            partial(
                Doppler(nuclide, self.energy, temperature, tolerance, precision),
                polish=precision is np.float64,
            )
            if temperature > COLD
            else partial(unbroadened, energy=self.energy)
            for nuclide in nuclides
        ]

    def broadened(self, place: int, cold: ColdCrossSections) -> Floats:
        """The cross sections of the nuclide at this place. Where no level varies they are kept, and must stay as is."""
        if cold.layout.level_columns.stop:
            return self._broaden[place](cold)
        key = cold.swell, cold.shape, *(column.tobytes() for column in cold.ladder.columns().values())
        if place not in self._held or self._held[place][0] != key:
            self._held[place] = key, self._broaden[place](cold)
        return self._held[place][1]

    @cached_property
    def warming(self) -> list[Banded]:
        """For each nuclide, the map from σ to its derivative by ln T, which is β² (Eσ)'' / 4E along √E."""
        inner = np.arange(len(self.energy)).clip(STENCIL, len(self.energy) - 1 - STENCIL)
        sources = (inner + np.arange(-STENCIL, STENCIL + 1)[:, None]).clip(0, len(self.energy) - 1)
        # A lattice without a step is cold.
        weights = _CURVATURE[:, None] * self.energy[sources] / (4 * self.energy * (self._step or np.inf) ** 2)
        weights *= inner == np.arange(len(inner))
        return [Band(sources).weighted((weights * width**2).astype(self.precision)) for width in self._widths]

    def _lay_out(
        self, nuclides: Sequence[Nuclide], setups: Sequence[Setup], tolerance: float, latitude: Latitude
    ) -> None:
        width = min(self._widths)
        density = max(_LEAST_DENSITY, _DENSITY * (_AT_TOLERANCE / tolerance) ** (1 / _ORDER))
        density = max(density, _STEPS_FROM_ZERO * width / np.sqrt(min(setup.energy[0] for setup in setups)))
        step, stride = width / density, int(_STRIDE * density)
        _check_span(
            np.sqrt(max(s.energy[-1] for s in setups)) - np.sqrt(min(s.energy[0] for s in setups)),
            step,
            setups,
        )
        reaches = [_Reach(nuclides, setup, step, width / _DENSITY, latitude) for setup in setups]
        first, last = min(each.lowest for each in reaches), max(each.stop for each in reaches)
        _check_span((last - first) * step, step, setups)
        root = np.asarray(np.arange(first, last) * step, float)
        self.energy, self.paths, self._step = root**2, {}, step
        for setup, reach in zip(setups, reaches, strict=True):
            span = slice(reach.lowest - first, reach.stop - first)
            seen = root[reach.start - first : reach.stop - first]
            plan, scattering = reach.plan, None
            if plan:
                scattering = plan.model(
                    root[span], reach.start - reach.lowest, stride, tolerance, self.precision
                )
            blur = Blur(
                setup.resolution.flight_path, reach.kernel, seen, step, self.precision, latitude.reshaped
            )
            self.paths[setup] = SignalPath(setup, span, blur, scattering, plan.members if plan else ())


def is_pointwise(setup: Setup, latitude: Latitude) -> bool:
    """Whether a measurement needs cross sections only at its own points."""
    if setup.scatters or latitude.offset or (latitude.reshaped and setup.temperature > COLD):
        return False
    return isinstance(setup.resolution, NoResolution)


class SignalPath:
    """One measurement's way from a lattice's cross sections to its own points.

    Attributes:
        span: the part of the lattice that it needs.
        scatterers: the nuclides of each mass that its multiple scattering tells apart.
    """

    def __init__(
        self,
        setup: Setup,
        span: slice = slice(None),
        blur: Blur | None = None,
        scattering: Scattering | None = None,
        scatterers: tuple[tuple[int, ...], ...] = (),
    ) -> None:
        self.setup, self.span, self._blur, self._scattering = setup, span, blur, scattering
        self.scatterers = scatterers if len(scatterers) > 1 else ()
        self._observable = setup.observable
        self._background = setup.corrections.background(setup.energy) if setup.corrections else 0.0

    def measure(
        self, sample: SampleJets, values: Mapping[NuisanceKind, float], varied: Collection[NuisanceKind]
    ) -> tuple[Jet, list[NuisanceKind]]:
        """The jet of its values with these nuisances, and the kinds of the rows that it has gained for `varied` ones.

        Where holes vary, the sample's last row must be the derivative by the logarithm of its density.
        """
        setup, observable, gained = self.setup, self._observable, []
        holes = values.get(NuisanceKind.HOLES, 0.0)
        depth = math.exp(values.get(NuisanceKind.DENSITY, 0.0) + values.get(NuisanceKind.THICKNESS, 0.0))
        if depth != 1 or holes:
            sample = sample.times(depth / (1 - holes))
        if self._scattering and isinstance(observable, ReactionYield):
            jet = self._scattering.reaction_yield(sample, observable.counted, setup.thickness)
        else:
            jet = observable.sharp(sample, setup.averaged_thickness)
        if holes or NuisanceKind.HOLES in varied:
            lost, by_depth = unhindered(observable, setup.averaged_thickness) - jet[0], jet[-1]
            jet = jet * (1 - holes)
            jet[0] += holes * unhindered(observable, setup.averaged_thickness)
            if NuisanceKind.HOLES in varied:
                jet, gained = np.vstack([jet, lost + by_depth]), [NuisanceKind.HOLES]
        if self._blur:
            jet, blurred = self._blur(jet, values, varied)
            gained += blurred
        jet = observable.reported(jet, setup.averaged_thickness)
        if setup.corrections:
            jet = jet * setup.corrections.scale
            jet[0] += self._background
        return jet, gained


class _Reach:
    """The lattice points that a measurement needs: the lowest after scattering, its first, and its end."""

    def __init__(
        self, nuclides: Sequence[Nuclide], setup: Setup, step: float, usual_step: float, latitude: Latitude
    ) -> None:
        try:
            self.kernel = setup.resolution.kernel(setup.true_energy, step)
        except InputError as error:
            raise InputError(f"{setup.name}: {error}") from None
        if not self.kernel.energy.min() > 0:
            raise InputError(f"the resolution of {setup.name} is too broad to integrate: it reaches 0 eV")
        low, high = described = np.sqrt([self.kernel.energy.min(), self.kernel.energy.max()])
        if latitude.reshaped:
            per_mm = METRES_PER_MM / setup.resolution.flight_path
            low, high = low / (1 + EARLIEST * per_mm), high * (1 + LATEST * per_mm)
        slack = latitude.offset * high / flight_time(high**2, setup.resolution.flight_path) + STENCIL * step
        self.start = max(int((low - slack) // step), 1)
        self.stop = int((high + slack + STENCIL * step) // step)
        self.lowest, self.plan = self.start, None
        if setup.scatters:  # the choice of its model must not depend on the tolerance
            masses, ends = [nuclide.awr for nuclide in nuclides], tuple(described / usual_step)
            self.plan = ScatteringPlan.of(
                masses, setup.composition(nuclides), setup.multiple_scattering, ends, int(_STRIDE * _DENSITY)
            )
            self.lowest = max(int((low * self.plan.lowest_speed - slack) // step), 1)


def _check_span(span: float, step: float, setups: Sequence[Setup]) -> None:
    if span / step > MAX_LATTICE:
        raise InputError(
            f"{', '.join(setup.name for setup in setups)} would need cross sections at {span / step:,.0f} energies, "
            f"and the limit is {MAX_LATTICE:,}: take a narrower window"
        )
