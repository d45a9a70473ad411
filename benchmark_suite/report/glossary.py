"""What the names in a report mean."""

from collections.abc import Mapping, Sequence

from benchmark_suite.core import registry
from benchmark_suite.core.results import Results

from .render import Term

WORDS = {
    "case": "One synthetic experiment with a known truth, or one split of real measurements.",
    "oracle": "A fitter that is told the truth. It marks what the data allow, and is no rival.",
    "ratio": "Of an error, case by case: the geometric mean, with its 95% interval. Below 1 is better.",
    "coverage": "The share of the truth inside a fitter's band. An honest 95% band has 0.95.",
    "proper score": "One that nothing wins in expectation but an honest statement of what is known.",
    "withheld": "Real measurements that the fitter was not shown, and has to predict.",
    "CPU s": "The median CPU time of one fit, in seconds.",
}


def glossary(results: Sequence[Results], fitters: Mapping[str, str], words: Mapping[str, str]) -> list[Term]:
    """The studies and gated metrics of these results, and what the report's author says of fitters and words."""
    terms = [Term("Words", name, meaning) for name, meaning in {**WORDS, **words}.items()]
    terms += [Term("Fitters", name, meaning) for name, meaning in fitters.items()]
    run = {one.study for one in results}
    for domain in map(registry.domain, sorted({one.domain for one in results})):
        terms += [
            Term("Studies", study.name, study.description) for study in domain.studies if study.name in run
        ]
    meanings: dict[str, dict[str, str]] = {}
    for one in results:
        for metric in registry.metrics_of(one):
            if metric.name in one.metrics:
                where = "Withheld data" if "/withheld-" in one.study else one.domain.capitalize()
                meanings.setdefault(metric.name, {})[where] = metric.description.rstrip(".")
    for name, by_place in meanings.items():
        several = len(set(by_place.values())) > 1
        texts = dict.fromkeys(f"{where}: {text}" if several else text for where, text in by_place.items())
        terms.append(Term("Metrics", name, ". ".join(texts) + "."))
    return terms
