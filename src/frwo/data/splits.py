"""Training, validation and test rows, and other stratified draws."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from frwo.core.arrays import Bools, Ints
from frwo.core.seeds import stream
from frwo.data.dataset import Dataset

SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class SplitRule:
    seed: int
    fractions: tuple[float, ...] = (0.6, 0.2, 0.2)
    stratify: Literal["zy", "y", False] = "zy"
    n_samples: int | None = None

    def sizes(self, n_rows: int) -> tuple[int, int, int]:
        used = min(self.n_samples or n_rows, n_rows)
        n_val, n_test = (round(used * fraction) for fraction in self.fractions[1:])
        return used - n_val - n_test, n_val, n_test


def split_rows(dataset: Dataset, rule: SplitRule, trial: int) -> dict[str, Ints]:
    """The row numbers of each split. Every trial has the same test rows."""
    strata = {"zy": dataset.z * 2 + dataset.y, "y": dataset.y, False: np.zeros_like(dataset.y)}[
        rule.stratify
    ]
    n_train, n_val, n_test = rule.sizes(len(dataset))
    once = stream(rule.seed, "test rows", dataset.name)
    used = np.flatnonzero(draw_stratified(strata, n_train + n_val + n_test, once))
    is_test = draw_stratified(strata[used], n_test, once)
    rest = used[~is_test]
    is_val = draw_stratified(strata[rest], n_val, stream(rule.seed, "split", dataset.name, trial))
    return {"train": rest[~is_val], "val": rest[is_val], "test": used[is_test]}


def _shuffle_within(strata: Ints, rng: np.random.Generator) -> Ints:
    shuffled = rng.permutation(len(strata))
    return shuffled[np.argsort(strata[shuffled], kind="stable")]


def draw_stratified(strata: Ints, size: int, rng: np.random.Generator) -> Bools:
    """A mask of exactly `size` rows, within one row of each stratum's proportion."""
    taken_so_far = (np.arange(len(strata) + 1) * size + rng.integers(len(strata))) // len(strata)
    chosen = np.zeros(len(strata), dtype=bool)
    chosen[_shuffle_within(strata, rng)] = np.diff(taken_so_far) > 0
    return chosen


def assign_folds(strata: Ints, n_folds: int, rng: np.random.Generator) -> Ints:
    """Each row's fold, with every stratum spread evenly."""
    folds = np.empty(len(strata), dtype=np.int64)
    folds[_shuffle_within(strata, rng)] = np.arange(len(strata)) % n_folds
    return folds


def random_halves(n_rows: int, count: int, rng: np.random.Generator) -> Bools:
    """`count` masks of half the rows each. Asking for more leaves the first ones as they are."""
    halves = np.zeros((count, n_rows), dtype=bool)
    for half in halves:
        half[rng.choice(n_rows, max(1, n_rows // 2), replace=False, shuffle=False)] = True
    return halves
