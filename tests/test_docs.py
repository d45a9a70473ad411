"""The manual's commands, run as a reader would: one page at a time, in an empty folder.

A block whose first line is `# name.ext` is a file to save. `console` blocks take too long to run here.
"""

import re
import shutil
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[1]
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def blocks(page):
    return BLOCK.findall(page.read_text())


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if {"sh", "python"} & dict(blocks(page)).keys()],
    ids=lambda page: page.stem,
)
def test_a_pages_commands_work(project, page, request, program):
    if any("examples/" in code for _, code in blocks(page)):
        shutil.copytree(CHECKOUT / "examples", project.folder / "examples")
    del project.env["PYTHONPATH"]
    for language, code in blocks(page):
        if language in ("sh", "python") and "FITGATE_REFERENCE_DATA" in code:
            project.env["FITGATE_REFERENCE_DATA"] = str(request.getfixturevalue("reference_data"))
        if "gfortran" in code:
            program("gfortran")
        if file := re.match(r"# ([\w/-]+\.\w+)\n", code):
            project.write(file[1], code)
        elif language == "sh":
            project.command("bash", "-ec", code)
        elif language == "python":
            project.command(sys.executable, "-c", code)


@pytest.mark.parametrize("page", [*PAGES, CHECKOUT / "reports/README.md"], ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []
