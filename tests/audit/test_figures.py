"""The audit's numbers, against plain oracles."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from fairlearn.metrics import MetricFrame, false_negative_rate, selection_rate

from frwo.audit.evaluation.audit import Audit, run_audit
from frwo.audit.evaluation.comparison import FOREST, MODEL, PAST, Comparison
from frwo.audit.evaluation.folds import NEVER_HELD_OUT, draw_folds, fit_fold
from frwo.audit.models.estimators import find_technique
from frwo.audit.models.fitting import FitOptions, TableFitter
from frwo.audit.page import sentences
from frwo.audit.page.tables import group_table, loss_tables
from frwo.data.labelled import Roles, read_labelled_table
from frwo.measures.bounds import loss_bounds
from frwo.measures.catalog import DEFAULT_MEASURES, PAPER_LOSSES
from frwo.measures.counts import confusion_counts, losses_from_counts
from tests.loans import loans

ROLES = Roles("repaid", "yes", ("sex",), "yes", "approved", "yes", "client")
OPTIONS = FitOptions(find_technique("frwo"), ("BalAcc", *DEFAULT_MEASURES))
QUICK = replace(OPTIONS, technique=find_technique("post-proc-dp"))


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    path = tmp_path_factory.mktemp("loans") / "loans.csv"
    loans(1500).to_csv(path, index=False)
    return read_labelled_table(path, ROLES)


@pytest.fixture(scope="module")
def audit(cases):
    return run_audit(cases, OPTIONS)


@pytest.mark.parametrize("seed", range(12))
def test_bounds_hold_every_way_that_the_unseen_outcomes_could_fall(seed):
    rng, names = np.random.default_rng(seed), [*PAPER_LOSSES, "AccPar", "BalAcc", "TPR_Z1"]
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


def test_losses_and_group_rates_are_fairlearns(cases, audit):
    rows = audit.rows
    assert list(audit.decisions) == [PAST, MODEL, FOREST]
    assert np.array_equal(audit.decisions[PAST], cases.decisions[rows])
    for name, decided in audit.decisions.items():
        frame = MetricFrame(
            metrics={"DemPar": selection_rate, "EqOpp": false_negative_rate},
            y_true=cases.y[rows],
            y_pred=decided.astype(int),
            sensitive_features=cases.groups.of_row[rows],
        )
        for measure, gap in frame.difference().items():
            assert audit.comparison.loss(name, measure).estimate == pytest.approx(gap)
        columns = {c.name: c.cells for c in group_table(cases, audit.comparison, name).columns}
        for heading, measure in {
            "Favourable decisions": "DemPar",
            "Wrongly unfavourable": "EqOpp",
        }.items():
            shown = [cell.text.split()[0] for cell in columns[heading]]
            assert shown == [f"{rate:.1%}" for rate in frame.by_group[measure]]


def test_the_other_outcome_as_the_favourable_one_turns_the_words_round(cases, audit):
    compared = audit.comparison
    usual, turned = (
        {
            c.name: c.cells
            for c in group_table(replace(cases, named_favourable=good), compared, PAST).columns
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
    compared = Comparison(y, z, 2, {PAST: past, MODEL: model}, ["Acc"], 0, np.arange(4000))
    for found, per_row in (
        (compared.loss(PAST, "Acc"), past != y),
        (compared.difference(PAST, "Acc"), (model != y) * 1 - (past != y)),
    ):
        assert found.estimate == pytest.approx(per_row.mean())
        assert found.high - found.estimate == pytest.approx(
            1.96 * per_row.std() / 4000**0.5, rel=0.1
        )


@pytest.mark.slow
@pytest.mark.parametrize(("n_groups", "slope"), [(2, 0), (6, 0), (12, 0), (2, 0.2), (6, 0.1)])
def test_intervals_cover_the_true_gaps_however_many_groups(n_groups, slope, monkeypatch):
    monkeypatch.setattr("frwo.measures.bootstrap.N_DRAWS", 500)
    rng, covered, repeats = np.random.default_rng(0), np.zeros(2), 60
    for repeat in range(repeats):
        y, z = rng.integers(2, size=2000), rng.integers(n_groups, size=2000)
        past, model = rng.random((2, 2000)) < [0.4 + slope * z / (n_groups - 1), z * 0 + 0.97]
        deciders = {PAST: past * 1, MODEL: model * 1}
        compared = Comparison(y, z, n_groups, deciders, ["DemPar"], repeat, np.arange(2000))
        gap, change = compared.loss(PAST, "DemPar"), compared.difference(PAST, "DemPar")
        covered += [gap.low <= slope <= gap.high, change.low <= -slope <= change.high]
        assert slope < 0.2 or change.high < 0
    assert (covered / repeats >= 0.9).all()


def test_every_row_is_judged_once_by_a_fit_that_it_cannot_reach(cases, audit):
    assert (np.sum([fold.rows for fold in audit.folds], axis=0) == 1).all()
    rows = audit.folds[2].rows
    features = cases.features.assign(income=cases.features["income"].where(~rows, -1e6))
    changed = replace(cases, features=features, decisions=cases.decisions ^ rows, y=cases.y ^ rows)
    (fold, model, _), (_, other, _) = (
        fit_fold(TableFitter(table, OPTIONS), rows) for table in (cases, changed)
    )
    assert np.array_equal(model.classifier.training_proba_, other.classifier.training_proba_)
    assert np.array_equal(model.classifier.search_curve_, other.classifier.search_curve_)
    assert np.array_equal(audit.decisions[MODEL][rows], fold.decisions)
    assert len(audit.model.classifier.training_proba_) == len(cases)


@pytest.mark.slow
@pytest.mark.parametrize("roles", [ROLES, replace(ROLES, id=None)], ids=["by id", "as copies"])
def test_knowing_a_person_from_their_other_rows_wins_nothing(tmp_path, roles):
    table = loans(100)
    table["repaid"] = np.random.default_rng(1).choice(["yes", "no"], 100)
    table.loc[table.index.repeat(30)].to_csv(tmp_path / "t.csv", index=False)
    options = replace(OPTIONS, technique=find_technique("forest-post-proc-dp"))
    audit = run_audit(read_labelled_table(tmp_path / "t.csv", roles), options)
    for decider in (MODEL, FOREST):
        error = audit.comparison.loss(decider, "Acc")
        # A hundred people give 0.5 give or take 0.1, however many rows each has.
        assert error.low < 0.5 < error.high and error.high - error.low > 0.15


def test_a_model_that_is_judged_on_gaps_alone_still_aims_to_be_right(cases):
    losses = run_audit(cases, replace(OPTIONS, measures=("DemPar",))).comparison.losses
    assert losses[MODEL]["Acc"].value < losses[PAST]["Acc"].value


def test_a_persons_rows_stay_together_and_every_group_is_fitted(cases):
    lone = replace(cases.groups, of_row=np.append([2, 2], cases.groups.of_row[2:]), names=[*"abc"])
    paired = replace(cases, ids=cases.ids.index.to_series() // 2, groups=lone)
    for seed in range(20):
        folds = draw_folds(paired, TableFitter(paired, QUICK).people, seed)
        assert np.array_equal(folds[::2], folds[1::2])
        assert np.flatnonzero(folds == NEVER_HELD_OUT).tolist() == [0, 1]


@pytest.mark.parametrize("is_clear", [True, False])
def test_on_a_large_table_one_fold_serves_if_it_settles_the_verdict(cases, monkeypatch, is_clear):
    monkeypatch.setattr("frwo.audit.evaluation.audit.LARGE_TABLE", len(cases))
    # Against decisions that are nearly always right, or else against the model's own.
    past = cases.y ^ (np.arange(len(cases)) % 20 == 0)
    if not is_clear:
        past = run_audit(cases, QUICK).model.decide(cases.features, cases.groups.of_row, cases.ids)[
            0
        ]
    monkeypatch.setattr("frwo.audit.evaluation.audit.filled_in_outcomes", lambda cases: None)
    audit = run_audit(replace(cases, decisions=past), QUICK)
    assert audit.outcome == ("not better" if is_clear else "cannot tell")
    assert audit.rows.sum() == (300 if is_clear else 1500)
    assert np.array_equal(audit.chances, TableFitter(cases, QUICK).decide(audit.model)[1])
    assert len(audit.model.classifier.training_proba_) == (1200 if is_clear else 1500)


def test_the_frontier_trades_error_for_the_gap(cases):
    shifted = replace(
        cases, y=cases.y * ((cases.groups.of_row == 1) | (cases.features["age"] < 28).to_numpy())
    )
    fitter = TableFitter(shifted, QUICK)
    folds = draw_folds(shifted, fitter.people, 0)
    fits = [fit_fold(fitter, folds == number)[0] for number in (0, 1)]
    own = Audit(shifted, QUICK, fitter.people, folds=fits)
    y, z = shifted.y[own.rows], shifted.groups.of_row[own.rows]
    (wide, accurate), *_, (narrow, costly) = own.frontiers["DemPar"]
    counts = confusion_counts(y, own.decisions[FOREST], z, 2)
    forest = losses_from_counts(counts, ["DemPar", "Acc"])
    assert [wide, accurate] == pytest.approx(forest, abs=0.06)
    assert narrow < 0.08 and wide > 0.15 and costly > accurate


def said(audit, model, measures=DEFAULT_MEASURES, **changes):
    """The audit's sentences, had the model made these decisions on a table with these changes."""
    fold = replace(audit.folds[0], rows=audit.rows, decisions=model)
    cases = replace(audit.table, **changes)
    fold = replace(
        fold,
        plain_decisions=model,
        whole_table_counts=np.zeros((len(cases.groups.names), 2, 2)),
    )
    other = Audit(cases, replace(OPTIONS, measures=measures), audit.people, audit.model, [fold])
    rows = [name for name, _ in loss_tables(other)[0].rows()]
    return " ".join([*sentences.answer(other), *sentences.limits(other), *rows])


def test_a_win_needs_every_measure(cases, audit):
    wrong = np.arange(len(cases)) % 2 * (cases.groups.of_row == 0)
    text = said(audit, cases.y, ("Acc", "EqOpp"), decisions=cases.decisions ^ wrong)
    assert text.startswith("The model is better than the past decisions.")
    assert said(audit, cases.decisions).startswith("We cannot tell whether the model is better")
    text = said(audit, np.where(cases.groups.of_row == 0, cases.y, cases.decisions))
    assert text.startswith("The model is not better than the past decisions.")
    assert "it is worse on the gap in accuracy" in text and "better on the error rate" in text


def test_a_model_that_decides_everyone_alike_is_not_better_on_any_choice_of_measures(cases, audit):
    y = cases.y * (np.arange(len(cases)) % 12 == 0)
    past = y ^ (np.arange(len(cases)) % 5 == 0)
    text = said(audit, y * 0, ("Acc", "DemPar"), decisions=past, y=y)
    assert "is not better" in text and "worse on the balanced error rate" in text
    assert f"It finds 0 of the {y.sum()} cases with repaid = yes" in text
    assert "clearly worse on the overall share of wrongly unfavourable decisions" in text
    assert "(BalAcc) \N{DAGGER}" not in text and "(EqOpp) \N{DAGGER}" in text
    assert "Take care" not in said(audit, cases.y)


def test_no_win_is_claimed_where_a_rate_is_undefined(cases, audit):
    groups = np.where((cases.y == 0) & (np.arange(len(cases)) < 20), 2, cases.groups.of_row)
    three = replace(cases.groups, of_row=groups, names=["female", "male", "other"])
    text = said(audit, cases.y, ("Acc", "EqOpp"), decisions=(groups == 0) * 1, groups=three)
    assert text.startswith("We cannot tell") and "cannot be measured" in text
    assert "'other' has none with repaid = yes" in text and "mostly chance" in text
