"""Training, validation and test rows, and other stratified draws.

Every draw takes `people`, a number for each row that is equal for the rows of one person. A person
is then drawn whole, so that no model is judged on someone whom it met in training. None means that
each row is a person of its own.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from frwo.core.arrays import Bools, Ints
from frwo.core.seeds import stream
from frwo.data.dataset import Dataset


@dataclass(frozen=True)
class SplitRule:
    """How a dataset is split into training, validation and test rows.

    Attributes
    ----------
    seed : int
        The seed of every draw.
    fractions : tuple of float
        The share of the rows in each of the three splits.
    stratify : {"zy", "y", False}
        Whether each split keeps the proportions of group and label, of the label alone, or of
        neither.
    n_samples : int or None
        Use only so many of the dataset's rows.
    """

    seed: int
    fractions: tuple[float, ...] = (0.6, 0.2, 0.2)
    stratify: Literal["zy", "y", False] = "zy"
    n_samples: int | None = None

    def sizes(self, n_rows: int) -> tuple[int, int, int]:
        """Count the training, validation and test rows for a dataset of `n_rows`."""
        used = min(self.n_samples or n_rows, n_rows)
        n_val, n_test = (round(used * fraction) for fraction in self.fractions[1:])
        return used - n_val - n_test, n_val, n_test


def number_people(ids: Any) -> Ints | None:
    """Give each row's person a number from 0. Return None if there are no ids, or none repeats.

    >>> number_people(["b", "a", "b"])
    array([0, 1, 0])
    """
    if ids is None:
        return None
    people, distinct = pd.factorize(pd.Series(ids), use_na_sentinel=False)
    return people.astype(np.int64) if len(distinct) < len(people) else None


def coordinates_of(test_split: int) -> tuple[object, ...]:
    """Name a test split in a random stream. The first needs no name."""
    return ("test split", test_split) if test_split else ()


def split_rows(
    dataset: Dataset, rule: SplitRule, trial: int, test_split: int = 0
) -> dict[str, Ints]:
    """Draw the row numbers of each split for one trial.

    The trials of one `test_split` have the same test rows. Each `test_split` draws its own afresh,
    from the same rows in use.
    """
    choices = {"zy": dataset.z * 2 + dataset.y, "y": dataset.y, False: np.zeros_like(dataset.y)}
    strata = choices[rule.stratify]

    def divide(rows: Ints, size: int, rng: np.random.Generator) -> tuple[Ints, Ints]:
        people = None if dataset.people is None else dataset.people[rows]
        chosen = draw_stratified(strata[rows], size, rng, people)
        return rows[chosen], rows[~chosen]

    n_train, n_val, n_test = rule.sizes(len(dataset))
    once = stream(rule.seed, "test rows", dataset.name)
    used, _ = divide(np.arange(len(dataset)), n_train + n_val + n_test, once)
    which = coordinates_of(test_split)
    test, rest = divide(used, n_test, stream(rule.seed, dataset.name, *which) if which else once)
    val, train = divide(rest, n_val, stream(rule.seed, "split", dataset.name, trial, *which))
    return {"train": train, "val": val, "test": test}


def _shuffle_within(strata: Ints, rng: np.random.Generator) -> Ints:
    shuffled = rng.permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]


def _by_person(strata: Ints, people: Ints) -> tuple[Ints, Ints]:
    """Find each person's stratum, and each row's person, numbered in order of appearance.

    A person whose rows differ counts in the rarest of their strata, which most needs spreading.
    """
    person_of_row = pd.factorize(people)[0]
    rarest_first = np.argsort(np.bincount(strata)[strata], kind="stable")
    first = np.unique(person_of_row[rarest_first], return_index=True)[1]
    return strata[rarest_first[first]], person_of_row


def draw_stratified(
    strata: Ints, size: int, rng: np.random.Generator, people: Ints | None = None
) -> Bools:
    """Draw a mask of exactly `size` rows, within one row of each stratum's proportion.

    With `people`, it takes that share of the people, and so only about `size` rows.
    """
    if people is not None:
        person_strata, person_of_row = _by_person(strata, people)
        n_people = round(size * len(person_strata) / len(strata))
        return draw_stratified(person_strata, n_people, rng)[person_of_row]
    taken_so_far = (np.arange(len(strata) + 1) * size + rng.integers(len(strata))) // len(strata)
    chosen = np.zeros(len(strata), dtype=bool)
    chosen[_shuffle_within(strata, rng)] = np.diff(taken_so_far) > 0
    return chosen


def assign_folds(
    strata: Ints, n_folds: int, rng: np.random.Generator, people: Ints | None = None
) -> Ints:
    """Draw each row's fold, numbered from 0, with every stratum spread evenly over the folds."""
    if people is not None:
        person_strata, person_of_row = _by_person(strata, people)
        return assign_folds(person_strata, n_folds, rng)[person_of_row]
    folds = np.empty(len(strata), dtype=np.int64)
    folds[_shuffle_within(strata, rng)] = np.arange(len(strata)) % n_folds
    return folds


def random_halves(
    n_rows: int, count: int, rng: np.random.Generator, people: Ints | None = None
) -> Bools:
    """Draw `count` masks of half the people each. A larger count keeps the first ones."""
    if people is not None:
        person_of_row, distinct = pd.factorize(people)
        return np.ascontiguousarray(random_halves(len(distinct), count, rng)[:, person_of_row])
    halves = np.zeros((count, n_rows), dtype=bool)
    for half in halves:
        half[rng.choice(n_rows, max(1, n_rows // 2), replace=False, shuffle=False)] = True
    return halves
