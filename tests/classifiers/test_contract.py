"""What every classifier promises."""

import inspect
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError

import frwo
from frwo import FrwoWarning, InputError

FOREST = RandomForestClassifier(10, min_samples_leaf=10)
LOOP = {"n_iterations": 2, "n_restarts": 1, "n_demonstrations": 5}
SEARCH = {"n_evaluations": 10, "n_restarts": 1, "n_demonstrations": 5}
MODELS = {
    "frwo": frwo.FRWOClassifier(FOREST, **SEARCH),
    "frwo table": frwo.FRWOClassifier(FOREST, states="table", **SEARCH),
    "superhuman": frwo.SuperhumanClassifier(fixed=True, **LOOP),
    "network": frwo.SuperhumanNetworkClassifier(
        hidden_nodes=8, base_fit_epochs=60, base_fit_learning_rate=0.02, **LOOP
    ),
    "post proc": frwo.PostProcessingClassifier(constraint="equalized_odds"),
    "forest post proc": frwo.PostProcessingClassifier(FOREST),
    "fair logloss": frwo.FairLogLossClassifier(constraint="equalized_odds"),
}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def fit(model, rows, x=None, labels=(0, 1), groups=None, **parameters):
    model, labels = clone(model).set_params(random_state=0, **parameters), np.array(labels)
    extra = {"sensitive_features": rows.z if groups is None else groups}
    if "sensitive_columns" in parameters:
        extra = {}
    if "demonstrations" in inspect.signature(model.fit).parameters:
        extra["demonstrations"] = labels[(rows.priors >= 3).astype(int)]
    return model.fit(rows.x if x is None else x, labels[rows.y], **extra)


def decide(model, rows, chosen=slice(None)):
    ids = np.arange(len(rows.y))[chosen]
    return model.predict(rows.x[chosen], sensitive_features=rows.z[chosen], row_ids=ids)


@each_model
def test_learns_repeats_and_leaves_global_state_alone(model, train, held_out):
    before = np.random.get_state()  # noqa: NPY002
    first, second = fit(model, train), pickle.loads(pickle.dumps(fit(model, train)))
    assert np.array_equal(decide(first, held_out), decide(second, held_out))
    ids = np.arange(len(held_out.y))
    assert first.score(held_out.x, held_out.y, sensitive_features=held_out.z, row_ids=ids) > 0.6
    assert all(map(np.array_equal, before, np.random.get_state()))  # noqa: NPY002


@each_model
def test_a_persons_answer_does_not_depend_on_the_batch(model, train, held_out):
    fitted, few = fit(model, train), np.arange(len(held_out.y))[::-37]
    assert np.array_equal(decide(fitted, held_out, few), decide(fitted, held_out)[few])
    chances = fitted.predict_proba(held_out.x, sensitive_features=held_out.z)
    for i in few[:8]:
        alone = fitted.predict_proba(held_out.x[[i]], sensitive_features=held_out.z[[i]])
        assert np.array_equal(alone[0], chances[i])


@each_model
def test_any_two_labels_and_any_group_names(model, train, held_out):
    plain = fit(model, train)
    names = np.array(["first", "second"])
    own = fit(model, train, labels=("yes", "no"), pos_label="no", groups=names[train.z].tolist())
    options = {"sensitive_features": names[held_out.z]}
    decided = own.predict(held_out.x, row_ids=np.arange(len(held_out.y)), **options)
    assert own.classes_.tolist() == ["no", "yes"]
    assert np.array_equal(decided == "no", decide(plain, held_out))
    chances = plain.predict_proba(held_out.x, sensitive_features=held_out.z)
    assert np.array_equal(own.predict_proba(held_out.x, **options), chances[:, ::-1])


@each_model
def test_groups_may_be_columns_of_the_table(model, train):
    table = pd.DataFrame(train.x, columns=["race", *"abcdef"])
    by_column = fit(model, train, x=table, sensitive_columns=["race"]).predict_proba(table)
    apart = fit(model, train).predict_proba(train.x, sensitive_features=train.z)
    assert np.array_equal(by_column, apart)


@each_model
def test_bad_input_is_explained(model, train):
    with pytest.raises(NotFittedError):
        clone(model).predict(train.x)
    with pytest.raises(InputError, match="missing in 1 of"):
        fit(model, train, groups=[None, *train.z[1:]])
    with pytest.raises(InputError, match="X has 4114, y has 4114, sensitive_features has 3"):
        fit(model, train, groups=[0, 1, 0])
    with pytest.raises(InputError, match="one class"):
        fit(model, train, labels=(1, 1))
    with pytest.raises(ValueError, match="features"):
        fit(model, train).predict(train.x[:, :3], sensitive_features=train.z)


def test_draws_follow_the_probabilities_or_else_the_likelier_decision(train, held_out):
    model = fit(MODELS["post proc"], train)
    chance = model.predict_proba(held_out.x, sensitive_features=held_out.z)[:, 1]
    decided = decide(model, held_out)
    for value in np.unique(chance):
        rows = chance == value
        error = 4 * np.sqrt(value * (1 - value) / rows.sum()) + 1e-9
        assert decided[rows].mean() == pytest.approx(value, abs=error)
    assert np.array_equal(decide(model.set_params(randomized=False), held_out), chance > 0.5)


def test_ids_name_the_same_person_as_numbers_or_text(train, held_out):
    model, ids = fit(MODELS["post proc"], train), np.arange(len(held_out.y))
    for same in (ids.astype(float), ids.astype(str).tolist()):
        decided = model.predict(held_out.x, sensitive_features=held_out.z, row_ids=same)
        assert np.array_equal(decided, decide(model, held_out))


def test_equal_rows_without_ids_get_draws_of_their_own_and_a_warning(train):
    model = fit(MODELS["post proc"], train)
    row = np.abs(model.training_proba_ - 0.5).argmin()
    x, z = np.tile(train.x[row], (2000, 1)), np.full(2000, train.z[row])
    with pytest.warns(FrwoWarning, match="row_ids"):
        decided = model.predict(x, sensitive_features=z)
    assert decided.mean() == pytest.approx(model.training_proba_[row], abs=0.05)


def test_groups_are_needed_and_must_be_known(train):
    model = fit(MODELS["frwo"], train)
    with pytest.raises(InputError, match="pass sensitive_features here too"):
        model.predict(train.x)
    with pytest.raises(InputError, match="group 7 did not occur"):
        model.predict(train.x[:1], sensitive_features=[7])


def test_text_and_gaps_work_in_frwo_and_are_named_by_a_baseline(train):
    table = pd.DataFrame(
        {"priors": train.priors.astype(float), "sex": np.where(train.x[:, 1], "m", "f")}
    )
    table.iloc[::9] = None
    assert fit(MODELS["frwo"], train, x=table).training_proba_.std() > 0.2
    with pytest.raises(InputError, match=r"column 'priors' has gaps.*BaselineEncoder"):
        fit(MODELS["post proc"], train, x=table)
