"""The text format of baselines."""

import csv
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmark_suite.core.errors import InputError, Status
from benchmark_suite.core.results import Cost, Outcome, Results
from benchmark_suite.store import scorefile

# Format 1 as released. Every later version must read this text.
FORMAT_1 = """\
# fitgate scores, format 1
# study: "toy/quiet"
# fitter: "mine:fit"
# seed: 0
# cases: 3
# oracle: false
# cpu_s_per_case: 0.25
# overall: {"norm": 2.5}
# generator_version: "1"
case,status,fingerprint,miss,coverage_68
0,ok,1.500000,0.125,0.6
1,timeout,-2.250000,,
2,ok,0.750000,3e-09,
"""
RESULTS = Results(
    "toy/quiet",
    "mine:fit",
    0,
    [
        Outcome(Status.OK, Cost(0.25), 1.5, {"miss": 0.125, "coverage_68": 0.6}),
        Outcome(Status.TIMEOUT, Cost(0.25), -2.25),
        Outcome(Status.OK, Cost(0.25), 0.75, {"miss": 3e-9}),
    ],
    provenance={"generator_version": "1"},
    overall={"norm": 2.5},
)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_format_1_opens_whole(newline):
    assert scorefile.loads(FORMAT_1.replace("\n", newline), "file") == RESULTS
    assert scorefile.dumps(RESULTS) == FORMAT_1


def test_every_truncation_is_refused():
    for length in range(len(FORMAT_1)):
        with pytest.raises(InputError, match="file"):
            scorefile.loads(FORMAT_1[:length], "file")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1,timeout", "<<<<<<< HEAD\n1,timeout", "line 12: an unresolved merge conflict"),
        ("format 1", "format 2", "reads format 1"),
        ("0.125", "nan", "line 11.*not finite"),
        ("2,ok", "1,ok", "expected case 2"),
        ("0.125", "-0.125,1", "expected 5 columns"),
    ],
)
def test_damage_is_named(old, new, message):
    with pytest.raises(InputError, match=message):
        scorefile.loads(FORMAT_1.replace(old, new), "file")


@given(
    st.integers(0, len(FORMAT_1)),
    st.integers(0, 12),
    st.text(max_size=8) | st.sampled_from(["null", "[]", "{}"]),
)
def test_any_edit_is_read_or_refused_but_never_crashes(start, length, inserted):
    with suppress(InputError):
        assert (
            len(scorefile.loads(FORMAT_1[:start] + inserted + FORMAT_1[start + length :], "file").outcomes)
            == 3
        )


@given(st.text(min_size=1) | st.sampled_from(["../../x", "a,=cmd()", "=1+1", "a\nb"]))
def test_any_name_stays_text_and_inside_the_folder(name):
    text = scorefile.dumps(replace(RESULTS, fitter=name))
    assert scorefile.loads(text, "file").fitter == name
    assert not any(cell.startswith(("=", "@", "+")) for row in csv.reader(text.splitlines()) for cell in row)
    assert scorefile.relative_path("toy/quiet", name, 0).parent == Path("toy/quiet")
