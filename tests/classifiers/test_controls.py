"""The controls, and that those of the rule have the rule's very base model."""

import numpy as np
import pandas as pd
import pytest
from fairlearn.postprocessing import ThresholdOptimizer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression

from frwo import RuleClassifier
from frwo.classifiers.base import Rows
from frwo.classifiers.controls.boosting import BoostingClassifier, BoostingPostProcessingClassifier
from frwo.classifiers.controls.constant import ConstantClassifier
from frwo.classifiers.controls.reduction import ReductionClassifier
from frwo.classifiers.controls.unconstrained import UnconstrainedClassifier
from frwo.classifiers.rule.chances import Learner
from frwo.core.reuse import Memo, reusing

pytestmark = pytest.mark.filterwarnings("ignore::frwo.FrwoWarning")
CONSTRAINTS = ["demographic_parity", "equalized_odds"]


def people(n=400, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.integers(2, size=n)
    skill = rng.normal(size=n) + z
    X = pd.DataFrame({"skill": skill, "town": rng.choice(list("abc"), n)})
    X.loc[::9, "skill"] = np.nan
    return X, (skill + rng.normal(size=n) > 0.5).astype(int), z, np.arange(n)


def fit_rule(X, y, z, ids, past=None, **settings):
    rule = RuleClassifier(random_state=7, **settings)
    return rule.fit(X, y, sensitive_features=z, demonstrations=past, row_ids=ids)


def fit_controls(X, y, z, ids):
    """The bare base model, and its post-processing, whose X has the group as in the study."""
    bare = BoostingClassifier(7).fit(X, y, sensitive_features=z, row_ids=ids)
    post = [
        BoostingPostProcessingClassifier(c, 7).fit(X.assign(z=z), y, z, ids) for c in CONSTRAINTS
    ]
    return bare, *post


@pytest.fixture
def fitted(monkeypatch):
    """Every base model that is fitted, with the people that it learned from."""
    calls, fit_label = [], Learner.fit_label

    def recording(self, sample):
        calls.append((fit_label(self, sample), sample.outcomes.people))
        return calls[-1][0]

    monkeypatch.setattr(Learner, "fit_label", recording)
    return calls


@pytest.mark.parametrize(("y", "label"), [([0, 1, 1], 1), ([0, 0, 1], 0), ([0, 1], 0)])
def test_the_constant_rule_gives_everyone_the_commoner_label(y, label):
    model, X = ConstantClassifier().fit(np.eye(len(y)), y), people(5)[0]
    assert model.predict(X).tolist() == [label] * 5
    assert model.predict_proba(X)[:, 1].tolist() == [np.mean(y)] * 5


@pytest.mark.parametrize("n_rows", [50, 400])
def test_the_controls_have_the_very_scores_of_the_rules_base_model(fitted, n_rows):
    X, y, z, ids = people(n_rows)
    rule, new = fit_rule(X, y, z, ids // 2), people(seed=1)[0]
    rows = Rows(rule.coder_.codes(new), np.zeros(len(new), dtype=int))
    expected = np.mean([model.chance(rows) for model, _ in fitted], axis=0)
    bare, *post = fit_controls(X, y, z, ids // 2)
    for base in (bare, *(each.base_ for each in post)):
        assert np.array_equal(base.predict_proba(new)[:, 1], expected)
    assert np.array_equal(bare.predict(new), expected > 0.5) and np.ptp(expected) > 0.5


def test_held_out_scores_are_of_the_rules_folds_and_from_models_that_never_saw_them(fitted):
    X, y, z, ids = people()
    bare = BoostingClassifier(7).fit(X, y, sensitive_features=z)
    rows, expected = Rows(bare.coder_.codes(X), z), np.full(len(y), np.nan)
    for model, learned_from in fitted:
        unseen = np.setdiff1d(ids, learned_from)
        expected[unseen] = model.chance(rows.take(unseen))
    assert sorted(bare.held_out_.people) == ids.tolist()
    assert np.array_equal(bare.held_out_scores_, expected[bare.held_out_.people])
    assert np.array_equal(bare.held_out_.people, fit_rule(X, y, z, ids).held_out_.outcomes.people)


def test_rows_that_many_people_share_are_not_parted_by_their_folds():
    X, y, z, _ = people()
    X = X[["skill"]].round()
    bare = BoostingClassifier(7).fit(X, y, sensitive_features=z)
    held = X.iloc[bare.held_out_.people]
    is_common = held.groupby("skill", dropna=False).transform("size").to_numpy() >= 20
    is_pooled = bare.held_out_scores_ == bare.predict_proba(held)[:, 1]
    assert np.array_equal(is_pooled, is_common) and 0 < is_common.mean() < 1


def test_a_worker_fits_the_base_model_once_and_no_result_changes(fitted, monkeypatch):
    X, y, z, ids = people()
    experts = [np.where(ids % 4, y, 1 - y), np.where(ids % 3, y, z)]

    def all_scores():
        scores = [fit_rule(X, y, z, ids, past).decision_function(X) for past in experts]
        bare, *post = fit_controls(X, y, z, ids)
        chances = [bare.predict_proba(X), *(each.predict_proba(X, z) for each in post)]
        return np.column_stack([*scores, *chances])

    alone, n_folds = all_scores(), 5
    assert len(fitted) == 5 * n_folds and not np.array_equal(alone[:, 0], alone[:, 1])
    fitted.clear()
    group_fits, fit_groups = [], Learner.fit_groups
    monkeypatch.setattr(Learner, "fit_groups", lambda *a: group_fits.append(1) or fit_groups(*a))
    with reusing(Memo()):
        assert np.array_equal(all_scores(), alone)
        assert len(fitted) == len(group_fits) == n_folds
        other = BoostingClassifier(7).fit(X, 1 - y, sensitive_features=z)
        assert np.corrcoef(other.predict_proba(X)[:, 1], alone[:, 3])[0, 1] < -0.9


def test_frozen_base_models_with_equal_settings_are_not_taken_for_each_other():
    X, y, z, ids = people()
    x = X[["skill"]].fillna(0).to_numpy()
    frozen = [FrozenEstimator(LogisticRegression().fit(x, labels)) for labels in (y, 1 - y)]
    with reusing(Memo()):
        first, second = (fit_rule(x, y, z, ids, estimator=model, limits={}) for model in frozen)
    assert np.corrcoef(first.decision_function(x), second.decision_function(x))[0, 1] < 0


class GivenScores(LogisticRegression):
    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])


@pytest.mark.parametrize("constraint", CONSTRAINTS)
def test_post_processing_is_fairlearns_on_the_held_out_scores(constraint):
    X, y, z, ids = people(1000)
    model = BoostingPostProcessingClassifier(constraint).fit(X, y, z, ids)
    scores, held = model.base_.held_out_scores_[:, None], model.base_.held_out_
    reference = ThresholdOptimizer(
        estimator=GivenScores().fit(scores, held.y),
        constraints=constraint,
        prefit=True,
        predict_method="predict_proba",
    ).fit(scores, held.y, sensitive_features=held.groups)
    # Where points of a hull lie on one line, two mixtures are equally good. Their rates are equal.
    theirs = reference._pmf_predict(scores, sensitive_features=held.groups)[:, 1]
    ours = model.rule_.chance(scores[:, 0], held.groups)
    assert np.bincount(held.cells, ours) == pytest.approx(np.bincount(held.cells, theirs))
    new, _, new_z, new_ids = people(4000, seed=1)
    expected = model.rule_.chance(model.base_.predict_proba(new)[:, 1], new_z)
    assert np.array_equal(model.predict_proba(new, new_z)[:, 1], expected)
    assert_drawn_from(expected, model.predict(new, new_z, new_ids))


def assert_drawn_from(chance, decisions):
    assert decisions[chance == 1].all() and not decisions[chance == 0].any()
    assert abs(np.sum(decisions - chance)) <= 4 * np.sqrt(np.sum(chance * (1 - chance))) + 1e-9


def test_the_forests_controls_give_the_probabilities_that_they_decide_by():
    X, y, z, ids = people(200)
    X = X[["skill"]].fillna(0)
    forest, x = RandomForestClassifier(5, max_depth=2, random_state=0), X.to_numpy()
    bare = UnconstrainedClassifier(forest).fit(X, y, z, ids)
    assert bare.predict_proba(X, z) == pytest.approx(forest.fit(x, y).predict_proba(x))
    assert np.array_equal(bare.predict(X, z), forest.predict(x))
    mixture = ReductionClassifier(forest).fit(x, y, z)
    assert mixture.predict_proba(x) == pytest.approx(mixture.reduction_._pmf_predict(x))
    assert_drawn_from(mixture.predict_proba(x)[:, 1], mixture.predict(x, ids))
