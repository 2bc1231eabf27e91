import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata, zscore
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from frwo.classifiers.inputs.raw_encoder import RawEncoder
from frwo.data.builtin import load_dataset


def encode(fitted_on, new, **options):
    encoder = RawEncoder(**options).fit(pd.DataFrame({"a": fitted_on}))
    return encoder.transform(pd.DataFrame({"a": new}))


def test_numbers_are_scaled_by_the_training_rows_alone():
    old, new = np.random.default_rng(0).normal(size=(2, 300, 2)) * [[[1]], [[5]]]
    expected = StandardScaler().fit(old).transform(new)
    np.testing.assert_allclose(RawEncoder().fit(old).transform(new), expected)


def test_a_heavy_tail_brings_the_rank_too():
    values = np.random.default_rng(0).lognormal(0, 2, 500).round()
    expected = np.column_stack([zscore(values), zscore(rankdata(values))])
    np.testing.assert_allclose(encode(values, values), expected)
    assert encode(values, [1e9])[0, 1] == pytest.approx(expected[:, 1].max())


def test_gaps_take_the_median_and_are_flagged_if_training_had_any():
    gap, median = encode([0, 7, 10, np.nan], [np.nan, 7])
    assert gap.tolist() == [median[0], 1] and median[1] == 0
    assert encode([0, 7, 10], [np.nan]).tolist() == encode([0, 7, 10], [7]).tolist()


def test_a_constant_or_empty_column_stays_finite():
    assert encode([0.1] * 3, [0.1, 1.1]) == pytest.approx(np.array([[0], [1]]))
    assert encode([np.nan] * 3, [np.nan, 2]).tolist() == [[0, 1], [2, 0]]


@pytest.mark.filterwarnings("ignore:Found unknown categories")
@pytest.mark.parametrize("old", ["aaaabc", "aab"])
def test_categories_become_scikit_learns_indicators(old):
    old, new = pd.DataFrame({"a": [*old]}), pd.DataFrame({"a": [*"abab", "x"]})
    plain = OneHotEncoder(drop="if_binary", handle_unknown="ignore", sparse_output=False)
    ours = RawEncoder(min_people=1).fit(old).transform(new)
    assert np.array_equal(ours, plain.fit(old).transform(new))


def test_rows_of_adult_that_differ_still_differ():
    table = load_dataset("Adult").features[:4000]
    encoded = pd.DataFrame(RawEncoder(min_people=1).fit_transform(table))
    assert encoded.duplicated().tolist() == table.duplicated().tolist()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_scikit_learns_own_checks_pass():
    check_estimator(RawEncoder())
