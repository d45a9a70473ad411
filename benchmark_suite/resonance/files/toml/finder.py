"""Where the files are that a description names."""

import os
from pathlib import Path

from benchmark_suite.core.errors import InputError


class FileFinder:
    """They are in `data_dir`, or else beside the description. `found` lists them, after the description."""

    def __init__(self, description: Path, data_dir: Path | None) -> None:
        self.description, self._folder = description, data_dir or description.parent
        self.found = [description]

    def find(self, name: Path) -> Path:
        file = self._folder / name
        if not os.path.isfile(file):  # noqa: PTH113 (Path.is_file raises if the name is too long)
            raise InputError(
                f"{self.description}: no such file: {file} (--data-dir names the folder that holds the data)"
            )
        self.found.append(file)
        return file
