"""`fitgate fit` for the measurements of a TOML description or a SAMMY case."""

from collections.abc import Iterator, Mapping
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from typing import Any

from benchmark_suite.core.domain import FitAll
from benchmark_suite.core.study import stream
from benchmark_suite.measured.description import check_options
from benchmark_suite.measured.folder import FitFolder
from benchmark_suite.resonance.allowances import mean_spacing
from benchmark_suite.resonance.data import ResonanceData, ResonanceEstimate
from benchmark_suite.resonance.evaluating.whole import completed, fit_range
from benchmark_suite.resonance.evaluating.windows import overlapping_windows
from benchmark_suite.resonance.files.description import restricted, span
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.files.reference import joined_levels, read_reference
from benchmark_suite.resonance.inference.agreement import MODEL, agreement, chi2_lines, write_model
from benchmark_suite.resonance.report.figures import plot_fit
from benchmark_suite.running.queue import progress

from . import comparison
from .products import PRODUCTS, write_products
from .sources import OPTIONS, read_source

COMPARISON = "comparison{}.csv"


def fit_file(
    path: Path, out: Path, fitters: Mapping[str, FitAll], options: Mapping[str, Any]
) -> Iterator[str]:
    """Writes each fitter's evaluation, plots and a summary into `out/<stem>`, and yields the summary's lines."""
    check_options(path, options, {*OPTIONS, "compare"}, "resonance data")
    described = read_source(path, options)
    notes, compare = list(described.notes), options.get("compare")
    with naming(path):
        data = _measured(described.data)
        is_narrow = len(overlapping_windows(data)) == 1 and not data.knowledge
    reference = joined_levels(
        read_reference(compare, data, described.par_groups, notes, exact=False) if compare else {}
    )
    inputs = [*described.inputs, *filter(None, [compare])]
    folder = FitFolder(out / path.stem, fitters, (*PRODUCTS, COMPARISON, MODEL), inputs=inputs)
    estimates = {name: _fit(data, fit_all, is_narrow) for name, fit_all in fitters.items()}

    lines, fits = [f"{path.name}: {data.window[0]:g}-{data.window[1]:g} eV"], {}
    ladders = {name: estimate.ladder.within(data.window).sorted() for name, estimate in estimates.items()}
    with folder.draft() as draft:
        for name, estimate in estimates.items():
            suffix = folder.suffixes[name]
            with naming(f"the ladder of {name}"):
                fits[name] = agreement(data, estimate.ladder, estimate.swell)
            write_model(fits[name], draft / MODEL.format(suffix))
            lines += ["", f"{name}: {len(ladders[name])} levels"]
            lines += [*chi2_lines(fits[name], data.allowances), *estimate.remarks, ""]
            lines += write_products(data, estimate, described.par_groups, draft, suffix)
            if compare:
                table = comparison.side_by_side(data, ladders[name], reference)
                table.to_csv(draft / COMPARISON.format(suffix), index=False, float_format="%.7g")
                lines += ["", *comparison.describe(table, compare.name)]
        if compare:
            ladders[compare.name] = reference
            lines += ["", "As listed, without correction for missed levels:"]
            lines += [f"{name}: {comparison.averages(data, ladder)}" for name, ladder in ladders.items()]
        lines += ["", "How the files were read:", *notes]
        folder.conclude(draft, lines, plot_fit(data.window, fits, ladders, data.nuclides))
    yield from lines
    yield f"Wrote {folder.path}"


def _fit(data: ResonanceData, fit_all: FitAll, is_narrow: bool) -> ResonanceEstimate:
    """In one window the levels are the fitter's own. Otherwise it proposes them."""
    rng = stream("whole range")
    if is_narrow:
        return completed(data, fit_all([data])[0], rng)
    with ExitStack() as stack:
        # The bar starts with the first step, after that of the windows has ended.
        bar = cache(lambda: stack.enter_context(progress("the whole range", None, "step")))
        return fit_range(data, fit_all, rng, lambda: bar()(1))


def _measured(data: ResonanceData) -> ResonanceData:
    """The points in the window, which is cut back where it runs well past the last of them."""
    (low, high), (first, last), slack = data.window, span(data), mean_spacing(data.averages)
    return restricted(data, (first if low < first - slack else low, last if high > last + slack else high))
