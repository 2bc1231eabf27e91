"""RuleClassifier as its users meet it, against closed forms, brute force and fairlearn."""

import itertools
import zipfile

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import demographic_parity_difference, demographic_parity_ratio
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import frwo
from frwo import FrwoWarning, InputError, RuleClassifier
from frwo.measures import Measure, losses
from tests.classifiers.test_privacy import IDS, N, saved
from tests.classifiers.test_privacy import TABLE as NOTES
from tests.classifiers.test_privacy import Y as NOTED
from tests.classifiers.test_scikit_learn import PREPARE, SCALED, X, Y, Z
from tests.test_docs import block


def people(n_rows, seed):
    """Two equal groups. Group 1 is 0.8 higher in skill, and 1.5 in a proxy that is no help."""
    rng = np.random.default_rng(seed)
    z = rng.integers(2, size=n_rows)
    x = rng.normal(size=(n_rows, 2)) + z[:, None] * [0.8, 1.5]
    y = (rng.random(n_rows) < expit(2 * x[:, 0] - 1)).astype(int)
    return pd.DataFrame(x, columns=["skill", "proxy"]), y, z


TRAIN, NEW = people(6000, 0), people(100_000, 1)
LABEL_CHANCE = expit(2 * NEW[0]["skill"] - 1).to_numpy()
GROUP_CHANCE = expit(NEW[0] @ [0.8, 1.5] - (0.8**2 + 1.5**2) / 2).to_numpy()


def fitted(*base, rows=TRAIN, given=None, **settings):
    x, y, z = rows
    return RuleClassifier(*base, **settings).fit(x, y, sensitive_features=z, **given or {})


def true_losses(decisions, *names):
    if isinstance(decisions, RuleClassifier):
        decisions = decisions.predict(NEW[0], sensitive_features=NEW[2])
    return losses(NEW[1], decisions, sensitive_features=NEW[2], names=names)


def least_error(gap, group_chance=GROUP_CHANCE):
    """The error of the Bayes rule with this gap in selection rates (Menon and Williamson)."""

    def decide(tilt):
        return (LABEL_CHANCE - tilt * (group_chance - 0.5) > 0.5).astype(int)

    def excess(tilt):
        return decide(tilt)[NEW[2] == 1].mean() - decide(tilt)[NEW[2] == 0].mean() - gap

    return true_losses(decide(brentq(excess, -1, 3, xtol=1e-4)), "Acc")[0]


@pytest.fixture(scope="module")
def limited():
    return fitted(limits={"DemPar": 0.05})


@pytest.fixture(scope="module", params=[None, SCALED], ids=["trees", "linear"])
def on_loans(request):
    return RuleClassifier(request.param, limits={"DemPar": 0.1}).fit(X, Y, sensitive_features=Z)


def test_a_limit_holds_on_new_rows_at_nearly_the_least_error(limited):
    gap = demographic_parity_difference(NEW[1], limited.predict(NEW[0]), sensitive_features=NEW[2])
    assert limited.limits_met_ and gap <= 0.05
    assert limited.held_out_losses_["DemPar"] < 0.035 < limited.upper_bounds_["DemPar"] <= 0.05
    assert true_losses(limited, "Acc")[0] < least_error(gap) + 0.01


def test_a_cut_off_for_each_group_reaches_the_bayes_rule_that_sees_groups():
    rule = fitted(group_use="decision", limits={"DemPar": 0.05})
    error, gap = true_losses(rule, "Acc", "DemPar")
    assert gap <= 0.05 and error < least_error(gap, NEW[2]) + 0.006
    assert list(rule.threshold_) == [0, 1, None] and rule.threshold_[0] < rule.threshold_[1]
    x, groups = NEW[0][:3], [0, 1, None]
    cuts = rule.reasons(x).sum(axis=1) - rule.decision_function(x, sensitive_features=groups)
    assert cuts.tolist() == pytest.approx(list(rule.threshold_.values()))
    with pytest.raises(InputError, match="pass sensitive_features here too"):
        rule.predict(x)
    with pytest.raises(InputError, match="group 7 did not occur"):
        rule.predict(x, sensitive_features=[0, 1, 7])


def test_a_linear_rule_is_as_accurate_as_fairlearns_mixture():
    rule = fitted(LogisticRegression(), limits={"DemPar": 0.05})
    bound = DemographicParity(difference_bound=rule.held_out_losses_["DemPar"] / 2)
    peer = ExponentiatedGradient(LogisticRegression(), bound)
    peer.fit(*TRAIN[:2], sensitive_features=TRAIN[2])
    error, gap = true_losses(rule, "Acc", "DemPar")
    assert gap <= 0.05 and error < true_losses(peer.predict(NEW[0], random_state=0), "Acc") + 0.005


def test_a_linear_base_model_with_no_limit_is_kept_as_it_is():
    rule, model = fitted(LogisticRegression(), limits={}), LogisticRegression().fit(*TRAIN[:2])
    x = NEW[0][:500]
    expected = (x - TRAIN[0].mean()) * model.coef_[0] / 4
    assert np.allclose(rule.reasons(x), expected, atol=0.005)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("measure", "limit"),
    [
        ("ImpactRatio", 0.2),
        ("EqOdds", 0.08),
        ("FNR_Z0", 0.6),
        (Measure("WorstMiss", "worst", "fn / (fn + tp)"), 0.15),
        (Measure("Precision", "overall", "tp / (tp + fp)"), 0.1),
        (Measure("FomGap", "gap", "fn / (fn + tn)"), 0.06),
    ],
    ids=str,
)
def test_every_kind_of_measure_can_be_limited(measure, limit):
    assert true_losses((LABEL_CHANCE > 0.5) * 1, measure) > limit
    samples = (people(6000, seed) for seed in (0, 2, 3))
    rules = [fitted(LogisticRegression(), rows=rows, limits={measure: limit}) for rows in samples]
    assert all(rule.limits_met_ for rule in rules)
    # The bound is one of 95%, so a sample may miss it, but only narrowly.
    _, second, worst = sorted(true_losses(rule, measure)[0] for rule in rules)
    assert second <= limit and worst <= 1.1 * limit
    # A rule gives up no more than it must.
    assert max(rule.upper_bounds_[str(measure)] for rule in rules) > 0.8 * limit


def test_a_users_measure_can_be_limited_by_its_name():
    miss = Measure("Miss", "overall", "fn / (fn + tp)")
    rule = fitted(LogisticRegression(), measures=[miss], limits={"Miss": 0.05})
    assert 0.03 < true_losses(rule, miss) <= 0.05


def test_intersecting_groups_are_all_held():
    def bands(x, z):
        return pd.DataFrame({"z": z, "band": np.digitize(x["noise"], [-0.5, 0.5])})

    train, new = (
        x.assign(noise=np.random.default_rng(2).normal(size=len(x))) for x in (TRAIN[0], NEW[0])
    )
    rows = train, TRAIN[1], bands(train, TRAIN[2])
    rule = fitted(LogisticRegression(), rows=rows, limits={"ImpactRatio": 0.2})
    decided, groups = rule.predict(new), bands(new, NEW[2])
    assert len(rule.groups_) == 6 and rule.limits_met_ and np.mean(decided != NEW[1]) < 0.3
    assert demographic_parity_ratio(NEW[1], decided, sensitive_features=groups) >= 0.8


@pytest.mark.parametrize("costs", [{"fp": 1, "fn": 4}, (1, 4)], ids=["mapping", "pair"])
def test_costs_put_the_cut_off_where_the_bayes_rule_has_it(costs):
    decided = fitted(LogisticRegression(), costs=costs).predict(NEW[0])
    assert np.mean(decided == (LABEL_CHANCE > 1 / 5)) > 0.96


def past_decisions(x, seed):
    """A decision-maker who judges skill roughly, and leans on the proxy."""
    noise = np.random.default_rng(seed).normal(size=len(x))
    return (x["skill"] + 0.2 * x["proxy"] + noise > 0.8).to_numpy().astype(int)


def test_a_noisy_decision_maker_is_beaten_on_every_measure_at_their_own_rate():
    names, past = ["Acc", "DemPar", "EqOpp", "FPRPar"], past_decisions(TRAIN[0], 5)
    rule = fitted(measures=names, selection_rate="past", given={"demonstrations": past})
    assert rule.predict(TRAIN[0]).mean() == pytest.approx(past.mean(), abs=0.001)
    assert (true_losses(rule, *names) < true_losses(past_decisions(NEW[0], 6), *names) - 0.02).all()


def test_a_selection_rate_and_a_limit_hold_together():
    rule = fitted(LogisticRegression(), limits={"DemPar": 0.04}, selection_rate=0.2)
    assert rule.predict(NEW[0]).mean() == pytest.approx(0.2, abs=0.015)
    assert rule.limits_met_ and true_losses(rule, "DemPar") <= 0.04


# Four kinds of applicant. Each line counts a kind's rows by group, and then by label.
KINDS = np.array([[[90, 10], [9, 1]], [[24, 36], [4, 6]], [[11, 9], [44, 36]], [[2, 8], [10, 90]]])


def table_of_kinds(scale=20):
    kind, z, y = np.repeat(list(np.ndindex(4, 2, 2)), scale * KINDS.ravel(), axis=0).T
    return pd.DataFrame({"kind": np.array(list("abcd"))[kind]}), y, z


def every_rule(kinds):
    for chosen in itertools.product([0, 1], repeat=4):
        yield kinds["kind"].map(dict(zip("abcd", chosen, strict=True))).to_numpy()


@pytest.mark.filterwarnings("ignore:.*no better than chance")
@pytest.mark.parametrize(
    "limits", [{}, {"DemPar": 0.25}, {"DemPar": 0.12}, {"EqOpp": 0.15}, {"FPRPar": 0.08}], ids=str
)
def test_the_rule_is_the_best_of_all_on_a_table_of_four_kinds(limits):
    x, y, z = rows = table_of_kinds()
    tried = [losses(y, d, sensitive_features=z, names=["Acc", *limits]) for d in every_rule(x)]
    best = min(error for error, *others in tried if (others <= np.array([*limits.values()])).all())
    rule = fitted(rows=rows, limits=limits)
    assert rule.limits_met_ and 1 - rule.score(x, y) == pytest.approx(best)


def test_with_no_aim_given_the_sum_of_losses_is_the_least_of_all_useful_rules():
    x, y, z = rows = table_of_kinds()
    names = ["Acc", "EqOpp", "FPRPar"]
    tried = np.array(
        [losses(y, d, sensitive_features=z, names=["BalAcc", *names]) for d in every_rule(x)]
    )
    useful = tried[tried[:, 0] <= (tried[:, 0].min() + 0.5) / 2, 1:]
    found = losses(
        y, fitted(rows=rows, measures=names).predict(x), sensitive_features=z, names=names
    )
    assert found.sum() == pytest.approx(useful.sum(axis=1).min())


@pytest.mark.parametrize(
    ("n_rows", "limits", "words"),
    [
        (2000, {"Acc": 0.05}, "0.05 on Acc is not met"),
        (400, {"DemPar": 0.03}, "not shown to be met.*could be"),
        (50, {"DemPar": 0.3}, "no rows are held out"),
    ],
)
def test_a_limit_that_is_not_shown_to_hold_is_reported(n_rows, limits, words):
    with pytest.warns(FrwoWarning, match=words):
        rule = fitted(LogisticRegression(), rows=people(n_rows, 0), limits=limits)
    assert not rule.limits_met_ and true_losses(rule, "Acc") < 0.35


def test_a_limit_on_a_rate_that_a_group_lacks_is_not_met():
    x, y, z = people(1000, 0)
    with pytest.warns(FrwoWarning, match="group 0 has no positive labels"):
        assert not fitted(
            LogisticRegression(), rows=(x, y * z, z), limits={"EqOpp": 0.1}
        ).limits_met_


def test_a_tiny_group_does_not_steer_the_rule_and_is_named():
    x, y, z = people(2000, 0)
    with pytest.warns(FrwoWarning) as caught:
        rows = x, y, np.where(np.arange(2000) < 3, 2, z)
        rule = fitted(LogisticRegression(), rows=rows, limits={"DemPar": 0.1})
    assert "left out the groups [2]" in str(caught[-1].message) and not rule.limits_met_
    assert (true_losses(rule, "Acc", "DemPar") < [0.27, 0.1]).all()


def test_a_constant_rule_is_never_silent():
    x, y, z = people(2000, 0)
    with pytest.warns(FrwoWarning, match="everyone alike"):
        fitted(LogisticRegression(), rows=(x, y, z), limits={"PR_Z0": 0.01, "PR_Z1": 0.01})
    with pytest.warns(FrwoWarning, match="everyone alike"):
        RuleClassifier().fit(np.ones((200, 2)), y[:200])


def test_tied_scores_that_miss_the_selection_rate_are_reported():
    with pytest.warns(FrwoWarning, match="and not 10.0%"):
        fitted(rows=table_of_kinds(2), selection_rate=0.1)


def test_rows_of_unknown_group_count_in_the_error_and_in_no_gap():
    x, y, z = table_of_kinds(5)
    # These rows turn the majority of kind b, and would widen any gap that they were part of.
    x = pd.concat([x, pd.DataFrame({"kind": ["b"] * 900})], ignore_index=True)
    y, groups = np.append(y, [0] * 900), [*np.array(["f", "m"])[z], *[None, np.nan, " "] * 300]
    rule = fitted(rows=(x, y, groups), limits={})
    decided = rule.predict(x)
    assert rule.groups_ == ["f", "m"] and set(x["kind"][decided == 1]) == {"d"}
    gap = demographic_parity_difference(y[: len(z)], decided[: len(z)], sensitive_features=z)
    assert rule.held_out_losses_["DemPar"] == pytest.approx(gap)
    assert rule.held_out_losses_["Acc"] == pytest.approx(np.mean(decided != y))


@pytest.mark.parametrize("base", [None, SCALED], ids=["trees", "linear"])
def test_weights_move_the_rule_as_they_move_the_bayes_rule(base):
    weights = np.where(TRAIN[1], 400.0, 100.0)
    rule = fitted(base, limits={}, given={"sample_weight": weights})
    assert np.mean(rule.predict(NEW[0]) == (LABEL_CHANCE > 1 / 5)) > 0.95


def test_rows_of_no_weight_are_as_if_absent():
    x, y, z = people(600, 0)
    kept = np.arange(600) % 3 > 0
    weighted = fitted(rows=(x, y, np.where(kept, z, 9)), given={"sample_weight": kept})
    absent = fitted(rows=(x[kept], y[kept], z[kept]))
    assert np.array_equal(weighted.decision_function(x), absent.decision_function(x))


class Remembering(ClassifierMixin, BaseEstimator):
    """It knows the label of anyone whom it has met, and guesses for the rest."""

    def fit(self, x, y):
        self.known_, self.classes_ = dict(zip(x[:, 0], y, strict=True)), np.array([0, 1])
        return self

    def predict_proba(self, x):
        chance = np.array([self.known_.get(key, 0.5) for key in x[:, 0]])
        return np.column_stack([1 - chance, chance])


@pytest.mark.filterwarnings("ignore::frwo.FrwoWarning")
def test_a_persons_rows_are_held_out_together_and_count_once_in_the_noise():
    ids = np.repeat(np.arange(100), 20)
    x, y = ids[:, None] * 1.0, np.random.default_rng(0).integers(2, size=100)[ids]
    by_row, by_person = (
        RuleClassifier(Remembering(), limits={"Acc": 1}).fit(x, y, row_ids=given)
        for given in (None, ids)
    )
    error = by_person.held_out_losses_["Acc"]
    assert by_row.held_out_losses_["Acc"] < 0.1 and error > 0.25
    allowance = 1.645 * np.sqrt(error * (1 - error) / 40)
    assert by_person.upper_bounds_["Acc"] - error == pytest.approx(allowance, rel=0.05)


def test_a_large_table_is_judged_on_one_share_of_its_rows():
    rule = fitted(LogisticRegression(), rows=people(45_000, 3), limits={"DemPar": 0.03})
    assert len(rule.held_out_.components) == 18_000
    assert rule.limits_met_ and 0.005 < true_losses(rule, "DemPar") <= 0.03


def test_the_rule_ignores_groups_when_deciding_even_as_a_column(limited):
    x, y, z = people(1000, 0)
    assert np.array_equal(limited.predict(x, sensitive_features=1 - z), limited.predict(x))
    with pytest.warns(FrwoWarning, match=r"\['sex'\] only say what the group is"):
        rule = fitted(rows=(x.assign(sex=np.where(z, "f", "m")), y, z))
    assert np.array_equal(*(rule.decision_function(x.assign(sex=sex)) for sex in "fm"))


def test_a_persons_score_does_not_depend_on_the_batch(on_loans):
    scores, reasons = on_loans.decision_function(X), on_loans.reasons(X)
    assert np.array_equal(on_loans.decision_function(X[::-1]), scores[::-1])
    for row in range(0, len(X), 97):
        assert on_loans.decision_function(X.iloc[[row]])[0] == scores[row]
        assert on_loans.reasons(X.iloc[[row]]).equals(reasons.iloc[[row]])


def test_reasons_add_up_to_the_score_with_gaps_and_new_text(on_loans):
    new = X[:200].set_axis(range(1000, 1200))
    new.loc[1003, "town"], new.loc[1004, "age"], new.loc[1005, "town"] = "Graz", np.nan, None
    reasons = on_loans.reasons(new)
    assert reasons.index.equals(new.index) and reasons.columns.equals(new.columns)
    assert np.allclose(reasons.sum(axis=1), on_loans.decision_function(new) + on_loans.threshold_)
    assert np.array_equal(on_loans.predict(new) == "yes", on_loans.decision_function(new) > 0)


def test_main_reasons_word_the_strongest_pushes(on_loans):
    rows = X[:150]
    for toward, sign in [(None, 1), ("yes", -1)]:
        words = on_loans.main_reasons(rows, 4, toward=toward)
        for row, pushes in (sign * on_loans.reasons(rows)).iterrows():
            names = pushes[pushes < 0].sort_values().index
            assert [w.split(" ")[0] for w in words.loc[row]] == [*names, *[""] * (4 - len(names))]
            for name, phrase in zip(names, words.loc[row], strict=False):
                value = rows.at[row, name]
                text = str(value).removesuffix(".0")
                assert phrase == (f"{name} is missing" if pd.isna(value) else f"{name} = {text}")


def test_importance_goes_to_the_column_that_matters_and_to_a_proxy_that_is_used(limited):
    plain = fitted(rows=people(2000, 0), limits={}).feature_importances_
    assert plain.sum() == pytest.approx(1) and plain[0] > 0.85
    assert limited.feature_importances_[1] > 0.2


def test_the_frontier_follows_the_bayes_frontier(limited):
    frontier = limited.frontier("DemPar", 6)
    chosen, others = frontier[frontier["chosen"]].squeeze(), frontier[~frontier["chosen"]]
    assert (chosen["loss"], chosen["changed"]) == (limited.held_out_losses_["DemPar"], 0)
    assert len(others) >= 5 and others["loss"].max() > 0.25 and others["loss"].min() < 0.02
    assert others["error"].is_monotonic_increasing and others["changed"].iloc[0] > 0.1
    assert others["error"].tolist() == pytest.approx([*map(least_error, others["loss"])], abs=0.02)


@pytest.mark.parametrize(
    "base",
    [
        RandomForestClassifier(10, min_samples_leaf=20),
        make_pipeline(StandardScaler(), LinearSVC()),
        make_pipeline(StandardScaler(), KNeighborsClassifier(50)),
        make_pipeline(PREPARE, LogisticRegression(class_weight={"yes": 1, "no": 2})),
        FrozenEstimator(make_pipeline(PREPARE, LogisticRegression()).fit(X[1000:], Y[1000:])),
    ],
    ids=["forest", "no probabilities", "neighbours", "own coding", "frozen"],
)
def test_any_base_model_gives_exact_reasons_and_a_file_of_plain_data(base, tmp_path):
    rule = RuleClassifier(base, limits={}).fit(X[:1000], Y[:1000], sensitive_features=Z[:1000])
    peer = make_pipeline(PREPARE, LogisticRegression()).fit(X[:1000], Y[:1000])
    assert rule.score(X[1000:], Y[1000:]) > peer.score(X[1000:], Y[1000:]) - 0.04
    assert np.allclose(rule.reasons(X).sum(axis=1), rule.decision_function(X) + rule.threshold_)
    frwo.save_model(rule.set_params(estimator=None), tmp_path / "rule.frwo")
    with zipfile.ZipFile(tmp_path / "rule.frwo") as zipped:
        assert b'"module"' not in zipped.read("records.json")
    assert frwo.load_model(tmp_path / "rule.frwo").reasons(X).equals(rule.reasons(X))


def test_a_base_model_that_takes_no_weights_is_named():
    x, y, _ = people(300, 0)
    with pytest.warns(FrwoWarning, match="KNeighborsClassifier takes no sample_weight"):
        RuleClassifier(KNeighborsClassifier(20)).fit(x, y, sample_weight=1 + y)


def test_a_saved_rule_decides_alike_and_holds_nothing_of_one_person(tmp_path):
    rule = RuleClassifier(
        group_use="decision", limits={Measure("Miss", "worst", "fn/(fn+tp)"): 0.9}
    )
    groups = np.arange(N) % 2
    rule.fit(NOTES, NOTED, sensitive_features=groups, row_ids=IDS)
    text, arrays = saved(rule, tmp_path)
    assert "common" in text and not [
        word for word in ("quartet", "solo", "regular") if word in text
    ]
    assert not any(N in array.shape for array in arrays) and '"module"' not in text
    loaded = frwo.load_model(tmp_path / "model.frwo")
    both = (each.decision_function(NOTES, sensitive_features=groups) for each in (rule, loaded))
    assert np.array_equal(*both)
    with pytest.raises(InputError, match="holds no rows"):
        loaded.frontier()


@pytest.mark.parametrize(
    ("settings", "given", "words"),
    [
        ({"group_use": "never"}, {}, "group_use cannot be 'never'"),
        ({"estimator": "forest"}, {}, "must be a scikit-learn classifier"),
        ({"limits": 0.02}, {}, "limits must be a mapping"),
        ({"limits": {"DemPar": 2}}, {}, r"limits\['DemPar'\] must be a number from 0 to 1"),
        ({"limits": {"Dempar": 0.1}}, {}, "Did you mean 'DemPar'"),
        ({"limits": {"DemPar": 0.1}}, {"sensitive_features": None}, "there is only one"),
        ({"measures": []}, {}, "measures must be a list that is not empty"),
        ({"costs": {"fp": 1}}, {}, "a false positive and a false negative"),
        ({"costs": (1, 0)}, {}, r"costs\[1\] must be a number above 0"),
        ({"selection_rate": 30}, {}, "a share above 0 and below 1"),
        ({"selection_rate": "past"}, {}, "Pass demonstrations"),
        ({"selection_rate": "past"}, {"demonstrations": ["no"] * len(X)}, "all alike"),
        ({}, {"demonstrations": [1] * len(X)}, "demonstrations holds 1"),
        ({}, {"sensitive_features": [None] * len(X)}, "missing in every row"),
        ({}, {"sensitive_features": [0, 1]}, "sensitive_features has 2"),
        ({}, {"sample_weight": Y == "yes"}, "Only one class has any sample_weight"),
        ({}, {"row_ids": np.where(Y == "yes", -1, np.arange(len(X)))}, "too few people"),
    ],
)
def test_bad_input_is_explained(settings, given, words):
    with pytest.raises(InputError, match=words):
        RuleClassifier(**settings).fit(X, Y, **{"sensitive_features": Z} | given)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("base", [None, LogisticRegression()], ids=["trees", "linear"])
def test_scikit_learns_own_checks_pass_with_none_excused(base):
    results = check_estimator(RuleClassifier(base), on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 50


def test_groups_and_weights_are_routed_through_cross_validation():
    x, y, z = people(1500, 0)
    with sklearn.config_context(enable_metadata_routing=True):
        rule = RuleClassifier(SCALED, group_use="decision", limits={"DemPar": 0.15})
        rule.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        given = {"sensitive_features": z, "sample_weight": 1 + z}
        assert cross_val_score(rule, x, y, cv=2, params=given, error_score="raise").min() > 0.7


def test_the_manuals_example_runs():
    names = {}
    exec(block("rule.md", "python"), names)
    assert names["rule"].limits_met_
