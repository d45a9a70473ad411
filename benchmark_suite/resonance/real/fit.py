"""`fitgate fit` for the measurements that a TOML file describes."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from tabulate import tabulate

from benchmark_suite.core.domain import FitAll
from benchmark_suite.measured.description import check_options
from benchmark_suite.measured.folder import FitFolder
from benchmark_suite.resonance.data import Allowances, ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.files.description import (
    default_margin,
    mean_spacing,
    read_description,
    restricted,
    span,
)
from benchmark_suite.resonance.files.ladders import write_ladder
from benchmark_suite.resonance.files.par import numbered_groups, write_par
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.physics.nuclide import Ladder
from benchmark_suite.resonance.report.figures import plot_fit

from . import comparison
from .agreement import Agreement, agreements
from .windows import overlapping_windows, stitch

OPTIONS = {"window", "data_dir", "compare"}
TABLES = ("ladder{}.csv", "outside{}.csv", "ladder{}.par", "comparison{}.csv")
POOR_FIT = 2.0  # χ² per point
STRAINED = 3.0  # a nuisance, in its allowances

_NUISANCES = {"normalisation": "{:+.1%}", "background": "{:+.4f}", "time_offset": "{:+.0f} ns"}


def fit_file(
    path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
) -> Iterator[str]:
    """Writes each fitter's ladder, a plot and a summary into `out/<stem>`, and yields the summary's lines."""
    check_options(path, options, OPTIONS, "resonance data")
    description = read_description(path, options.get("data_dir"), options.get("window"))
    data, notes = _measured(description.data), list(description.notes)
    with naming(path):
        windows = overlapping_windows(data)
        if len(windows) > 1:  # each has its neighbours' levels outside it
            margin = max(data.allowances.margin, default_margin(data.averages))
            data = replace(data, allowances=replace(data.allowances, margin=margin))
        parts = [restricted(data, window) for window in windows]
    compare = options.get("compare")
    reference = None if compare is None else comparison.read_reference(compare, data, notes)
    folder = FitFolder(out / path.stem, fitters, TABLES, inputs=[path, *filter(None, [compare])])
    results = {name: stitch(windows, fit_all(parts)) for name, fit_all in fitters.items()}

    lines = [
        f"{path.name}: {data.window[0]:g}-{data.window[1]:g} eV"
        + f" in {len(parts)} windows" * (len(parts) > 1)
    ]
    fits: dict[str, list[Agreement]] = {}
    ladders: dict[str, Ladder] = {}
    with folder.draft() as draft:
        for name, result in results.items():
            suffix = folder.suffixes[name]
            ladders[name] = ladder = result.estimate.ladder
            with naming(f"the ladder of {name}"):
                fits[name] = agreements(data, Ladder.joined(ladder, result.outside), result.stretches)
            write_ladder(result.estimate, draft / f"ladder{suffix}.csv")
            write_ladder(ResonanceEstimate(result.outside), draft / f"outside{suffix}.csv")
            write_par(ladder, numbered_groups(data), draft / f"ladder{suffix}.par")
            lines += ["", f"{name}: {comparison.averages(data, ladder)}", *_chi2_table(fits[name])]
            lines += _doubts(fits[name], data.allowances)
            if compare is not None and reference is not None:
                table = comparison.side_by_side(data, ladder, reference)
                table.to_csv(draft / f"comparison{suffix}.csv", index=False, float_format="%.7g")
                lines += ["", *comparison.describe(table, compare.name)]
        if compare is not None and reference is not None:
            ladders[compare.name] = reference
            lines += ["", f"{compare.name}: {comparison.averages(data, reference)}"]
        lines += ["", "How the files were read:", *notes]
        folder.conclude(draft, lines, plot_fit(data.window, fits, ladders))
    yield from lines
    yield f"Wrote {folder.path}"


def _measured(data: ResonanceData) -> ResonanceData:
    """The window, cut back where it runs well past the last point."""
    (low, high), (first, last), slack = data.window, span(data), mean_spacing(data.averages)
    return replace(
        data, window=(first if low < first - slack else low, last if high > last + slack else high)
    )


def _chi2_table(fit: Sequence[Agreement]) -> list[str]:
    kinds = [kind for kind in _NUISANCES if kind in fit[0].nuisances]
    rows = [
        [part.name, len(part.energy), f"{part.chi2:.1f}", f"{part.chi2 / len(part.energy):.2f}"]
        + [_NUISANCES[kind].format(part.nuisances[kind]) for kind in kinds]
        for part in fit
    ]
    points, chi2 = sum(len(part.energy) for part in fit), sum(part.chi2 for part in fit)
    rows.append(["all", points, f"{chi2:.1f}", f"{chi2 / points:.2f}"])
    header = ["measurement", "points", "χ²", "χ²/N", *(kind.replace("_", " ") for kind in kinds)]
    return tabulate(rows, header, disable_numparse=True).splitlines()


def _doubts(fit: Sequence[Agreement], allowances: Allowances) -> Iterator[str]:
    for part in fit:
        if part.chi2 > POOR_FIT * len(part.energy):
            yield f"{part.name} is poorly fitted: check its kind, thickness, resolution and uncertainties."
        for kind, size in part.nuisances.items():
            if (pull := abs(size) / getattr(allowances, kind)) > STRAINED:
                yield f"{part.name} disagrees with the rest: its {kind} is {pull:.1f} times the allowance."
