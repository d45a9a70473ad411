"""The one writer replaces only its own files, and leaves the old folder or the new one whatever befalls it."""

import errno
import itertools
import os
import shutil
import signal
import sys
from pathlib import Path

import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.files import output
from benchmark_suite.files.output import MANIFEST, OutputFolder, write_files

OLD = {"a.csv": b"old a", "b.csv": b"old b", "figures/c.png": b"old c"}
NEW = {"a.csv": b"new a", "figures/d.png": b"new d"}
USERS = {"notes.txt": b"mine", "figures/mine.svg": b"mine too"}
NAMES = ["*.csv", "figures/*.png"]
TABLE = "E,sigma,error\n" + "".join(f"{50 + i},{3 * (i + 1) ** 2},{0.1 * (i + 1)}\n" for i in range(12))


def held(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST)
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture
def used(tmp_path):
    def make(name="out"):
        folder = tmp_path / name
        OutputFolder(folder, "fit", NAMES).write(OLD)
        for file, content in USERS.items():
            (folder / file).write_bytes(content)
        return folder

    return make


def interrupted(step, fault, write):
    """Run `write` in a forked process in which the `step`th call to the system is its `fault`. True if it came."""
    if pid := os.fork():
        return os.waitpid(pid, 0)[1] != 0
    calls, struck = itertools.count(), []

    def strike(frame, event, function):
        system = (
            getattr(function, "__module__", None) in ("posix", "io", "_io") or function.__name__ == "write"
        )
        if (
            event == "c_call"
            and system
            and function.__name__ not in ("fspath", "_exit")
            and next(calls) == step
        ):
            struck.append(True)
            if fault == "killed":
                os.kill(os.getpid(), signal.SIGKILL)
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    try:
        sys.setprofile(
            lambda frame, event, function: strike(frame, event, function) if event == "c_call" else None
        )
        write()
    finally:
        os._exit(bool(struck))


@pytest.mark.filterwarnings("ignore:.*fork")
@pytest.mark.parametrize("fault", ["killed", "disk full"])
@pytest.mark.parametrize("can_exchange", [True, False])
def test_a_fault_at_any_step_leaves_the_old_folder_or_the_new(used, monkeypatch, fault, can_exchange):
    monkeypatch.setattr(os, "fsync", os.fstat)  # still a step, but one that does not wait for the disk
    if not can_exchange:
        monkeypatch.setattr(output, "_exchange", lambda one, other: False)
    seen = set()
    for step in itertools.count():
        folder = used(f"{step}/out")
        writer = OutputFolder(folder, "fit", NAMES)
        if not interrupted(step, fault, lambda writer=writer: writer.write(NEW)):
            break
        if not can_exchange:
            OutputFolder(folder, "fit", NAMES)
        assert held(folder) in (OLD | USERS, NEW | USERS), step
        seen.add(held(folder)["a.csv"])
    assert seen == {b"old a", b"new a"}
    assert held(folder) == NEW | USERS
    assert [path.name for path in folder.parent.iterdir()] == ["out"]


def test_no_file_is_replaced_unless_all_can_be(tmp_path):
    first, second = tmp_path / "first", tmp_path / "file/second"
    first.write_bytes(b"ours, old")
    second.parent.write_bytes(b"not a folder")
    with pytest.raises(InputError, match=r"cannot write .*second"):
        write_files({first: b"ours, new", second: b"ours, new"}, b"ours")
    assert held(tmp_path) == {"first": b"ours, old", "file": b"not a folder"}


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.csv", "was changed after fitgate wrote it"), ("Mine.CSV", "no record of having written it")],
)
def test_a_users_file_in_the_way_is_refused_by_name(used, name, message):
    folder = used()
    (folder / name).write_bytes(b"mine")
    with pytest.raises(InputError, match=f"{name} .*{message}"):
        OutputFolder(folder, "fit", NAMES)


def test_an_input_or_another_kind_of_output_is_not_replaced(used):
    folder = used()
    with pytest.raises(InputError, match=r"b\.csv is an input"):
        OutputFolder(folder, "fit", NAMES, inputs=[folder / "b.csv"])
    with pytest.raises(InputError, match="holds a fit"):
        OutputFolder(folder, "report", NAMES)


@pytest.mark.parametrize(
    ("given", "mine"), [("data/data.csv", "data/data.csv"), ("Morton/Morton.dat", "Morton/summary.txt")]
)
def test_a_fit_replaces_neither_its_input_nor_the_users_files(project, given, mine):
    project.write(given, TABLE)
    path = project.write(mine, TABLE)
    assert f"{mine} would be overwritten" in project.command("fitgate", "fit", given, "--out", ".", status=2)
    assert path.read_text() == TABLE


def test_a_second_fit_leaves_nothing_of_the_first(project):
    project.write("curve.csv", TABLE)
    fit = ["fitgate", "fit", "curve.csv", "--out", "out", "--fitter", "three-point"]
    project.command(*fit, "--fitter", "gp")
    assert "barrier-gp.csv" in held(project.folder / "out/curve")
    project.command(*fit)
    assert held(project.folder / "out/curve").keys() == {
        "barrier.csv",
        "peaks.csv",
        "parameters.csv",
        "cross_section.csv",
        "data.csv",
        "fit.png",
        "summary.txt",
    }


def test_a_report_refuses_a_users_folder_before_fitting_and_takes_over_one_of_0_1_0(project):
    project.write("results/report.json", '{"mine": 1}')
    assert "report.json would be overwritten" in project.gate(
        "--gate-accept", "--gate-report", "results", status=4
    )
    assert not project.calls()
    released = Path(__file__).parents[1] / "release/0.1.0/latest"
    shutil.copytree(released, project.folder / "reports/latest")
    project.gate("--gate-accept")
    assert "toy/quiet" in (project.folder / "reports/latest/README.md").read_text()


def test_a_plot_replaces_only_a_plot(project):
    show = ["fitgate", "show", "fusion/ccfull", "--fitter", "three-point", "--out"]
    project.write("mine.pdf", "my thesis")
    assert "mine.pdf would be overwritten" in project.command(*show, "mine.pdf", status=2)
    for _ in range(2):
        project.command(*show, "case.pdf")


def test_a_users_subfolder_keeps_its_permissions(used):
    folder = used()
    (folder / "private").mkdir(0o700)
    (folder / "private/key").write_bytes(b"mine")
    OutputFolder(folder, "fit", NAMES).write(NEW)
    assert (folder / "private").stat().st_mode & 0o777 == 0o700
