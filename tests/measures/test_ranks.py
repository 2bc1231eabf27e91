import numpy as np
import pytest
from scipy import stats

from frwo.measures.ranks import rank_over_datasets


@pytest.mark.parametrize("seed", range(5))
def test_friedmans_test_equals_scipys_in_its_f_form_with_ties(seed):
    scores = np.random.default_rng(seed).integers(4, size=(8, 5)) + np.arange(5) // 2
    chi_square = stats.friedmanchisquare(*scores.T).statistic
    f = 7 * chi_square / (8 * 4 - chi_square)
    assert rank_over_datasets(scores).p_value == pytest.approx(stats.f.sf(f, 4, 28))


@pytest.mark.parametrize(("k", "q"), [(2, 1.960), (4, 2.569), (10, 3.164)])
def test_the_critical_difference_has_nemenyis_tabulated_values(k, q):
    ranking = rank_over_datasets(np.random.default_rng(0).random((14, k)))
    assert ranking.critical_difference == pytest.approx(q * np.sqrt(k * (k + 1) / 84), rel=1e-3)


def test_one_order_on_every_dataset_has_its_exact_chance():
    assert rank_over_datasets(np.array([[1, 2]] * 3)).p_value == 1 / 4
    assert rank_over_datasets(np.array([[1, 1, 2]] * 4)).p_value == pytest.approx(1 / 27)
    assert rank_over_datasets(np.ones((4, 3))).p_value == 1


def test_techniques_that_are_alike_are_rarely_told_apart():
    rng = np.random.default_rng(0)
    found = [rank_over_datasets(rng.random((8, 6))) for _ in range(200)]
    assert 0.01 <= np.mean([each.is_significant for each in found]) <= 0.09
    assert np.mean([len(each.cliques()) > 1 for each in found]) <= 0.05


def test_cliques_are_the_longest_runs_within_the_critical_difference():
    ranking = rank_over_datasets(np.array([[3, 0, 4, 1, 2]] * 8))
    assert 2 < ranking.critical_difference < 3
    assert ranking.cliques() == [[1, 3, 4], [3, 4, 0], [4, 0, 2]]
