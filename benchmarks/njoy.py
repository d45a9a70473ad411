"""NJOY's RECONR, BROADR and ERRORR, as a peer for the benchmarks and an oracle for the tests."""

import resource
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import endf
import numpy as np
from endf_parserpy import EndfParserFactory

from benchmark_suite.core.checks import Floats

ROOM = 293.6  # K
NO_THINNING = 1e-20  # the error in a resonance integral below which NJOY would relax its tolerance
_REACTIONS = 2, 102, 18  # MT: elastic, capture and fission
_INPUT, _COLD, _HOT, _GROUPS, _TEXT = 20, 21, 22, 23, 30  # tapes; a negative number makes one binary


class Reconstruction(NamedTuple):
    """`cold` and `hot` have four rows: NJOY's nodes (eV), and the elastic, capture and fission cross sections (b).

    `seconds` is the CPU time of the two modules, without the conversion of their tapes.
    """

    cold: Floats
    hot: Floats
    seconds: float


def reconstruct(path: Path, top: float, tolerance: float) -> Reconstruction:
    """An ENDF-6 file's cross sections below `top` (eV), at 0 K and at `ROOM`."""
    with _processed(path, top, tolerance) as (folder, _, seconds):
        return Reconstruction(_table(folder, _COLD, top), _table(folder, _HOT, top), seconds)


def group_constants(path: Path, edges: Sequence[float], tolerance: float = 1e-3) -> dict[int, Floats]:
    """By MT, ERRORR's group cross sections at `ROOM` with the weight 1/E, and their 1σ: two rows, in barns."""
    with _processed(path, None, tolerance) as (folder, material, _):
        groups = f"{len(edges) - 1}/\n{' '.join(map(str, edges))}/"
        _run(
            folder, f"errorr\n-{_INPUT} -{_HOT} 0 {_GROUPS}/\n{material} 1 3 0 0/\n0 {ROOM}/\n0 33/\n{groups}"
        )
        tape = EndfParserFactory.create(endf_format="errorr").parsefile(folder / f"tape{_GROUPS}")
    constants = {}
    for mt, section in tape[3].items():
        matrix = next(each for each in tape[33][mt]["subsection"].values() if each["MT1"] == mt)
        variance = np.zeros(section["NG"])
        for row, group in matrix["IG"].items():  # a row starts at its first element that is not zero
            variance[group - 1] = matrix["COV"][row].get(group - matrix["IG1"][row] + 1, 0.0)
        constants[mt] = np.array([list(section["SIG"].values()), np.sqrt(variance)])
    return constants


@contextmanager
def _processed(path: Path, top: float | None, tolerance: float) -> Iterator[tuple[Path, str, float]]:
    """A folder with the tapes of RECONR and BROADR, the material's number, and the seconds that they took."""
    material = path.read_text(errors="replace").splitlines()[1][66:70]
    limits = f"{tolerance} {NO_THINNING}/"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / f"tape{_TEXT}").write_bytes(path.read_bytes())
        _run(folder, f"moder\n{_TEXT} -{_INPUT}/")
        reconr = f"reconr\n-{_INPUT} -{_COLD}/\n'cold'/\n{material} 0/\n{tolerance} 0 {limits}\n0/"
        broadening = f"{tolerance} {top} {limits}" if top else f"{tolerance}/"
        broadr = f"broadr\n-{_INPUT} -{_COLD} -{_HOT}/\n{material} 1/\n{broadening}\n{ROOM}/\n0/"
        yield folder, material, _run(folder, f"{reconr}\n{broadr}")


def _run(folder: Path, deck: str) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run("njoy", input=f"{deck}\nstop\n", text=True, cwd=folder, capture_output=True)
    if done.returncode:
        raise RuntimeError(f"NJOY failed: {done.stdout[-500:]}{done.stderr[:500]}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def _table(folder: Path, tape: int, top: float) -> Floats:
    text = folder / f"tape{_TEXT + tape}"
    _run(folder, f"moder\n-{tape} {_TEXT + tape}/")
    sections = endf.Material(text).section_data
    curves = [sections.get((3, mt), {}).get("sigma") for mt in _REACTIONS]
    energy = curves[0].x[curves[0].x < top]
    return np.array([energy, *(np.interp(energy, each.x, each.y) if each else 0 * energy for each in curves)])
