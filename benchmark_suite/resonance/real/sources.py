"""What `fitgate fit` and `fitgate check` take: a TOML description, or the three files of a SAMMY case."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmark_suite.core.errors import InputError
from benchmark_suite.resonance.files.description import Described
from benchmark_suite.resonance.files.sammy.case import is_sammy_input, read_case
from benchmark_suite.resonance.files.toml.reader import read_description

OPTIONS = {"window", "data_dir", "companions"}


def read_source(
    path: Path, options: Mapping[str, Any], evaluation: Path | None = None, for_fit: bool = True
) -> Described:
    """`options` are the command's, where `companions` are the files that follow SAMMY's input file.

    `evaluation` describes the nuclide of a TOML file that does not. `for_fit` is false where levels are to stand.
    """
    if not is_sammy_input(path):
        return read_description(path, options.get("data_dir"), options.get("window"), evaluation)
    if options.get("data_dir"):
        raise InputError(f"{path}: --data-dir does not apply to a SAMMY case")
    if len(companions := options.get("companions", ())) != 2:
        raise InputError(f"{path}: a SAMMY case is three files, in this order: CASE.inp CASE.par CASE.dat")
    for file in companions:
        if not file.is_file():
            raise InputError(f"{file}: no such file")
    return read_case(path, companions[0], companions[1], options.get("window"), for_fit)
