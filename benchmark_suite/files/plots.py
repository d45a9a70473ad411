"""A figure as a file of its own."""

from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.output import check_replaceable, write_files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAKER = "drawn by fitgate"
MAKER_KEYS = {".png": "Software", ".pdf": "Creator", ".svg": "Creator"}  # in each format's metadata


class PlotFile:
    """Make it before the work starts: it refuses a file that is not an earlier plot."""

    def __init__(self, path: Path) -> None:
        self.path, self._suffix = path, path.suffix.lower()
        if self._suffix not in MAKER_KEYS:
            raise InputError(f"{path.name}: a plot's name must end in {', '.join(MAKER_KEYS)}")
        check_replaceable(path, MAKER.encode())

    def write(self, figure: "Figure") -> None:
        content = BytesIO()
        figure.savefig(content, format=self._suffix[1:], dpi=130, metadata={MAKER_KEYS[self._suffix]: MAKER})
        write_files({self.path: content.getvalue()}, MAKER.encode())
