"""A stored fit is used again only if its fitter vouches for it, or the user asks to resume."""

import json
import os
import signal
import sys

import psutil
import pytest

COMPLETE = "sources=['tables', 'helper.py'], libraries=['numpy', 'library']"


def miss(result):
    return result["metrics"]["miss"]["mean"]


@pytest.mark.parametrize("vouch", ["", "files=['mine.py']"])
def test_by_default_every_run_refits_and_a_resumed_one_says_whose_fits_it_used(project, vouch):
    project.fitter("value = value + float(os.environ.get('OFFSET', 0))", vouch=vouch)
    before = project.run()
    project.env["OFFSET"] = "1"
    project.calls()
    assert project.run("--resume") == before
    assert "6 of 6 fits were stored by" in project.output
    assert "stale if" in project.output
    assert not project.calls()
    assert miss(project.run()) > 0.9


def test_a_complete_declaration_is_reused_until_anything_in_it_changes(project):
    offset = "helper.OFFSET + library.OFFSET + sum(float(open(f).read()) for f in glob.glob('tables/*'))"
    project.fitter(f"value = value + {offset}", "import glob, helper, library", COMPLETE)
    files = [
        project.write("helper.py", "OFFSET = 0"),
        project.write("tables/a", "0"),
        project.site / "library.py",
    ]
    files[2].write_text("OFFSET = 0")
    project.command(sys.executable, "-m", "compileall", ".", project.site)
    before = project.run()
    project.calls()
    assert project.run() == before
    project.run(cases=10, workers=2)
    assert len(project.calls()) == 4
    for count, path in enumerate(files, 1):
        stamp = path.stat().st_mtime_ns
        path.write_text(path.read_text().replace("0", "1"))
        os.utime(path, ns=(stamp, stamp))  # the same size and time: Python would trust its bytecode
        assert miss(project.run()) == pytest.approx(count, abs=0.05)
    project.write("tables/b", "1")
    assert miss(project.run()) == pytest.approx(4, abs=0.05)


def test_a_declared_version_stands_for_the_code_but_not_for_declared_files(project):
    def run(version, comment):
        project.fitter(f"# {comment}", vouch=f"version={version!r}, files=['tables']")
        project.run()
        return len(project.calls())

    project.write("tables/a.txt", "1")
    assert [run("1", "first"), run("1", "edited"), run("2", "edited")] == [6, 0, 6]
    project.write("tables/a.txt", "2")
    assert run("2", "edited") == 6


def test_a_wrapper_does_not_inherit_what_another_package_vouches_for(project):
    project.fitter(vouch="version='1'")
    project.write(
        "wrapper.py", "import functools, mine\nfit = functools.wraps(mine.fit)(lambda d, r: mine.fit(d, r))"
    )
    for _ in range(2):
        project.run(fitter="wrapper:fit")
        assert len(project.calls()) == 6


def test_a_fit_during_which_a_source_changed_is_not_vouched_for(project):
    project.write("offset.txt", "0")
    wait = (
        "while not os.path.exists('go'): time.sleep(0.01)\nvalue = value + float(open('offset.txt').read())"
    )
    project.fitter(wait, vouch="sources=['offset.txt'], libraries=[]")
    run = project.start("fitgate", "run", "toy/quiet", "--fitter", "mine:fit", "--cases", 1)
    project.wait_for((project.folder / "calls").exists)
    project.write("offset.txt", "1")
    project.write("go", "")
    run.communicate()
    project.write("offset.txt", "0")
    assert miss(project.run(cases=1)) < 0.1


def test_a_passing_fault_fails_the_run_but_costs_no_saved_score(project):
    project.fitter("assert not os.environ.get('LICENCE_SERVER_DOWN')")
    project.run("--save", "scores")
    saved = (project.folder / "scores/toy/quiet/mine.fit.csv").read_text()
    project.env["LICENCE_SERVER_DOWN"] = "1"
    assert project.run("--save", "scores", status=1)["failed"] == 6
    assert (project.folder / "scores/toy/quiet/mine.fit.csv").read_text() == saved
    project.fitter("# mended")
    project.run("--save", "scores", "--resume")
    assert "by other code than the fitter's now" in project.output


def test_a_changed_metric_is_scored_from_stored_estimates(project):
    project.fitter(vouch="version='1'")
    before = project.run()["metrics"]["bias"]["mean"]
    project.calls()
    metric = project.site / "toy_metric.py"
    metric.write_text(metric.read_text().replace(".mean()", ".mean() + 100"))
    assert project.run()["metrics"]["bias"]["mean"] == pytest.approx(before + 100)
    assert not project.calls()


def test_a_truncated_entry_is_refitted(project):
    before = project.run()
    project.calls()
    first, second, *_ = (project.folder / ".fitgate").rglob("*.fit")
    first.write_bytes(first.read_bytes()[:-3])
    second.write_bytes(b"")
    assert project.run("--resume") == before
    assert len(project.calls()) == 2


def test_two_runs_share_a_store_without_repeating_work(project):
    project.fitter("time.sleep(0.02)", vouch="version='1'")
    words = ["fitgate", "run", "toy/quiet", "--fitter", "mine:fit", "--cases", 60, "--workers", 1, "--json"]
    runs = [project.start(*words) for _ in range(2)]
    outputs = [json.loads(run.communicate()[0])[0]["metrics"] for run in runs]
    assert [run.returncode for run in runs] == [0, 0]
    assert outputs[0] == outputs[1]
    assert len(project.calls()) == 60


def test_scores_record_the_libraries_that_the_fitter_imported(project):
    project.fitter("import PIL")
    project.run("--save", "scores", cases=1)
    header = (project.folder / "scores/toy/quiet/mine.fit.csv").read_text()
    assert "# pillow: " in header
    assert "jax" not in header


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
    project.run("--resume", cases=20)
    assert len(project.calls()) == 20 - finished


def name_of(process):
    """None once it has ended."""
    try:
        return None if process.status() == psutil.STATUS_ZOMBIE else process.name()
    except psutil.NoSuchProcess:
        return None
