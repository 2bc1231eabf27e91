"""`fit_table` and `predict_table`: DataFrames, and users' own measures and techniques."""

import html
import itertools
import json
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import demographic_parity_ratio
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix
from sklearn.tree import DecisionTreeClassifier

import frwo
from examples.reweighing import Reweighing
from frwo import FrwoWarning, InputError, fit_table, predict_table
from frwo.measures import Measure
from frwo.techniques import Technique
from tests.loans import ROLES, loans

TABLE = loans(300).assign(owner=np.arange(300) % 3 == 0)
KEYWORDS = {
    **{"label": "repaid", "positive": "yes", "group": "sex", "id": "client"},
    **{"decisions": "approved", "decision_positive": "yes", "quiet": True},
}
QUICK = KEYWORDS | {"technique": "post-proc-dp"}
FIT, PREDICT = {"command": "frwo-fit"}, {"command": "frwo-predict"}
REPAID, APPROVED = TABLE["repaid"] == "yes", TABLE["approved"] == "yes"
FDR_GAP = Measure("FdrGap", "gap", "fp / (fp + tp)")
WORST_FPR = Measure("WorstFpr", "worst", "fp / (fp + tn)")


@pytest.fixture(scope="module")
def result():
    return fit_table(TABLE, **QUICK)


def test_a_dataframe_gives_what_the_command_gives_for_its_file(lab):
    frame = TABLE.convert_dtypes().astype({"sex": "category", "town": "category"})
    frame = frame.rename(columns={"income": 2024, "client": 0}).set_axis(["b", "a", None] * 100)
    frame = frame.assign(repaid=REPAID.to_numpy())
    lab.write("t.csv", frame.to_csv(index=False))
    options = ["--id", "0", "--positive", "true", "--technique", "frwo", "--json", "t.json"]
    lab.ok("t.csv", *ROLES, *options, **FIT)
    lab.ok("model.frwo", "t.csv", **PREDICT)
    fitted = fit_table(frame, **KEYWORDS | {"id": 0, "positive": True}, technique="frwo")
    assert fitted.figures == json.loads((lab.root / "t.json").read_text())
    written = pd.read_csv(lab.root / "decided.csv", dtype={"predicted_repaid": str}).iloc[:, -3:]
    assert written.iloc[:, -1].between(0.01, 0.99).any()
    for model, table in itertools.product(
        (fitted.model, lab.root / "model.frwo"), (frame, lab.root / "t.csv")
    ):
        decided = predict_table(model, table, quiet=True)
        pd.testing.assert_frame_equal(decided.reset_index(drop=True), written, atol=1e-6)
    assert fitted.model.predict(frame).index.equals(frame.index)


def test_nothing_is_written_or_printed_unless_asked_for(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    fitted = fit_table(TABLE, **QUICK)
    predict_table(fitted.model, TABLE, quiet=True)
    assert not list(tmp_path.iterdir()) and capsys.readouterr() == ("", "")
    paths = fitted.save("m.frwo", json="m.json")
    assert paths.page.read_text("utf-8") == fitted.page
    assert json.loads(paths.json.read_text()) == fitted.figures
    assert frwo.load_model(paths.model).audit == fitted.model.audit
    fit_table(TABLE, **QUICK | {"quiet": False}, json="only.json")
    assert "for test 5 of 5" in capsys.readouterr().out
    assert {path.name for path in tmp_path.glob("[!.]*")} == {*map(str, paths), "only.json"}


@pytest.mark.parametrize("name", ["d.csv", "d.xlsx", "d.parquet"])
def test_a_dataframe_is_written_again_with_its_decisions(result, tmp_path, name):
    table = TABLE.assign(note=[1, "x", None] * 100).set_axis([7] * 300)
    with warnings.catch_warnings(action="ignore"):  # Parquet has no column of mixed types.
        decided = predict_table(result.model, table, out=tmp_path / name, quiet=True)
    written = frwo.read_table(tmp_path / name)
    assert list(written) == [*table, *decided]
    assert written["predicted_repaid"].tolist() == decided["predicted_repaid"].tolist()
    assert written["client"].tolist() == TABLE["client"].tolist()
    assert np.array_equal(written["income"], TABLE["income"], equal_nan=True)


def test_the_result_holds_the_figures_as_dataframes(result):
    assert result.losses.loc[("past", "Acc"), "estimate"] == pytest.approx(
        (REPAID != APPROVED).mean()
    )
    estimates = result.losses["estimate"]
    pd.testing.assert_series_equal(
        result.differences.loc["past", "estimate"], estimates["model"] - estimates["past"]
    )
    women = TABLE["sex"] == "female"
    assert result.groups.loc["past", "female"].tolist() == [
        *(women.sum(), APPROVED[women].mean()),
        *confusion_matrix(REPAID[women], APPROVED[women]).ravel(),
    ]
    assert result.columns.loc["client", "role"] == "id"
    assert result.verdict == result.model.audit["outcome"] and result.verdict in str(result)


def test_a_notebook_shows_the_page_without_its_styles(result):
    shown = result._repr_html_()
    assert result.answer[0] in html.unescape(shown) and "<img" in shown and "<style" not in shown
    assert shown.count("<table") == result.page.count("<table") > 3
    assert "frwo.fit_table(table, label='repaid', positive='yes'" in html.unescape(result.page)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"positive": "maybe"}, "^positive: column 'repaid' of DataFrame has no value"),
        ({"decision_positive": None}, "^decisions and decision_positive go together"),
        ({"technique": "frow"}, "^technique: there is no 'frow'"),
        ({"technique": dict}, "must have the methods fit and predict"),
        ({"measures": ["DemPa"]}, "^measures: 'DemPa' is not a measure"),
        ({"measures": ["Odd=gap"]}, "NAME=KIND:RATE"),
        ({"measures": [Measure("FNR", "gap", "fn / (fn + tp)")]}, "Choose another name"),
        ({"measures": []}, "at least one"),
        ({"margin": 2}, "^margin must be"),
        ({"margin": "small"}, "^margin must be"),
        ({"seed": 0.5}, "^seed must be"),
        ({"groups": "sex"}, "no keyword 'groups'. Did you mean 'group'"),
        ({"out": "model.csv"}, "^out names the model's file"),
        ({"label": "town", "positive": "Zürich"}, r"missing=\["),
        ({"drop": "sex"}, "under both group and drop"),
    ],
)
def test_errors_name_keywords_and_no_flags(changes, message):
    with pytest.raises(InputError, match=message) as refusal:
        fit_table(TABLE, **QUICK | changes)
    assert "--" not in str(refusal.value)


def test_sentences_name_keywords_and_no_flags(result):
    unseen = TABLE.assign(repaid=TABLE["repaid"].where(APPROVED))
    audit = fit_table(unseen, **QUICK | {"group": None})
    assert audit.model is None and audit.differences.empty
    assert "labelled_only=True fits one" in str(audit) and "attribute with group." in str(audit)
    with pytest.raises(InputError, match=r"or add labelled_only=True"):
        fit_table(unseen, label="repaid", positive="yes", id="client", quiet=True)
    with pytest.raises(InputError, match=r"can be named with id\."):
        result.model.predict(TABLE.drop(columns="client"))
    with pytest.raises(InputError, match="row 'x': the group 'other' did not occur"):
        result.model.predict(TABLE[:1].assign(sex="other").set_axis(["x"]))
    with pytest.raises(InputError, match="model of fit_table's result"):
        predict_table(TABLE, TABLE)


def plain_losses(y, decided, groups):
    """ImpactRatio, FdrGap and WorstFpr, from the rows."""
    members = [groups == group for group in np.unique(groups)]
    selected = [decided[rows].mean() for rows in members]
    return [
        1 - min(selected) / max(selected),
        np.ptp([1 - y[rows & decided].mean() for rows in members]),
        max(decided[rows & ~y].mean() for rows in members),
    ]


def test_the_impact_ratio_and_own_measures_reach_every_output(lab):
    lab.write("t.csv", TABLE.to_csv(index=False))
    declared = ["FdrGap = gap: fp / (fp + tp)", "WorstFpr=worst:fp/(fp+tn)"]
    options = [
        "--measures",
        "Acc,ImpactRatio",
        *declared,
        "--technique",
        "frwo",
        "--json",
        "t.json",
    ]
    printed = lab.ok("t.csv", *ROLES, *options, **FIT).out
    figures = json.loads((lab.root / "t.json").read_text())
    page = html.unescape((lab.root / "model.html").read_text("utf-8"))
    model, names = frwo.load_model(lab.root / "model.frwo"), ["ImpactRatio", "FdrGap", "WorstFpr"]
    truth = plain_losses(REPAID.to_numpy(), APPROVED.to_numpy(), TABLE["sex"].to_numpy())
    ratio = demographic_parity_ratio(REPAID, APPROVED, sensitive_features=TABLE["sex"])
    assert truth[0] == pytest.approx(1 - ratio)
    for name, loss in zip(names, truth, strict=True):
        low, high = figures["past"]["intervals"][name]
        assert figures["past"]["losses"][name] == pytest.approx(loss) and low < loss < high
        assert model.audit["losses"]["Past decisions"][name] == pytest.approx(loss)
        assert re.search(rf"\({name}\) +{loss:.3f} \[", printed) and f"({name})</th>" in page
        assert f"{name}: {figures['definitions'][name]}" in page
    assert model.audit["definitions"] == figures["definitions"]
    assert "Gap in false discovery rate (FdrGap)" in page
    # Only the linear ones can be rewards, and the search for their weights aims at all.
    assert list(figures["weights"]) == ["Acc", "WorstFpr"]
    assert list(map(str, model.classifier.measures)) == figures["measures"] == ["Acc", *names]


def test_an_own_measure_decides_the_verdict():
    # Outside the group that the past decisions never refuse wrongly, they are poor.
    past = TABLE["repaid"].where(TABLE["sex"] == "female", ["yes", "no"] * 150)
    table = TABLE.assign(approved=past)
    of_women = Measure("WomenFnr", "group", "fn / (fn + tp)", group=0)
    fitted = fit_table(table, **QUICK, measures=["Acc", of_women])
    assert fitted.verdict == "not better" and fitted.figures["reasons"]["worse"] == ["WomenFnr"]
    assert "worse on the false negative rate of female" in fitted.answer[1]


def test_a_measure_that_equals_one_of_ours_keeps_its_name():
    balanced = Measure("Mine", "overall", "(tp / (tp + fn) + tn / (tn + fp)) / 2")
    losses = fit_table(TABLE, **QUICK, measures=balanced).losses.loc["model", "estimate"]
    assert losses["Mine"] == losses["BalAcc"]


def test_an_impact_ratio_of_unfavourable_decisions_is_called_that():
    fitted = fit_table(TABLE, **QUICK, favourable="no", measures=["ImpactRatio", "DemPar"])
    assert "Relative gap in unfavourable decisions (ImpactRatio)" in fitted.page
    assert "Gap in favourable decisions (DemPar)" in fitted.page
    assert "four-fifths rule is about favourable" in str(fitted)


@pytest.mark.parametrize("seed", range(4))
def test_bounds_on_own_measures_are_those_of_trying_every_unseen_outcome(seed):
    rng = np.random.default_rng(seed)
    groups, decided, y = np.array([*itertools.product((0, 1, 2), (0, 1), (0, 1))] * 4).T
    decided[12:], y[12:], groups[12:] = rng.integers([[2], [2], [3]], size=(3, 36))
    unseen = np.arange(48) >= 40
    table = pd.DataFrame({"z": groups, "past": decided, "y": np.where(unseen, np.nan, y)})
    roles = {"label": "y", "positive": 1, "group": "z", "decisions": "past", "decision_positive": 1}
    with warnings.catch_warnings(action="ignore"):  # Random decisions may look backwards.
        audit = fit_table(table, **roles, measures=["ImpactRatio", FDR_GAP, WORST_FPR], quiet=True)
    tried = [
        plain_losses(np.append(y[~unseen], outcomes) == 1, decided == 1, groups)
        for outcomes in itertools.product((0, 1), repeat=8)
    ]
    _, low, high = audit.losses.loc["past"].to_numpy()[:3].T
    assert high == pytest.approx(np.max(tried, axis=0))
    # People come whole, so a gap may not close as far as its bound allows.
    assert low[[0, 2]] == pytest.approx(np.min(tried, axis=0)[[0, 2]])
    assert low[1] <= np.min(tried, axis=0)[1] + 1e-12


def test_an_estimator_is_judged_on_rows_that_it_never_saw():
    table = TABLE.assign(repaid=np.random.default_rng(1).choice(["yes", "no"], 300))
    tree = DecisionTreeClassifier()
    with warnings.catch_warnings(action="ignore"):  # Against noise, decisions may look backwards.
        fitted = fit_table(table, **KEYWORDS, technique=tree)
    assert (fitted.model.predict(table)["predicted_repaid"] == table["repaid"]).all()
    assert fitted.losses.loc[("model", "Acc"), "estimate"] > 0.4
    assert not hasattr(tree, "tree_") and fitted.model.classifier.random_state == 0
    assert "at random is not known" in str(fitted)


class CopiesPast:
    """Takes the DataFrame and the past decisions, and decides by a cut of the income."""

    def fit(self, X, y, demonstrations, demonstration_rows):
        self.cut_ = X["income"].quantile(1 - demonstrations[demonstration_rows].mean())
        return self

    def predict(self, X):
        return (X["income"] > self.cut_).to_numpy()


@pytest.mark.parametrize(
    "technique",
    [
        Reweighing,
        Technique(CopiesPast, features="table", needs_demonstrations=True),
        frwo.FairLogLossClassifier(),
        frwo.PostProcessingClassifier(LogisticRegression(C=0.1)),
    ],
    ids=["class", "declaration", "ours", "ours on another model"],
)
def test_own_techniques_come_through_the_same_door(technique):
    fitted = fit_table(TABLE.assign(income=TABLE["income"] / 1000), **KEYWORDS, technique=technique)
    assert fitted.losses.loc[("model", "Acc"), "estimate"] < 0.4


def test_the_commands_take_an_own_class_and_load_it_only_if_trusted(lab):
    lab.write("t.csv", TABLE.assign(income=TABLE["income"] / 1000).to_csv(index=False))
    for _ in range(2):  # The second fit must know the first one's files for its own.
        lab.ok("t.csv", *ROLES, "--technique", "examples.reweighing:Reweighing", **FIT)
    name = "examples.reweighing.Reweighing"
    assert name in lab.refused("model.frwo", "t.csv", **PREDICT)
    lab.ok("model.frwo", "t.csv", "--trusted", name, **PREDICT)
    assert (
        pd.read_csv(lab.root / "decided.csv")["predicted_repaid"] == TABLE["repaid"]
    ).mean() > 0.6


def test_an_own_technique_that_misbehaves_is_refused():
    class Signs(DecisionTreeClassifier):
        def predict(self, X):
            return 2 * super().predict(X) - 1

    with pytest.raises(InputError, match="it gave -1"):
        fit_table(TABLE, **KEYWORDS, technique=Signs())
    with pytest.raises(InputError, match="learns from past decisions"):
        roles = {"label": "repaid", "positive": "yes", "id": "client", "quiet": True}
        fit_table(TABLE, **roles, technique="superhuman-fairness")


def test_doubts_are_warnings_and_stay_with_the_result():
    with pytest.warns(FrwoWarning, match='use id="client"'):
        fitted = fit_table(TABLE, **QUICK | {"id": None})
    assert fitted.doubts[0] in fitted.warnings and fitted.doubts[0] in str(fitted)


@pytest.mark.slow
def test_the_manuals_examples_run(tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "own-data.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.S)), names := {})
    decided = predict_table("model.frwo", names["cases"].head(20), quiet=True)
    pd.testing.assert_frame_equal(decided, names["decided"])
    assert "FdrGap" in names["tree"].differences.loc["forest"].index
