"""Stored runs as rows whose arrays are unpacked only when they are read.

A report of thousands of runs reads a few small arrays of each. Unpacking all of them would take
most of its time and memory.
"""

import io
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from frwo.pipeline.storage.records import Link, Result, Session
from frwo.pipeline.storage.results import run_row


class _Archive:
    """The arrays that `records.pack_arrays` wrote. Each is unpacked once, on first use."""

    def __init__(self, packed: bytes) -> None:
        self._packed, self._unpacked = packed, dict[str, Any]()

    @cached_property
    def _file(self) -> Mapping[str, Any]:
        return np.load(io.BytesIO(self._packed), allow_pickle=False) if self._packed else {}

    @cached_property
    def names(self) -> list[str]:
        return list(self._file)

    def read(self, name: str) -> Any:
        if name not in self._unpacked:
            self._unpacked[name] = self._file[name]
        return self._unpacked[name]


class _LazyRow(Mapping[str, Any]):
    """A row of `run_row`. An annotation that is named like an array is left out."""

    def __init__(self, plain: dict[str, Any], notes: Iterable[str], *archives: _Archive) -> None:
        self._archives = archives
        hidden = [name for name in notes if self._holder(name)]
        self._plain = {name: value for name, value in plain.items() if name not in hidden}

    def _holder(self, name: object) -> _Archive | None:
        return next((each for each in self._archives if name in each.names), None)

    def __getitem__(self, name: str) -> Any:
        if name not in self._plain and (archive := self._holder(name)):
            return archive.read(name)
        return self._plain[name]

    def __contains__(self, name: object) -> bool:
        return name in self._plain or self._holder(name) is not None

    def __iter__(self) -> Iterator[str]:
        arrays = (name for each in self._archives for name in each.names)
        return iter(dict.fromkeys([*self._plain, *arrays]))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def lazy_rows(session: Session, stored: Iterable[tuple[Link, Result]]) -> list[Mapping[str, Any]]:
    """Turn a session's runs, as `Store.runs` yields them with arrays, into rows to be read.

    Runs with the same test rows share those arrays, so do not change them.
    """
    shared: dict[str | None, _Archive] = {}
    rows: list[Mapping[str, Any]] = []
    for link, result in stored:
        plain = run_row(session, link, replace(result, arrays=b"", shared=b""))
        common = shared.setdefault(result.shared_digest, _Archive(result.shared))
        rows.append(_LazyRow(plain, session.annotations, common, _Archive(result.arrays)))
    return rows
