"""The bootstrap and the answer, on made-up runs whose truth is known."""

from dataclasses import replace

import numpy as np
import pytest

from frwo.core.bootstrap import Resamples
from frwo.core.seeds import stream
from frwo.data.splits import random_halves
from frwo.measures.counts import confusion_counts
from frwo.studies.imitation.conditions import find_conditions
from frwo.studies.imitation.inference import OneTestSet
from frwo.studies.imitation.report import sentences, tables
from frwo.studies.imitation.report.answer import answer as opening
from frwo.studies.imitation.standings import standings_by_point
from frwo.studies.imitation.summary import summarise
from tests import oracles
from tests.lab import FRWO

MEASURES = ["Acc", "AccPar", "DemPar", "EqOpp", "TNRPar"]
# A decider is each group's chance of a 1 for a negative and for a positive.
EXPERT = [[0.35, 0.60], [0.20, 0.85]]
STRONG = [[0.10, 0.90], [0.10, 0.90]]
WEAK = [[0.50, 0.45], [0.15, 0.95]]
LESS_ACCURATE = [[0.30, 0.68], [0.30, 0.68]]


def made_up(deciders, n_rows=4000, seed=0, n_trials=2, n_demonstrations=10):
    rng = np.random.default_rng(seed)
    y, z = rng.integers(0, 2, (2, n_rows))
    # A person's luck is the same in every trial, as their features would be.
    luck = {name: rng.random(n_rows) for name in ["expert", *deciders]}

    def decide(name, chances):
        own = np.where(rng.random(n_rows) < 0.2, rng.random(n_rows), luck[name])
        return (own < np.array(chances)[z, y]).astype(int)

    runs = []
    for trial in range(n_trials):
        masks, expert = random_halves(n_rows, n_demonstrations, rng), decide("expert", EXPERT)
        theirs = oracles.by_demonstration(y, expert, z, masks)
        for name, chances in deciders.items():
            decided = decide(name, chances)
            score = oracles.sum_abs(oracles.by_demonstration(y, decided, z, masks), theirs)
            run = {
                **{"DATASET": "D", "EXPERT_ALGO": "E", "BIAS_TYPE": "unbiased", "TRIAL": trial},
                **{"ALGORITHM": name, "WEIGHT_ADJUST": "equal", "FRWO_STATES": "score"},
                **{
                    "SUBDOMINANCE_PERF_METRICS_LIST": [],
                    "SUBDOMINANCE_FAIR_METRICS_LIST": MEASURES,
                },
                **{"RANDOM_SEED": seed, "converged": True, "sum_abs_subdominance_test": score},
                **{"test_labels": y, "test_groups": z, "test_expert_decisions": expert},
                **{"EXPERT_FIT": "train", "confusion_test": confusion_counts(y, decided, z, 2)},
                "test_decisions": np.packbits(decided),
                "test_demonstrations": np.packbits(masks, axis=1),
            }
            for of, values in (("muL", decided), ("muE", expert)):
                losses = oracles.default_losses(y, values, z)
                run |= {
                    f"{of}_test_{m}": 1 - loss for m, loss in zip(MEASURES, losses, strict=True)
                }
            runs.append(run)
    return find_conditions(runs)[0]


def test_a_resample_is_the_whole_computation_on_repeated_rows():
    condition = made_up({FRWO: LESS_ACCURATE}, n_rows=300, n_trials=1)
    (run,) = condition.main_variant().runs
    (resampled,) = OneTestSet(condition).subdominance[condition.main_variant().name].values()
    assert resampled[0] == pytest.approx(run["sum_abs_subdominance_test"])
    resamples = Resamples.with_replacement(300, 5, stream(0, "bootstrap", "D"))
    for line, weights in enumerate(resamples.weights):
        rows = np.repeat(np.arange(300), weights.astype(int))
        masks = np.unpackbits(run["test_demonstrations"], axis=1)[:, rows].astype(bool)
        ours, theirs = (
            oracles.by_demonstration(
                run["test_labels"][rows], d[rows], run["test_groups"][rows], masks
            )
            for d in (
                np.unpackbits(run["test_decisions"]).astype(int),
                run["test_expert_decisions"],
            )
        )
        assert resampled[line] == pytest.approx(oracles.sum_abs(ours, theirs))


@pytest.mark.slow
@pytest.mark.parametrize("rival", [LESS_ACCURATE, STRONG], ids=["no difference", "a real one"])
def test_the_interval_covers_the_true_difference_about_95_times_in_100(rival, monkeypatch):
    intervals = []  # On test sets the size of COMPAS's.
    monkeypatch.setattr("frwo.measures.bootstrap.N_DRAWS", 2)  # The verdicts are not needed here.
    for seed in range(200):
        condition = made_up({FRWO: LESS_ACCURATE, "Forest": rival}, n_rows=1400, seed=seed)
        intervals.append(OneTestSet(condition).difference(*condition.variants.values()))
    # Exactly 0 by symmetry, or else the mean over all the simulated test sets.
    truth = 0 if rival is LESS_ACCURATE else np.mean([each.estimate for each in intervals])
    assert 0.91 <= np.mean([each.low <= truth <= each.high for each in intervals]) <= 0.99


@pytest.mark.parametrize(
    ("frwo", "forest", "phrases"),
    [
        (
            STRONG,
            WEAK,
            [
                "is shown to be better than the expert.",
                "clearly ahead",
                "It is better than the",
                "beyond the noise",
            ],
        ),
        (LESS_ACCURATE, LESS_ACCURATE, ["level within the noise", "inside the noise"]),
        (
            WEAK,
            STRONG,
            [
                "weights is not better than the expert.",
                "clearly behind",
                "Forest came closest",
                "It trails the best control, Forest, by",
            ],
        ),
        (
            LESS_ACCURATE,
            WEAK,
            ["weights is not better", "It is not better", "it is worse on Acc, though better on"],
        ),
    ],
    ids=["a clear win", "a tie", "a loss", "a win on average that loses a measure"],
)
def test_the_verdict(frwo, forest, phrases):
    condition = made_up({FRWO: frwo, "Forest": forest}, n_rows=20_000)
    text = answer(condition)
    assert [phrase for phrase in phrases if phrase not in text] == []
    assert ("clearly" in text) == (frwo is not forest)


def test_the_terminal_the_sentences_and_the_table_give_one_verdict():
    condition = made_up({FRWO: STRONG, "Forest": WEAK, "Copy": EXPERT}, n_rows=20_000)
    (table,) = tables.verdict_tables([condition], OneTestSet, 0.02)
    frwo, forest, copy = (cell.text for cell in table.columns[0].cells)
    assert (frwo, copy) == ("better", "cannot tell") and forest.startswith("not better (Acc, ")
    (summary,) = summarise([run for row in condition.variants.values() for run in row.runs])
    sentence = "It is better than the expert. Beyond the noise, it is better on Acc"
    assert sentence in answer(condition) and any(sentence in note for note in summary.notes)
    assert summary.title.startswith(
        "On one test set, FRWO with equal weights is shown to be better than the expert."
    )


def test_copies_of_a_persons_row_make_nothing_surer():
    def widths(copies):
        condition = made_up({FRWO: STRONG, "Forest": LESS_ACCURATE}, n_rows=800)
        rows = np.repeat(np.arange(800), copies)
        for run in (run for row in condition.variants.values() for run in row.runs):
            for name in ("test_labels", "test_groups", "test_expert_decisions"):
                run[name] = run[name][rows]
            for name in ("test_decisions", "test_demonstrations"):
                run[name] = np.packbits(np.unpackbits(run[name], axis=-1)[..., rows], axis=-1)
            run["test_people"] = rows
        resampled = OneTestSet(condition)
        intervals = resampled.loss_intervals(condition.main_variant())
        return [
            own.high - own.low
            for own in (*intervals, resampled.difference(*condition.variants.values()))
        ]

    assert widths(4) == pytest.approx(widths(1), rel=1e-4)


def answer(*conditions):
    details = sentences.condition_details(OneTestSet(conditions[0]))
    return " ".join(opening(standings_by_point(conditions), OneTestSet) + details)


def test_frwo_gains_nothing_from_missing_trials_missing_conditions_or_extra_rows():
    condition = made_up({FRWO: STRONG, "Forest": LESS_ACCURATE})
    frwo, forest = condition.variants.values()
    partial = answer(
        replace(
            condition, variants=condition.variants | {frwo.name: replace(frwo, runs=frwo.runs[:1])}
        )
    )
    assert "Forest came closest" in partial and "in only 1 of 2 runs" in partial
    assert (
        "missing, so it gets no verdict" in partial
        and "weights lacks runs, so it has no verdict" in partial
    )

    absent = replace(
        condition, variants={"Forest": forest, "Mine": replace(forest, algorithm="Mine", runs=[])}
    )
    text = answer(absent, condition)
    assert "expert in 1 of 2" in text and "lacks runs in 1" in text and "Mine failed" in text

    rows = {
        "lucky": replace(frwo, name="lucky", adjustment_key="MANUAL_WEIGHT_ADJUST"),
        "own": replace(made_up({FRWO: WEAK}).main_variant(), name="own"),
        "Forest": forest,
    }
    assert "lucky" not in answer(replace(condition, variants=rows))


def test_a_lead_over_the_controls_is_never_told_without_the_closer_rival():
    condition = made_up({FRWO: STRONG, "Post Proc DP": LESS_ACCURATE, "Forest": WEAK})
    text = answer(condition)
    assert "its best rival, Post Proc DP," in text and "the best control, Forest," in text


@pytest.mark.slow
@pytest.mark.parametrize(
    "shares", [[0.4] * 2, [0.3, 0.6], [0.4] * 12, [0.3] * 6 + [0.4] * 6], ids=str
)
def test_a_figures_whiskers_cover_the_true_losses_with_any_number_of_groups(shares, monkeypatch):
    """Decisions ignore the label, so each group's rates are its share, and half of them err."""
    monkeypatch.setattr("frwo.measures.bootstrap.N_DRAWS", 300)
    gap = max(shares) - min(shares)
    truths, covered = [0.5, 0, gap, gap, gap], []
    condition = made_up({FRWO: STRONG}, n_rows=1200, n_demonstrations=1)
    for seed in range(200):
        rng = np.random.default_rng(seed)
        y, z = rng.integers(2, size=1200), rng.integers(len(shares), size=1200)
        luck = rng.random(1200)
        for run in condition.main_variant().runs:
            own = np.where(rng.random(1200) < 0.2, rng.random(1200), luck)
            decided = np.packbits(own < np.array(shares)[z])
            run |= {"test_labels": y, "test_groups": z, "test_decisions": decided}
            run["confusion_test"] = confusion_counts(y, y, z, len(shares))
        found = OneTestSet(condition).loss_intervals(condition.main_variant())
        covered.append([own.low <= t <= own.high for own, t in zip(found, truths, strict=True)])
        assert found[0].high - found[0].low < 0.07  # 2 * 1.96 * sqrt(0.25 / 1200) is 0.057.
    assert np.mean(covered, axis=0).min() >= 0.9
