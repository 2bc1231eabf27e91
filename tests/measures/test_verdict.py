"""The verdict, on samples from populations whose true losses are known."""

import numpy as np
import pytest
from scipy.stats import beta

from frwo.measures import Measure
from frwo.measures.bootstrap import PairedBootstrap
from frwo.measures.counts import losses_from_counts
from frwo.measures.verdict import judge

MEASURES = ["Acc", "BalAcc", "DemPar", "EqOpp", "TNRPar"]


def true_losses(chances, shares, base_rate, names):
    """`chances` holds each group's chance of a 1 for a negative and for a positive."""
    chances = np.array(chances)
    cells = np.outer(shares, [1 - base_rate, base_rate])
    return losses_from_counts(np.stack([cells * (1 - chances), cells * chances], axis=-1), names)


def verdict(model, past, names, n_people, seed=0, shares=None, base_rate=0.5, copies=1, **options):
    rng = np.random.default_rng(seed)
    y = (rng.random(n_people) < base_rate).astype(int)
    groups, luck = rng.choice(len(model), n_people, p=shares), rng.random(n_people)
    people = np.repeat(np.arange(n_people), copies)
    bootstrap, estimates = PairedBootstrap(people, len(model), rng), []
    for chances in (model, past):
        own = np.where(rng.random(n_people) < 0.1, rng.random(n_people), luck)
        rows = (part[people] for part in (y, own < np.array(chances)[groups, y], groups))
        estimates.append(bootstrap.losses(*rows, MEASURES, is_reference=chances is past))
    return judge(*estimates, names, **options)


# In each, the model is far better on the first measure, and worse by just the margin on the second.
WORSE_BY_THE_MARGIN = {
    "on errors": (
        [[0.22, 0.78]] * 2,
        [[0.1, 0.7], [0.3, 0.9]],
        ["DemPar", "Acc"],
        {"n_people": 2000},
    ),
    "on a clear gap": (
        [[0.1, 0.6], [0.1, 0.82]],
        [[0.4, 0.6], [0.4, 0.8]],
        ["Acc", "EqOpp"],
        {"n_people": 2000},
    ),
    "on a gap among six groups": (
        [[0.1, 0.7]] * 3 + [[0.1, 0.72]] * 3,
        [[0.4, 0.7]] * 6,
        ["Acc", "EqOpp"],
        {"n_people": 2000},
    ),
    "on a group of a few people who mostly agree": (
        [[0.1, 0.98], [0.1, 1.0]],
        [[0.4, 1.0], [0.4, 1.0]],
        ["Acc", "EqOpp"],
        {"n_people": 600, "shares": [0.05, 0.95]},
    ),
    "where an outcome is rare": (
        [[0.02, 0.84]] * 2,
        [[0.08, 0.94]] * 2,
        ["Acc", "BalAcc"],
        {"n_people": 1500, "base_rate": 0.02},
    ),
    "where each person has ten rows": (
        [[0.27, 0.73]] * 2,
        [[0.0, 0.5], [0.5, 1.0]],
        ["DemPar", "Acc"],
        {"n_people": 500, "copies": 10},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WORSE_BY_THE_MARGIN)
def test_a_model_worse_by_the_margin_is_called_better_at_most_5_times_in_100(name, monkeypatch):
    monkeypatch.setattr("frwo.measures.bootstrap.N_DRAWS", 500)
    model, past, names, sample = WORSE_BY_THE_MARGIN[name]
    shares = sample.get("shares", np.ones(len(model)))
    ours, theirs = (
        true_losses(own, shares, sample.get("base_rate", 0.5), names) for own in (model, past)
    )
    assert (ours - theirs)[1] == pytest.approx(0.02)
    verdicts = [verdict(model, past, names, seed=seed, **sample) for seed in range(100)]
    # It is the margin that stops the win, and not the lack of a gain.
    assert np.mean([names[0] in each.better for each in verdicts]) > 0.9
    assert sum(each.outcome == "better" for each in verdicts) <= 5


def test_a_few_people_with_most_of_the_rows_do_not_hide_a_loss_of_the_margin(monkeypatch):
    monkeypatch.setattr("frwo.measures.bootstrap.N_DRAWS", 500)
    n_within_margin = 0
    for seed in range(100):
        rng = np.random.default_rng(seed)
        people = np.repeat(np.arange(300), np.ceil(rng.lognormal(0, 2, 300)).astype(int))
        y, luck = rng.integers(2, size=300)[people], rng.random(300)[people]
        bootstrap = PairedBootstrap(people, 1, rng)
        model = bootstrap.losses(y, y ^ (luck < 0.22), None, ["Acc"])
        past = bootstrap.losses(y, y ^ (luck < 0.2), None, ["Acc"], is_reference=True)
        n_within_margin += (model["Acc"] - past["Acc"]).interval().high <= 0.02
    assert n_within_margin <= 5


def test_each_verdict_is_given_where_it_is_earned():
    past, strong = [[0.35, 0.6], [0.2, 0.85]], [[0.1, 0.9]] * 2
    assert verdict(strong, past, MEASURES, 20_000).outcome == "better"
    assert verdict(strong, past, MEASURES, 60).outcome == "cannot tell"
    assert verdict(past, strong, MEASURES, 2_000).worse[:2] == ["Acc", "BalAcc"]
    # The same losses are shown to be within the margin, but nothing is gained.
    same = verdict(list(past), past, MEASURES, 200_000)
    assert same.outcome == "cannot tell" and not same.unproven


def test_a_wider_margin_forgives_doubt_but_no_proven_loss():
    past, fairer = [[0.1, 0.7], [0.3, 0.9]], [[0.2, 0.8]] * 2
    outcomes = [verdict(fairer, past, ["Acc", "DemPar"], 2000, margin=m).outcome for m in (0, 0.1)]
    assert outcomes == ["cannot tell", "better"]
    worse = verdict([[0.21, 0.79]] * 2, past, ["Acc", "DemPar"], 200_000, margin=0.1)
    assert worse.outcome == "not better"


def test_no_rule_that_ignores_the_person_can_win():
    never, useful, coin = [[0, 0]] * 2, [[0.1, 0.6], [0.2, 0.7]], [[0.3, 0.3], [0.6, 0.6]]
    against_useful = verdict(never, useful, ["Acc", "DemPar"], 20_000, base_rate=0.02)
    assert against_useful.better == ["Acc", "DemPar"] and against_useful.worse == ["BalAcc"]
    against_coin = verdict(never, coin, ["Acc", "DemPar"], 200_000, base_rate=0.1)
    assert against_coin.outcome == "cannot tell" and not against_coin.unproven


@pytest.mark.parametrize("n_wrong", [0, 3, 20])
def test_the_interval_of_a_share_is_that_of_its_beta_posterior(n_wrong):
    y, groups = np.ones(20, dtype=int), np.zeros(20, dtype=int)
    bootstrap = PairedBootstrap(np.arange(20), 1, np.random.default_rng(0))
    found = bootstrap.losses(y, np.arange(20) >= n_wrong, groups, ["TPR_Z0"])["TPR_Z0"].interval()
    low, high = beta.ppf([0.025, 0.975], n_wrong + 2, 20 - n_wrong + 2)
    low, high = min(low, n_wrong / 20), max(high, n_wrong / 20)
    assert [found.low, found.high] == pytest.approx([low, high], abs=0.015)


@pytest.mark.parametrize("seed", range(10))
def test_intervals_stay_in_range_among_many_tiny_groups(seed):
    rng, names = np.random.default_rng(seed), [*MEASURES, "EqOdds", "PredPar"]
    groups, (y, ours, theirs) = rng.integers(12, size=80), rng.integers(2, size=(3, 80))
    bootstrap = PairedBootstrap(np.arange(80), 12, rng)
    model = bootstrap.losses(y, ours, groups, names)
    past = bootstrap.losses(y, theirs, groups, names, is_reference=True)
    for name in names:
        for own, lowest in ((model[name], 0), (model[name] - past[name], -1)):
            found = own.interval()
            assert np.isnan(own.value) or lowest <= found.low <= own.value <= found.high <= 1


def test_fits_that_disagree_widen_the_interval_by_their_spread():
    y, groups = np.tile([0, 1], 50_000), np.zeros(100_000, dtype=int)
    decisions = np.where(np.arange(100_000) < 20_000, 1 - y, y)
    refits = 50_000 * np.array([[[[1 - e, e], [e, 1 - e]]] for e in (0.15, 0.2, 0.25)])
    bootstrap = PairedBootstrap(np.arange(100_000), 1, np.random.default_rng(0))
    found = bootstrap.losses(y, decisions, groups, ["Acc"], refits=refits)["Acc"].interval()
    assert [found.low, found.high] == pytest.approx([0.15, 0.25], abs=0.004)


RATIOS_AND_WORST = [
    "ImpactRatio",
    Measure("FprRatio", "ratio", "fp / (fp + tn)"),
    Measure("WorstFpr", "worst", "fp / (fp + tn)"),
    Measure("WorstPrecision", "worst", "tp / (tp + fp)"),
]
# Each group's chances of a 1 for a negative and for a positive, and the groups' shares.
POPULATIONS = {
    "two equal groups": ([[0.2, 0.7]] * 2, None),
    "two far apart": ([[0.1, 0.5], [0.3, 0.8]], None),
    "six equal groups": ([[0.2, 0.7]] * 6, None),
    "six, of which half are a little lower": ([[0.2, 0.7]] * 3 + [[0.16, 0.64]] * 3, None),
    "a small group that is seldom selected": ([[0.02, 0.15], [0.2, 0.7]], [0.05, 0.95]),
}


def coverage(population, n_samples, n_people=1000):
    """How often each interval of RATIOS_AND_WORST holds the true loss, and its mean width."""
    chances, shares = POPULATIONS[population]
    truths = true_losses(chances, shares or np.ones(len(chances)), 0.5, RATIOS_AND_WORST)
    ends = []
    for seed in range(n_samples):
        rng = np.random.default_rng(seed)
        y, groups = rng.integers(2, size=n_people), rng.choice(len(chances), n_people, p=shares)
        decided = rng.random(n_people) < np.array(chances)[groups, y]
        bootstrap = PairedBootstrap(np.arange(n_people), len(chances), rng)
        found = [
            e.interval() for e in bootstrap.losses(y, decided, groups, RATIOS_AND_WORST).values()
        ]
        ends.append([[own.low for own in found], [own.high for own in found]])
    low, high = np.moveaxis(ends, 1, 0)
    # A sample on which a loss is undefined has no interval, and makes no claim.
    missed = (low > truths + 1e-12) | (high < truths - 1e-12)
    return 1 - missed.sum(axis=0) / np.isfinite(low).sum(axis=0), np.nanmean(high - low, axis=0)


@pytest.mark.slow
@pytest.mark.parametrize("population", POPULATIONS)
def test_intervals_of_ratios_and_of_worst_groups_cover_the_truth(population, monkeypatch):
    monkeypatch.setattr("frwo.measures.bootstrap.N_DRAWS", 300)
    covered, widths = coverage(population, n_samples=200)
    assert covered.min() >= 0.92 and widths[0] < 0.55 and widths[2] < 0.3
