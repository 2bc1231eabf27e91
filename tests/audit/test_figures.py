"""The audit's numbers, against plain oracles."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, selection_rate

from frwo.audit.bounds import loss_bounds
from frwo.audit.comparison import FOREST, MODEL, PAST, compare
from frwo.audit.fitting import fit, hold_out
from frwo.audit.frontier import frontier
from frwo.audit.page import Audit
from frwo.audit.tables import group_table
from frwo.audit.verdict import limits, verdict
from frwo.data.cases import read_cases
from frwo.data.roles import Roles
from frwo.measures import DEFAULT_MEASURES, PAPER_LOSSES, confusion_counts, losses_from_counts
from tests.loans import loans

ROLES = Roles("repaid", "yes", ("sex",), None, "approved", "yes", "client")


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.csv"
    loans(1500).to_csv(path, index=False)
    return read_cases(path, ROLES)


@pytest.fixture(scope="module")
def fitted(cases):
    return fit(cases, "frwo", DEFAULT_MEASURES, 0)


@pytest.mark.parametrize("seed", range(12))
def test_bounds_hold_every_way_that_the_unseen_outcomes_could_fall(seed):
    rng, names = np.random.default_rng(seed), [*PAPER_LOSSES, "AccPar", "TPR_Z1"]
    k = 2 + seed % 2
    seen, unseen = rng.integers(1, 6, (k, 2, 2)).astype(float), rng.integers(0, 3, (k, 2))
    worlds = []
    for positives in itertools.product(*(range(n + 1) for n in unseen.ravel())):
        positives = np.reshape(positives, (k, 2))
        worlds.append(seen + np.stack([unseen - positives, positives], axis=1))
    losses = losses_from_counts(np.array(worlds), names)
    best, worst = loss_bounds(seen, unseen.astype(float), names).T
    assert worst == pytest.approx(losses.max(axis=0))
    assert (best <= losses.min(axis=0) + 1e-12).all()
    # People come whole, so the best case is sure to be reached only by two groups that lie apart.
    exact = (k == 2) & (best > 0) & ~np.isin(names, ["eqodds", "prp"])
    assert best[exact] == pytest.approx(losses.min(axis=0)[exact])


def test_losses_and_group_rates_are_fairlearns(cases, fitted):
    audit, rows = Audit.of(cases, fitted, DEFAULT_MEASURES, 0), fitted.held_out
    deciders = {
        PAST: cases.decisions[rows],
        MODEL: fitted.decisions,
        FOREST: fitted.forest_scores > 0.5,
    }
    for name, decided in deciders.items():
        frame = MetricFrame(
            metrics={"DemPar": selection_rate, "EqOpp": false_negative_rate},
            y_true=cases.y[rows],
            y_pred=decided.astype(int),
            sensitive_features=cases.groups.of_row[rows],
        )
        for measure, gap in frame.difference().items():
            assert audit.compared.loss(name, measure).estimate == pytest.approx(gap)
        columns = {c.name: c.cells for c in group_table(cases, audit.compared, name).columns}
        for heading, measure in {
            "Favourable decisions": "DemPar",
            "Wrongly unfavourable": "EqOpp",
        }.items():
            shown = [cell.text.split()[0] for cell in columns[heading]]
            assert shown == [f"{rate:.1%}" for rate in frame.by_group[measure]]


def test_the_other_outcome_as_the_favourable_one_turns_the_words_round(cases, fitted):
    compared = Audit.of(cases, fitted, DEFAULT_MEASURES, 0).compared
    usual, turned = (
        {
            c.name: c.cells
            for c in group_table(replace(cases, favourable=good), compared, PAST).columns
        }
        for good in (1, 0)
    )
    assert usual["Wrongly unfavourable"] == turned["Wrongly favourable"]
    shares = [float(own["Favourable decisions"][0].text.split("%")[0]) for own in (usual, turned)]
    assert sum(shares) == pytest.approx(100)


def test_intervals_are_paired_and_have_the_width_that_theory_gives():
    rng = np.random.default_rng(0)
    y, z = rng.integers(2, size=(2, 4000))
    past = y ^ (rng.random(4000) < 0.3)
    model = np.where(np.arange(4000) < 200, y, past)
    compared = compare(y, z, 2, {PAST: past, MODEL: model}, ["Acc"], 0)
    for found, per_row in (
        (compared.loss(PAST, "Acc"), past != y),
        (compared.difference(MODEL, PAST, "Acc"), (model != y) * 1 - (past != y)),
    ):
        assert found.estimate == pytest.approx(per_row.mean())
        assert found.high - found.estimate == pytest.approx(
            1.96 * per_row.std() / 4000**0.5, rel=0.1
        )


@pytest.mark.parametrize(("n_groups", "slope"), [(2, 0), (6, 0), (12, 0), (2, 0.2), (6, 0.1)])
def test_intervals_cover_the_true_gaps_however_many_groups(n_groups, slope):
    rng, covered, repeats = np.random.default_rng(0), np.zeros(2), 60
    for repeat in range(repeats):
        y, z = rng.integers(2, size=2000), rng.integers(n_groups, size=2000)
        past, model = rng.random((2, 2000)) < [0.4 + slope * z / (n_groups - 1), z * 0 + 0.97]
        compared = compare(y, z, n_groups, {PAST: past * 1, MODEL: model * 1}, ["DemPar"], repeat)
        gap, change = compared.loss(PAST, "DemPar"), compared.difference(MODEL, PAST, "DemPar")
        covered += [gap.low <= slope <= gap.high, change.low <= -slope <= change.high]
        assert slope < 0.2 or change.high < 0
    assert (covered / repeats >= 0.9).all()


def test_held_out_rows_cannot_reach_the_model(cases, fitted):
    rows = fitted.held_out
    features = cases.features.assign(income=cases.features["income"].where(~rows, -1e6))
    other = fit(
        replace(cases, features=features, decisions=cases.decisions ^ rows),
        "frwo",
        DEFAULT_MEASURES,
        0,
    )
    assert rows.mean() == 0.3 and np.array_equal(other.held_out, rows)
    assert np.array_equal(other.pool_scores, fitted.pool_scores)
    assert np.array_equal(
        other.model.classifier.search_curve_, fitted.model.classifier.search_curve_
    )


def test_a_persons_rows_stay_together_and_every_group_is_fitted(cases):
    lone = replace(cases.groups, of_row=np.append([2, 2], cases.groups.of_row[2:]), names=[*"abc"])
    for seed in range(20):
        held = hold_out(replace(cases, ids=cases.ids.index.to_series() // 2, groups=lone), seed)
        assert np.array_equal(held[::2], held[1::2]) and not held[0]


def test_the_frontier_trades_error_for_the_gap(cases):
    shifted = replace(
        cases, y=cases.y * ((cases.groups.of_row == 1) | (cases.features["age"] < 28).to_numpy())
    )
    own = fit(shifted, "forest-post-proc-dp", DEFAULT_MEASURES, 0)
    y, z = shifted.y[own.held_out], shifted.groups.of_row[own.held_out]
    (wide, accurate), *_, (narrow, costly) = frontier(own, y, z, "DemPar")
    forest = losses_from_counts(
        confusion_counts(y, own.forest_scores > 0.5, z, 2), ["DemPar", "Acc"]
    )
    assert [wide, accurate] == pytest.approx(forest, abs=0.06)
    assert narrow < 0.08 and wide > 0.15 and costly > accurate


def said(cases, model, past=None, y=None, groups=None):
    y, z = cases.y if y is None else y, cases.groups.of_row if groups is None else groups
    deciders = {PAST: cases.decisions if past is None else past, MODEL: model}
    compared = compare(y, z, len(cases.groups.names), deciders, DEFAULT_MEASURES, 0)
    return " ".join([*verdict(cases, compared), *limits(cases, compared, None)])


def test_a_win_needs_every_measure(cases):
    perfect = cases.y
    assert "the model beats the past decisions" in said(cases, perfect)
    assert "the model matches the past decisions" in said(cases, cases.decisions)
    lopsided = np.where(cases.groups.of_row == 0, cases.y, cases.decisions)
    text = said(cases, lopsided)
    assert "does not beat the past decisions: it is worse on the gap in accuracy" in text
    assert "clearly better on the error rate" in text


def test_a_model_that_decides_everyone_alike_is_called_out(cases):
    y = cases.y * (np.arange(len(cases)) % 12 == 0)
    text = said(cases, y * 0, past=cases.decisions * (np.arange(len(cases)) % 4 == 0), y=y)
    assert f"It finds 0 of the {y.sum()} cases with repaid = yes" in text
    assert "clearly worse on the overall share of wrongly unfavourable decisions" in text
    assert "Take care" not in said(cases, cases.y)


def test_no_win_is_claimed_where_a_rate_is_undefined(cases):
    y = cases.y * (cases.groups.of_row == 1)
    text = said(cases, y * 0 + cases.decisions, y=y)
    assert "no win can be claimed" in text and "'female' has no row with repaid = yes" in text
    groups = np.where((cases.y == 0) & (np.arange(len(cases)) < 20), 2, cases.groups.of_row)
    three = replace(cases, groups=replace(cases.groups, names=["female", "male", "other"]))
    text = said(three, cases.y, past=(groups == 0) * 1, groups=groups)
    assert "No win is claimed for 'other'" in text and "mostly chance" in text
