"""Reports: users' text stays text, and the published page works in a browser."""

import csv
import html
import json
import os
import re
import shutil
import subprocess

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from benchmark_suite.core.document import Section, Table, plus_minus
from benchmark_suite.report import markup, render
from benchmark_suite.store import scorefile

HOSTILE = [
    "<script>alert(1)</script>",
    "=HYPERLINK(1)",
    "a|b *c* _d_ [e](f) `g` &amp; \\",
    "-2+cmd",
    "@x",
    "# h",
]

PROBE = """
<iframe src="index.html" style="width: {width}px; height: 800px" onload="
  const page = this.contentDocument;
  document.title = JSON.stringify({{
    overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    images: page.images.length,
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    lost: [...page.querySelectorAll('nav a')].filter(link => !page.getElementById(link.hash.slice(1))).length,
  }})"></iframe>
"""


def test_names_with_markup_stay_text_in_every_format(tmp_path):
    table = Table("../names", HOSTILE[0], ["name", "value"], [[name, "-1.5 ± 0.2"] for name in HOSTILE])
    report = render.Report(HOSTILE[0], HOSTILE, {HOSTILE[0]: [Section(HOSTILE[2], [table])]}, {})
    render.write(report, render.report_folder(tmp_path, "report"))
    markdown = MarkdownIt("commonmark").enable("table").render((tmp_path / "README.md").read_text())
    for page in (markdown, (tmp_path / "index.html").read_text()):
        assert "<script" not in page
        assert [html.unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", page)[::2]] == HOSTILE
    with (tmp_path / "tables/names.csv").open(encoding="utf-8-sig") as file:
        _, *rows = csv.reader(file)
    assert [name.removeprefix("'") for name, _ in rows] == HOSTILE
    assert not any(name.startswith(("=", "@", "-", "+")) for name, _ in rows)
    assert {value for _, value in rows} == {"-1.5 ± 0.2"}
    assert r"-1.5 $\pm$ 0.2" in (tmp_path / "tables/names.tex").read_text()


@given(st.text("ab1 _*[]()<>#-+=|`&;!\\~.", min_size=1).filter(str.strip))
@example("1. a")
@example("---")
def test_any_text_renders_as_itself_in_markdown(text):
    rendered = MarkdownIt("commonmark").render(markup.markdown_text(text))
    assert html.unescape(rendered) == f"<p>{' '.join(text.split())}</p>\n"


@pytest.mark.parametrize(
    ("value", "error", "text"),
    [
        (5.891, 0.523, "5.89 ± 0.52"),
        (131.9, 15.4, "132 ± 15"),
        (1.88e-9, 2.1e-10, "(1.88 ± 0.21)e-9"),
        (0, 0, "0"),
    ],
)
def test_a_value_has_the_digits_that_its_error_allows(value, error, text):
    assert plus_minus(value, error) == text


def test_a_saved_run_is_continued_and_reported_without_refitting(project):
    save = [
        "--fitter",
        "mine:fit",
        "--fitter",
        "mine:fit(shrink=0.5)",
        "--workers",
        1,
        "--save",
        "out/scores",
    ]
    project.command("fitgate", "run", "toy/quiet", *save)
    shutil.rmtree(project.folder / ".fitgate")
    project.calls()
    project.command("fitgate", "run", "toy/quiet", "toy/loud", *save, "--resume")
    assert len(project.calls()) == 2 * 30
    project.git("init")
    for offset in (0, 1):
        project.fitter(f"value = value + {offset}")
        project.gate("--gate-accept", cases=30)
        project.git("add", "baselines")
        project.git("commit", "-m", f"Offset {offset}")
    project.command("fitgate", "report", "out")
    text = (project.folder / "out/README.md").read_text()
    assert re.search(r"\| toy/quiet \| mine:fit \| 0\.02\d+ \(30 cases, \w+\) → (0\.99|1\.0)", text)
    assert len(json.loads((project.folder / "out/report.json").read_text())["results"]) == 4


def test_kept_estimates_are_scored_again_without_the_fitter(project):
    project.run("--save", "scores", "--keep-estimates", study="fusion/ccfull", fitter="gp", cases=3)
    path = project.folder / "scores/fusion/ccfull/gp.csv"
    saved, exact = scorefile.load(path), project.run(study="fusion/ccfull", fitter="gp", cases=3)["metrics"]
    for name in ("barrier_error", "crps", "tail_score", "crps_area", "cross_section_error"):
        assert saved.summary(name).mean == pytest.approx(exact[name]["mean"], rel=0.02)
    path.write_text(path.read_text().replace(",crps,", ",former,"))
    project.command("fitgate", "rescore", "scores")
    assert scorefile.load(path).outcomes == saved.outcomes


def test_the_published_report_is_what_its_scores_give(project, checkout):
    published = checkout / "reports"
    shutil.copytree(published, project.folder / "reports", ignore=shutil.ignore_patterns("latest", "tables"))
    del project.env["PYTHONPATH"]
    project.command("fitgate", "report")
    assert not list(project.folder.glob(".fitgate/*/*.fit"))
    for table in published.glob("tables/*-errors.csv"):
        assert (project.folder / "reports/tables" / table.name).read_text() == table.read_text()
    assert len(list(published.glob("tables/*-errors.csv"))) == 2
    assert (
        sum(
            file.stat().st_size for file in project.folder.glob("reports/**/*") if file.suffix != ".estimates"
        )
        < 10e6
    )


@pytest.mark.parametrize("width", [360, 1200])
def test_the_published_page_works_offline_at_any_width(checkout, tmp_path, program, width):
    shutil.copytree(checkout / "reports/figures", tmp_path / "figures")
    shutil.copy(checkout / "reports/index.html", tmp_path)
    assert not re.search(r"""(src|href)=["']?(https?:)?//""", (tmp_path / "index.html").read_text())
    (tmp_path / "probe.html").write_text(PROBE.format(width=width))
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [program("chromium"), *flags.split(), f"--user-data-dir={tmp_path / 'profile'}"]
    dom = subprocess.run(
        [*command, (tmp_path / "probe.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    page = json.loads(re.search(r"<title>(.*)</title>", dom.stdout)[1])
    assert page.pop("images") >= 10
    assert page == {"overflow": 0, "broken": 0, "lost": 0}
