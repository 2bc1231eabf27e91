from itertools import islice

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from frwo import InputError
from frwo.classifiers.base_models.forest import CountedForest, _bags, weighted_copies
from frwo.core.arrays import distinct_rows


@pytest.mark.parametrize("leaf_size", [1, 3, 10, 50])
def test_stand_ins_grow_the_same_tree_as_the_rows(train, leaf_size):
    draws = np.random.default_rng(leaf_size).poisson(1, len(train.y))
    first, cell = distinct_rows(train.x, train.y)
    cells, weights = weighted_copies(cell, draws, leaf_size)
    tree, drawn = (
        DecisionTreeClassifier(min_samples_leaf=leaf_size, random_state=0),
        train.x[draws > 0],
    )
    on_rows = tree.fit(train.x, train.y, draws).predict_proba(drawn)
    on_cells = tree.fit(train.x[first][cells], train.y[first][cells], weights).predict_proba(drawn)
    assert len(cells) < len(drawn)
    # Splits that gain exactly the same are chosen between at random.
    assert np.isclose(on_rows, on_cells).mean() > 0.99


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"min_samples_leaf": 1}, {"min_samples_leaf": 20, "max_depth": 4}]
)
@pytest.mark.parametrize("gaps", [False, True])
def test_is_as_close_to_scikit_learns_forest_as_that_is_to_itself(train, held_out, options, gaps):
    x = train.x.copy()
    if gaps:
        x[(train.y == 1) & (np.arange(len(x)) % 4 == 0), 5] = np.nan
    ours = CountedForest(100, random_state=0, **options).fit(x, train.y)
    one, other = (
        RandomForestClassifier(100, oob_score=True, random_state=seed, **options).fit(x, train.y)
        for seed in (0, 1)
    )
    for scores in (lambda m: m.predict_proba(held_out.x), lambda m: m.oob_decision_function_):
        assert (
            abs(scores(ours) - scores(one)).mean() < 1.5 * abs(scores(other) - scores(one)).mean()
        )


def test_weights_set_the_bootstraps_chances_even_if_one_label_is_left():
    x, y = np.zeros((400, 1)), np.arange(400) % 2
    for weights, expected in ((1 + 2 * y, 0.75), (y, 1), (1 - y, 0)):
        model = CountedForest(30, random_state=0).fit(x, y, weights)
        assert model.predict_proba(x[:1])[0, 1] == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("weights", [None, np.arange(50) % 4 * 0.3])
def test_bags_are_those_that_numpys_choice_draws(weights):
    rng, chances = np.random.default_rng(3), None if weights is None else weights / weights.sum()
    for draws, seed in islice(_bags(50, weights, np.random.default_rng(3)), 20):
        assert draws.tolist() == np.bincount(rng.choice(50, 50, p=chances), minlength=50).tolist()
        assert seed == rng.integers(2**31)


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [2, -1, 1], [1, np.nan, 1], [1, np.inf, 1]])
def test_weights_that_are_no_chances_are_refused(weights):
    with pytest.raises(InputError, match="sample_weight"):
        CountedForest(2).fit([[0], [1], [2]], [0, 1, 1], weights)
