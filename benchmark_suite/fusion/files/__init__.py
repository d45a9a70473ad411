"""Excitation functions from users' files: plain tables, EXFOR entries, and TOML files that point to one."""

from pathlib import Path

from benchmark_suite.fusion.data import MAX_POINTS
from benchmark_suite.measured.description import described_domain, is_description
from benchmark_suite.tables import read_table_text
from benchmark_suite.tables.exfor import is_exfor

from .conventions import Conventions
from .exfor import read_exfor
from .reading import Reading
from .table import read_excitation_table


def reads(path: Path) -> bool:
    """Tables come under every suffix, but SAMMY's three columns must not pass for an excitation function."""
    if is_description(path):
        return described_domain(path) == "fusion"
    return path.suffix.lower() not in (".twenty", ".idc", ".par", ".inp")


def read(path: Path, conventions: Conventions) -> Reading:
    """An EXFOR entry is known by its content. The reading may be empty."""
    text = read_table_text(path, MAX_POINTS)
    if is_exfor(text):
        return read_exfor(path, text, conventions)
    return Reading([] if conventions.subentry else [read_excitation_table(path, text, conventions)])
