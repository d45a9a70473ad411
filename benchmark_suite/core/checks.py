"""Refusing impossible values by name, for the frozen dataclasses of this package."""

from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .errors import InputError

Floats = NDArray[np.float64]
Rule = Literal["finite", "non-negative", "positive", "between 0 and 1"]

_RULES: dict[Rule, Callable[[Floats], NDArray[np.bool_]]] = {
    "finite": np.isfinite,
    "non-negative": lambda x: (x >= 0) & (x < np.inf),
    "positive": lambda x: (x > 0) & (x < np.inf),
    "between 0 and 1": lambda x: (x >= 0) & (x <= 1),
}


def checked(name: str, values: ArrayLike, rule: Rule, shape: tuple[int, ...] | None = None) -> Floats:
    """A copy of `values` as floats. A single number is repeated to fill `shape`."""
    try:
        array = np.array(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must hold real numbers, not {values!r:.60}") from None
    if shape is not None and array.shape != shape:
        if array.ndim:
            raise InputError(f"{name} must have shape {shape}, not {array.shape}")
        array = np.full(shape, array)
    allowed = _RULES[rule](array)
    if not allowed.all():
        index = int(np.argmin(allowed))
        raise InputError(
            f"{name}{f'[{index}]' if array.ndim else ''} must be {rule}, not {array.flat[index]}"
        )
    return array


def check_numbers(instance: object, **rules: Rule) -> None:
    """Replace each named field by a checked float."""
    for name, rule in rules.items():
        assign(instance, name, float(checked(name, getattr(instance, name), rule, ())))


def check_columns(instance: object, **rules: Rule) -> None:
    """Replace each named field by a checked vector, as long as the first."""
    shape = (np.size(getattr(instance, next(iter(rules)))),)
    for name, rule in rules.items():
        assign(instance, name, checked(name, getattr(instance, name), rule, shape))


def assign(instance: object, name: str, value: Any) -> None:
    """Set a field of a frozen dataclass, from its `__post_init__`."""
    object.__setattr__(instance, name, value)
