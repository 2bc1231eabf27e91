"""One trial's rows: the three splits, each with its demonstrations."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from frwo.core.arrays import Bools, Ints
from frwo.core.reuse import shared
from frwo.core.seeds import derive_seed, stream
from frwo.data.dataset import GROUP_COLUMN, Dataset
from frwo.data.splits import SplitRule, coordinates_of, number_people, random_halves, split_rows

SPLIT_KEYS = ("RANDOM_SEED", "DATA_SPLIT_FRACTIONS", "DATA_SPLIT_STRATIFY", "N_DATASET_SAMPLES")


@dataclass(frozen=True)
class People:
    """Some rows, with all that may be known when deciding. No decision can read a label here.

    `z` is each row's group, `rows` its place in the dataset, and `ids` its person. The last two are
    equal where nobody has two rows.
    """

    features: pd.DataFrame
    z: Ints
    rows: Ints
    ids: Ints
    n_groups: int
    logged_decisions: Ints | None

    @cached_property
    def inputs(self) -> pd.DataFrame:
        """The features, and the group as one more."""
        group = self.z.astype(bool) if self.n_groups <= 2 else pd.Categorical(self.z)
        return self.features.assign(**{GROUP_COLUMN: group})

    @cached_property
    def persons(self) -> Ints | None:
        """Each row's person, numbered from 0, or None if nobody has two of these rows."""
        return number_people(self.ids)

    def subset(self, chosen: Bools) -> "People":
        """Return the rows that a mask chooses."""
        logged = None if self.logged_decisions is None else self.logged_decisions[chosen]
        columns = (self.features[chosen], self.z[chosen], self.rows[chosen], self.ids[chosen])
        return People(*columns, self.n_groups, logged)


@dataclass(frozen=True)
class Split:
    """A split's rows and labels, and a mask over the rows for each demonstration."""

    people: People
    y: Ints
    demonstrations: Bools


@dataclass(frozen=True)
class DecidedSplit(Split):
    """A split, with the expert's decision for each row."""

    decisions: Ints


@dataclass(frozen=True)
class Trial:
    """All that determines one trial's splits, and its demonstrations."""

    dataset: Dataset
    rule: SplitRule
    number: int
    n_demonstrations: int
    test_split: int = 0

    def seed(self, *coordinates: object) -> int:
        """Derive the seed of one of this trial's random streams."""
        place = (self.dataset.name, self.number, *coordinates_of(self.test_split))
        return derive_seed(self.rule.seed, *place, *coordinates)


def split_rule(settings: Mapping[str, Any]) -> SplitRule:
    """Gather the settings that decide which rows go to which split."""
    seed, fractions, stratify, n_samples = (settings[key] for key in SPLIT_KEYS)
    return SplitRule(seed, tuple(fractions), stratify, n_samples)


def trial_of(settings: Mapping[str, Any], dataset: Dataset) -> Trial:
    """Return the trial that a run's settings describe."""
    n_demonstrations, test_split = settings["N_SUBDOMINANCE_GROUPS"], settings["TEST_SPLIT"]
    return Trial(dataset, split_rule(settings), settings["TRIAL"], n_demonstrations, test_split)


@shared(keep=6)
def draw_splits(trial: Trial) -> dict[str, Split]:
    """Draw a trial's "train", "val" and "test" splits. Each demonstration is half of its split."""
    data = trial.dataset
    rows = split_rows(data, trial.rule, trial.number, trial.test_split)
    numbers = np.arange(len(data))
    ids = numbers if data.people is None else data.people
    features = data.model_inputs(rows["train"])
    everyone = People(features, data.z, numbers, ids, data.n_groups, data.logged_decisions)
    splits = {}
    for name, chosen in rows.items():
        people, rng = everyone.subset(np.isin(numbers, chosen)), stream(trial.seed("halves", name))
        halves = random_halves(len(chosen), trial.n_demonstrations, rng, people.persons)
        splits[name] = Split(people, data.y[chosen], halves)
    return splits
