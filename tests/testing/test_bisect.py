"""The manual's recipe for `git bisect`."""

import re

TEST = """
import pytest

@pytest.mark.gate("toy/quiet", fitter="mine:fit", tiers={"ci": 8})
def test_accuracy(gate, dataset):
    gate.assert_no_regression(dataset)
"""


def test_the_recipe_finds_the_commit_that_lost_accuracy(project, checkout):
    project.write("test_mine.py", TEST)
    project.git("init", "-b", "main")
    for number, offset in enumerate([0, 0, 0.2, 0.2, 0.2]):
        project.fitter(f"value = value + {offset}  # {number}")
        project.git("add", "mine.py", "test_mine.py")
        project.git("commit", "-m", f"Change {number}")
    project.git("tag", "v1.0", "HEAD~4")
    recipe = re.findall(r"^\$ (git bisect .*)", (checkout / "docs/ci.md").read_text(), re.MULTILINE)
    assert re.search(
        r"is the first bad commit.*?Change 2\n", project.command("bash", "-ec", "\n".join(recipe)), re.DOTALL
    )
