"""A table in any mix of layouts, units and orders gives its own numbers or a refusal, never other numbers."""

from collections import Counter
from decimal import Decimal
from typing import NamedTuple

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark_suite import InputError


class Kind(NamedTuple):
    """How a column may be headed, what a title calls it, and the size of each unit; the first is the default."""

    headings: tuple
    plural: str
    units: dict


ENERGY = ("E", "Energy", "energy", "Incident energy")
WIDTH = {"eV": "1", "meV": "1e-3", "keV": "1e3"}
KINDS = {
    "fusion": [
        Kind(("E", "Energy", "E_cm", "Ecm", "E c.m."), "energies", {"MeV": "1", "keV": "1e-3"}),
        Kind(
            ("sigma", "σ", "Cross section", "XS"),
            "cross sections",
            {"mb": "1", "b": "1e3", "µb": "1e-3"},
        ),
    ],
    "points": [
        Kind((*ENERGY, "Neutron energy"), "energies", {"eV": "1", "keV": "1e3", "MeV": "1e6"}),
        Kind(("T", "Transmission", "exp", "Measured transmission"), "", {"": "1"}),
    ],
    "ladder": [
        Kind((*ENERGY, "Resonance energy"), "energies", {"eV": "1", "keV": "1e3"}),
        Kind(("l", "L"), "", {"": "1"}),
        Kind(("J", "Spin"), "", {"": "1"}),
        Kind(("Gn", "Γn", "Neutron width", "neutron_width"), "neutron widths", WIDTH),
        Kind(("Gg", "Γγ", "Capture width", "Gamma_g"), "capture widths", WIDTH),
    ],
}
HARMLESS = ["Run 12 of 2024", "Smith, Jones, Wu", "Phys. Lett. B 679, 95 (2009)", "Results at 20 keV"]


class Written(NamedTuple):
    heading: str
    unit: str
    statement: str
    cells: list


def spelt(number, style):
    if style == "plain":
        return f"{number.normalize():f}"
    mantissa, exponent = f"{number.normalize():e}".split("e")
    return (
        f"{mantissa}{'' if '.' in mantissa else '.0'}{style}{exponent}"  # the style is the exponent's letter
    )


@st.composite
def columns(draw, name, numbers):
    """Each column as it is written, with the unit that must be stated somewhere."""
    style = draw(st.sampled_from(["plain", "plain", "e", "D", ""]))
    numbers = [[Decimal(f"{number:.10g}") for number in column] for column in numbers]
    written = []
    units = [draw(st.sampled_from(list(kind.units))) for kind in KINDS[name]]
    other_widths = name == "ladder" and set(units[-2:]) != {"eV"}  # then a width without a unit is ambiguous
    for kind, column, unit in zip(KINDS[name], numbers, units, strict=False):
        size = Decimal(kind.units[unit])
        stated = unit if size != 1 or (other_widths and kind.units is WIDTH) or draw(st.booleans()) else ""
        cells = [spelt(number / size, style) for number in column]
        written.append(
            Written(draw(st.sampled_from(kind.headings)), stated, f"{kind.plural} in {unit}", cells)
        )
    if name == "ladder":
        return written
    values, errors = numbers[1:]
    form = draw(st.sampled_from(["absolute", "%", "relative", " ± ", "+/-", "concise"]))
    if form == "concise":
        places = [
            max(0, *(-(x / size).normalize().as_tuple().exponent for x in pair))
            for pair in zip(values, errors, strict=True)
        ]
        cells = [
            f"{v / size:.{n}f}({e / size * 10**n:.0f})"
            for v, e, n in zip(values, errors, places, strict=True)
        ]
        return [written[0], written[1]._replace(cells=cells)]
    sizes = {"%": [value / 100 for value in values], "relative": values}.get(form, [size] * len(values))
    cells = [spelt(round(error / by, 14), style) for error, by in zip(errors, sizes, strict=True)]
    if form in (" ± ", "+/-"):
        return [
            written[0],
            written[1]._replace(cells=[*map(form.join, zip(written[1].cells, cells, strict=True))]),
        ]
    heading = draw(st.sampled_from(["error", "Uncertainty", "stat. error", "err", "Standard deviation"]))
    unit = {"absolute": ""}.get(form, form)
    return [
        *written,
        Written(heading, unit, "errors are relative" if form == "relative" else "errors in percent", cells),
    ]


@st.composite
def tables(draw, name, numbers):
    written = draw(columns(name, numbers))
    header = draw(st.sampled_from(["none", "plain", "plain", "comment"]))
    if header != "none":
        extras = [("remark", "ok"), ("counts", "1200"), ("run", "7")]
        written += [
            Written(heading, "", "", [cell] * len(numbers[0]))
            for heading, cell in extras
            if draw(st.booleans())
        ]
        written = draw(st.permutations(written))
    titles, headings, units = draw(st.lists(st.sampled_from(HARMLESS), max_size=2)), [], []
    for column in written:
        place = draw(
            st.sampled_from(["{} ({})", "{} [{}]", "{}_{}", "{} in {}", "{}/{}", "row", "row", "title"])
        )
        if column.unit and (place == "title" or header == "none"):
            titles.append(column.statement)
            place = "{}"
        elif column.unit == "relative":
            place = "Relative {}"
        headings.append(
            place.format(column.heading, column.unit) if column.unit and place != "row" else column.heading
        )
        units.append(column.unit if place == "row" else "")
    separator = draw(st.sampled_from([",", ", ", ";", "\t", " | ", " ", "  ", "aligned"]))
    rows = list(zip(*(column.cells for column in written), strict=True))
    if separator in (";", "\t", "aligned") and draw(st.booleans()):
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    top = [] if header == "none" else [headings, units] if any(units) else [headings]
    widths = [max(map(len, cells)) + 2 for cells in zip(*top, *rows, strict=True)]
    lines = [
        "".join(map(str.rjust, row, widths)) if separator == "aligned" else separator.join(row)
        for row in top + rows
    ]
    if header == "comment":
        lines[: len(top)] = ["#" + line.removeprefix(" ") for line in lines[: len(top)]]
    if draw(st.booleans()):
        lines.insert(draw(st.integers(len(top), len(lines))), draw(st.sampled_from(["", "# checked"])))
    marker = draw(st.sampled_from(["", "# ", "! "]))
    return "\n".join([*(marker + title for title in titles), *lines, ""])


def test_a_table_gives_its_own_numbers_or_a_refusal_and_few_are_refused(formats):
    outcomes = Counter()

    @settings(max_examples=400)
    @given(st.sampled_from(list(KINDS)), st.data())
    def check(name, data):
        numbers = list(formats[name].columns.values())
        text = data.draw(tables(name, numbers))
        try:
            np.testing.assert_allclose(formats[name].read(text), numbers, rtol=1e-9)
            outcomes["read"] += 1
        except InputError:
            outcomes["refused"] += 1

    check()
    assert outcomes["read"] > 10 * outcomes["refused"]
