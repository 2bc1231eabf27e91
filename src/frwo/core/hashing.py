"""Content hashes that are the same in every process."""

import dataclasses
import hashlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


def digest(*values: object) -> str:
    """SHA-256 of plain values, arrays, dataclasses and unfitted estimators.

    Lists equal tuples and a mapping's order is ignored, so a trip through JSON changes nothing.
    A dataclass field with `compare=False` is left out.
    """
    sha = hashlib.sha256()
    for chunk in _chunks(values):
        sha.update(chunk)
    return sha.hexdigest()


def _chunks(value: Any) -> Iterator[bytes]:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str | bytes):
        yield f"{value!r};".encode()
    elif isinstance(value, np.ndarray) and value.dtype != object:
        yield f"array {value.dtype.str} {value.shape};".encode()
        yield value.tobytes()
    elif isinstance(value, list | tuple):
        yield b"["
        for item in value:
            yield from _chunks(item)
        yield b"]"
    elif isinstance(value, Mapping):
        yield b"map"
        yield from _chunks(sorted(value.items()))
    elif dataclasses.is_dataclass(value):
        compared = [field.name for field in dataclasses.fields(value) if field.compare]
        yield from _chunks((type(value).__name__, [getattr(value, name) for name in compared]))
    elif hasattr(value, "get_params"):
        kind = type(value)
        yield from _chunks((kind.__module__, kind.__name__, value.get_params(deep=False)))
    else:
        raise TypeError(f"a {type(value).__name__} has no content hash")
