"""The energies on which measurements share their cross sections, and each one's way from there to its points."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError

from .banded import interpolation
from .jets import Jet, SampleJets
from .nuclide import Nuclide
from .resolution.flight import flight_time
from .resolution.kernel import Kernel, NoResolution
from .sample.observables import ReactionYield, Scattering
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
_STENCIL = 3  # points that an interpolation needs on either side
_SLOPE = np.array([1, -9, 45, 0, -45, 9, -1]) / 60  # sixth-order differences, as a convolution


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
        max_offset: float,
        precision: type,
    ) -> None:
        self.precision, temperature = precision, setups[0].temperature
        if is_pointwise(setups[0], max_offset):
            self.energy, self.paths = setups[0].true_energy, {setups[0]: SignalPath(setups[0])}
        elif temperature <= COLD:
            raise InputError(
                f"{setups[0].name} needs a temperature: at 0 K there can be no resolution function, time offset or "
                "multiple scattering"
            )
        else:
            self._lay_out(nuclides, setups, tolerance, max_offset)
        self.broaden: list[Callable[[ColdCrossSections], Floats]] = [
            # Synthetic counts are drawn around the values in double precision, so those must repeat to rounding.
            partial(
                Doppler(nuclide, self.energy, temperature, tolerance, precision),
                polish=precision is np.float64,
            )
            if temperature > COLD
            else partial(unbroadened, energy=self.energy)
            for nuclide in nuclides
        ]

    def _lay_out(
        self, nuclides: Sequence[Nuclide], setups: Sequence[Setup], tolerance: float, max_offset: float
    ) -> None:
        width = min(doppler_width(nuclide, setups[0].temperature) for nuclide in nuclides)
        density = max(_LEAST_DENSITY, _DENSITY * (_AT_TOLERANCE / tolerance) ** (1 / _ORDER))
        density = max(density, _STEPS_FROM_ZERO * width / np.sqrt(min(setup.energy[0] for setup in setups)))
        step, stride = width / density, int(_STRIDE * density)
        _check_span(
            np.sqrt(max(s.energy[-1] for s in setups)) - np.sqrt(min(s.energy[0] for s in setups)),
            step,
            setups,
        )
        reaches = [_Reach(nuclides, setup, step, width / _DENSITY, max_offset) for setup in setups]
        first, last = min(each.lowest for each in reaches), max(each.stop for each in reaches)
        _check_span((last - first) * step, step, setups)
        root = np.asarray(np.arange(first, last) * step, float)
        self.energy, self.paths = root**2, {}
        for setup, reach in zip(setups, reaches, strict=True):
            span, seen = (
                slice(reach.lowest - first, reach.stop - first),
                root[reach.start - first : reach.stop - first],
            )
            plan, scattering = reach.plan, None
            if plan:
                scattering = plan.model(
                    root[span], reach.start - reach.lowest, stride, tolerance, self.precision
                )
            blur = _Blur(setup, reach.kernel, seen, step, self.precision)
            self.paths[setup] = SignalPath(setup, span, blur, scattering, plan.members if plan else ())


def is_pointwise(setup: Setup, max_offset: float) -> bool:
    """Whether a measurement needs cross sections only at its own points."""
    return isinstance(setup.resolution, NoResolution) and not setup.scatters and not max_offset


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
        blur: _Blur | None = None,
        scattering: Scattering | None = None,
        scatterers: tuple[tuple[int, ...], ...] = (),
    ) -> None:
        self.setup, self.span, self._blur, self._scattering = setup, span, blur, scattering
        self.scatterers = scatterers if len(scatterers) > 1 else ()
        self._observable = setup.observable
        self._background = setup.corrections.background(setup.energy) if setup.corrections else 0.0

    def measure(self, sample: SampleJets, offset: float | None) -> Jet:
        """The jet of its values. With a time `offset` (ns), the derivative by that is one more row."""
        setup, observable = self.setup, self._observable
        if self._scattering and isinstance(observable, ReactionYield):
            jet = self._scattering.reaction_yield(sample, observable.counted, setup.thickness)
        else:
            jet = observable.sharp(sample, setup.averaged_thickness)
        if self._blur:
            jet = self._blur(jet, offset)
        jet = observable.reported(jet, setup.averaged_thickness)
        if setup.corrections:
            jet = jet * setup.corrections.scale
            jet[0] += self._background
        return jet


class _Reach:
    """The lattice points that a measurement needs: the lowest after scattering, its first, and its end."""

    def __init__(
        self, nuclides: Sequence[Nuclide], setup: Setup, step: float, usual_step: float, max_offset: float
    ) -> None:
        try:
            self.kernel = setup.resolution.kernel(setup.true_energy, step)
        except InputError as error:
            raise InputError(f"{setup.name}: {error}") from None
        if not self.kernel.energy.min() > 0:
            raise InputError(f"the resolution of {setup.name} is too broad to integrate: it reaches 0 eV")
        low, high = np.sqrt([self.kernel.energy.min(), self.kernel.energy.max()])
        slack = max_offset * high / flight_time(high**2, setup.resolution.flight_path) + _STENCIL * step
        self.start, self.stop = (
            max(int((low - slack) // step), 1),
            int((high + slack + _STENCIL * step) // step),
        )
        self.lowest, self.plan = self.start, None
        if setup.scatters:  # the choice of its model must not depend on the tolerance
            masses, ends = [nuclide.awr for nuclide in nuclides], (low / usual_step, high / usual_step)
            self.plan = ScatteringPlan.of(
                masses, setup.composition(nuclides), setup.multiple_scattering, ends, int(_STRIDE * _DENSITY)
            )
            self.lowest = max(int((low * self.plan.lowest_speed - slack) // step), 1)


class _Blur:
    """A measurement's clock and resolution function, acting on the lattice points `root` (√eV)."""

    def __init__(self, setup: Setup, kernel: Kernel, root: Floats, step: float, precision: type) -> None:
        self._root, self._step = root, step
        self._time = flight_time(root**2, setup.resolution.flight_path)
        self._average = interpolation(
            self._position(np.sqrt(kernel.energy.T)), len(root), precision, kernel.weight.T
        )

    def __call__(self, jet: Jet, offset: float | None) -> Jet:
        return self._average(jet if offset is None else self._delayed(jet, offset))

    def _delayed(self, jet: Jet, offset: float) -> Jet:
        """The jet as a clock that reads `offset` ns too much would record it, with one more row for that."""
        true = self._root * self._time / (self._time - offset)
        jet = interpolation(self._position(true), len(true), jet.dtype)(jet)
        # Along the lattice the offset acts as a shift.
        slope = np.convolve(np.pad(jet[0], _STENCIL, "edge"), _SLOPE, "valid")
        return np.vstack([jet, slope * self._root / (self._time * self._step)])

    def _position(self, root: Floats) -> Floats:
        return (root - self._root[0]) / self._step


def _check_span(span: float, step: float, setups: Sequence[Setup]) -> None:
    if span / step > MAX_LATTICE:
        raise InputError(
            f"{', '.join(setup.name for setup in setups)} would need cross sections at {span / step:,.0f} energies, "
            f"and the limit is {MAX_LATTICE:,}: take a narrower window"
        )
