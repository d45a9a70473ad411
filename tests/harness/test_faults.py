"""A fitter's fault fails its case by name, and the run goes on."""

import errno
import os

import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.store import records as store
from benchmark_suite.store import scorefile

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
    shown = project.command("fitgate", "show", "toy/quiet", "--fitter", "mine:fit", "--case", 2, status=1)
    assert "my last words" in shown
    assert "Traceback" in shown
    assert "1 inconclusive" in project.gate("--gate-read-only", "--gate-failures", 1)


def test_a_fitter_sees_neither_truth_nor_seed_nor_study(project):
    project.fitter(
        """
        import gc, sys
        seen = repr([vars(data), rng.bit_generator.seed_seq, sys.argv, os.getcwd().rpartition("/")[2]])
        assert "987654" not in seen and "quiet" not in seen
        assert not any(type(item).__name__ in ("Case", "Job") for item in gc.get_objects())
        """
    )
    assert project.run("--seed", 987654)["failed"] == 0


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / scorefile.relative_path("toy/quiet", "mine:fit", 0)
    store.write_atomically(path, b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        store.write_atomically(path, b"new")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_fits_go_ahead_where_the_file_system_has_no_locks(tmp_path, monkeypatch):
    def unsupported(*arguments):
        raise OSError(errno.ENOLCK, os.strerror(errno.ENOLCK))

    monkeypatch.setattr(store.fcntl, "lockf", unsupported)
    with store.Shelf(tmp_path, "key").lock(0, wait=False) as claimed:
        assert claimed
