"""The same measurements in two orders, for `fitgate hunt`."""

import tempfile
from dataclasses import replace
from pathlib import Path

from benchmark_suite.core.study import Case
from benchmark_suite.resonance.data import ResonanceData
from benchmark_suite.resonance.files.toml.export import write_case
from benchmark_suite.resonance.files.toml.reader import read_description
from benchmark_suite.resonance.physics.ladder import Ladder

LadderCase = Case[ResonanceData, Ladder]


def rearrangements(case: LadderCase) -> dict[str, tuple[LadderCase, LadderCase]]:
    backwards = replace(case.data, measurements=case.data.measurements[::-1])
    return {
        "the order of the measurements": (case, replace(case, data=backwards)),
        "the order of a file's rows": (
            _through_files(case, backwards=False),
            _through_files(case, backwards=True),
        ),
    }


def _through_files(case: LadderCase, backwards: bool) -> LadderCase:
    """Laboratories list their points by ascending energy, or by ascending time of flight."""
    with tempfile.TemporaryDirectory() as folder:
        path = write_case(case.data, Path(folder) / "case")
        if backwards:
            for file in path.parent.glob("*.twenty"):
                rows = file.read_text(encoding="utf-8").splitlines()
                file.write_text("\n".join(reversed(rows)), encoding="utf-8")
        return replace(case, data=read_description(path).data)
