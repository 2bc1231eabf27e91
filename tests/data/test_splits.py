import numpy as np
import pandas as pd
import pytest

from frwo.data.dataset import Dataset
from frwo.data.splits import (
    SplitRule,
    assign_folds,
    draw_stratified,
    number_people,
    random_halves,
    split_rows,
)

DRAWS = {
    "stratified": lambda strata, rng, people: draw_stratified(strata, 120, rng, people),
    "folds": lambda strata, rng, people: assign_folds(strata, 5, rng, people),
    "halves": lambda strata, rng, people: random_halves(len(strata), 3, rng, people)[2],
}


@pytest.mark.parametrize("name", DRAWS)
def test_a_person_is_drawn_whole(name):
    rng = np.random.default_rng(0)
    people, strata = rng.integers(100, size=400) * 7, rng.integers(4, size=400)
    drawn = pd.Series(DRAWS[name](strata, rng, people))
    assert drawn.nunique() > 1
    assert (drawn.groupby(people).nunique() == 1).all()


@pytest.mark.parametrize("name", DRAWS)
def test_people_with_one_row_each_are_drawn_as_rows_are(name):
    strata = np.random.default_rng(0).integers(4, size=400)
    by_row = DRAWS[name](strata, np.random.default_rng(1), None)
    by_person = DRAWS[name](strata, np.random.default_rng(1), np.arange(400)[::-1])
    assert np.array_equal(by_row, by_person)


def test_people_with_a_rare_outcome_reach_every_fold():
    people, strata = np.repeat(np.arange(100), 3), np.zeros(300, dtype=int)
    strata[[2, 5, 8, 11, 14]] = 1
    folds = assign_folds(strata, 5, np.random.default_rng(0), people)
    assert sorted(folds[strata == 1]) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("n_samples", [None, 600])
def test_no_person_is_in_two_splits(n_samples):
    rng = np.random.default_rng(0)
    people = number_people([f"p{n}" for n in rng.integers(300, size=1_200)])
    y, z = rng.integers(2, size=(2, 1_200))
    data = Dataset("t", pd.DataFrame({"x": y}), y, z, 1, people=people)
    rows = split_rows(data, SplitRule(0, n_samples=n_samples), trial=1)
    train, val, test = (set(people[own]) for own in rows.values())
    assert not (train & val or train & test or val & test)
    shares = [len(own) / (n_samples or 1_200) for own in rows.values()]
    assert shares == pytest.approx([0.6, 0.2, 0.2], abs=0.05)


def test_ids_that_never_repeat_need_no_numbers():
    assert number_people(["a", "b"]) is None
