"""`fitgate fit` for the measurements of a TOML description or a SAMMY case."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark_suite.core.domain import FitAll
from benchmark_suite.measured.description import check_options
from benchmark_suite.measured.folder import FitFolder
from benchmark_suite.resonance.allowances import default_margin, mean_spacing
from benchmark_suite.resonance.data import ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.files.description import restricted, span
from benchmark_suite.resonance.files.ladders import write_ladder
from benchmark_suite.resonance.files.par import write_par
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.files.reference import joined_levels, read_reference
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.report.figures import plot_fit

from . import comparison
from .agreement import MODEL, Agreement, agreements, chi2_lines, write_model
from .sources import OPTIONS, read_source
from .windows import overlapping_windows, stitch

TABLES = ("ladder{}.csv", "outside{}.csv", "ladder{}.par", "comparison{}.csv", MODEL)


def fit_file(
    path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
) -> Iterator[str]:
    """Writes each fitter's ladder, a plot and a summary into `out/<stem>`, and yields the summary's lines."""
    check_options(path, options, {*OPTIONS, "compare"}, "resonance data")
    described = read_source(path, options)
    notes, mixture = list(described.notes), bool(described.data.others)
    with naming(path):
        data = _measured(described.data)
        windows = overlapping_windows(data)
        if len(windows) > 1:  # each has its neighbours' levels outside it
            margin = max(data.allowances.margin, default_margin(data.averages))
            data = replace(data, allowances=replace(data.allowances, margin=margin))
        parts = [restricted(data, window) for window in windows]
    compare = options.get("compare")
    reference = (
        None
        if compare is None
        else joined_levels(read_reference(compare, data, described.par_groups, notes, exact=False))
    )
    folder = FitFolder(out / path.stem, fitters, TABLES, inputs=[*described.inputs, *filter(None, [compare])])
    estimates = {name: fit_all(parts) for name, fit_all in fitters.items()}
    results = {name: stitch(windows, each) for name, each in estimates.items()}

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
                found = [each.nuisances for each in estimates[name]]
                fits[name] = agreements(data, Ladder.joined(ladder, result.outside), result.stretches, found)
            write_ladder(result.estimate, draft / f"ladder{suffix}.csv", mixture)
            write_ladder(ResonanceEstimate(result.outside), draft / f"outside{suffix}.csv", mixture)
            write_par(ladder, described.par_groups, draft / f"ladder{suffix}.par")
            write_model(fits[name], draft / MODEL.format(suffix))
            lines += ["", f"{name}: {comparison.averages(data, ladder)}"]
            lines += chi2_lines(fits[name], data.allowances)
            for (low, high), estimate in zip(windows, estimates[name], strict=True):
                lines += [
                    f"{low:.5g}-{high:.5g} eV: " * (len(windows) > 1) + each for each in estimate.remarks
                ]
            if compare is not None and reference is not None:
                table = comparison.side_by_side(data, ladder, reference)
                table.to_csv(draft / f"comparison{suffix}.csv", index=False, float_format="%.7g")
                lines += ["", *comparison.describe(table, compare.name)]
        if compare is not None and reference is not None:
            ladders[compare.name] = reference
            lines += ["", f"{compare.name}: {comparison.averages(data, reference)}"]
        lines += ["", "How the files were read:", *notes]
        folder.conclude(draft, lines, plot_fit(data.window, fits, ladders, data.nuclides))
    yield from lines
    yield f"Wrote {folder.path}"


def _measured(data: ResonanceData) -> ResonanceData:
    """The window, cut back where it runs well past the last point."""
    (low, high), (first, last), slack = data.window, span(data), mean_spacing(data.averages)
    return replace(
        data, window=(first if low < first - slack else low, last if high > last + slack else high)
    )
