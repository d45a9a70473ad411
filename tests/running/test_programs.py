"""Fitters that are compiled programs, and fits that are done elsewhere."""

import json
import re
import shutil
from pathlib import Path

import psutil
import pytest

from benchmark_suite.core.errors import InputError
from benchmark_suite.running.process.program import load_program

WONG = "fusion/wong-k0-de1-eta1"


@pytest.fixture
def build(project, checkout, program, tmp_path):
    shutil.copytree(checkout / "examples/own-program", project.folder, dirs_exist_ok=True)
    project.env["TMPDIR"] = str(tmp_path)
    return lambda: project.command(program("gfortran"), "differences.f90", "-o", "differences")


def error(result):
    return result["metrics"]["barrier_error"]["mean"]


def test_a_fortran_program_is_scored_and_refitted_when_rebuilt(project, build, tmp_path):
    build()
    ours = project.run(study=WONG, fitter="differences.toml")
    assert error(ours) == pytest.approx(error(project.run(study=WONG, fitter="three-point")), rel=0.3)
    assert not list(tmp_path.glob("fitgate-*"))
    source = project.folder / "differences.f90"
    source.write_text(source.read_text().replace("weights = 2*", "weights = 4*"))
    build()
    assert error(project.run(study=WONG, fitter="differences.toml")) > 1.5 * error(ours)


def test_a_failed_program_leaves_its_output_and_files(project, build):
    build()
    shown = project.command("fitgate", "show", WONG, "--fitter", "differences.toml(stride=99)", status=1)
    assert "too few points for this stride" in shown
    assert Path(re.search(r"its files are in (.*)", shown)[1], "case.csv").exists()


@pytest.mark.parametrize(
    "answer", ["energy_eV,l,J,neutron_width_eV,capture_width_eV\\nnan,0,3,nan,nan", "Error: no licence"]
)
def test_rubbish_in_place_of_a_ladder_is_invalid(project, tmp_path, answer):
    project.env["TMPDIR"] = str(tmp_path)
    project.write("job.sh", f"printf '{answer}\\n' > $1\n")
    project.write(
        "job.toml", 'domain = "resonance"\ncommand = ["sh", "{here}/job.sh", "{output}"]\noutput = "a.csv"'
    )
    project.run(study="resonance/1.1-A", fitter="job.toml", cases=1, status=1)
    assert "case 0 invalid" in project.output


def test_a_time_out_ends_the_whole_process_group_and_no_shell_reads_the_arguments(project, tmp_path):
    project.env["TMPDIR"] = str(tmp_path)
    project.write("job.sh", 'sleep 600 &\necho "helper $! got $1"\nwait\n')
    project.write(
        "job.toml",
        """
        domain = "fusion"
        command = ["sh", "{here}/job.sh", "$(date); {input}"]
        output = "out.csv"
        time_limit = 1.5
        """,
    )
    shown = project.command("fitgate", "show", WONG, "--fitter", "job.toml", status=1)
    assert "timeout: ran past the time limit of 1.5 s" in shown
    helper = int(re.search(r"helper (\d+) got \$\(date\); case.csv", shown)[1])
    assert not psutil.pid_exists(helper) or psutil.Process(helper).status() == psutil.STATUS_ZOMBIE


def test_a_resonance_program_gets_twenty_and_idc_and_returns_a_par_file(project):
    level = f"{'215.0':>11}{'64.0':>11}{'10.0':>11}{'':22} 0 0 0 0 0 1"
    project.write(
        "job.sh", f"set -e\nls transmission-1.twenty transmission-1.idc case.toml\necho '{level}' > $1\n"
    )
    project.write(
        "job.toml", 'domain = "resonance"\ncommand = ["sh", "{here}/job.sh", "{output}"]\noutput = "a.par"'
    )
    result = project.run(study="resonance/1.1-A", fitter="job.toml", cases=2)
    assert result["metrics"]["n_resonances"]["mean"] == 1


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('comand = ["sh"]', "comand: unknown key"),
        ('command = ["./absent"]', "absent is not a program"),
        ('command = ["sh", "{inptu}"]', "unknown {inptu}"),
    ],
)
def test_a_mistaken_declaration_is_named(tmp_path, line, message):
    (tmp_path / "job.toml").write_text(f'domain = "fusion"\noutput = "out.csv"\n{line}\n')
    with pytest.raises(InputError, match=f"job.toml: .*{message}"):
        load_program(tmp_path / "job.toml")


def test_exported_cases_score_as_they_do_here(project, build):
    build()
    project.command("fitgate", "export", WONG, "--cases", 6, "--seed", 987654, "--out", "cases")
    cases = sorted(project.folder.glob("cases/case-*"))
    for file in project.folder.glob("cases/**/*.*"):
        assert not re.search(r"wong|\b987654\b", file.read_text())
    for case in cases:
        project.command("./differences", case / f"{case.name}.csv", case / "estimate.csv", 2)
    score = ["fitgate", "score", WONG, "cases", "--name", "=<b>ours</b>", "--seed"]
    project.command(*score, 987654, "--accept", "--json")
    assert (
        json.loads(project.stdout)[0]["metrics"]
        == project.run("--seed", 987654, study=WONG, fitter="differences.toml")["metrics"]
    )
    assert "was not exported from" in project.command(*score, 1, status=2)
    (cases[4] / "estimate.csv").unlink()
    assert "case 4 missing" in project.command(*score, 987654, status=1)
    assert "<b>" not in (project.folder / "reports/latest/index.html").read_text()
    assert "not an empty folder" in project.command("fitgate", "export", WONG, "--out", "cases", status=2)
