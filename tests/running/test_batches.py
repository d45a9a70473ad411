"""A fitter that takes many cases in one call."""

import json

BATCHED = """
import os
from benchmark_suite import batched
from toy_domain import Mean, Readings

def one(data, rng):
    return Mean(data.values.mean(axis=0) + rng.normal(0, 0.01), 0.02)

@batched(8)
def many(cases: list[Readings], rngs, *, fault=""):
    open("calls", "a").write(f"{len(cases)}\\n")
    marked = [data.values.tobytes() == open("marked", "rb").read() for data in cases]
    if fault == "crash" and any(marked):
        os._exit(1)
    return [ValueError("too hard") if fault and hit else one(*case) for hit, case in zip(marked, zip(cases, rngs))]
"""


def test_batches_span_studies_and_each_case_keeps_its_random_numbers_and_its_failure(project):
    project.write("batch.py", BATCHED)
    mark = "from toy_domain import DOMAIN; DOMAIN.studies[0].case(0, 3).data.values.tofile('marked')"
    project.command("python", "-c", mark)
    project.command(
        "fitgate", "run", "toy/*", "--fitter", "batch:many", "--cases", 6, "--workers", 1, "--json"
    )
    assert project.calls() == ["8", "8", "2"]
    assert json.loads(project.stdout)[0]["metrics"] == project.run(fitter="batch:one")["metrics"]
    for fault, message in {
        "returned": "case 3 raised: ValueError: too hard",
        "crash": "case 3 crashed",
    }.items():
        assert project.run(fitter=f"batch:many(fault={fault!r})", status=1)["failed"] == 1
        assert message in project.output
