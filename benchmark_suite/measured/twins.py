"""Studies of a user's own experiment: its synthetic twin, and what-if variants of that."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from benchmark_suite.core.errors import InputError
from benchmark_suite.core.study import Dataset, Study

Changes = TypeVar("Changes", bound=BaseModel)


def twin_studies(
    domain: str,
    path: Path,
    twin: Callable[[str, Changes], Dataset],
    unchanged: Changes,
    what_ifs: Mapping[str, Changes],
    tiers: Mapping[str, int],
) -> list[Study]:
    """`twin(name, changes)` makes each dataset. They share a name, and so their truths."""
    name, studies = f"{domain}/{path.stem}", []
    for label, changes in [(None, unchanged), *what_ifs.items()]:
        try:
            if label is not None and not re.fullmatch(r"[\w.-]+", label):
                raise InputError("a name may hold only letters, digits, '.', '_' and '-'")
            dataset = twin(name, changes)
        except ValueError as fault:
            raise InputError(f"{path}: {'' if label is None else f'what_if.{label}: '}{fault}") from None
        changed = [f"{key} = {value}" for key, value in changes.model_dump(exclude_defaults=True).items()]
        description = "; ".join([f"Twin of {path.name}", *changed])
        studies.append(Study(f"{name}-{label}" if label else name, description, dataset, tiers=tiers))
    return studies
