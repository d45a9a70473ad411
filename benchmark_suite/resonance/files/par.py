"""SAMMY's resonance parameter files (.par). Spin groups are numbered from 1, in the order given."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmark_suite.core.errors import InputError
from benchmark_suite.files.text import read_text
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.physics.nuclide import Ladder
from benchmark_suite.tables.remarks import reports_failure

from .parsing import fortran_number, naming

FIELD = 11  # columns of each of the five numbers
GROUP = slice(65, 67)
MEV = 1e-3

_GROUP_NUMBER = re.compile(r" ?-?[0-9]+ ?")
# The list's title, or the fudge factor that follows it.
_WITHOUT_LEVELS = re.compile(
    r"|resonances?( parameters)?( are listed next| follow)?|[0-9]*\.?[0-9]*", re.IGNORECASE
)

Groups = Sequence[tuple[int, float]]  # (l, J)


def numbered_groups(data: ResonanceData) -> Groups:
    """The spin groups with average parameters, in their order, then the nuclide's others."""
    return list(dict.fromkeys([*((group.l, group.j) for group in data.averages), *data.nuclide.spin_groups]))


def read_par(path: Path, groups: Groups) -> Ladder:
    """The levels above the first blank line. Those of a negative group are left out, as SAMMY does."""
    lines = list(enumerate(read_text(path).split("\n"), 1))
    if lines == [(1, "")]:
        raise InputError(f"{path}: the file is empty; a ladder without levels is one blank line")
    title = lines.pop(0) if lines[0][1].lower().startswith("reson") else (0, "")
    end = next((i for i, (_, text) in enumerate(lines) if not text.strip()), len(lines))
    n, following = next(((n, text) for n, text in lines[end:] if text.strip()), (0, ""))
    if _GROUP_NUMBER.fullmatch(following[GROUP]):
        raise InputError(f"{path}, line {n}: a level follows the blank line that ends the list")
    for n, text in (title, *lines[end:]):
        # SAMMY's further cards may follow levels, but no text may stand in their place.
        if reports_failure(text) or not (end or _WITHOUT_LEVELS.fullmatch(text.strip())):
            raise InputError(f"{path}, line {n}: expected levels, but found {text.strip()[:70]!r}")
    levels = [level for n, text in lines[:end] if (level := _level(text, groups, path, n))]
    with naming(path):
        return Ladder(*np.reshape(levels, (-1, 5)).T)


def write_par(ladder: Ladder, groups: Groups, path: Path) -> None:
    """Energies and widths are flagged as varied, ready for SAMMY to refine."""
    lines = []
    for energy, l, j, neutron_width, capture_width in ladder.table().T:
        numbers = "".join(map(_field, (energy, capture_width / MEV, neutron_width / MEV)))
        lines.append(f"{numbers:{5 * FIELD}} 1 1 1 0 0{groups.index((l, j)) + 1:2}\n")
    path.write_text("".join(lines) + "\n")


def _level(text: str, groups: Groups, path: Path, n: int) -> tuple[float, ...] | None:
    where = f"{path}, line {n}"
    if not _GROUP_NUMBER.fullmatch(text[GROUP]):
        raise InputError(f"{where}: expected a spin-group number in columns 66-67")
    group = int(text[GROUP])
    if group < 0:
        return None
    if not 1 <= group <= len(groups):
        raise InputError(f"{where}: spin group {group} is not among the {len(groups)} that are described")
    fields = (text[start : start + FIELD].strip() or "0" for start in range(0, 5 * FIELD, FIELD))
    energy, capture_width, neutron_width, *others = (fortran_number(field, path, n) for field in fields)
    if any(others):
        raise InputError(f"{where}: a second channel has a width, but only one neutron channel is modelled")
    # With one channel, the sign of an amplitude has no effect.
    return energy, *groups[group - 1], abs(neutron_width) * MEV, abs(capture_width) * MEV


def _field(value: float) -> str:
    """As many digits as fit after a blank. There is always a point, or Fortran would imply one."""
    texts = (f"{value:#.{digits}G}" for digits in range(FIELD - 2, 0, -1))
    return next(text for text in texts if len(text) < FIELD).rjust(FIELD)
