import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics as fairlearn
from sklearn import metrics as sk

from frwo import FrwoWarning, InputError
from frwo.measures import losses, objectives
from tests.reference import BASELINES

PAPER = BASELINES["paper_metrics"]


def test_paper_losses_match_their_authors(train):
    got = losses(train.y, train.priors >= 3, sensitive_features=train.z, names=PAPER["losses"])
    assert got == pytest.approx(list(PAPER["losses"].values()), abs=1e-9)


def test_empty_denominators_as_published():
    case = PAPER["empty_denominators"]
    got = losses(
        case["y"],
        case["yhat"],
        sensitive_features=case["z"],
        names=case["losses"],
        undefined="zero",
    )
    assert got == pytest.approx(list(case["losses"].values()), abs=1e-9)


@pytest.mark.parametrize("n_groups", [2, 5])
def test_every_objective_agrees_with_fairlearn(n_groups):
    rng = np.random.default_rng(n_groups)
    y, decided, z = rng.integers(0, 2, 500), rng.integers(0, 2, 500), rng.integers(0, n_groups, 500)
    frame = fairlearn.MetricFrame(
        metrics={
            "AccPar": sk.accuracy_score,
            "DemPar": fairlearn.selection_rate,
            "EqOpp": fairlearn.true_positive_rate,
            "FNRPar": fairlearn.false_negative_rate,
            "TNRPar": fairlearn.true_negative_rate,
            "FPRPar": fairlearn.false_positive_rate,
            "PredPar": sk.precision_score,
            "NegPredPar": lambda a, b: sk.precision_score(a, b, pos_label=0),
        },
        y_true=y,
        y_pred=decided,
        sensitive_features=z,
    )
    expected = dict(1 - frame.difference())
    expected["Acc"] = sk.accuracy_score(y, decided)
    expected["BalAcc"] = sk.balanced_accuracy_score(y, decided)
    expected["EqOdds"] = 1 - fairlearn.equalized_odds_difference(y, decided, sensitive_features=z)
    rates = {"PR": "DemPar", "TPR": "EqOpp", "FNR": "FNRPar", "TNR": "TNRPar", "FPR": "FPRPar"}
    for group in (0, 1):
        expected |= {f"{rate}_Z{group}": frame.by_group[of][group] for rate, of in rates.items()}
        expected[f"NR_Z{group}"] = 1 - expected[f"PR_Z{group}"]
    got = objectives(y, decided, sensitive_features=z, names=expected)
    assert got == pytest.approx(list(expected.values()), abs=1e-12)


def test_an_undefined_rate_is_nan_and_names_the_group():
    y, decided, z = [1, 0, 1, 0, 0, 0], [1, 0, 0, 0, 1, 0], list("aabbcc")
    with pytest.warns(FrwoWarning, match="group 'c' has no positive labels"):
        reported = losses(y, decided, sensitive_features=z, names=["EqOpp", "EqOdds", "DemPar"])
        fitted = losses(y, decided, sensitive_features=z, names=["EqOpp"], undefined="skip")
    assert np.isnan(reported[:2]).all() and reported[2] == 0.5
    assert fitted.tolist() == [1.0]


def test_deciding_a_group_alike_does_not_drop_it_from_a_predictive_gap():
    y, decided, z = [1, 0] * 3, [1, 0, 1, 0, 0, 0], list("aabbcc")
    with pytest.warns(FrwoWarning, match="'c' has no positive decisions"):
        got = losses(y, decided, sensitive_features=z, names=["ppv", "prp"], undefined="skip")
    assert np.isnan(got).all()


def test_one_group_has_no_gaps():
    assert losses([0, 0], [0, 1], names=["Acc", "DemPar", "EqOpp"]).tolist() == [0.5, 0, 0]


@pytest.mark.parametrize("labels", [("no", "yes"), (False, True), (-1, 1), (0, 2), (1.0, 2.0)])
def test_any_two_labels(train, labels):
    decided, names = (train.priors >= 3).astype(int), ["Acc", "EqOpp", "ppv"]
    options = {"sensitive_features": train.z, "names": names}
    own = [np.array(labels)[values] for values in (train.y, decided)]
    assert np.array_equal(losses(*own, **options), losses(train.y, decided, **options))
    flipped = losses(*own, pos_label=labels[0], **options)
    assert np.array_equal(flipped, losses(1 - train.y, 1 - decided, **options))


def test_several_columns_intersect_and_never_merge():
    y, decided = [0, 1, 0, 1], [1, 1, 0, 0]
    columns = pd.DataFrame({"a": ["x,y", "x,y", "x", "x"], "b": ["z", "z", "y,z", "y,z"]})
    assert losses(y, decided, sensitive_features=columns, names=["dp"]) == [1]
    assert losses(y, decided, sensitive_features=[1, 1, "1", "1"], names=["dp"]) == [1]


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA, "", " "])
@pytest.mark.parametrize("container", [list, pd.Series, lambda v: np.array(v, dtype=object)])
def test_missing_groups_are_refused(missing, container):
    with pytest.raises(InputError, match="sensitive_features is missing in 1 of 3 rows"):
        losses([0, 1, 1], [0, 1, 1], sensitive_features=container(["a", missing, "b"]))


def test_pandas_inputs_pair_by_position_and_must_share_an_index():
    y, z = pd.Series([0, 1, 1, 0], index=[9, 2, 7, 4]), pd.Series(list("aabb"), index=[9, 2, 7, 4])
    assert losses(y, [0, 1, 1, 1], sensitive_features=z, names=["Acc", "dp"]).tolist() == [
        0.25,
        0.5,
    ]
    with pytest.raises(InputError, match=r"different indexes.*\.loc\[y\.index\]"):
        losses(y, [0, 1, 1, 1], sensitive_features=z.sort_index())


@pytest.mark.parametrize(
    ("y", "decided", "options", "message"),
    [
        ([0, 1, 1], [0, 1], {}, "y has 3, decisions has 2"),
        ([0, 1], [0.2, 0.9], {}, "Only binary"),
        (["no", "yes"], [0, 1], {}, "same two labels"),
        (["no"], ["no"], {}, "pos_label"),
        ([], [], {}, "empty"),
        ([0, 1], [0, 1], {"names": ["DemParr"]}, "Did you mean 'DemPar'"),
        ([0, 1], [0, 1], {"names": ["PR_Z1"]}, "needs group 1"),
        ([0, 1], [0, 1], {"sensitive_features": "race"}, "one entry per row"),
    ],
)
def test_bad_input_is_explained(y, decided, options, message):
    with pytest.raises(InputError, match=message):
        losses(y, decided, **options)
