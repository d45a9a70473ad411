"""Bytes become text in one way, and TOML that cannot be read says why."""

import pytest

from benchmark_suite import InputError
from benchmark_suite.files.config import read_toml
from benchmark_suite.files.text import read_text


def test_a_byte_order_mark_and_any_line_end_are_understood(tmp_path):
    (path := tmp_path / "a.csv").write_bytes("µ\r\nb\rc\n".encode("utf-8-sig"))
    assert read_text(path) == "µ\nb\nc\n"


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16", 1), ("utf-16-le", 1)])
def test_another_encoding_is_refused_with_the_way_out(tmp_path, encoding, line):
    (path := tmp_path / "a.csv").write_bytes("title\nµb\n".encode(encoding)[: None if line > 1 else 12])
    with pytest.raises(InputError, match=rf"a\.csv, line {line}: .*not UTF-8.*save it as UTF-8"):
        read_text(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a = " + "{b = " * 5000, "nested too deeply"),
        ("a" + ".a" * 50_000 + " = 1", "nested too deeply"),
        ("a = " + "1" * 5000, "digits"),
    ],
    ids=["arrays", "tables", "keys", "integer"],
)
def test_monstrous_toml_is_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "a.toml").write_text(text)
    with pytest.raises(InputError, match=rf"a\.toml.*{message}"):
        read_toml(path)
