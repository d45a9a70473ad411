"""NJOY's RECONR and BROADR, as a peer for the benchmarks and an oracle for the tests."""

import resource
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import endf
import numpy as np

from benchmark_suite.core.checks import Floats

ROOM = 293.6  # K
NO_THINNING = 1e-20  # the error in a resonance integral below which NJOY would relax its tolerance
_REACTIONS = 2, 102, 18  # MT: elastic, capture and fission
_INPUT, _COLD, _HOT, _TEXT = 20, 21, 22, 30  # tapes; a negative number makes one binary


class Reconstruction(NamedTuple):
    """`cold` and `hot` have four rows: NJOY's nodes (eV), and the elastic, capture and fission cross sections (b).

    `seconds` is the CPU time of the two modules, without the conversion of their tapes.
    """

    cold: Floats
    hot: Floats
    seconds: float


def reconstruct(path: Path, top: float, tolerance: float) -> Reconstruction:
    """An ENDF-6 file's cross sections below `top` (eV), at 0 K and at `ROOM`."""
    material = path.read_text(errors="replace").splitlines()[1][66:70]
    limits = f"{tolerance} {NO_THINNING}/"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / f"tape{_TEXT}").write_bytes(path.read_bytes())
        _run(folder, f"moder\n{_TEXT} -{_INPUT}/")
        reconr = f"reconr\n-{_INPUT} -{_COLD}/\n'cold'/\n{material} 0/\n{tolerance} 0 {limits}\n0/"
        broadr = (
            f"broadr\n-{_INPUT} -{_COLD} -{_HOT}/\n{material} 1/\n{tolerance} {top} {limits}\n{ROOM}/\n0/"
        )
        seconds = _run(folder, f"{reconr}\n{broadr}")
        return Reconstruction(_table(folder, _COLD, top), _table(folder, _HOT, top), seconds)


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
