"""Losses and verdicts from overlapping test sets, for rules whose true losses are known."""

import numpy as np
import pytest

from frwo.core.overlapping import Mean
from frwo.measures.across_splits import losses_across_splits
from frwo.measures.catalog import find_measures
from frwo.measures.counts import confusion_counts, losses_from_counts
from frwo.measures.verdict import is_nearly_constant, judge

NAMES = ["Acc", "DemPar", "EqOpp", "ImpactRatio"]
MEASURES = find_measures([*NAMES, "BalAcc"])


def estimates(deciders, n_rows, rng, shares=(0.5, 0.5), base_rate=0.5, measures=MEASURES):
    """A decider is each group's chance of a 1 for a negative and a positive, in each split."""
    z, y = rng.choice(len(shares), n_rows, p=shares), (rng.random(n_rows) < base_rate).astype(int)
    tests = [rng.permutation(n_rows)[: n_rows // 5] for _ in range(10)]
    found = []
    for chances in deciders:
        by_split, luck = np.broadcast_to(chances, (10, len(shares), 2)), rng.random(n_rows)
        counts = [
            confusion_counts(y[t], (luck[t] < own[z[t], y[t]]) * 1, z[t], len(shares))[None]
            for t, own in zip(tests, by_split, strict=True)
        ]
        found.append(losses_across_splits(counts, measures, 1 / 3, len(np.unique(tests))))
    return found


def true_losses(chances, shares):
    chances = np.broadcast_to(chances, (10, len(shares), 2))
    counts = np.stack([1 - chances, chances], axis=-1) * np.reshape(shares, (-1, 1, 1))
    return losses_from_counts(counts, NAMES).mean(axis=0)


def test_the_corrected_interval_equals_the_formula_and_pools_as_welchs():
    first = Mean.over_splits([1, 2, 3, 4, 5], 0.25)
    assert first.interval().high == pytest.approx(3 + 2.776445 * np.sqrt(0.45 * 2.5))
    assert first.interval(5).high == pytest.approx(3 + 4.604095 * np.sqrt(0.45 * 2.5))
    pooled = Mean.pooled([Mean(1, 1, 9), Mean(3, 3, 4)])
    assert (pooled.estimate, pooled.variance) == (2, 1)
    assert pooled.degrees == pytest.approx(16 / (1 / 9 + 9 / 4))
    assert Mean.pooled([Mean(1, 1, 1), Mean(3, 1, 1)]).degrees == 1


@pytest.mark.parametrize(
    ("chances", "shares"),
    [
        ([[0.3, 0.7]] * 2, (0.5, 0.5)),
        ([[0.3, 0.7]] * 6, (1 / 6,) * 6),
        ([[0.2, 0.6], [0.3, 0.8]], (0.3, 0.7)),
        ([[[0.2, 0.6], [0.3, 0.8]], [[0.3, 0.8], [0.2, 0.6]]] * 5, (0.5, 0.5)),
    ],
    ids=["no gap", "no gap among six groups", "a gap", "a gap whose sign changes with the fit"],
)
def test_intervals_cover_the_true_losses_although_noise_widens_gaps(chances, shares):
    rng, truths = np.random.default_rng(0), true_losses(chances, shares)
    found = [estimates([chances], 3000, rng, shares)[0] for _ in range(60)]
    for name, truth in zip(NAMES, truths, strict=True):
        intervals = [each[name].interval() for each in found]
        assert np.mean([i.low - 1e-9 <= truth <= i.high for i in intervals]) >= 0.9, name
        assert np.mean([i.high - i.low for i in intervals]) < 0.45, name


def test_a_model_that_is_worse_by_the_margin_is_rarely_called_better():
    rng = np.random.default_rng(0)
    model, expert = [[0.12, 0.88]] * 2, [[0.05, 0.8], [0.15, 1.0]]  # Accuracies of 0.88 and 0.9.
    outcomes = [judge(*estimates([model, expert], 5000, rng), NAMES).outcome for _ in range(100)]
    assert outcomes.count("better") <= 5
    assert judge(*estimates([[[0.05, 0.95]] * 2, expert], 5000, rng), NAMES).outcome == "better"


def test_a_constant_rule_cannot_win_where_positives_are_rare():
    deciders = [[[0, 0]] * 2, [[0.05, 0.6], [0.2, 0.9]]]
    found = estimates(deciders, 20_000, np.random.default_rng(0), base_rate=0.05)
    verdict = judge(*found, ["Acc", "DemPar", "EqOpp"])
    assert (verdict.outcome, verdict.worse) == ("not better", ["BalAcc"])


def test_a_few_people_who_agree_by_luck_prove_nothing():
    counts = [np.array([[[[500, 0], [0, 500]], [[1, 0], [0, 1]]]])] * 10
    gap = losses_across_splits(counts, MEASURES, 1 / 3, 4500)["EqOpp"].interval()
    assert gap.estimate == 0 and gap.high > 0.4


def test_a_group_that_lacks_a_rate_in_one_test_set_bars_a_win():
    sound = np.array([[[[900, 100], [100, 900]]] * 3])
    poor = np.array([[[[600, 400], [400, 600]], [[900, 100], [500, 500]], [[700, 300], [0, 1000]]]])
    has_rows = np.ones_like(sound)
    has_rows[0, 2, 1] = 0

    def outcome(first):
        splits = ([each * first, each, each] for each in (sound, poor))
        return judge(
            *(losses_across_splits(s, MEASURES, 1 / 3, 15_000) for s in splits), NAMES[:3:2]
        )

    assert outcome(1).outcome == "better"
    assert (outcome(has_rows).outcome, outcome(has_rows).undefined) == ("cannot tell", ["EqOpp"])


@pytest.mark.parametrize(
    ("positives", "selected", "expected"),
    [(120, 30, False), (120, 10, True), (500, 40, True), (500, 960, True), (880, 970, False)],
)
def test_nearly_constant_is_judged_against_the_base_rate(positives, selected, expected):
    y, decisions = (np.arange(1000) < positives) * 1, (np.arange(1000) < selected) * 1
    assert is_nearly_constant(confusion_counts(y, decisions, y * 0, 1)) == expected
