"""The three files of a SAMMY case, as a description of one measurement."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmark_suite.core.checks import Floats
from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.allowances import Allowances
from benchmark_suite.resonance.covariance import Covariance
from benchmark_suite.resonance.data import Measurement, ResonanceData
from benchmark_suite.resonance.files.description import Described
from benchmark_suite.resonance.files.evaluation import (
    FILE_2_ALONE,
    Evaluation,
    is_evaluation,
    read_evaluation,
)
from benchmark_suite.resonance.files.isotopes import NEUTRON_MASS
from benchmark_suite.resonance.files.levels import ParGroup
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.inference.averages import average_parameters
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.physics.resolution.kernel import NoResolution
from benchmark_suite.resonance.physics.setup import Corrections, Setup
from benchmark_suite.resonance.physics.theory.doppler import doppler_width

from .cards import Card
from .commands import Collisions, Commands
from .data import read_sammy_points
from .experiment import Conditions
from .input import KINDS, apply_cards, read_input
from .par import FUDGE, read_par_file

# A fit holds the case's levels outside the range, and this much (b) of a smooth background may correct them.
SCATTERING = 0.5
_TEN_PERCENT = 0.1
# A Doppler width, over its energy. Beside a narrow level a Gaussian kernel is off by up to three times this.
_GAUSSIAN_WIDTH = 0.003
_SPARSE = 2.0  # σ of a kernel: a sum over points this far apart misses its area by 1.4%

_YIELDS = {"capture-cross-section": "capture", "fission-cross-section": "fission"}


def is_sammy_input(path: Path) -> bool:
    return path.suffix.lower() == ".inp"


def read_case(
    inp: Path, par: Path, dat: Path, window: tuple[float, float] | None = None, for_fit: bool = False
) -> Described:
    """`par` may be an ENDF-6 file. `window` (eV) overrides the energy range of the input file.

    A case that is read `for_fit` has its levels found anew, so the exact Doppler kernel serves whichever it names.
    The description's data hold the case's levels outside the window, and its evaluations hold them all.
    """
    given = read_input(inp)
    heading, commands, conditions, sample = given.heading, given.commands, given.conditions, given.sample
    kind = _kind(given.data_type, commands)
    parameters = None if is_evaluation(par) else read_par_file(par, may_lack_levels=True)
    numbered: list[ParGroup | None] = []
    if parameters:
        parts, numbered = given.with_parameters(par, parameters)
        evaluations = [Evaluation.of([part]) for part in parts]
    else:
        apply_cards(given.card_sets, None, conditions)
        evaluations = read_evaluation(par).isotopes()
        commands.notes += _endf_notes(par, evaluations, heading)

    stated = evaluations[0].limits if commands.endf_range and not parameters else heading.numbers(2, first=21)
    rows = _points(dat, commands, sample, window, (stated[0], stated[1] or np.inf))
    with naming(inp):
        measurements = _measurements(dat.stem, kind, rows, commands, conditions, sample)
        ends = rows[0, 0], max(rows[-1, 0], np.nextafter(rows[0, 0], np.inf))
        allowances = _allowances(conditions, parameters.fudge if parameters else FUDGE)
        data = _data(evaluations, measurements, ends, allowances, keeps_groups=bool(parameters))
    if commands.gaussian_doppler and not for_fit:
        _check_doppler(commands.gaussian_doppler, data)
    notes = [
        f"{dat.name}: {len(rows):,} points in SAMMY's {commands.data_format.label} format",
        *commands.notes,
        *_grid_notes(data),
    ]
    return Described(
        data, dict(enumerate(evaluations)), notes=notes, inputs=(inp, par, dat), numbering=numbered
    )


def _endf_notes(path: Path, isotopes: list[Evaluation], heading: Card) -> Iterator[str]:
    """SAMMY takes the mass from the evaluation too, so another one in the input file is only a sign of a mix-up."""
    yield f"{path.name}: {FILE_2_ALONE}"
    stated, masses = heading.number(11, 20), [each.ranges[0].awr * NEUTRON_MASS for each in isotopes]
    if stated and not min(masses) - 1 < stated < max(masses) + 1:
        names = ", ".join(each.ranges[0].name for each in isotopes)
        yield f"{path.name} is of {names}, but {heading.path.name} states a mass of {stated:g}"


def _kind(card: Card, commands: Commands) -> str:
    if (kind := KINDS.get(card.key)) is None:
        raise card.refusal(f"the type of data {card.text.strip().upper()!r}")
    if commands.collisions is Collisions.THIN or kind in ("transmission", "total"):
        return kind
    if kind not in _YIELDS:
        raise card.refusal(f"self-shielding of {card.text.strip().upper()!r}")
    if commands.collisions is Collisions.ALL and not commands.infinite_slab:
        raise card.refusal(
            "multiple scattering in a FINITE SLAB, which is the default without INFINITE SLAB,"
        )
    if commands.per_thickness is None:
        raise card.error("a shielded sample needs NORMALIZE AS YIELD, or NORMALIZE AS CROSS SECTION")
    return _YIELDS[kind]


def _points(
    path: Path,
    commands: Commands,
    sample: Card,
    window: tuple[float, float] | None,
    stated: tuple[float, float],
) -> Floats:
    """Rows of an energy, a value and its uncertainty, ascending, within the window or else the stated range."""
    line, energy, value, sigma = read_sammy_points(path, commands.data_format).T
    if (energy < 0).any():
        raise InputError(f"{path}, line {line[energy < 0][0]:.0f}: the energy must be positive")
    low, high = window or stated
    # Such files are often written in single precision.
    inside = (energy >= low * (1 - 1e-7)) & (energy <= high * (1 + 1e-7))
    if not inside.any():
        if window:
            raise InputError(
                f"{path}: no point lies in {low:g}-{high:g} eV; they span {energy.min():g}-{energy.max():g} eV"
            )
        commands.notes.append(
            f"{path.name}: no point lies in the stated range, {low:g}-{high:g} eV, so all are used"
        )
        inside[:] = True
    if commands.ten_percent:
        sigma = _TEN_PERCENT * np.abs(value)
    sigma = np.maximum(sigma, sample.number(41, 50))  # VMIN
    if (lacking := inside & (sigma <= 0)).any():
        if lacking.sum() == inside.sum():
            raise InputError(
                f"{path}: no point has an uncertainty; USE TEN PERCENT DATA UNCERTAINTY would give it one"
            )
        commands.notes.append(
            f"{path.name}: {lacking.sum()} points without an uncertainty left out, from line {line[lacking][0]:.0f}"
        )
    rows = np.column_stack([energy, value, sigma])[inside & ~lacking]
    return rows[np.argsort(rows[:, 0], kind="stable")]


def _measurements(
    name: str, kind: str, rows: Floats, commands: Commands, conditions: Conditions, sample: Card
) -> list[Measurement]:
    """One, or two where the lowest energies are not to be broadened."""
    energy, value, sigma = rows.T
    constant, slope = sample.numbers(2, first=21)  # DCOVA and DCOVB
    covariance = (
        Covariance(sigma, (constant + slope * energy)[:, None])
        if commands.off_diagonal
        else Covariance(sigma)
    )
    corrections = conditions.corrections
    if kind in _YIELDS.values() and commands.per_thickness and conditions.thickness:
        corrections = replace(corrections, scale=corrections.scale / conditions.thickness)
    thickness = 0.0 if kind == "total" and commands.true_total else conditions.thickness
    sharp = NoResolution(conditions.flight_path or NoResolution.flight_path)
    plain = Setup(name, kind, energy, thickness, sharp, 0.0, commands.collisions is Collisions.ALL)
    plain = replace(plain, corrections=None if corrections == Corrections() else corrections)
    if not commands.broadening:
        return [Measurement(plain, value, covariance)]
    setup = replace(
        plain, resolution=conditions.resolution(commands.shift_tail), temperature=conditions.temperature
    )
    whole, cut = Measurement(setup, value, covariance), conditions.unbroadened_below
    if commands.low_energy_broadening or energy[0] >= cut:
        return [whole]
    below = replace(whole, setup=replace(plain, name=f"{name} below {cut:g} eV")).within(
        (0, np.nextafter(cut, 0))
    )
    return [below, whole.within((cut, np.inf))] if energy[-1] >= cut else [below]


def _check_doppler(command: Card, data: ResonanceData) -> None:
    """The free gas stands in for the high-energy Gaussian approximation only where the two agree within 1%."""
    setup = data.measurements[-1].setup
    lowest = setup.energy[0]
    widths = [doppler_width(data.nuclides[group.nuclide], setup.temperature) for group in data.averages]
    if 2 * max(widths, default=0) / np.sqrt(lowest) > _GAUSSIAN_WIDTH:
        raise command.error(
            f"the command {command.text.strip().upper()!r} is not implemented at {lowest:.3g} eV, where that "
            "approximation departs from the free gas; delete the line to use the exact kernel"
        )


def _grid_notes(data: ResonanceData) -> Iterator[str]:
    """SAMMY's broadening is a sum over the data's own energies, and a few more around narrow levels."""
    setup = data.measurements[-1].setup
    energy = setup.energy[1:]
    doppler = np.sqrt(2 * energy) * doppler_width(data.nuclide, setup.temperature)
    sigma = np.hypot(doppler, setup.resolution.width(energy))
    if sparse := np.count_nonzero((np.diff(setup.energy) > _SPARSE * sigma) & (sigma > 0)):
        yield (
            f"{sparse:,} points lie further apart than the broadening is wide. It is integrated exactly here; "
            "SAMMY's sum over the points can be percents off there, unless NXTRA adds more"
        )


def _allowances(conditions: Conditions, fudge: float) -> Allowances:
    """For a fit: what the case varies of the normalisation and the background."""
    known = conditions.corrections
    sigma = {name: abs(stated or fudge * getattr(known, name)) for name, stated in conditions.varied.items()}
    return Allowances(
        scattering=SCATTERING,
        normalisation=sigma.get("scale", 0) / abs(known.scale),
        background=sigma.get("constant", 0),
    )


def _data(
    evaluations: list[Evaluation],
    measurements: list[Measurement],
    window: tuple[float, float],
    allowances: Allowances,
    keeps_groups: bool,
) -> ResonanceData:
    """The averages come from all of a nuclide's levels, and those outside the window are held."""
    is_fission = "fission" in measurements[0].setup.kind
    targets, averages, known = [], [], []
    for place, evaluation in enumerate(evaluations):
        first = evaluation.ranges[0]
        target = (
            first
            if keeps_groups
            else replace(evaluation.target(window[0], is_fission), abundance=first.abundance)
        )
        levels, top = evaluation.levels_of(target), max(evaluation.limits[1], window[1])
        averages += [replace(each, nuclide=place) for each in average_parameters(target, levels, (0, top))]
        known.append(levels[~levels.inside(window)].of_nuclide(place))
        targets.append(target)
    return ResonanceData(
        targets[0],
        window,
        tuple(measurements),
        tuple(averages),
        allowances,
        tuple(targets[1:]),
        Ladder.joined(*known),
    )
