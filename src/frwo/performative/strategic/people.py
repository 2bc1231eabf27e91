"""The rows of a table as people who can move, each at their group's price."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from frwo.core import columns
from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.checks import is_number
from frwo.core.errors import InputError, suggest
from frwo.core.seeds import stream
from frwo.data.splits import draw_stratified, number_people
from frwo.performative.settings import check
from frwo.performative.strategic.encoding import (
    Bounds,
    Encoding,
    column_limits,
    mutable_columns,
    numeric_columns,
)


@dataclass(frozen=True)
class Population:
    """What never changes. The arrays have an entry for each row of the table."""

    table: pd.DataFrame
    encoding: Encoding
    labels: Any
    favourable_label: Any
    favoured: Bools
    groups: Ints
    group_names: list[Any]
    # A number for each row that is equal for the rows of one person.
    person: Ints
    epsilon: Floats
    mutable: list[Any]
    # The mutable columns' places in the encoding, and how far each row can move in them.
    movable: Ints
    down: Floats
    up: Floats
    encoded: Floats


@dataclass(frozen=True)
class People:
    """Some rows of a population, and how far they have moved, in standard deviations."""

    of: Population
    rows: Ints
    moves: Floats

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: Ints | Bools) -> "People":
        return People(self.of, self.rows[chosen], self.moves[chosen])

    def moved(self, moves: Floats) -> "People":
        """Always from where they began."""
        return replace(self, moves=moves)

    def allowed(self, moves: Floats) -> Floats:
        return np.clip(moves, self.of.down[self.rows], self.of.up[self.rows])

    def cost(self, moves: Floats) -> Floats:
        epsilon = self.epsilon
        return np.asarray(np.square(moves).sum(axis=1) / np.where(epsilon > 0, 2 * epsilon, 1))

    @property
    def groups(self) -> Ints:
        return self.of.groups[self.rows]

    @property
    def epsilon(self) -> Floats:
        return self.of.epsilon[self.rows]

    @property
    def favoured(self) -> Bools:
        return self.of.favoured[self.rows]

    @property
    def x(self) -> Floats:
        x = self.of.encoded[self.rows]
        x[:, self.of.movable] += self.moves
        return x

    @property
    def table(self) -> pd.DataFrame:
        """In the original columns and units."""
        table = self.of.table.iloc[self.rows].copy()
        distances = self.moves * self.of.encoding.scale[self.of.movable]
        for name, distance in zip(self.of.mutable, distances.T, strict=True):
            table[name] = table[name].to_numpy(dtype=float, na_value=np.nan) + distance
        return table


def gather(
    X: Any,
    y: Any,
    sensitive_features: Any,
    epsilon: float | Mapping[Any, float],
    favourable_label: Any = None,
    mutable: Sequence[Any] | None = None,
    bounds: Bounds = None,
    test: Any = 0.3,
    scale_by: Any = None,
    seed: int = 0,
    row_ids: Any = None,
) -> tuple[People, People]:
    """The training rows and the test rows, with every input checked."""
    columns.check_paired(X=X, y=y, sensitive_features=sensitive_features, row_ids=row_ids)
    table, labels = _features(X), columns.one_column(y, "y")
    favourable_label = _favourable(labels, favourable_label)
    favoured = labels == favourable_label
    groups, names = columns.find_groups(sensitive_features, len(table))
    person = None if row_ids is None else number_people(columns.one_column(row_ids, "row_ids"))
    is_train, is_test = _split(test, groups * 2 + favoured, person, seed)
    if len(set(favoured[is_train])) < 2:
        raise InputError("The training rows have one label only. Add rows, or test on fewer.")
    chosen = mutable_columns(table, mutable, groups)
    encoding = Encoding.learn(table[is_train], None if scale_by is None else _features(scale_by))
    down, up = encoding.room(table, column_limits(table[is_train], chosen, bounds))
    population = Population(
        table=table,
        encoding=encoding,
        labels=labels,
        favourable_label=favourable_label,
        favoured=favoured,
        groups=groups,
        group_names=names,
        person=np.arange(len(table)) if person is None else person,
        epsilon=group_epsilons(epsilon, names)[groups],
        mutable=chosen,
        movable=np.array([encoding.numeric.index(name) for name in chosen]),
        down=down,
        up=up,
        encoded=encoding.encode(table),
    )
    everyone = People(population, np.arange(len(table)), np.zeros_like(down))
    return everyone.take(is_train), everyone.take(is_test)


def group_epsilons(epsilon: float | Mapping[Any, float], names: list[Any]) -> Floats:
    by_group = isinstance(epsilon, Mapping | pd.Series)
    given: Any = epsilon if by_group else dict.fromkeys(names, epsilon)
    for name, value in given.items():
        if name not in names:
            hint = suggest(name, map(str, names))
            raise InputError(f"epsilon names {name!r}, which is not a group. {hint}")
        check(epsilon=value)
    if absent := [name for name in names if name not in given]:
        raise InputError(f"epsilon needs a number for every group, and has none for {absent}.")
    return np.array([given[name] for name in names], dtype=float)


def _features(X: Any) -> pd.DataFrame:
    table = columns.as_frame(X)
    for name in table.columns[table.columns.duplicated()]:
        raise InputError(f"X has two columns named {name!r}. Rename one.")
    for name in table.select_dtypes(["datetime", "datetimetz", "timedelta"]).columns:
        raise InputError(f"Column {name!r} of X holds times. Convert it to numbers, or drop it.")
    for name in numeric_columns(table):
        if table[name].isin([np.inf, -np.inf]).any():
            raise InputError(f"Column {name!r} of X holds an infinity. Correct it, or make it NaN.")
    return table


def _favourable(labels: Any, chosen: Any) -> Any:
    classes = columns.sorted_values(labels)
    if len(classes) == 1:
        raise InputError(f"y has one label only, {classes[0]!r}. Rows of both are needed.")
    last = columns.positive_label(classes, None, "y")
    if chosen is not None and chosen not in classes:
        raise InputError(f"favourable_label is {chosen!r}, but the labels are {classes}.")
    return last if chosen is None else chosen


def _split(test: Any, strata: Ints, person: Ints | None, seed: int) -> tuple[Bools, Bools]:
    if is_number(test) and test == 0:
        return np.ones(len(strata), dtype=bool), np.ones(len(strata), dtype=bool)
    is_test = np.asarray(test)
    if is_number(test) and 0 < test < 1:
        size = round(test * len(strata))
        is_test = draw_stratified(strata, size, stream(seed, "test rows"), person)
    if is_test.dtype != bool or is_test.shape != strata.shape or not is_test.any():
        raise InputError(
            "test must be a share of the rows from 0 to below 1, or a mask with an entry for each, "
            "and must pick at least one row."
        )
    if person is not None and (divided := np.isin(person, person[~is_test]) & is_test).any():
        raise InputError(
            f"The test mask holds out row {divided.argmax()} (counting from 0), but not every row "
            "with its id in row_ids. Put a person's rows on one side, or give test as a share."
        )
    return ~is_test, is_test
