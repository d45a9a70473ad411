"""Python functions as a command line names them: `folder/file.py:name(argument=value)`."""

import ast
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmark_suite.core.errors import InputError


def parse_call(text: str) -> tuple[str, dict[str, Any]]:
    """The name, and the arguments in brackets after it, if any."""
    if not text.endswith(")"):
        return text, {}
    name, _, arguments = text[:-1].partition("(")
    try:
        call = ast.parse(f"f({arguments})", mode="eval").body
        if isinstance(call, ast.Call) and not call.args and all(word.arg for word in call.keywords):
            return name, {str(word.arg): ast.literal_eval(word.value) for word in call.keywords}
    except (SyntaxError, ValueError, TypeError):
        pass
    raise InputError(f"hyperparameters are written as in (step=2.5,method='exact'), not ({arguments})")


def spell_call(name: str, arguments: Mapping[str, Any]) -> str:
    spelt = ",".join(f"{key}={value!r}" for key, value in sorted(arguments.items()))
    return f"{name}({spelt})" if spelt else name


def is_literal(value: Any) -> bool:
    """Whether it is short, and `parse_call` would read it back."""
    try:
        return len(repr(value)) <= 60 and bool(ast.literal_eval(repr(value)) == value)
    except (SyntaxError, ValueError, TypeError):
        return False


def module_of(file: Path, name: str | None = None) -> tuple[Path, str]:
    """The folder from which a file can be imported, and its name there: `name`, if that fits its path."""
    path = file.resolve().parent if file.stem == "__init__" else file.resolve().with_suffix("")
    parts = tuple(name.split(".")) if name else ()
    if not parts or path.parts[-len(parts) :] != parts:
        root = next(folder for folder in path.parents if not (folder / "__init__.py").exists())
        parts = path.relative_to(root).parts
    return path.parents[len(parts) - 1], ".".join(parts)
