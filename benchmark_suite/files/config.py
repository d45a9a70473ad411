"""TOML files that users write, checked against pydantic models."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from benchmark_suite.core.errors import InputError

from .text import read_text

MAX_TOML_BYTES = 5_000_000
# tomllib's time and memory grow as the square of the number of parts in a dotted key.
_ENDLESS_KEY = re.compile(r"""(?:\.[ \t]*(?:[\w-]+|"[^"\n]*"|'[^'\n]*')[ \t]*){100}""")


class Strict(BaseModel):
    """A model that refuses mistyped keys and non-finite numbers."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path, MAX_TOML_BYTES, "for a TOML file")
    if _ENDLESS_KEY.search(text):
        raise InputError(f"{path}: keys are nested too deeply")
    try:
        return tomllib.loads(text)
    except ValueError as error:  # bad syntax, or an integer of thousands of digits
        raise InputError(f"{path}: {error}") from None
    except RecursionError:
        raise InputError(f"{path}: arrays or tables are nested too deeply") from None


def validate(model: type[Model], values: Mapping[str, Any], source: object) -> Model:
    """`values` as a model, or an error that names `source` and every key at fault."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        faults = error.errors()
        # A list whose only item is at fault is also reported as empty.
        faults = [fault for fault in faults if fault["type"] != "too_short"] or faults
        raise InputError(f"{source}: {'; '.join(map(_describe, faults))}") from None


def _describe(fault: Mapping[str, Any]) -> str:
    unknown = fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
    cause = "unknown key" if unknown else fault["msg"].removeprefix("Value error, ")
    return f"{'.'.join(map(str, fault['loc']))}: {cause}" if fault["loc"] else cause
