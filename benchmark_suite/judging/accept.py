"""Whether new scores may become the baseline, and what that moves. Nothing is written here."""

import re
import shlex
from dataclasses import replace
from pathlib import Path

from benchmark_suite.core import registry
from benchmark_suite.core.errors import InputError
from benchmark_suite.core.results import Results
from benchmark_suite.files.output import check_replaceable
from benchmark_suite.store import scorefile

from .baselines import Baselines, ForeignBaseline, NoBaseline, check_same_cases, check_same_knowledge
from .gate import Contender, Judge, drift_note
from .paired import format_change, loss_change
from .verdict import Check, Finding, Judgement, State, Step, Verdict


def accept(judge: Judge, baselines: Baselines, new: Contender) -> Judgement:
    """An `accepted` judgement's results are to be saved. They hold all the cases that the old baseline did."""
    study, seed = judge.cases.study.name, judge.cases.seed
    path, old, replaced = baselines.path(study, new.name, seed), None, ""
    check_replaceable(path, scorefile.MARK)
    try:
        old = baselines.load(study, new.name, seed)
        held = len(old.outcomes)
    except NoBaseline:
        held = 0
    except InputError as error:
        held, replaced = _cases_in_damaged(path, error), f", in place of this: {error}"
    if held > new.most:
        cause = f"not accepted from a partial run: {new.most} cases, where the baseline has {held}"
        step = Step("To shorten it all the same, first", shlex.join(["rm", baselines.places.shown(path)]))
        return Judgement.none(study, new.name, cause).adding(advice=[step])

    results = new.results(max(held, len(judge.cases)))
    size, objections = len(results.outcomes), judge.alone(results)
    if objections.verdict.state is State.FAIL:
        return objections.adding(notes=["Not accepted."])

    def accepted(texts: list[str], change: str = "") -> Judgement:
        findings = [Finding(State.ACCEPTED, Check.BASELINE, text) for text in texts]
        verdict = Verdict(study, new.name, findings, change)
        return Judgement(verdict, results, old).adding(notes=[results.origin, drift_note(results)])

    if old is None:
        return accepted([f"a new baseline of {size} cases{replaced}"])
    check_same_knowledge(old, results)
    # Cases that were kept under a former name go on counting.
    if names := sorted({old.fitter, *old.provenance.get("formerly", "").splitlines()} - {new.name}):
        results = replace(results, provenance={**results.provenance, "formerly": "\n".join(names)})
    try:
        check_same_cases(old, results)
    except InputError as error:
        return accepted([str(error)])
    metrics = registry.metrics_of(results)
    changes = {metric.name: change for metric in metrics if (change := loss_change(old, results, metric))}
    # The sum of the changes since it was last zero is the distance from the best baseline so far.
    drift = {name: old.drift.get(name, 0) + change.effect for name, change in changes.items()}
    results = replace(results, drift={name: value for name, value in drift.items() if value > 0})
    return accepted(_moved(old, results), format_change(changes.get(metrics[0].name), metrics[0]))


def _cases_in_damaged(path: Path, error: InputError) -> int:
    """A merge conflict or a cut leaves the header. Another fitter's file or a later format is not replaced."""
    text = path.read_text(errors="replace")
    counts = re.findall(r"^# cases: (\d{1,7})$", text, re.MULTILINE)
    if (
        not counts
        or f"{scorefile.FIRST_LINE}{scorefile.FORMAT}\n" not in text
        or isinstance(error, ForeignBaseline)
    ):
        raise InputError(f"{error}. It is not replaced: move or delete it first") from None
    return max(map(int, counts))


def _moved(old: Results, new: Results) -> list[str]:
    """What differs, to the digits that a baseline keeps."""
    kept = scorefile.loads(scorefile.dumps(new.first(len(old.outcomes))), new.study)
    changed = sum(
        a.status != b.status or any(b.scores.get(name) != value for name, value in a.scores.items())
        for a, b in zip(old.outcomes, kept.outcomes, strict=True)
    )
    texts = [f"renamed from {old.fitter}, whose file may be deleted"] if old.fitter != new.fitter else []
    if changed:
        gated = [m.name for m in registry.metrics_of(new) if m.gated and m.name in old.metrics]
        means = [f"{name} {old.summary(name).mean:.4g} → {kept.summary(name).mean:.4g}" for name in gated]
        texts.append(f"{changed} of {len(old.outcomes)} cases moved; means: {', '.join(means)}")
    if added := [name for name in kept.metrics if name not in old.metrics]:
        texts.append(f"new metrics: {', '.join(added)}")
    if len(new.outcomes) > len(old.outcomes):
        texts.append(f"{len(new.outcomes)} cases, where it had {len(old.outcomes)}")
    return texts
