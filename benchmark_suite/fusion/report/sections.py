"""Our counterparts of the barrier-distribution paper's figures, and the authors' numbers beside ours."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from benchmark_suite.core.document import Picture, Section, Table
from benchmark_suite.core.results import Evidence, Results, mean_text, pooled
from benchmark_suite.fusion.metrics import CONVERGED, LEVELS
from benchmark_suite.fusion.synthetic.curves import CoupledCurves, WongCurves
from benchmark_suite.fusion.synthetic.flaws import FlawedCurves
from benchmark_suite.fusion.synthetic.studies import STUDIES

from .figures import colours_of, plot_fits
from .published import CURVES, PUBLISHED, AuthorsScores

EXAMPLES = {"fusion/wong-k0-de1-eta1": "a Wong barrier", "fusion/ccfull": "a CCFULL calculation"}
PEAK_METRICS = ("peak_location_error", "peak_height_error", "peak_width_error")
WONG = {study.name for study in STUDIES if isinstance(study.dataset, WongCurves)}
FLAWED = {study.name for study in STUDIES if isinstance(study.dataset, FlawedCurves)}
POOLED = {WongCurves: "wong-*", CoupledCurves: "coupled-*"}
FAMILIES = {
    study.name: name for study in STUDIES for kind, name in POOLED.items() if type(study.dataset) is kind
}


def sections(evidence: Evidence) -> Iterator[Section]:
    results = [one for one in evidence.results if np.isfinite(one.values("barrier_error")).any()]
    if not results:
        return
    if evidence.published and (examples := list(_examples(evidence))):
        yield Section("Example fits (the paper's Fig. 1)", examples)
    yield Section("Residuals (the paper's Fig. 2)", [_residuals(results), _families(results)])
    if banded := [one for one in results if "coverage_68" in one.metrics]:
        yield Section("Coverage (the paper's Fig. 3)", [_coverage(banded, _fitters(results))])
    if shared := [one for one in results if one.fitter in PUBLISHED.get(one.study, ())]:
        yield Section("Beside the authors' results", list(_beside_published(shared)))
    if sampled := [one for one in results if "r_hat_90" in one.metrics]:
        yield Section("Convergence", [_convergence(sampled)])


def _fitters(results: Sequence[Results]) -> list[str]:
    return sorted({one.label for one in results})


def _by_family(results: Sequence[Results]) -> dict[tuple[str, str], list[Results]]:
    """Runs by fitter, with the Wong studies pooled and the coupled ones pooled."""
    groups: dict[tuple[str, str], list[Results]] = {}
    for one in results:
        family = FAMILIES.get(one.study, one.study.removeprefix("fusion/"))
        groups.setdefault((family, one.label), []).append(one)
    return dict(sorted(groups.items()))


def _legend(figure: Figure, fitters: Sequence[str]) -> None:
    handles = [Line2D([], [], color=colour, linewidth=3) for colour in colours_of(fitters)]
    legend = figure.legend(handles, fitters, loc="outside upper center", ncols=4, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _examples(evidence: Evidence) -> Iterator[Picture]:
    for study, what in EXAMPLES.items():
        runs = [one for one in evidence.results if one.study == study and one.fitter != "three-point"]
        runs.sort(key=lambda one: one.summary("barrier_error").mean)
        if fits := {one.label: fit for one in runs if (fit := evidence.fit(one, 0))}:
            case = next(iter(fits.values()))[0]
            figure = plot_fits(case.data, {name: fit[1] for name, fit in fits.items()}, case.truth)
            caption = f"The first case of {study}, {what}. Bands hold 68%, and for the first fitter also 95%."
            yield Picture.of(f"fusion-example-{study.partition('/')[2]}", caption, figure)


def _residuals(results: Sequence[Results]) -> Picture:
    studies, fitters = list(dict.fromkeys(one.study for one in results)), _fitters(results)
    figure = Figure(figsize=(8, 1.2 + len(studies) * (0.14 + 0.07 * len(fitters))), layout="constrained")
    axes = figure.subplots()
    for index, (fitter, colour) in enumerate(zip(fitters, colours_of(fitters), strict=True)):
        runs = [one for one in results if one.label == fitter]
        rows = np.array([studies.index(one.study) for one in runs]) + 0.7 * (
            (index + 0.5) / len(fitters) - 0.5
        )
        shares = np.array(
            [np.quantile(pooled([one], "barrier_error"), [0, 0.25, 0.5, 0.75, 1]) for one in runs]
        ).T.clip(1e-4)
        axes.hlines(rows, shares[0], shares[4], colour, linewidth=0.8)
        axes.hlines(rows, shares[1], shares[3], colour, linewidth=4)
        axes.plot(shares[2], rows, "k|", markersize=5)
    axes.set_yticks(range(len(studies)), [study.partition("/")[2] for study in studies], parse_math=False)
    axes.set(xscale="log", xlabel="barrier_error (the true peak is 49.3)", ylim=(len(studies) - 0.5, -0.5))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.grid(axis="x", color="0.9")
    _legend(figure, fitters)
    return Picture.of(
        "fusion-residuals", "Residual norms over the curves: range, quartiles and median.", figure
    )


def _families(results: Sequence[Results]) -> Table:
    metrics = ("barrier_error", "coverage_68", "coverage_95", *PEAK_METRICS)
    return Table(
        "fusion-families",
        "Means over each family of studies. The last three columns are the insets of the paper's Fig. 2: the"
        " errors of the main peak's location (MeV), and of its height and width (relative).",
        ["studies", "fitter", "curves", *metrics[:3], "location", "height", "width"],
        [
            [*key, str(len(pooled(runs, "barrier_error"))), *(mean_text(runs, metric) for metric in metrics)]
            for key, runs in _by_family(results).items()
        ],
    )


def _coverage(results: Sequence[Results], fitters: Sequence[str]) -> Picture:
    panels = {
        "Wong barriers": [one for one in results if one.study in WONG],
        "Coupled channels": [one for one in results if one.study not in WONG | FLAWED],
        "Flawed experiments": [one for one in results if one.study in FLAWED],
    }
    panels = {title: runs for title, runs in panels.items() if runs}
    colours = dict(zip(fitters, colours_of(fitters), strict=True))
    figure = Figure(figsize=(8, 1.2 + 6.4 / max(len(panels), 2)), layout="constrained")
    for axes, (title, runs) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        axes.plot([0, 100], [0, 100], "k--", linewidth=0.8)
        for one in runs:
            shares = [100 * pooled([one], f"coverage_{level}").mean() for level in LEVELS]
            axes.plot(LEVELS, shares, ".-", color=colours[one.label], linewidth=0.8, alpha=0.7)
        axes.set(
            title=title, xlabel="band (%)", ylabel="truth inside (%)", xticks=[0, 25, 50, 68, 90], aspect=1
        )
    _legend(figure, fitters)
    return Picture.of("fusion-coverage", "One line a study. Bands below the diagonal are too narrow.", figure)


def _beside_published(results: Sequence[Results]) -> Iterator[str | Table]:
    rows, apart = [], []
    for one in sorted(results, key=lambda one: (one.fitter, one.study)):
        theirs, errors = PUBLISHED[one.study][one.fitter], pooled([one], "barrier_error")
        # Their spread from curve to curve is not published, so ours stands in for it, given enough curves.
        spread = (
            errors.std(ddof=1) * np.sqrt(1 / CURVES + 1 / len(errors)) if len(errors) >= CURVES else np.nan
        )
        distance = (errors.mean() - theirs.barrier_error) / spread
        pairs = [
            (mean_text([one], metric), f"{getattr(theirs, metric):.2f}") for metric in AuthorsScores._fields
        ]
        rows.append(
            [
                one.fitter,
                one.study,
                *pairs[0],
                "–" if np.isnan(distance) else f"{distance:+.1f}",
                *pairs[1],
                *pairs[2],
            ]
        )
        if abs(distance) > 2:
            apart.append(f"{one.fitter} on {one.study} ({'higher' if distance > 0 else 'lower'} here)")
    header = ["fitter", "study", "barrier_error", "theirs", "standard errors apart"]
    header += ["coverage_68", "theirs", "coverage_95", "theirs"]
    yield Table(
        "fusion-published",
        f"Our means beside the authors', which are over {CURVES} other curves.",
        header,
        rows,
    )
    yield (
        "Errors vary by a factor of several with the barrier's width, so a mean over ten curves is rough. "
        + (f"More than two standard errors apart: {'; '.join(apart)}. " if apart else "")
        + "Our curves quote errors from the measured cross section and start at a random offset, so that neither"
        " gives the truth away."
    )
    if any(one.fitter == "autobnn" for one in results):
        yield (
            "Our autobnn differs from the authors' in three ways, so its errors need not match theirs. It takes"
            " the quoted errors, as the paper's text does, where their script learns one noise scale. It"
            " integrates the read-out weights out, so that its chains mix in far fewer steps. And its prior on a"
            " gate's width stops shrinking at steps of 0.5 MeV, which lowers the error at 0.25 MeV."
        )


def _convergence(results: Sequence[Results]) -> Table:
    rows = []
    for key, runs in _by_family(results).items():
        r_hat = pooled(runs, "r_hat_90")
        rows.append(
            [*key, mean_text(runs, "converged_share"), f"{np.sum(r_hat <= CONVERGED)} of {len(r_hat)}"]
        )
    return Table(
        "fusion-convergence",
        "Split R-hat of D: the mean share of the grid where it is at most 1.1, and the curves where that share"
        " is at least 90%.",
        ["studies", "fitter", "share of the grid", "curves"],
        rows,
    )
