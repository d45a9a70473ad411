"""Every parser of ours answers a damaged file with a result or an InputError that names it, never a traceback."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmark_suite import InputError
from benchmark_suite.fusion import FusionData
from benchmark_suite.fusion import files as fusion
from benchmark_suite.fusion.files import description as fusion_description
from benchmark_suite.fusion.files import exchange
from benchmark_suite.resonance.files.evaluation import read_evaluation
from benchmark_suite.resonance.files.ladders import read_estimate
from benchmark_suite.resonance.files.points import read_points
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.store import scorefile

FAULTS = Path(__file__).with_name("faults")
SAMPLES = Path(__file__).with_name("samples")
SAMMY = Path(__file__).parents[1] / "resonance/files/sammy/samples"
DATA = FusionData([50, 52, 54, 56, 58], [1, 10, 100, 200, 300], [1, 1, 1, 1, 1])
GROUPS = [(0, 3.0), (0, 4.0)]

PARSERS = {
    "fusion table": (FAULTS.glob("fusion-*"), lambda path: fusion.read(path, fusion.Conventions())),
    "points table": (FAULTS.glob("points-*"), lambda path: read_points(path, window=(80, 120))),
    "ladder table": (
        [*FAULTS.glob("ladder-*"), SAMPLES / "ladder.dat"],
        lambda path: read_estimate(path, GROUPS),
    ),
    "barrier table": ([SAMPLES / "barrier.csv"], lambda path: exchange.read_estimate(path, DATA)),
    "EXFOR": (FAULTS.glob("*.x4"), lambda path: fusion.read(path, fusion.Conventions())),
    "SAMMY's data": (SAMMY.glob("*.dat"), read_points),
    "par with groups": (SAMMY.glob("*.par"), lambda path: read_estimate(path, GROUPS)),
    "twenty": ([SAMPLES / "points.twenty"], read_points),
    "idc": ([SAMPLES / "points.idc"], lambda path: read_points(SAMPLES / "points.twenty", path)),
    "par": ([SAMPLES / "ladder.par"], lambda path: read_estimate(path, GROUPS)),
    "ENDF": (SAMPLES.glob("*.endf"), read_evaluation),
    "resonance TOML": ([FAULTS / "points.toml"], lambda path: read_description(path, FAULTS)),
    "fusion TOML": (
        [SAMPLES / "fusion.toml"],
        lambda path: fusion_description.read_description(path, FAULTS),
    ),
    "scores": ([SAMPLES / "scores.csv"], scorefile.load),
}
PARSERS = {name: (sorted(paths), parse) for name, (paths, parse) in PARSERS.items()}

WORDS = [
    "",
    "0",
    "-1",
    "1e308",
    "1e-320",
    "9" * 300,
    "nan",
    "inf",
    "null",
    "true",
    "[]",
    "{}",
    '"x"',
    "[[1]]",
    "2",
]
WORDS += ["±", "%", "(keV)", "mb", "error", "E", "in", "col 1:", "\\u0000", "END", "DATA", "\n", "\n\n"]
JUNK = st.sampled_from(WORDS) | st.text('019.,;|-+eED#"()[]=*<±µ²٣ \t\r\n\x0c', max_size=6)


@st.composite
def damaged(draw, text):
    """With stretches or words replaced, lines lost, repeated or moved, or the end cut off."""
    for _ in range(draw(st.integers(1, 3))):
        pattern = draw(st.sampled_from([r"(?s).", r"[-+.\w]+", r"[^\s,]+", r".*\n"]))
        if not (pieces := list(re.finditer(pattern, text))):
            break
        start, end = draw(st.sampled_from(pieces)).span()
        new = draw(JUNK | st.sampled_from(pieces).map(lambda piece: piece[0]))
        fitted = new.rjust(end - start)  # so that fixed fields stay in place
        text = text[:start] + draw(st.sampled_from([new, fitted, new + text[start:end]])) + text[end:]
    return text[: draw(st.sampled_from([None] * 7 + [len(text) // 2]))]


@pytest.mark.parametrize("parser", PARSERS)
@settings(max_examples=120)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, parser, data):
    paths, parse = PARSERS[parser]
    sample = data.draw(st.sampled_from(paths))
    text = "".join(sample.read_text(encoding="utf-8", errors="replace").splitlines(keepends=True)[:45])
    path = tmp_path_factory.getbasetemp() / f"damaged{sample.suffix}"
    path.write_text(data.draw(damaged(text)), encoding="utf-8")
    message = str(path)
    try:
        parse(path)
    except InputError as error:
        message = str(error)
    assert str(path) in message or str(FAULTS) in message


@pytest.mark.parametrize(
    ("parser", "old", "new"),
    [
        ("scores", "overall: {}", "overall: 0"),
        ("scores", "0.00103", "null"),
        ("scores", "0.00103", "[" * 3000),
        ("resonance TOML", "points-clean", "x" * 300),
        ("fusion TOML", "data-cm", "\\u0000"),
        ("barrier table", "440", "1e99"),
        ("ladder table", "104,0", "104,1e30"),
    ],
    ids=lambda value: value[:20],
)
def test_rare_damage_is_refused_too(tmp_path, parser, old, new):
    (sample, *_), parse = PARSERS[parser]
    (path := tmp_path / sample.name).write_text(sample.read_text().replace(old, new))
    with pytest.raises(InputError):
        parse(path)


@pytest.mark.parametrize("parser", PARSERS)
def test_each_parser_has_a_sound_sample_to_damage(parser):
    paths, parse = PARSERS[parser]
    assert parse(paths[0]) is not None
