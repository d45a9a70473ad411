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

from benchmark_suite.core.document import Code, Labelled, Link, Section, Table, plus_minus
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
<script>const found = {{}};
function look(frame) {{
  const page = frame.contentDocument, right = page.documentElement.clientWidth;
  page.querySelectorAll('details').forEach(details => details.open = true);
  const cells = [...page.querySelectorAll('td, th')];
  found[frame.name] = {{
    overflow: page.documentElement.scrollWidth - right,
    cut: cells.filter(c => c.getBoundingClientRect().right > right || c.scrollWidth > c.clientWidth + 1).length,
    broken: [...page.images].filter(image => !image.naturalWidth).length,
    answer: page.querySelector('.labelled')?.getBoundingClientRect().bottom,
  }};
  document.title = JSON.stringify(found);
}}</script>
{frames}
"""


def browse(program, folder, width):
    """What a real browser makes of each page in a folder."""
    frame = '<iframe name="{0}" src="{0}" style="width: {1}px; height: 800px" onload="look(this)"></iframe>'
    pages = sorted(page.name for page in folder.glob("*.html"))
    (folder / "probe.htm").write_text(
        PROBE.format(frames="".join(frame.format(page, width) for page in pages))
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
    flags += " --disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [program("chromium"), *flags.split(), f"--user-data-dir={folder / 'profile'}"]
    dom = subprocess.run(
        [*command, (folder / "probe.htm").as_uri()], capture_output=True, text=True, timeout=120
    )
    found = json.loads(re.search(r"<title>(.*)</title>", dom.stdout)[1])
    assert sorted(found) == pages
    for name, page in found.items():
        assert (page["overflow"], page["cut"], page["broken"]) == (0, 0, 0), name
    return found


def test_names_with_markup_stay_text_in_every_format(tmp_path):
    table = Table(
        "../names", HOSTILE[0], ["name", "value"], [[name, plus_minus(-1.5, 0.25)] for name in HOSTILE]
    )
    blocks = [table, Labelled(*HOSTILE[:2]), Code(HOSTILE[0], HOSTILE[0]), Link(HOSTILE[0], "index.html")]
    page = render.Page(HOSTILE[0], HOSTILE, [Section(HOSTILE[2], blocks)])
    site = render.Site([page], {}, [render.Term(HOSTILE[0], "word", HOSTILE[0])])
    render.write(site, render.report_folder(tmp_path, "report"))
    markdown = MarkdownIt("commonmark").enable("table").render((tmp_path / "README.md").read_text())
    for page in (markdown, (tmp_path / "index.html").read_text()):
        assert "<script" not in page
        assert [html.unescape(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", page)[::2]] == HOSTILE
    with (tmp_path / "tables/names.csv").open(encoding="utf-8-sig") as file:
        header, *rows = csv.reader(file)
    assert [row[0].removeprefix("'") for row in rows] == HOSTILE
    assert not any(row[0].startswith(("=", "@", "-", "+")) for row in rows)
    assert (header, rows[0][1:]) == (["name", "value", "value error"], ["-1.5", "0.25"])
    assert r"-1.50 $\pm{}$ 0.25" in (tmp_path / "tables/names.tex").read_text()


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


def test_accepting_committing_and_publishing_tell_what_moved_and_why(project):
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
        project.git("commit", "-m", f"Offset {offset}", "-m", "Because of the new detector.")
    project.command("fitgate", "report", "out")
    history = (project.folder / "out/history.md").read_text()
    assert re.search(
        r"Offset 1\s+Because of the new detector.*\| toy/quiet \| mine:fit \| worse \| miss \| ×4\d",
        history,
        re.S,
    )
    assert re.search(
        r"mine:fit has [\d.]+ times less error than mine:fit\(shrink",
        (project.folder / "out/README.md").read_text(),
    )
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
    sizes = {file: file.stat().st_size for file in project.folder.glob("reports/**/*")}
    atlas = sum(size for file, size in sizes.items() if file.parent.name == "atlas")  # a site of its own
    assert atlas < 3e6
    assert sum(size for file, size in sizes.items() if file.suffix != ".estimates") - atlas < 10e6


@pytest.mark.parametrize("width", [390, 1200])
def test_the_published_pages_fit_any_screen_with_the_answer_in_view(checkout, tmp_path, program, width):
    shutil.copytree(checkout / "reports/figures", tmp_path / "figures")
    for page in checkout.glob("reports/*.html"):
        shutil.copy(page, tmp_path)
    assert browse(program, tmp_path, width)["index.html"]["answer"] < 500


def test_every_link_of_the_published_pages_leads_to_a_file_and_an_anchor_of_the_site(checkout):
    pages = {page.name: page.read_text() for page in checkout.glob("reports/*.html")}
    for name, text in pages.items():
        for address in set(re.findall(r"""(?:src|href)="(?!data:)([^"]*)""", text)):
            file, _, anchor = html.unescape(address).partition("#")
            assert (checkout / "reports" / (file or name)).is_file(), address
            assert not anchor or f'id="{anchor}"' in pages[file or name], address


def test_a_failed_runs_page_draws_old_against_new_and_offers_commands_to_copy(project, program):
    project.gate("--gate-against", "gp", study="fusion/ccfull", fitter="gp(longest=1.1)", cases=10, status=1)
    page = (project.folder / "reports/latest/index.html").read_text()
    for part in (
        "the run failed",
        "Old against new",
        "as gp fits it",
        "as gp(longest=1.1) fits it",
        "<code>fitgate show",
    ):
        assert part in page
    for width in (390, 1200):
        browse(program, project.folder / "reports/latest", width)


def test_every_published_latex_table_fits_a_page(checkout, tmp_path, program):
    inputs = "\n\n".join(f"\\input{{{table}}}" for table in sorted(checkout.glob("reports/tables/*.tex")))
    (tmp_path / "all.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    )
    done = subprocess.run(
        [program("pdflatex"), "-interaction=nonstopmode", "all"], cwd=tmp_path, capture_output=True
    )
    assert (done.returncode, re.findall(rb"Overfull.*", done.stdout)) == (0, [])
