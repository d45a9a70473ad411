"""`fitgate check`: how well evaluations, as they stand, describe measurements."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmark_suite.core.errors import InputError
from benchmark_suite.measured.folder import FitFolder
from benchmark_suite.resonance.allowances import Allowances
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.description import Described, restricted, span, with_evaluations
from benchmark_suite.resonance.files.evaluation import FILE_2_ALONE, Evaluation, is_evaluation
from benchmark_suite.resonance.files.parsing import naming
from benchmark_suite.resonance.files.reference import joined_levels, read_reference
from benchmark_suite.resonance.files.sammy.case import is_sammy_input
from benchmark_suite.resonance.inference.agreement import MODEL, agreement, chi2_lines, write_model
from benchmark_suite.resonance.physics.ladder import Ladder
from benchmark_suite.resonance.report.figures import plot_fit

from .sources import read_source

OWN = "as described"  # the name of the levels that the description itself gives

Evaluations = Mapping[int, Evaluation]  # by the place of their nuclide


def check_file(path: Path, out: Path, ladders: Sequence[Path], options: Mapping[str, Any]) -> Iterator[str]:
    """Writes the model of each of `ladders`, a plot and a summary into `out/<stem>`, and yields the summary's lines.

    Without `ladders`, those of the description or the SAMMY case are checked.
    """
    for file in (file for file in (path, *ladders) if not file.is_file()):
        raise InputError(f"{file}: no such file")
    described = read_source(path, options, next(filter(is_evaluation, ladders), None), for_fit=False)
    notes, data = list(described.notes), described.data
    if is_sammy_input(path):
        data = replace(data, allowances=Allowances())
    else:
        own = (file for file in dict.fromkeys(described.inputs) if file not in ladders)
        notes += [f"{file.name}: {FILE_2_ALONE}" for file in filter(is_evaluation, own)]
    candidates = _candidates(path, described, ladders, notes)
    with naming(path):
        data = _resolved(data, candidates, notes)
    folder = FitFolder(
        out / path.stem, candidates, [MODEL], inputs=[*described.inputs, *ladders], kind="check"
    )

    lines, fits = [f"{path.name}: {data.window[0]:g}-{data.window[1]:g} eV"], {}
    for name, evaluations in candidates.items():
        with naming(f"{path}, {name}"):
            fits[name] = agreement(with_evaluations(data, evaluations), Ladder.empty())
        lines += ["", f"{name}:", *chi2_lines(fits[name], data.allowances)]
    lines += ["", "How the files were read:", *notes]
    levels = {name: joined_levels(evaluations) for name, evaluations in candidates.items()}
    with folder.draft() as draft:
        for name, fit in fits.items():
            write_model(fit, draft / MODEL.format(folder.suffixes[name]))
        folder.conclude(draft, lines, plot_fit(data.window, fits, levels, data.nuclides))
    yield from lines
    yield f"Wrote {folder.path}"


def _candidates(
    path: Path, described: Described, ladders: Sequence[Path], notes: list[str]
) -> dict[str, Evaluations]:
    """Where a file is not of all the nuclides, the others keep the description's levels."""
    data, candidates = described.data, dict[str, Evaluations]()
    for file in ladders:
        name = file.name if [other.name for other in ladders].count(file.name) == 1 else str(file)
        candidates[name] = {
            **described.evaluations,
            **read_reference(file, data, described.par_groups, notes),
        }
    candidates = candidates or {
        described.inputs[1].name if is_sammy_input(path) else OWN: described.evaluations
    }
    for evaluations in candidates.values():
        for place in sorted({group.nuclide for group in data.averages} - evaluations.keys()):
            name = data.nuclides[place].name or "its nuclide"
            raise InputError(f"{path}: no file gives the levels of {name}; pass --ladder FILE")
    return candidates


def _resolved(data: ResonanceData, candidates: Mapping[str, Evaluations], notes: list[str]) -> ResonanceData:
    """The points in the window at which every evaluation has resolved resonances."""
    (low, high), (first, last) = data.window, span(data)
    low, high = window = max(low, first), min(high, last)
    for name, evaluations in candidates.items():
        for evaluation in (each for each in evaluations.values() if each.ranges[0].limits):
            bottom, top = evaluation.limits
            if bottom > low or top < high:
                low, high = max(low, bottom), min(high, top)
                cause = f"{name} resolves {evaluation.ranges[0].name or 'its levels'} only in {bottom:g}-{top:g} eV"
                if low >= high:
                    raise InputError(f"{cause}, and the data are in {window[0]:g}-{window[1]:g} eV")
                notes.append(f"{cause}, so the points beyond are left out")
    if (low, high) == (first, last):
        return replace(data, window=(low, high) if low < high else data.window)
    return restricted(data, (low, high))
