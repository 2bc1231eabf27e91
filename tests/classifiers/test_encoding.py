import numpy as np
import pandas as pd
from sklearn.preprocessing import KBinsDiscretizer

from frwo import BaselineEncoder


def encode(fitted_on, new):
    encoder = BaselineEncoder().fit(pd.DataFrame({"a": fitted_on}))
    return encoder.transform(pd.DataFrame({"a": new}))[:, 0].tolist()


def test_numbers_fall_in_scikit_learns_equal_width_bins():
    old, new = np.random.default_rng(0).normal(size=(2, 300, 2)) * [[[1]], [[2]]]
    bins = KBinsDiscretizer(10, encode="ordinal", strategy="uniform").fit(old)
    assert np.array_equal(BaselineEncoder().fit(old).transform(new), bins.transform(new))


def test_gaps_take_the_median_and_a_constant_is_zero():
    assert encode([0, 7, 10, np.nan], [np.nan, 7]) == [7, 7]
    assert encode([3, 3], [2, 3, 4]) == [0, 0, 0]


def test_common_categories_are_numbered_then_rare_ones_and_unseen_are_minus_one():
    assert encode(list("ddddddbbac") * 5, list("bdacx")) == [0, 1, 2, 2, -1]


def test_a_boolean_that_is_rarely_false_comes_out_inverted():
    assert encode([True] * 9 + [False], [False, True]) == [1, 0]
    assert encode([True] * 7 + [False] * 3, [False, True]) == [0, 1]


def test_missing_is_a_category_of_its_own():
    assert encode(["a", None] * 5, ["a", None]) == [0, 1]
    assert encode(["a", "b"] * 5, ["a", None]) == [0, -1]


def test_rare_text_is_told_from_unseen_text_only_as_published():
    old, new = pd.DataFrame({"a": [*"aaaaaaaab"]}), pd.DataFrame({"a": [*"abx"]})
    assert BaselineEncoder().fit(old).transform(new)[:, 0].tolist() == [0, 1, 1]
    assert BaselineEncoder(min_people=1).fit(old).transform(new)[:, 0].tolist() == [0, 1, -1]
