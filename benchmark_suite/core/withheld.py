"""Real data as a study: the fitter gets some of the measurements, and the truth is the rest."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import registry
from .domain import Withholds
from .errors import InputError
from .study import Case, ListedCases, Study

PREFIX = "withheld:"


def withheld_study(path: Path, options: Mapping[str, Any], refusals: list[str] | None = None) -> Study:
    """Of a file, or of all the files in a folder. A folder's files that give no cases are added to `refusals`.

    The option `withhold` lists parts of the labels of the splits to keep.
    """
    wanted, options = options.get("withhold", [""]), {k: v for k, v in options.items() if k != "withhold"}
    files = sorted(file for file in path.iterdir() if file.is_file()) if path.is_dir() else [path]
    found: dict[str, dict[str, Case[Any, Any]]] = {}
    for file in files:
        try:
            domain = registry.domain_of_file(file).name
            splits = registry.able(domain, Withholds).withhold(file, options)
        except InputError as refusal:
            if not path.is_dir():
                raise
            if refusals is not None:
                refusals.append(str(refusal))
        else:
            splits = {label: case for label, case in splits.items() if any(part in label for part in wanted)}
            prefix = f"{file.stem}: " if path.is_dir() else ""
            found.setdefault(domain, {}).update({prefix + label: case for label, case in splits.items()})
    found = {domain: splits for domain, splits in found.items() if splits}
    if len(found) != 1:
        raise InputError(
            f"{path}: {'the files are of several domains' if found else 'nothing can be withheld'}"
        )
    ((domain, splits),) = found.items()
    name = f"{domain}/withheld-{path.resolve().name if path.is_dir() else path.stem}"
    source: Sequence[object] = [f"{PREFIX}{path}", *filter(None, [options.get("data_dir")])]
    return Study(
        name,
        f"Measurements of {path.name}, with some of them withheld",
        ListedCases(name, tuple(splits.values()), tuple(splits)),
        tiers={"smoke": min(2, len(splits)), "ci": len(splits), "paper": len(splits)},
        source=tuple(map(str, source)),
        own_metrics=registry.able(domain, Withholds).withheld_metrics,
    )
