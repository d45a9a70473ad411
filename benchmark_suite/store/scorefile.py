"""Per-case scores as text that diffs well: the format of baselines and of published results."""

import json
import math
import re
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

from benchmark_suite.core.codec import FINGERPRINT_TOLERANCE
from benchmark_suite.core.errors import InputError, Status
from benchmark_suite.core.metric import Metric
from benchmark_suite.core.results import Cost, Outcome, Results
from benchmark_suite.files.output import write_files
from benchmark_suite.files.text import read_text

FORMAT = 1
FIRST_LINE = "# fitgate scores, format "
MARK = FIRST_LINE.encode()
LEADING_COLUMNS = ["case", "status", "fingerprint"]


def slug(name: str) -> str:
    """A name as one harmless component of a path."""
    return quote(name.replace(":", "."), safe="()=,").replace("..", "%2E%2E")


def relative_path(study: str, fitter: str, seed: int) -> Path:
    suffix = f".seed{seed}.csv" if seed else ".csv"
    return Path(*map(slug, study.split("/", 1)), slug(fitter) + suffix)


def dumps(results: Results) -> str:
    header = {
        "study": results.study,
        "fitter": results.fitter,
        "seed": results.seed,
        "cases": len(results.outcomes),
        "oracle": results.oracle,
        # Only the median: a time for each case would change every line at every run.
        "cpu_s_per_case": float(f"{results.cpu_s_per_case:.3g}"),
        "overall": {name: float(f"{value:.6g}") for name, value in results.overall.items()},
        **results.provenance,
    }
    if results.own_metrics:
        header["metrics"] = [_definition(metric) for metric in results.own_metrics]
    if results.drift:
        header["drift"] = {name: float(f"{value:.4g}") for name, value in results.drift.items()}
    lines = [f"{FIRST_LINE}{FORMAT}"]
    # No cell of a header line may start a formula when a spreadsheet splits it.
    lines += [
        re.sub(r"(?<=[,;])[=+@-]", _escape, f"# {key}: {json.dumps(value)}") for key, value in header.items()
    ]
    lines.append(",".join([*LEADING_COLUMNS, *results.metrics]))
    for index, outcome in enumerate(results.outcomes):
        scores = [f"{outcome.scores[name]:.6g}" if name in outcome.scores else "" for name in results.metrics]
        lines.append(",".join([str(index), outcome.status, f"{outcome.fingerprint:.6f}", *scores]))
    return "\n".join(lines) + "\n"


class _Row(NamedTuple):
    status: Status
    fingerprint: float
    scores: dict[str, float]


def loads(text: str, source: object) -> Results:
    """Refuses a file that is truncated, merge-conflicted, damaged or of a later format."""
    _check_frame(text, source)
    header, rows = _header_and_rows(text, source)
    try:
        if (cases := header.pop("cases")) != len(rows) or not rows:
            raise InputError(f"{source}: damaged or truncated: it has {len(rows)} of its {cases} cases")
        cost = Cost(float(header.pop("cpu_s_per_case")))
        return Results(
            study=str(header.pop("study")),
            fitter=str(header.pop("fitter")),
            seed=header.pop("seed"),
            outcomes=[Outcome(row.status, cost, row.fingerprint, row.scores) for row in rows],
            oracle=bool(header.pop("oracle")),
            overall=dict(header.pop("overall")),
            drift={name: float(value) for name, value in dict(header.pop("drift", {})).items()},
            own_metrics=tuple(Metric(**one) for one in header.pop("metrics", ())),
            provenance=header,  # all that is left
        )
    except KeyError as error:
        raise InputError(f"{source}: damaged or truncated: its header lacks {error}") from None
    except InputError:
        raise
    except (TypeError, ValueError, OverflowError) as error:
        raise InputError(f"{source}: damaged: its header has a value of the wrong kind ({error})") from None


def load(path: Path) -> Results:
    return loads(read_text(path), path)


def save(all_results: Iterable[Results], folder: Path) -> None:
    """Each in its own file, and none of them unless all can be written."""
    files: dict[Path, Results] = {}
    for results in all_results:
        other = files.setdefault(folder / relative_path(results.study, results.fitter, results.seed), results)
        if any(
            abs(a.fingerprint - b.fingerprint) > FINGERPRINT_TOLERANCE
            for a, b in zip(other.outcomes, results.outcomes, strict=False)
        ):
            raise InputError(
                f"two gates of {results.fitter} on other cases are both named {results.study}, and cannot share a"
                " baseline; give each a test's parameter, or a plain argument, of its own"
            )
    write_files({path: dumps(results).encode() for path, results in files.items()}, MARK)


def _definition(metric: Metric) -> dict[str, Any]:
    """The fields that are not at their default, less the function."""
    values = {field.name: (getattr(metric, field.name), field.default) for field in fields(metric)}
    return {
        name: value for name, (value, default) in values.items() if value is not default and name != "compute"
    }


def _check_frame(text: str, source: object) -> None:
    """That it is one whole file of scores, in this format."""
    lines = text.splitlines()
    for number, line in enumerate(lines, 1):
        if line.startswith(("<<<<<<<", "=======", ">>>>>>>")):
            raise InputError(f"{source}, line {number}: an unresolved merge conflict")
    if not text.startswith(FIRST_LINE):
        raise InputError(
            f"{source}: not a file of fitgate scores, which starts with {FIRST_LINE + str(FORMAT)!r}"
        )
    if not text.endswith("\n"):
        raise InputError(f"{source}: truncated, since its last line is unfinished")
    if (found := lines[0].removeprefix(FIRST_LINE).strip()) != str(FORMAT):
        raise InputError(f"{source}: format {found}, but this fitgate reads format {FORMAT}; upgrade it")


def _header_and_rows(text: str, source: object) -> tuple[dict[str, Any], list[_Row]]:
    """After the first line come lines of `# key: JSON`, the names of the columns, and a row for each case."""
    header: dict[str, Any] = {}
    columns: list[str] = []
    rows: list[_Row] = []
    for number, line in enumerate(text.splitlines()[1:], 2):
        if not line.strip():
            continue
        try:
            if line.startswith("#"):
                key, _, value = line[1:].partition(":")
                header[key.strip()] = json.loads(value)
            elif columns:
                rows.append(_parse_row(line.split(","), columns, len(rows)))
            elif (columns := line.split(","))[:3] != LEADING_COLUMNS:
                raise ValueError(
                    f"expected columns that begin {','.join(LEADING_COLUMNS)}, as fitgate wrote them"
                )
        except (ValueError, RecursionError) as error:
            raise InputError(f"{source}, line {number}: damaged or truncated: {error}") from None
    return header, rows


def _parse_row(cells: list[str], columns: list[str], index: int) -> _Row:
    if len(cells) != len(columns):
        raise ValueError(f"expected {len(columns)} columns, found {len(cells)}")
    if cells[0] != str(index):
        raise ValueError(f"expected case {index}, found {cells[0]!r}")
    scores = {name: float(cell) for name, cell in zip(columns[3:], cells[3:], strict=True) if cell}
    if not all(map(math.isfinite, [float(cells[2]), *scores.values()])):
        raise ValueError("a number is not finite")
    if (cells[1] == "ok") != bool(scores):
        raise ValueError(f"the status {cells[1]!r} does not fit the scores")
    return _Row(Status(cells[1]), float(cells[2]), scores)


def _escape(match: re.Match[str]) -> str:
    return f"\\u{ord(match[0]):04x}"
