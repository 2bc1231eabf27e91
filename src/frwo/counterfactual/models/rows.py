"""What every regression here takes: a state, a level and an action."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from frwo.core.arrays import Bools, Floats, Ints

# Few enough rows for their features to stay in the processor's cache.
_CHUNK = 8192


@dataclass(frozen=True)
class Layout:
    """The levels, each as a model's input, and the number of actions. A cell is one of each."""

    level_features: Floats
    num_actions: int

    @classmethod
    def without_levels(cls, num_actions: int) -> "Layout":
        return cls(np.zeros((1, 0)), num_actions)

    @property
    def n_levels(self) -> int:
        return len(self.level_features)

    @property
    def n_cells(self) -> int:
        return self.n_levels * self.num_actions


@dataclass(frozen=True)
class Rows:
    x: Floats
    level: Ints
    action: Ints
    # Whose transition each row is. Only fitting needs it. None makes each row a person of its own.
    person: Ints | None = None

    def __len__(self) -> int:
        return len(self.x)

    def __getitem__(self, chosen: Ints | Bools | slice) -> "Rows":
        person = None if self.person is None else self.person[chosen]
        return Rows(self.x[chosen], self.level[chosen], self.action[chosen], person)

    def cells(self, layout: Layout) -> Ints:
        return self.level * layout.num_actions + self.action


@dataclass(frozen=True)
class Scaler:
    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, values: Floats) -> "Scaler":
        centre, spread = values.mean(axis=0), values.std(axis=0)
        # A constant column's spread is rounding error.
        return cls(centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1.0))

    def apply(self, values: Floats) -> Floats:
        return (values - self.centre) / self.spread

    def undo(self, values: Floats) -> Floats:
        return values * self.spread + self.centre


def split_units(person: Ints | None, n_rows: int) -> Ints:
    """Number what an inner split must keep together, from 0 in the order of first appearance.

    A unit is an individual. The rows of a single individual have nobody else to be judged on, so
    each of them is a unit.

    >>> split_units(np.array([7, 3, 7]), 3), split_units(np.array([7, 7, 7]), 3)
    (array([0, 1, 0]), array([0, 1, 2]))
    """
    if person is None or (person == person[:1]).all():
        return np.arange(n_rows)
    return pd.factorize(person)[0]


def chunks(count: int) -> Iterator[slice]:
    return (slice(start, start + _CHUNK) for start in range(0, count, _CHUNK))


def groups(keys: Ints) -> Iterator[tuple[int, Any]]:
    """Each key that occurs, with the positions where it does."""
    sizes = np.bincount(keys)
    # The smallest type gets a radix sort.
    order = np.argsort(keys.astype(np.min_scalar_type(len(sizes))), kind="stable")
    ends = np.cumsum(sizes)
    for key in np.flatnonzero(sizes):
        yield int(key), order[ends[key] - sizes[key] : ends[key]]
