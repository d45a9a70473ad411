"""The store resumes, and never serves a fit from changed code."""

import os
import signal
import sys
import time

import psutil
import pytest


def miss(result):
    return result["metrics"]["miss"]["mean"]


def test_a_second_run_refits_one_case_and_a_longer_one_only_the_new(project):
    first = project.run()
    assert len(project.calls()) == 6
    assert project.run() == first
    assert len(project.calls()) == 1
    project.run(cases=10, workers=2)
    assert len(project.calls()) == 1 + 4


@pytest.mark.parametrize(
    ("file", "text", "top", "offset"),
    [
        ("helper.py", "OFFSET = 0", "import helper", "helper.OFFSET"),
        ("helper.py", "OFFSET = 0", "import importlib", "importlib.import_module('hel' + 'per').OFFSET"),
        ("offset.txt", "0", "", "float(open('offset.txt').read())"),
        ("tool", "#!/bin/sh\necho 0", "import subprocess", "float(subprocess.check_output(['./tool']))"),
        ("job.sh", "echo 0", "", "float(os.popen('sh job.sh').read())"),
        ("cfg", "0", "", "float(os.popen('dd if=cfg status=none').read())"),
    ],
    ids=["helper", "late import", "data file", "executable", "script", "option"],
)
def test_editing_whatever_a_fitter_used_causes_a_refit(project, file, text, top, offset):
    project.fitter(f"value = value + {offset}", top)
    path = project.write(file, text)
    path.chmod(0o755)
    project.command(sys.executable, "-m", "compileall", ".")
    before, stamp = project.run(), path.stat().st_mtime_ns
    project.calls()
    path.write_text(text.replace("0", "1"))
    os.utime(path, ns=(stamp, stamp))  # the same size and time: Python would trust its bytecode
    assert miss(project.run()) == pytest.approx(1, abs=0.05) != miss(before)
    assert len(project.calls()) == 6
    assert "no longer gives its stored result" not in project.output


def test_a_declared_version_stands_for_the_code_but_not_for_declared_files(project):
    def run(version, comment):
        project.fitter(f"# {comment}")
        with (project.folder / "mine.py").open("a") as file:
            file.write(f"declare(version={version!r}, files=['tables'])(fit)\n")
        project.run()
        return len(project.calls())

    project.write("tables/a.txt", "1")
    assert [run("1", "first"), run("1", "edited"), run("2", "edited")] == [6, 0, 6]
    project.write("tables/a.txt", "2")
    assert run("2", "edited") == 6


def test_a_fitters_own_scratch_files_are_no_dependency(project):
    project.write("job.sh", "echo $1 > scratch.txt")
    project.fitter("os.system(f'sh job.sh {value[0]}'); open('scratch.txt').read()")
    project.run()
    project.calls()
    project.run()
    assert len(project.calls()) == 1


def test_a_scratch_file_that_a_command_names_costs_one_refit(project):
    project.write("scratch.txt", "left over")
    project.fitter("time.sleep(0.03); os.system(f'echo {value[0]} | tee scratch.txt')")
    project.run()
    project.calls()
    project.run()
    assert len(project.calls()) == 1 + 1


def test_an_input_that_is_edited_during_a_fit_is_not_trusted(project):
    project.write("offset.txt", "0")
    project.fitter(
        "value = value + float(open('offset.txt').read())\nwhile not os.path.exists('go'): time.sleep(0.01)"
    )
    run = project.start("fitgate", "run", "toy/quiet", "--fitter", "mine:fit", "--cases", 1)
    project.wait_for((project.folder / "calls").exists)
    time.sleep(0.3)
    project.write("offset.txt", "1")
    project.write("go", "")
    run.communicate()
    assert miss(project.run(cases=1)) > 0.9
    assert "no longer gives its stored result" not in project.output


def test_a_new_file_in_a_listed_folder_causes_a_refit(project):
    project.write("tables/a.txt", "")
    project.fitter("value = value + len(glob.glob('tables/*.txt'))", "import glob")
    project.run()
    project.write("tables/b.txt", "")
    assert miss(project.run()) > 1.9
    assert "no longer gives its stored result" not in project.output


def test_a_passing_fault_fails_the_run_but_costs_no_other_fit_or_saved_score(project):
    project.fitter("assert not os.environ.get('LICENCE_SERVER_DOWN')")
    before = project.run("--save", "scores")
    saved = (project.folder / "scores/toy/quiet/mine.fit.csv").read_text()
    project.env["LICENCE_SERVER_DOWN"] = "1"
    assert project.run("--save", "scores", status=1)["failed"] == 1
    assert (project.folder / "scores/toy/quiet/mine.fit.csv").read_text() == saved
    del project.env["LICENCE_SERVER_DOWN"]
    project.calls()
    assert project.run() == before
    assert len(project.calls()) == 1 + 1


def test_the_spot_check_catches_what_no_key_can_see(project):
    project.fitter("value = value + float(os.environ.get('OFFSET', 0))")
    project.run()
    project.env["OFFSET"] = "1"
    assert miss(project.run(cases=3)) > 0.9
    assert "no longer gives its stored result" in project.output
    assert miss(project.run()) > 0.9


def test_a_new_metric_is_scored_from_stored_estimates(project):
    before = project.run()["metrics"]["bias"]["mean"]
    project.calls()
    metric = project.site / "toy_metric.py"
    metric.write_text(metric.read_text().replace(".mean()", ".mean() + 100"))
    assert project.run()["metrics"]["bias"]["mean"] == pytest.approx(before + 100)
    assert len(project.calls()) == 1


def test_a_truncated_entry_is_refitted(project):
    before = project.run()
    project.calls()
    first, second, *_ = (project.folder / ".fitgate").rglob("*.fit")
    first.write_bytes(first.read_bytes()[:-3])
    second.write_bytes(b"")
    assert project.run() == before
    assert len(project.calls()) == 2 + 1


def test_two_runs_share_a_store_without_repeating_work(project):
    project.fitter("time.sleep(0.02)")
    words = ["fitgate", "run", "toy/quiet", "--fitter", "mine:fit", "--cases", 60, "--workers", 1]
    runs = [project.start(*words) for _ in range(2)]
    outputs = [run.communicate()[0].split()[:-1] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert outputs[0] == outputs[1]
    assert 60 <= len(project.calls()) <= 61  # the later run may check one fit of the earlier


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize(
    "command",
    [
        "fitgate run toy/quiet --fitter mine:fit --cases 20 --workers 2",
        "pytest --pyargs benchmark_suite -n2 --gate-fitter mine:fit --gate-study toy/quiet --gate-cases 20",
    ],
    ids=["fitgate", "pytest"],
)
def test_an_interruption_leaves_no_process_and_loses_only_the_fits_in_flight(project, command, stop):
    project.fitter(
        "if os.environ.get('HANG') and len(open('calls').readlines()) > 8: os.system('timeout 600 sleep 600')"
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job would pass on "ignore"
    run = project.start(*command.split(), env=project.env | {"HANG": "1"})
    family = []

    def hanging():
        family[:] = psutil.Process(run.pid).children(recursive=True)
        return sum(name_of(process) == "sleep" for process in family) == 2

    project.wait_for(hanging)
    run.send_signal(stop)
    project.wait_for(lambda: not any(map(name_of, family)))
    run.communicate()
    finished = len(project.calls()) - 2
    project.run(cases=20)
    assert len(project.calls()) == 20 - finished + 1


def name_of(process):
    """None once it has ended."""
    try:
        return None if process.status() == psutil.STATUS_ZOMBIE else process.name()
    except psutil.NoSuchProcess:
        return None
