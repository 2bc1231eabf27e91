import numpy as np
import optuna
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from frwo import FRWOClassifier, FrwoWarning, InputError
from frwo.classifiers.base_models.forest import CountedForest
from frwo.classifiers.reward_weights.optimizers import OPTIMIZERS, minimise
from frwo.core.reuse import Memo, reusing
from frwo.data.splits import random_halves
from tests import oracles

FOREST = RandomForestClassifier(15, min_samples_leaf=10, random_state=0)


def fit(rows, shown=True, masks=None, **options):
    model = FRWOClassifier(**{"estimator": FOREST, "random_state": 0, **options})
    return model.fit(
        rows.x,
        rows.y,
        sensitive_features=rows.z,
        demonstrations=rows.priors >= 3 if shown else None,
        demonstration_rows=masks,
    )


@pytest.mark.parametrize("states", ["score", "table"])
def test_the_published_search_reports_the_subdominance_of_its_policy(train, states):
    masks = random_halves(len(train.y), 12, np.random.default_rng(0))
    demos = oracles.by_demonstration(train.y, 1.0 * (train.priors >= 3), train.z, masks)
    searched = fit(train, True, masks, states=states, search="published")
    default, equal = (fit(train, shown, masks, states=states) for shown in (True, False))
    reached, by_default, start = (
        oracles.sum_abs(oracles.by_demonstration(train.y, m.training_proba_, train.z, masks), demos)
        for m in (searched, default, equal)
    )
    assert default.search_curve_.tolist() == searched.search_curve_.tolist()
    assert by_default < start
    assert reached == pytest.approx(searched.restart_objectives_.min())
    assert start == pytest.approx(searched.search_curve_[0])
    assert reached < start
    assert np.abs(searched.weights_).sum() == pytest.approx(1)
    assert equal.weights_.tolist() == [0.2] * 5


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
@pytest.mark.parametrize("size", [1, 3])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_optimizer_keeps_its_budget_start_bounds_and_seed(optimizer, size):
    calls, budget = [], 13 if optimizer == "optuna/GP" else 60

    def bowl(point):
        calls.append(point)
        return float(((point + 0.3) ** 2).sum())

    start, lower = np.full(size, 1 / size), np.array([-1.0, 0, -1])[:size]
    before = np.random.get_state()  # noqa: NPY002
    points, values = minimise(optimizer, bowl, start, lower, budget, seed=1)
    assert len(calls) == len(points) == budget or optimizer == "scipy/DE"
    assert len(calls) <= budget
    assert np.array_equal(points[0], start)
    assert (points >= lower - 1e-12).all() and (points <= 1 + 1e-12).all()
    assert values.min() < values[0] / 3
    assert np.array_equal(points, minimise(optimizer, bowl, start, lower, budget, seed=1)[0])
    assert all(map(np.array_equal, before, np.random.get_state()))  # noqa: NPY002


def test_promised_shares_hold_on_the_training_rows(train):
    model = fit(train, shown=False, weights={"Acc": 1, "DemPar": 2})
    shares = [model.training_proba_[train.z == group].mean() for group in (0, 1)]
    assert shares == pytest.approx(model.selected_share_)
    assert shares[0] == pytest.approx(shares[1])


@pytest.mark.parametrize(
    "estimator", [RandomForestClassifier(20), KNeighborsClassifier(1), LinearSVC()], ids=repr
)
def test_a_model_that_memorises_noise_earns_no_training_accuracy(estimator):
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(1500, 3)), rng.integers(0, 2, 1500)
    model = FRWOClassifier(estimator, objectives=["Acc"], random_state=0).fit(x, y)
    assert np.abs(model.training_proba_ - y).mean() > 0.45


def test_unseen_table_states_go_to_the_forest_or_to_zero(train):
    new = np.array([[0, 1, 1, 0, 1, 1.95, 1], [0, 0, 0, 1, 0, 0.01, 0]])
    for unseen, expected in (("estimator", [1, 0]), ("negative", [0, 0])):
        model = fit(train, shown=False, states="table", unseen=unseen)
        assert model.predict(new, sensitive_features=[0, 0]).tolist() == expected
        known = model.predict(train.x, sensitive_features=train.z)
        assert np.array_equal(known, model.training_proba_)


def test_many_groups_keep_gap_weights_non_negative(train):
    groups = pd.DataFrame({"race": train.z, "sex": np.where(train.x[:, 1], "m", "f")})
    model = FRWOClassifier(FOREST, n_evaluations=40, n_restarts=1, random_state=0)
    model.fit(train.x, train.y, sensitive_features=groups, demonstrations=train.priors >= 3)
    assert model.groups_ == [(0, "f"), (0, "m"), (1, "f"), (1, "m")]
    assert (model.weights_[1:] >= 0).all()
    assert model.restart_objectives_[0] <= model.search_curve_[0]


def test_adjustments(train):
    options = {"n_evaluations": 40, "n_restarts": 1}
    plain = fit(train, **options)
    shifted = plain.weights_ + np.array([0, 0, 0.5, 0, 0])
    adjusted = fit(train, weight_adjustment={"DemPar": 0.5}, **options)
    assert adjusted.weights_ == pytest.approx(shifted / np.abs(shifted).sum())
    doubled = fit(train, measure_weights=[2] * 5, **options)
    assert doubled.search_curve_ == pytest.approx(2 * plain.search_curve_)
    assert fit(train, shown=False, weight_adjustment=[-0.2] * 5).weights_.tolist() == [0.2] * 5


@pytest.mark.parametrize("n_groups", [2, 4])
@pytest.mark.parametrize("seed", range(6))
def test_within_a_group_a_higher_score_never_gets_a_lower_chance(seed, n_groups):
    rng = np.random.default_rng(seed)
    z, x = rng.integers(n_groups, size=900), rng.normal(size=(900, 1))
    # The groups differ in base rate and in noise, so that reversing a ranking can close a gap.
    y = x[:, 0] + rng.normal(size=900) * (0.3 + z) > 1 - z
    base = FrozenEstimator(LogisticRegression().fit(x, y))
    weights = rng.uniform([-1] + [-1 if n_groups == 2 else 0] * 4, 1)
    past = rng.random(900) < 0.5 if seed % 2 else None
    model = FRWOClassifier(base, weights=weights, n_evaluations=20, n_restarts=1, random_state=seed)
    model.fit(x, y, sensitive_features=z, demonstrations=past)
    rising = np.linspace(-4, 4, 400)[:, None]
    for group, promised in enumerate(model.selected_share_):
        chances = model.predict_proba(rising, sensitive_features=[group] * 400)[:, 1]
        assert (np.diff(chances) >= 0).all()
        assert model.training_proba_[z == group].mean() == pytest.approx(promised)


def test_table_states_may_read_a_ranking_upside_down_and_warn_of_it(train):
    with pytest.warns(FrwoWarning, match="prefers the rows less likely"):
        fit(train, shown=False, states="table", weights={"Acc": -1})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"states": "tabel"}, "Did you mean 'table'"),
        ({"optimizer": "scipy/de "}, "scipy/DE"),
        ({"objectives": ["Acc", "PredPar"]}, "not linear"),
        ({"weights": {"EqOdds": 1}}, "not in use"),
        ({"weights": [1, 2]}, "one finite number"),
        ({"n_restarts": 0}, "n_restarts"),
    ],
)
def test_bad_parameters_are_explained(train, options, message):
    with pytest.raises(InputError, match=message):
        fit(train, **options)


def test_demonstrations_must_use_the_labels(train):
    with pytest.raises(InputError, match="holds 'approved'"):
        FRWOClassifier().fit(train.x, train.y, demonstrations=["approved"] * len(train.y))


def test_shared_work_is_never_taken_from_a_fit_on_other_rows_or_labels(train):
    def chances():
        model = FRWOClassifier(CountedForest(5), random_state=0)
        sets = [(train.x, train.y), (train.x, 1 - train.y), (train.x[::-1], train.y)]
        return [model.fit(x, y).predict_proba(train.x[:50]) for x, y in sets]

    alone = chances()
    with reusing(Memo()):
        assert np.array_equal(chances(), alone)


def test_table_states_tell_rare_text_apart():
    X, y = pd.DataFrame({"job": [*"aabb", *"c" * 10]}), [1, 1, 0, 0, *[0] * 10]
    model = FRWOClassifier(states="table", objectives=["Acc"], unseen="negative").fit(X, y)
    assert model.predict(pd.DataFrame({"job": [*"abx"]})).tolist() == [1, 0, 0]


@pytest.mark.parametrize(("lower", "seed"), [([0, -1], 0), ([0, 0, -1, 0, -1], 2**31 + 7)])
def test_cma_es_tries_the_points_of_optunas_sampler(lower, seed):
    def steps(weights):
        return np.abs(weights - 0.9).sum().round(1)

    start, names = np.full(len(lower), 0.2), [f"w{k}" for k in range(len(lower))]
    study = optuna.create_study(sampler=optuna.samplers.CmaEsSampler(seed=seed))
    study.enqueue_trial(dict(zip(names, start, strict=True)))
    box = dict(zip(names, lower, strict=True))
    study.optimize(lambda t: steps(np.array([t.suggest_float(w, box[w], 1) for w in box])), 80)
    points, _ = minimise("optuna/CMA-ES", steps, start, np.array(lower), 80, seed)
    np.testing.assert_allclose(
        points, [[t.params[w] for w in box] for t in study.trials], atol=1e-9
    )
