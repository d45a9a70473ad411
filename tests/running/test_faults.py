"""A fitter's fault fails its case by name, and the run goes on."""

import errno
import os

import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.places import Places
from benchmark_suite.running.process import sandbox
from benchmark_suite.store import records

FAULTS = {
    "raises": ("print('my last words'); 1 / 0", "raised: ZeroDivisionError"),
    "exits": ("os._exit(3)", "crashed: exited with status 3"),
    "segfaults": ("import ctypes; ctypes.string_at(0)", "crashed: died of a signal: Segmentation fault"),
    "hangs": ("time.sleep(600)", "timeout: ran past the time limit"),
    "eats memory": (
        "hoard = np.ones(60_000_000); time.sleep(600)",
        "memory: used more than the memory limit",
    ),
    "floods": ("[print('x' * 10**6) for _ in iter(int, 1)]", "flooded: printed more than"),
    "changes its input": ("data.values[0, 0] += 1", "mutated: changed the data"),
    "returns NaN": ("error = np.nan", "invalid: returned an estimate that holds NaN"),
    "returns the wrong shape": ("value = value[:2]", "invalid: expected the shape (5,), got (2,)"),
    "returns an array": ("return value", "invalid: returned no valid estimate: expected a Mean"),
    "returns an object": ("return object()", "invalid: returned no estimate"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_fails_its_case_alone(project, name):
    fault, message = FAULTS[name]
    project.fitter(f"if len(open('calls').readlines()) == 3: {fault}")
    result = project.run("--time-limit", 2 if name == "hangs" else 60, "--memory-limit", 0.3, status=1)
    assert (result["cases"], result["failed"]) == (6, 1)
    assert f"case 2 {message}" in project.output


def test_a_new_failure_fails_the_gate_and_its_output_is_kept(project):
    project.gate("--gate-accept")
    project.calls()
    project.fitter(f"if len(open('calls').readlines()) == 3: {FAULTS['raises'][0]}")
    assert "1 of 20 cases newly failed, with 0 allowed: case 2 raised" in project.gate(status=1)
    shown = project.command(
        "fitgate", "show", "toy/quiet", "--fitter", "mine:fit", "--case", 2, "--resume", status=1
    )
    assert "my last words" in shown
    assert "Traceback" in shown
    assert "1 inconclusive" in project.gate("--gate-read-only", "--gate-failures", 1)


def test_a_fitter_sees_neither_truth_nor_seed_nor_study(project):
    project.fitter(
        """
        import gc, sys
        seen = repr([vars(data), rng.bit_generator.seed_seq, sys.argv, os.environ, os.getcwd().rpartition("/")[2]])
        assert "987654" not in seen and "quiet" not in seen
        assert not any(type(item).__name__ in ("Case", "Job") for item in gc.get_objects())
        """
    )
    assert "1 accepted" in project.gate("--gate-seed", 987654, "--gate-accept")


def test_a_forked_helper_that_exits_does_not_answer_for_its_parent(project):
    sound = project.run()
    project.fitter("if not (pid := os.fork()): sys.exit(0)\nassert os.waitpid(pid, 0)[1] == 0", "import sys")
    assert project.run() == sound


def test_a_time_limit_gives_the_same_verdict_cold_and_warm(project):
    project.fitter("time.sleep(0.15)", vouch="version='1'")
    assert project.run("--time-limit", 0.1, cases=2, status=1)["failed"] == 2
    project.run(cases=2)
    assert project.run("--time-limit", 0.1, cases=2, status=1)["failed"] == 2


def test_a_hang_at_import_ends_with_the_time_limit(project, monkeypatch):
    project.write("mine.py", "import time\ntime.sleep(600)")
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sandbox, "IMPORT_ALLOWANCE_S", 0.5)
    with pytest.raises(InputError, match=r"cannot load the fitter mine:fit: ran past the time limit"):
        sandbox.Sandbox("mine:fit", Places.find(), project.folder, sandbox.Limits(seconds=0.1))


def test_fits_go_ahead_where_the_file_system_has_no_locks(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(records.fcntl, "lockf", unsupported)
    with records.RecordFolder(tmp_path, "key").claim([0], wait=False) as claimed:
        assert claimed == [0]
