"""The classifiers among scikit-learn's own tools."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
import sklearn
from fairlearn.metrics import demographic_parity_difference
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

import frwo
from frwo import InputError
from frwo.classifiers.base_models.forest import CountedForest
from frwo.classifiers.inputs import features
from tests.classifiers.test_contract import MODELS, decide, fit
from tests.loans import loans

SMALL = CountedForest(8, min_samples_leaf=3)
NETWORK = {"hidden_nodes": 8, "base_fit_epochs": 40, "base_fit_learning_rate": 0.05}
CHECKED = [
    *(frwo.FRWOClassifier(SMALL, randomized=drawn) for drawn in (True, False)),
    frwo.FRWOClassifier(SMALL, states="table"),
    frwo.FRWOClassifier(LogisticRegression(), randomized=False),
    *(frwo.PostProcessingClassifier(randomized=drawn) for drawn in (True, False)),
    frwo.PostProcessingClassifier(SMALL, constraint="equalized_odds", randomized=False),
    frwo.FairLogLossClassifier(constraint="equalized_odds"),
    frwo.SuperhumanClassifier(),
    frwo.SuperhumanClassifier(encoder=frwo.BaselineEncoder(), fixed=True),
    frwo.SuperhumanNetworkClassifier(**NETWORK),
    frwo.BaselineEncoder(),
]
TABLE = loans(1500)
X, Y, Z = TABLE[["age", "income", "town"]], TABLE["repaid"], TABLE["sex"]
PREPARE = make_column_transformer(
    (OneHotEncoder(handle_unknown="ignore"), ["town"]),
    (make_pipeline(SimpleImputer(), StandardScaler()), ["age", "income"]),
)
SCALED = make_pipeline(StandardScaler(), LogisticRegression())


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("estimator", CHECKED, ids=lambda e: " ".join(repr(e).split())[:90])
def test_scikit_learns_own_checks_pass_with_none_excused(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"} == {}
    assert sum(result["status"] == "passed" for result in results) > 40


@pytest.mark.parametrize(
    "base",
    [
        SCALED,
        GaussianNB(),
        make_pipeline(StandardScaler(), LinearSVC()),
        HistGradientBoostingClassifier(max_iter=15, max_depth=2),
        HistGradientBoostingClassifier(max_iter=15, categorical_features=["town"]),
        RandomForestClassifier(20, min_samples_leaf=10),
        make_pipeline(PREPARE, LogisticRegression()),
        GridSearchCV(
            make_pipeline(PREPARE, LogisticRegression()), {"logisticregression__C": [1]}, cv=2
        ),
    ],
    ids=range(8),
)
def test_any_base_classifier_works_on_text_and_gaps(base):
    model = frwo.FRWOClassifier(base, random_state=0)
    model.fit(X[:1000], Y[:1000], sensitive_features=Z[:1000])
    new = X[1000:].assign(
        town=X["town"].replace("Zürich", "Bern"), age=X["age"].where(X["age"] > 21)
    )
    decided = model.predict(new, sensitive_features=Z[1000:], row_ids=new.index)
    assert (decided == Y[1000:]).mean() > 0.7
    assert not hasattr(base, "classes_")


@pytest.mark.parametrize("positive", ["yes", "no"])
def test_the_base_model_means_by_each_label_what_it_would_alone(positive):
    x = X[["income"]].fillna(3000) / 1000
    for base in (
        LogisticRegression(class_weight={"no": 20, "yes": 1}),
        HistGradientBoostingClassifier(max_iter=9, monotonic_cst=[1]),
    ):
        inside = frwo.FRWOClassifier(base, pos_label=positive, random_state=0).fit(x, Y).estimator_
        alone = clone(base).fit(x, Y).predict_proba(x)
        assert inside.predict_proba(x) == pytest.approx(alone)


def test_numbers_and_bins_as_pandas_holds_them():
    model = frwo.FRWOClassifier(SMALL, random_state=0)
    expected = clone(model).fit(X, Y).predict_proba(X)
    for held in (X["income"].astype(object).fillna(pd.NA), X["income"].map(Decimal)):
        own = X.assign(income=held)
        assert np.array_equal(clone(model).fit(own, Y).predict_proba(own), expected)
    with pytest.raises(InputError, match=r"'income' of X holds numbers, and also '\?'"):
        model.fit(X.assign(income=X["income"].astype(object).fillna("?")), Y)
    model.set_params(sensitive_columns="age").fit(X.assign(age=pd.cut(X["age"], [0, 40, 99])), Y)
    assert model.groups_ == ["(0, 40]", "(40, 99]"]
    coded = frwo.FRWOClassifier(SMALL).fit(X.assign(town=(X["age"] % 3).astype(str)), Y)
    with pytest.warns(frwo.FrwoWarning, match="Most values of column 'town' did not occur"):
        coded.predict_proba(X.assign(town=X["age"] % 3))


def test_a_gap_is_flagged_so_is_no_ordinary_value():
    x = pd.DataFrame({"x": np.tile([1.0, 2, 3, np.nan], 50)})
    model = frwo.FRWOClassifier(LogisticRegression(), random_state=0).fit(x, x["x"].isna())
    assert model.predict_proba(pd.DataFrame({"x": [2, np.nan]}))[:, 1].tolist() == [0, 1]


@pytest.mark.parametrize("positive", ["yes", "no"])
@pytest.mark.parametrize("last_step", [LogisticRegression(), LinearSVC()], ids=["proba", "margin"])
def test_a_frozen_model_is_used_as_it_is_for_either_label(positive, last_step):
    base = make_pipeline(PREPARE, last_step).fit(X[:700], Y[:700])
    before = base[-1].coef_.copy()
    model = frwo.FRWOClassifier(FrozenEstimator(base), pos_label=positive, random_state=0)
    model.fit(X[700:], Y[700:], sensitive_features=Z[700:])
    assert model.score(X, Y, sensitive_features=Z, row_ids=X.index) > 0.7
    assert np.array_equal(base[-1].coef_, before)
    with pytest.raises(InputError, match=r"its classes are \['no', 'yes'\]"):
        model.set_params(pos_label=None).fit(X, Y == "yes")


def test_it_stands_where_fairlearn_stood_in_a_pipeline_and_a_search():
    sparse = clone(PREPARE).set_params(sparse_threshold=1)
    biased = Y.where((Z == "male") | (X.index % 2 == 0), "no")
    fair = frwo.FRWOClassifier(SCALED, weights={"Acc": 1, "DemPar": 3}, random_state=0)
    pipeline = make_pipeline(sparse, fair)
    pipeline.fit(X, biased, frwoclassifier__sensitive_features=Z)
    decided = pipeline.predict(X, sensitive_features=Z, row_ids=X.index, random_state=1) == "yes"
    assert demographic_parity_difference(biased == "yes", decided, sensitive_features=Z) < 0.06
    with sklearn.config_context(enable_metadata_routing=True):
        grid = {"frwoclassifier__weights": [{"Acc": -1}, {"Acc": 1}]}
        search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
        search.fit(X, biased, sensitive_features=Z, row_ids=X.index)
    assert search.best_params_ == {"frwoclassifier__weights": {"Acc": 1}}


def test_a_seed_given_to_predict_replaces_the_fitted_one(train, held_out):
    model, ids = fit(MODELS["post proc"], train), np.arange(len(held_out.y))
    first, again, other = (
        model.predict(held_out.x, sensitive_features=held_out.z, row_ids=ids, random_state=seed)
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and np.array_equal(first, decide(model, held_out))
    assert not np.array_equal(first, other)


def test_several_group_columns_equal_one_that_joins_them():
    parts = pd.DataFrame({"sex": Z, "old": X["age"] > 45})
    joined = parts["sex"] + parts["old"].astype(str)
    model = frwo.FRWOClassifier(SMALL, n_evaluations=15, n_restarts=1, random_state=0)
    first, second = (
        clone(model)
        .fit(X, Y, sensitive_features=z, demonstrations=TABLE["approved"])
        .predict_proba(X, sensitive_features=z)
        for z in (parts, joined)
    )
    assert np.array_equal(first, second)


def test_features_too_wide_for_a_dense_model_are_refused(monkeypatch):
    monkeypatch.setattr(features, "MAX_CELLS", 10**5)
    families = pd.DataFrame({"family": [f"f{row // 5}" for row in range(1500)]})
    with pytest.raises(InputError, match=r"1,500 rows by 300 columns.*takes sparse input"):
        frwo.FRWOClassifier(GaussianNB()).fit(families, Y)
