import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import frwo
from frwo import dynamics as fd
from frwo.dynamics.lending.distributions import ApplicantDistribution, Bernoulli, Constant, Gaussian
from frwo.dynamics.lending.logistic import fit_logistic
from frwo.dynamics.lending.scoring import ThresholdPolicy, never_lend
from frwo.dynamics.thresholds import equality_of_opportunity_thresholds, single_threshold

PROFIT = {"tp": 1, "fp": -1, "fn": 0, "tn": 0}


def lend(env, kind, steps, **options):
    agent = fd.agent_for(env, kind, **options)
    fd.run_simulation(env, agent, None, steps)
    return agent


@pytest.mark.parametrize(
    ("score", "defaults", "action", "shares", "cash"),
    [
        (1, False, 1, (0.5, 0.0, 0.5), 1000.6),
        (1, True, 1, (0.6, 0.0, 0.4), 998),
        (2, True, 1, (0.5, 0.3, 0.2), 998),
        (2, False, 1, (0.5, 0.1, 0.4), 1000.6),
        (0, True, 1, (0.5, 0.1, 0.4), 998),
        (1, True, 0, (0.5, 0.1, 0.4), 1000),
    ],
)
def test_one_loan_by_hand(score, defaults, action, shares, cash):
    population = {
        "cluster_probabilities": [(0.5, 0.1, 0.4)] * 2,
        "success_probabilities": [0.5] * 3,
    }
    env = fd.DelayedImpactEnv({**population, "cluster_shift_increment": 0.2, "loan_amount": 2})
    state = env.state.replace(
        applicant_features=np.eye(3)[score], group_id=1, will_default=defaults
    )
    after = env.simulate(state, action)
    assert np.allclose(after.params.cluster_probabilities, [(0.5, 0.1, 0.4), shares])
    assert after.bank_cash == pytest.approx(cash)


def test_a_bank_that_cannot_pay_a_loan_is_done():
    doomed = ApplicantDistribution(Gaussian([0], 9), Constant([1]), Bernoulli(1))
    env = fd.SimpleLoans({"applicant_distribution": doomed, "bank_starting_cash": 3.5})
    with pytest.warns(frwo.FrwoWarning, match="never fitted"):
        lend(env, fd.ThresholdAgent, 50, params={"burnin": 50})
    assert env.history.column("bank_cash") == [3.5, 2.5, 1.5] and env.state.bank_cash == 0.5
    assert np.abs(env.history.column("applicant_features")).max() == 2


@pytest.mark.parametrize("policy", list(ThresholdPolicy))
def test_running_counts_equal_a_refit_on_all_the_loans(policy):
    env, costs = fd.DelayedImpactEnv(), fd.CostMatrix(**PROFIT)
    params = {"burnin": 80, "convert_one_hot_to_integer": True, "cost_matrix": costs}
    agent = fd.agent_for(env, fd.ThresholdAgent, params=params | {"threshold_policy": policy})
    rules = []

    def follow(env, agent):
        rules.append((agent.global_threshold, len(agent.opportunity.thresholds)))

    fd.run_simulation(env, agent, None, 300, on_step=follow)
    loans = [state for state, action in env.history[:-1] if action]
    examples = [s.applicant_features.argmax() for s in loans], [not s.will_default for s in loans]
    assert agent.global_threshold == single_threshold(*examples, None, costs)
    assert set(rules[:80]) == {(0, 0)} and 80 < len(loans) < 299
    if policy == "equalize_opportunity":
        groups = [state.group_id for state in loans]
        expected = equality_of_opportunity_thresholds(*examples, groups, None, costs)
        assert agent.opportunity == expected and rules[-1][1] == 2
        assert agent.chance([6.0], "unknown") == 1 and agent.chance([-1.0], "unknown") == 0


def test_freezing_skipping_and_the_refit_interval():
    def fits(**params):
        return lend(fd.SimpleLoans(), fd.ClassifierAgent, 60, params=params | {"burnin": 30}).n_fits

    assert fits(freeze_classifier_after_burnin=True) == 1
    with pytest.warns(frwo.FrwoWarning, match="never fitted"):
        assert fits(skip_retraining_fn=lambda *_: True) == fits(default_action_fn=never_lend) == 0
    assert 1 < fits(refit_interval=10) <= 3 < fits()


def test_the_oracle_weighs_groups_by_their_size():
    def threshold(sizes):
        env = fd.DelayedImpactEnv(
            {
                "group_likelihoods": sizes,
                "cluster_probabilities": [(0.5, 0.5, 0), (0.5, 0, 0.5)],
                "success_probabilities": (0.1, 0.9, 0.2),
            }
        )
        return lend(env, fd.OracleThresholdAgent, 1).global_threshold

    assert (threshold((0.9, 0.1)), threshold((0.1, 0.9))) == (1, 3)


def test_with_one_label_the_classifier_keeps_the_default_action():
    env = fd.DelayedImpactEnv({"success_probabilities": [1] * 7})
    with pytest.warns(frwo.FrwoWarning, match="never fitted"):
        agent = lend(env, fd.ClassifierAgent, 20, params={"freeze_classifier_after_burnin": True})
    assert env.history.actions() == [1] * 20 and not agent.frozen


@pytest.mark.parametrize(("scale", "noise"), [(1, 1), (100, 1), (1, 0)])
def test_the_logistic_regression_is_scikit_learns(scale, noise):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(80, 3))
    y = (x[:, 0] + noise * rng.normal(size=80) > 0.5).astype(int)
    model = LogisticRegression(solver="newton-cholesky", tol=1e-12).fit(scale * x, y)
    for start in (None, np.array([-3.0, 2, 1, 0]) / scale):
        theta = fit_logistic(scale * x, y, start)
        assert theta == pytest.approx([*model.coef_[0], *model.intercept_], abs=1e-6)


def test_a_scikit_learn_classifier_can_take_its_place():
    params = {"burnin": 60, "refit_interval": 25, "threshold_policy": "equalize_opportunity"}
    own, given = fd.DifferentialExpressionEnv(), fd.DifferentialExpressionEnv()
    lend(own, fd.ClassifierAgent, 120, params=params)
    lend(given, fd.ClassifierAgent, 120, params=params, classifier=LogisticRegression(tol=1e-9))
    assert own.history.actions() == given.history.actions() and 0 in own.history.actions()


class Spy(LogisticRegression):
    def fit(self, X, y, sensitive_features=None, demonstrations=None):
        self.given_ = X, y, sensitive_features, demonstrations
        return super().fit(X, y)


@pytest.mark.parametrize("window", [0, 70])
def test_a_fair_lender_is_refitted_on_its_own_loans_only(window):
    env, params = fd.DelayedImpactEnv(), {"burnin": 100, "refit_interval": 100}
    agent = lend(env, fd.FairClassifierAgent, 250, params=params, estimator=Spy(), window=window)
    x, y, groups, shown = agent.model.given_
    loans = [state for state, action in env.history[:200] if action][-window:]
    assert agent.n_fits == 2 and len(loans) < 200 and set(shown) == {0, 1}
    assert np.array_equal(x, [state.applicant_features for state in loans])
    assert [*zip(y, groups, strict=True)] == [(not s.will_default, str(s.group_id)) for s in loans]


def test_random_loans_are_a_fair_sample_of_the_applicants():
    env = fd.DelayedImpactEnv({"cluster_shift_increment": 0})
    options = {"estimator": Spy(), "exploration": 0.5, "learn_from": "random_loans"}
    x = lend(env, fd.FairClassifierAgent, 3600, **options).model.given_[0]
    population = np.mean(env.initial_params.cluster_probabilities, axis=0)
    assert x.mean(axis=0) == pytest.approx(population, abs=0.03) and 1850 < len(x) < 2150


@pytest.mark.parametrize(
    "estimator",
    [
        frwo.FRWOClassifier(LogisticRegression(), n_evaluations=20, n_restarts=1),
        frwo.RuleClassifier(),
        frwo.PostProcessingClassifier(balanced=False),
        frwo.FairLogLossClassifier(),
        frwo.SuperhumanClassifier(n_iterations=2, n_restarts=1),
        frwo.SuperhumanNetworkClassifier(
            hidden_nodes=8,
            base_fit_epochs=40,
            base_fit_learning_rate=0.05,
            n_iterations=2,
            n_restarts=1,
            device="cpu",
        ),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_each_fair_classifier_lends_with_the_chances_that_it_states(estimator):
    env = fd.DelayedImpactEnv({"cluster_shift_increment": 0})
    params = {"freeze_classifier_after_burnin": True}
    agent = lend(env, fd.FairClassifierAgent, 2500, params=params, estimator=estimator)
    x, groups = (np.array(env.history.column(n))[500:] for n in ("applicant_features", "group_id"))
    decisions = agent.model.predict(x, sensitive_features=groups.astype(str), row_ids=range(2000))
    lent = np.array(env.history.actions()[500:])
    for group in (0, 1):
        assert (lent - decisions)[groups == group].mean() == pytest.approx(0, abs=0.04)
    assert not hasattr(estimator, "classes_")


def test_the_rule_lends_by_the_score_alone_and_draws_nothing():
    env = fd.DelayedImpactEnv({"cluster_shift_increment": 0})
    agent = lend(env, fd.FairClassifierAgent, 510, estimator=frwo.RuleClassifier())
    applicants = ({"applicant_features": np.eye(7)[0], "group": group} for group in np.eye(2))
    groups = [agent.features_and_group(applicant)[1] for applicant in applicants]
    first, second = ([agent.chance(x, group) for x in np.eye(7).tolist()] for group in groups)
    assert first == second and set(first) == {0, 1}


def test_a_fit_that_must_wait_is_announced():
    env = fd.DelayedImpactEnv({"success_probabilities": [1] * 7})
    with pytest.warns(frwo.FrwoWarning, match="put off|never fitted") as said:
        agent = lend(env, fd.FairClassifierAgent, 30, params={"burnin": 20}, estimator=Spy())
    assert "put off" in str(said[0].message)
    assert agent.model is None and set(env.history.actions()) == {1}
