"""Dataclasses of arrays as bytes (MessagePack: nothing stored is a pickle), and their digests and fingerprints."""

import dataclasses
import hashlib
import pickle
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import msgpack
import numpy as np
from numpy.typing import NDArray

FINGERPRINT_TOLERANCE = 1e-5  # baselines keep six decimals, and processors round differently
MARK = b"__class__"  # in every encoded dataclass


def encode(value: Any) -> bytes:
    return msgpack.packb(value, default=_lower)


def decode(packed: bytes, kind: type) -> Any:
    """A `kind` from its bytes. Only loaded dataclasses of its own package are built; lists become tuples."""
    package = kind.__module__.partition(".")[0]

    def build(fields: dict[Any, Any]) -> Any:
        if "__array__" in fields:
            return np.frombuffer(fields["bytes"], fields["__array__"]).reshape(fields["shape"]).copy()
        if "__class__" not in fields:
            return fields
        module, name = fields.pop("__class__")
        if kind is object:  # where any answer will do, a dataclass is its fields
            return fields
        if module.partition(".")[0] == package:
            # A class may have moved within its package since it was stored.
            for home in [module, *(loaded for loaded in sys.modules if loaded.partition(".")[0] == package)]:
                cls = vars(sys.modules[home]).get(name) if home in sys.modules else None
                if isinstance(cls, type) and dataclasses.is_dataclass(cls):
                    return cls(**fields)
        raise ValueError(f"{module}.{name} is no part of a {kind.__name__}")

    value = msgpack.unpackb(packed, object_hook=build, use_list=False, strict_map_key=False)
    if not isinstance(value, kind):
        raise ValueError(f"expected a {kind.__name__}, got a {type(value).__name__}")
    return value


def digest(*values: Any) -> str:
    """A hash of exact values. What cannot be encoded enters by name or by its repr."""

    def lower(value: Any) -> Any:
        try:
            return _lower(value)
        except TypeError:
            return getattr(value, "__qualname__", None) or repr(value)

    return hashlib.sha256(msgpack.packb(values, default=lower)).hexdigest()[:20]


def exact_digest(value: Any) -> str:
    """A hash that misses no difference, since what is not plain enters pickled. Equal values may differ in it."""

    def lower(item: Any) -> Any:
        plain = isinstance(item, Mapping | np.generic) or (
            type(item) is np.ndarray and item.dtype.kind != "O"
        )
        return _lower(item) if plain or dataclasses.is_dataclass(item) else pickle.dumps(item)

    return hashlib.sha256(msgpack.packb(value, default=lower)).hexdigest()[:20]


def fingerprint(value: Any) -> float:
    """A number that moves when any number in `value` does, but not with round-off or a renamed field.

    Each array adds the logarithm of its length as a vector, and its direction along a fixed, irregular one.
    Baselines hold these numbers, so the formula can never change.
    """
    total = 0.0
    for numbers in _numbers(value):
        numbers = numbers[np.isfinite(numbers)].astype(float)
        if scale := float(np.sqrt(numbers @ numbers)):
            total += np.log(scale) + numbers @ np.cos(np.arange(numbers.size)) / scale
    return float(total)


def is_finite(value: Any) -> bool:
    return all(np.isfinite(numbers).all() for numbers in _numbers(value))


def is_labelled(value: Any) -> bool:
    """Whether it is a pandas Series with names for its index, which is as good as a dictionary."""
    return (
        hasattr(value, "to_dict") and np.ndim(value) == 1 and all(isinstance(key, str) for key in value.index)
    )


def _numbers(value: Any) -> Iterator[NDArray[Any]]:
    """Every array and number in `value`, but for fields left at their default."""
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            item = getattr(value, field.name)
            if field.init and not (isinstance(item, int | float) and item == field.default):
                yield from _numbers(item)
    elif isinstance(value, Mapping):
        yield from _numbers(list(value.values()))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _numbers(item)
    elif (array := np.asarray(value)).dtype.kind in "biuf":
        yield array.ravel()
    elif array.dtype.kind == "O" and array.ndim:  # a table with a column of text
        yield np.array([item for item in array.flat if isinstance(item, int | float)], float)


def _lower(value: Any) -> Any:
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.init}
        return {"__class__": (type(value).__module__, type(value).__name__), **fields}
    if isinstance(value, Mapping):
        return dict(value)
    if is_labelled(value):
        return value.to_dict()
    if isinstance(value, np.generic):
        return value.item()
    if hasattr(value, "__array__") and (array := np.asarray(value)).dtype.kind != "O":
        return {"__array__": array.dtype.str, "shape": array.shape, "bytes": array.tobytes()}
    raise TypeError(f"a {type(value).__name__} cannot be stored")
