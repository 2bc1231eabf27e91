"""Randomised decisions that depend on the seed and the person, never on the batch."""

import numbers
from typing import Any

import numpy as np
import pandas as pd

from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.columns import one_column
from frwo.core.errors import InputError
from frwo.core.seeds import keyed_uniforms, scramble
from frwo.data.splits import number_people


def fixed_seed(random_state: Any) -> int:
    """A seed from a scikit-learn `random_state`. None takes one from the operating system."""
    if random_state is None:
        return int(np.random.default_rng().integers(2**31))
    if isinstance(random_state, np.random.RandomState):
        return int(random_state.randint(2**31 - 1))
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if isinstance(random_state, numbers.Integral):
        return int(random_state)
    raise InputError(f"random_state must be a whole number or None, not {random_state!r}.")


def id_keys(row_ids: Any) -> Ints:
    """A key per id. The ids 7, 7.0 and "7" are one person, however a file was read."""
    ids = one_column(row_ids, "row_ids")
    if ids.dtype.kind in "iu":
        return ids
    text = [str(int(i) if isinstance(i, float) and i.is_integer() else i) for i in ids.tolist()]
    keys = pd.util.hash_array(np.array(text, dtype=object))
    for position, word in enumerate(text):
        if word.removeprefix("-").isdecimal() and len(word) <= 20:
            keys[position] = int(word) % 2**64
    return keys


def people_of(row_ids: Any) -> Ints | None:
    """Each row's person number, or None if there are no ids or no id repeats."""
    return None if row_ids is None else number_people(id_keys(row_ids))


def content_keys(x: Floats, groups: Ints) -> tuple[Ints, bool]:
    """Keys from each row's content and its number among equal rows, and whether any are equal."""
    keys = scramble(groups.astype(np.uint64))
    for column in x.T:
        # One bit pattern for every NaN, and for 0.0 and -0.0.
        keys = scramble(keys ^ np.where(np.isnan(column), np.inf, column + 0.0).view(np.uint64))
    occurrence = pd.Series(keys).groupby(keys).cumcount().to_numpy().astype(np.uint64)
    return keys ^ scramble(occurrence), bool(occurrence.any())


def is_uncertain(chance: Floats) -> Bools:
    """A chance that differs from 0 or 1 only by rounding is none."""
    return np.asarray(np.minimum(chance, 1 - chance) > 1e-12)


def draw(chance: Floats, seed: int, keys: Ints) -> Bools:
    return keyed_uniforms(seed, keys) < chance
