"""Baselines, the store and reports are where one rule says, from wherever a run starts."""

import pytest

from benchmark_suite.files.places import Places

TEST = """
import pytest

@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

@pytest.mark.gate("toy/quiet", fitter="mine:fit", tiers={"ci": 5})
def test_accuracy(gate, dataset):
    gate.assert_no_regression(dataset)
"""


@pytest.mark.parametrize(
    ("there", "start", "home"),
    [
        (["p/.git", "p/a/b"], "p/a/b", "p"),
        (["p/.git", "p/baselines", "p/a/baselines", "p/a/b"], "p/a/b", "p/a"),
        (["baselines", "p/pyproject.toml", "p/a"], "p/a", "p"),
        (["p/.git", "p/baselines", "p/tests/pytest.ini"], "p/tests", "p"),
        (["baselines", "p"], "p", "p"),
        (["p/baselines", "p/tests"], "p/tests", "p"),
    ],
)
def test_home_is_the_nearest_folder_with_baselines_within_the_project(tmp_path, there, start, home):
    for name in there:
        (tmp_path / name).mkdir(parents=True, exist_ok=True)
    assert Places.find(tmp_path / start).home == tmp_path / home


def test_neither_the_starting_folder_nor_a_change_of_directory_moves_anything(project):
    project.write("pyproject.toml", "")
    tests = project.write("tests/test_mine.py", TEST).parent
    project.command("pytest", "--gate-accept")
    assert "1 pass" in project.command("pytest", "-n2", cwd=tests)
    project.command("fitgate", "run", "toy/quiet", "--fitter", "mine:fit", "--cases", 2, cwd=tests)
    assert {"baselines", ".fitgate", "reports"} <= {path.name for path in project.folder.iterdir()}
    assert not {"baselines", ".fitgate", "reports"} & {path.name for path in tests.iterdir()}


@pytest.mark.parametrize("pytest_command", [["pytest"], ["python", "-m", "pytest", "-n2"]])
def test_an_options_value_does_not_move_the_rootdir(project, pytest_command):
    project.write("pytest.ini", "[pytest]\npythonpath = lib\n")
    project.write("test_mine.py", TEST)
    (project.folder / "lib").mkdir()
    (project.folder / "mine.py").rename(project.folder / "lib/mine.py")
    (project.folder.parent / "store").mkdir()
    output = project.command(*pytest_command, "--gate-store", "../store", "--gate-accept")
    assert f"rootdir: {project.folder}\n" in output
