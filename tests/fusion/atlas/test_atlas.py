"""`fitgate atlas`, on a folder with sound, wrong and foreign files."""

import csv
import re

import numpy as np
import pytest

from benchmark_suite import InputError
from benchmark_suite.fusion import WongBarrier
from benchmark_suite.fusion.atlas import survey
from reference_impls.fusion import three_point

ENERGY = np.arange(67.0, 90)
TITLE = "=1+1 <script>alert(1)</script> & more"


def entry(number, scale=1.0):
    values = scale * WongBarrier(74.5, 11, 4).cross_section(ENERGY)
    rows = [f"{e:11.2f}{s:11.4E}{s / 50:11.4E}" for e, s in zip(ENERGY, values, strict=True)]
    bib = [f"TITLE      {TITLE}", "AUTHOR     (A.<b>Bold, C.Other)", "REFERENCE  (J,PR/C,1,2,2000)"]
    head = [f"SUBENT        {number}002", "BIB", *bib, "REACTION   (82-PB-208(8-O-16,FUS),,SIG)", "ENDBIB"]
    columns = ["DATA                 3", "EN-CM      DATA       ERR-S", "MEV        MB         MB"]
    return "\n".join([*head, *columns, *rows, "ENDDATA", "ENDSUBENT"])


@pytest.fixture
def entries(project):
    project.write("entries/Z0001.x4", entry("Z0001"))
    project.write("entries/Z0002.x4", entry("Z0002", 1e-3))
    project.write("entries/Z0003.x4", entry("Z0003", 1e-3))
    project.write("entries/mended.toml", 'domain = "fusion"\nfile = "Z0003.x4"\nunit = "b"')
    project.write("entries/notes.txt", "Nothing to fit here.")
    return project.folder / "entries"


def test_each_table_gets_a_row_and_each_fit_a_page_whose_text_stays_text(project, entries):
    assert "2 tables fitted and 2 refused, from 5 files" in project.command(
        "fitgate", "atlas", entries, "--out", "site"
    )
    site = project.folder / "site"
    mended, sound, wrong, foreign = csv.DictReader((site / "atlas.csv").read_text().splitlines())
    for row in (sound, mended):
        assert (row["system"], row["status"], row["title"]) == ("16O+208Pb", "fitted", f"'{TITLE}")
        assert [float(row[name]) for name in ("height_MeV", "radius_fm", "peaks_MeV")] == pytest.approx(
            [74.5, 11, 74.5], abs=0.1
        )
    assert (wrong["status"], foreign["status"], foreign["file"]) == ("refused", "refused", "notes.txt")
    assert "give --unit b" in wrong["notes"]

    pages = {page.name: page.read_text() for page in site.glob("*.html")}
    assert set(pages) == {"index.html", "fit-Z0001002.html", "fit-Z0003002.html"}
    assert "&lt;script&gt;alert" in pages["fit-Z0001002.html"]
    assert pages["fit-Z0001002.html"].count('class="plot"') == 4
    assert "give --unit b" in pages["index.html"]
    for text in pages.values():
        assert not re.search(f"<b>|<script>alert|nan|{project.folder}", text)
        assert all(
            (site / address).exists() for address in re.findall(r'(?:href|src)="(?!#|data:)([^"]*)', text)
        )


def test_a_failed_fit_is_a_refusal_and_spoils_no_other(entries):
    def fit_all(tables):
        if any(data.cross_section[0] < 1e-4 for data in tables):
            raise InputError("the fitter failed")
        return [three_point.fit(data, np.random.default_rng(0)) for data in tables]

    (entries / "faint.toml").write_text('domain = "fusion"\nfile = "Z0002.x4"\nas_given = true')
    found = survey.survey(survey.files_in(entries), fit_all, {})
    assert len(found.fits) == 2
    assert "the fitter failed" in [refusal.message for refusal in found.refusals]


def test_a_folder_with_nothing_to_fit_is_refused(tmp_path):
    with pytest.raises(InputError, match="has 0 files"):
        survey.files_in(tmp_path)
    (tmp_path / "notes.txt").write_text("Nothing.")
    with pytest.raises(InputError, match=r"nothing can be fitted.*notes\.txt"):
        survey.survey(survey.files_in(tmp_path), None, {})
