import html
import json
import re
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score

import frwo
from tests.lab import Lab
from tests.loans import ROLES, SAVED, loans

TABLE = loans()
FIT, PREDICT = {"command": "frwo-fit"}, {"command": "frwo-predict"}
FRWO = ["--technique", "frwo"]


def put(lab, name, table):
    return lab.write(name, table.to_csv(index=False))


def read(lab, name="decided.csv", **options):
    return pd.read_csv(lab.root / name, dtype=str, keep_default_na=False, **options)


def page(lab, name="model.html"):
    return (lab.root / name).read_text("utf-8")


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder with a model that draws some of its decisions, and what fitting printed."""
    lab = Lab(tmp_path_factory.mktemp("desk"))
    put(lab, "loans.csv", TABLE)
    lab.printed = lab.ok("loans.csv", *ROLES, *FRWO, "--json", "model.json", **FIT)
    lab.ok("model.frwo", "loans.csv", "--out", "clean.csv", **PREDICT)
    return lab


def test_it_first_says_how_it_read_the_file(desk):
    out, yes = desk.printed.out, (TABLE["approved"] == "yes").sum()
    assert re.search(r"income +feature +numbers, -?[\d,.]+ to [\d,.]+ +36\n", out)
    assert f"1 is approved = yes ({yes} rows); 0 is approved = no ({600 - yes} rows)" in out
    assert out.index("Groups: female (") < out.index("Fitting") and desk.printed.err == ""


def test_the_page_opens_with_the_verdict_that_the_model_carries(desk):
    text, model = html.unescape(page(desk)), frwo.load_model(desk.root / "model.frwo")
    assert text.index(model.audit["verdict"][0]) < text.index("<img") < text.index("<table")
    assert "600 rows were split into 5 folds" in text and "some laws forbid" in text
    assert "random draw" in text and "The weights of the model's aims" in text
    assert f"{model.audit['losses']['Plain forest']['Acc']:.3f} [" in text
    assert np.sum(model.audit["confusion_counts"]["Model"]) == 600
    assert json.dumps(model.audit) and not re.search(r'(src|href)="http', text)


def test_the_json_holds_the_pages_figures(desk):
    figures, text = json.loads(page(desk, "model.json")), html.unescape(page(desk))
    approved, repaid = TABLE["approved"] == "yes", TABLE["repaid"] == "yes"
    assert figures["format_version"] == 1 and figures["rows_judged"] == 600
    assert figures["verdict"] == frwo.load_model(desk.root / "model.frwo").audit["outcome"]
    assert figures["verdict"] in figures["answer"][0]
    assert all(sentence in text for sentence in figures["answer"])
    assert figures["past"]["selection_rate"] == approved.mean()
    assert figures["past"]["losses"]["BalAcc"] == pytest.approx(
        1 - balanced_accuracy_score(repaid, approved)
    )
    assert figures["past"]["losses"]["DemPar"] == pytest.approx(
        np.ptp(approved.groupby(TABLE["sex"]).mean())
    )
    for name, loss in figures["model"]["losses"].items():
        low, high = figures["model"]["intervals"][name]
        assert f"{loss:.3f} [{low:.3f}, {high:.3f}]" in text
        change = figures["differences"]["past"][name]
        assert change["estimate"] == pytest.approx(loss - figures["past"]["losses"][name])
    assert set(figures["frontier"]) < set(figures["weights"]) == set(figures["measures"])


def test_the_page_calls_no_outcome_good_unless_told(desk):
    text = (page(desk) + desk.printed.out).lower()
    # The past decisions' impact ratios need a good outcome, so they say which they assume.
    assert text.count("favourable") == text.count("the wrong way round: add --favourable no") == 1
    assert "Good for the person" not in page(desk) and "Gap in positive decisions" in page(desk)


@pytest.mark.slow
def test_where_one_outcome_is_rare_the_model_still_looks_for_it(lab):
    rng = np.random.default_rng(0)
    risk, sex = rng.normal(size=2500), rng.choice(["f", "m"], 2500)
    repaid = 2 * risk + rng.logistic(size=2500) < 5.2
    approved = risk + 0.3 * rng.normal(size=2500) < 1.4
    columns = {"risk": risk.round(1), "sex": sex, "repaid": repaid, "approved": approved}
    put(lab, "t.csv", pd.DataFrame(columns).rename_axis("client").reset_index())
    lab.ok("t.csv", *(word.replace("yes", "true") for word in ROLES), "--json", "t.json", **FIT)
    figures = json.loads(page(lab, "t.json"))
    assert 0.015 < 1 - repaid.mean() < 0.025 and figures["model"]["losses"]["BalAcc"] < 0.3
    assert figures["verdict"] != "better"


def test_every_warning_reaches_the_page_and_the_figures(lab):
    put(lab, "t.csv", TABLE.assign(repaid=TABLE["repaid"].mask(TABLE["sex"] == "male", "yes")))
    printed = lab.ok("t.csv", *ROLES[:6], *FRWO, "--json", "t.json", **FIT).err.splitlines()
    warned = [line.removeprefix("warning: ") for line in printed]
    assert any("A reward leaves out a group" in line for line in warned)
    assert json.loads(page(lab, "t.json"))["warnings"] == warned
    assert all(line in html.unescape(page(lab)) for line in warned)


def test_the_saved_figures_describe_no_very_small_group(lab):
    put(lab, "t.csv", TABLE.assign(sex=[*"xxxx", *TABLE["sex"][4:]]))
    lab.ok("t.csv", *ROLES, "--technique", "post-proc-dp", **FIT)
    saved = frwo.load_model(lab.root / "model.frwo").audit
    assert saved["confusion_counts"]["Model"] == [None, None, None]
    assert "of 'x'" not in " ".join(saved["verdict"])


@pytest.mark.slow
@pytest.mark.parametrize("technique", ["rule", "frwo", "post-proc-dp"])
def test_text_that_one_person_repeats_is_not_saved(lab, technique):
    table = TABLE.assign(town=TABLE["town"].mask(TABLE.index == 1, "hermitage"))
    put(lab, "t.csv", table.loc[[*[1] * 20, *range(2, 200)]])
    lab.ok("t.csv", *ROLES, "--technique", technique, **FIT)
    with zipfile.ZipFile(lab.root / "model.frwo") as saved:
        held = b"".join(map(saved.read, saved.namelist()))
    assert b"provence" in held and b"hermitage" not in held


def test_predict_keeps_the_rows_and_adds_decisions_in_the_users_words(desk):
    decided = read(desk, "clean.csv")
    pd.testing.assert_frame_equal(decided[list(TABLE)], read(desk, "loans.csv"))
    assert list(decided)[7:] == [
        "predicted_repaid",
        "decided_approved",
        "probability_predicted_yes",
    ]
    assert (decided["predicted_repaid"] == TABLE["repaid"]).mean() > 0.7
    chance = decided["probability_predicted_yes"].astype(float)
    assert set(decided["decided_approved"][chance == 1]) <= {"yes"}
    assert (decided["decided_approved"] == "yes").mean() == pytest.approx(chance.mean(), abs=0.04)


def test_the_share_of_random_draws_is_that_of_the_saved_model(desk):
    chance = read(desk, "clean.csv")["probability_predicted_yes"].astype(float)
    drawn = chance.between(0, 1, inclusive="neither").mean()
    assert drawn > 0 and f"{drawn:.1%} of the saved model's decisions" in desk.printed.out


@pytest.mark.slow
def test_a_decision_that_predicts_the_bad_outcome_keeps_its_own_word(lab):
    put(lab, "t.csv", TABLE.assign(defaulted=TABLE["repaid"].map({"yes": "no", "no": "yes"})))
    roles = "--label defaulted --positive yes --favourable no --group sex --id client --drop repaid"
    lab.ok("t.csv", *roles.split(), "--decisions", "approved", "--decision-positive", "no", **FIT)
    lab.ok("model.frwo", "t.csv", **PREDICT)
    decided = read(lab)
    assert (decided["predicted_defaulted"] != decided["decided_approved"]).all()
    assert (decided["decided_approved"] == TABLE["repaid"]).mean() > 0.7


def test_a_person_gets_the_same_decision_alone_in_any_batch_and_in_a_new_process(desk):
    whole = read(desk, "clean.csv")
    drawn = whole.index[whole["probability_predicted_yes"].astype(float).between(0.02, 0.98)]
    assert len(drawn) >= 8
    put(desk, "some.csv", TABLE.loc[::-3].drop(columns=["repaid", "approved"]))
    desk.run("model.frwo", "some.csv", **PREDICT)
    assert read(desk)["predicted_repaid"].tolist() == whole["predicted_repaid"][::-3].tolist()
    model = frwo.load_model(desk.root / "model.frwo")
    for row in (0, *drawn[:8]):
        alone = model.predict(put(desk, "one.csv", TABLE.loc[[row]]))
        assert alone["predicted_repaid"].tolist() == [whole["predicted_repaid"][row]]


@pytest.mark.slow
@pytest.mark.parametrize("form", ["european money", "xlsx", "columns reversed", "case and spaces"])
def test_a_file_as_people_save_it_gives_the_clean_audit_and_decisions(desk, form):
    (desk.root / "saved").write_bytes(SAVED[form](TABLE))
    out = desk.ok("saved", *ROLES, *FRWO, "--out", "other.frwo", **FIT).out
    audit = re.compile(r"Fitting.*(?=\nAudit: \w+\.html)", re.S)
    assert audit.search(out)[0] == audit.search(desk.printed.out)[0]
    desk.ok("other.frwo", "saved", "--out", "d.parquet", **PREDICT)
    decided = pd.read_parquet(desk.root / "d.parquet")
    assert (
        decided["predicted_repaid"].tolist() == read(desk, "clean.csv")["predicted_repaid"].tolist()
    )
    assert decided["client"].tolist() == TABLE["client"].tolist()


def test_a_european_file_comes_back_european(desk):
    (desk.root / "saved").write_bytes(SAVED["european"](TABLE))
    desk.ok("model.frwo", "saved", **PREDICT)
    ours = pd.read_csv(desk.root / "decided.csv", sep=";", decimal=",", encoding="utf-8-sig")
    pd.testing.assert_frame_equal(ours, pd.read_csv(desk.root / "clean.csv"))


def test_a_lone_row_is_read_with_the_fitted_files_decimal_mark(lab):
    table = TABLE.assign(income=(TABLE["income"] / 1000).round(3))
    lab.write("t.csv", table.to_csv(index=False, decimal=","))
    lab.ok("t.csv", *ROLES, "--technique", "forest-post-proc-dp", **FIT)
    model = frwo.load_model(lab.root / "model.frwo")
    whole = model.predict(lab.root / "t.csv")
    for row in table.index[table["income"].between(1, 2.5)][:6]:
        alone = model.predict(
            lab.write("one.csv", table.loc[[row]].to_csv(index=False, decimal=","))
        )
        assert alone.iloc[0].tolist() == whole.iloc[row].tolist()


def test_fit_overwrites_only_what_it_wrote(desk):
    for name in ("site.html", "notes.xlsm", "notes.json"):
        desk.write(name, "mine")
    frwo.save_model(frwo.load_model(desk.root / "model.frwo").classifier, desk.root / "python.frwo")
    for name, arguments in {
        "site.html": ["--out", "site.frwo"],
        "notes.xlsm": ["--out", "notes.xlsm"],
        "python.frwo": ["--out", "python.frwo"],
        "notes.json": ["--json", "notes.json"],
    }.items():
        before = (desk.root / name).read_bytes()
        assert "as frwo-fit wrote it" in desk.refused("loans.csv", *ROLES, *arguments, **FIT)
        assert (desk.root / name).read_bytes() == before


def test_users_text_stays_text(lab):
    names = {"female": "<script>alert(1)</script>", "male": "=cmd|' /C calc'!A0"}
    table = TABLE.assign(sex=TABLE["sex"].map(names), age=-TABLE["age"])
    put(lab, "<b>.csv", table.rename(columns={"town": "@$\\town$ [bold]"}))
    assert "@$\\town$ [bold]" in lab.ok("<b>.csv", *ROLES, **FIT).out
    assert (
        "<script>" not in page(lab) and "&lt;script&gt;" in page(lab) and "of <b>" not in page(lab)
    )
    lab.ok("model.frwo", "<b>.csv", **PREDICT)
    decided = read(lab)
    assert "'" + names["male"] in set(decided["sex"]) and "'@$\\town$ [bold]" in decided
    assert decided["age"].astype(int).equals(table["age"])
    lab.ok("model.frwo", "<b>.csv", "--out", "d.xlsx", **PREDICT)
    cells = [c for row in openpyxl.load_workbook(lab.root / "d.xlsx").active for c in row]
    assert {c.data_type for c in cells if c.value == names["male"]} == {"s"}
    assert cells[15].value == "00000" and cells[17].value == table["age"][0]


def test_outcomes_that_were_never_seen_give_bounds_no_model_and_no_win(lab):
    refused = TABLE["approved"] == "no"
    put(lab, "t.csv", TABLE.assign(repaid=TABLE["repaid"].mask(refused)))
    out = lab.ok("t.csv", *ROLES, "--json", "t.json", **FIT).out
    wrong = (~refused & (TABLE["repaid"] == "no")).sum()
    assert re.search(rf"\(Acc\) +{wrong / 600:.3f} to {(wrong + refused.sum()) / 600:.3f}", out)
    gap = np.ptp(refused.groupby(TABLE["sex"]).mean())
    assert re.search(rf"\(DemPar\) +{gap:.3f}\n", out)
    assert f"never seen for {refused.sum()} of 600" in page(lab) and "beats" not in page(lab)
    assert not (lab.root / "model.frwo").exists()
    figures = json.loads(page(lab, "t.json"))
    assert figures["verdict"] == "cannot tell" and figures["model"] is None
    assert figures["past"]["losses"]["Acc"] is None
    assert figures["past"]["losses"]["DemPar"] == pytest.approx(gap)
    assert figures["past"]["bounds"]["Acc"][0] == pytest.approx(wrong / 600)

    lab.ok("t.csv", *ROLES, *FRWO, "--labelled-only", **FIT)
    assert "learned from the other rows alone" in page(lab) and "No win is claimed" in page(lab)
    assert " to " in re.search(r"gaps, within bounds.*?\(EqOpp\)(.*?)</tr>", page(lab), re.S)[1]
    assert frwo.load_model(lab.root / "model.frwo").classifier.best_restart_ is None
    assert "--labelled-only" in lab.refused("t.csv", *ROLES[:6], **FIT)


def test_unseen_outcomes_that_were_filled_in_are_noticed(lab):
    put(lab, "t.csv", TABLE.assign(repaid=TABLE["repaid"].mask(TABLE["approved"] == "no", "no")))
    out = lab.ok("t.csv", *ROLES, "--technique", "Post Proc DP", **FIT).out
    assert "No win is claimed" in out and "add --unseen-if no" in out
    hidden = lab.ok("t.csv", *ROLES, "--unseen-if", "no", **FIT)
    assert "within bounds" in hidden.out and "from an earlier fit" in hidden.err


@pytest.mark.slow
@pytest.mark.parametrize(
    "technique",
    [
        "frwo-table",
        "forest-post-proc-eqodds",
        "post-proc-eqodds",
        "fair-logloss-eqodds",
        "superhuman-fairness-fixed",
        "superhuman-fairness-nn-fixed",
    ],
)
def test_other_techniques_fit_and_predict(desk, technique):
    options = ["--technique", technique, "--measures", "Acc,prp", "dp", "--out", "t.frwo"]
    assert "(prp) " in desk.ok("loans.csv", *ROLES, *options, **FIT).out
    desk.ok("t.frwo", "loans.csv", **PREDICT)
    assert (read(desk)["predicted_repaid"] == TABLE["repaid"]).mean() > 0.6


def test_with_no_decisions_groups_or_ids_it_still_fits(lab):
    put(lab, "t.csv", TABLE)
    outcome = lab.ok("t.csv", *ROLES[:4], **FIT)
    assert "nothing to beat" in outcome.out and "every gap is 0" in outcome.out
    assert "'client' looks like an id" in outcome.err and "looks like an id" in page(lab)
    assert outcome.out.index("nothing to beat") < outcome.out.index("looks like an id")
    lab.ok("model.frwo", "t.csv", **PREDICT)
    assert list(read(lab))[7:9] == ["predicted_repaid", "probability_predicted_yes"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "loans.csv"], "would overwrite an input"),
        (["--out", "m.csv"], "Use m.frwo"),
        (["--out", "loans.csv/m"], "not a folder"),
        (["--technique", "frow"], "Did you mean 'frwo'"),
        (["--measures", "DemPa"], "Did you mean 'DemPar'"),
        (["--measures", "TPR_Z2"], "Z1 (male)"),
        (["--margin", "2"], "Two points are 0.02"),
        (["--json", "model.frwo"], "used for something else"),
        (["--decimal", ";"], "--decimal must be"),
        (["--encoding", "latin99"], "not an encoding"),
        (["--group", "age>=40", "--technique", "fair-logloss-dp"], "defined for two groups"),
        (["--drop", "age", "--drop", "income", "--drop", "town"], "no column left"),
    ],
)
def test_fit_refuses_mistakes_and_keeps_the_files(desk, arguments, message):
    before = [(desk.root / name).read_bytes() for name in ("loans.csv", "model.frwo", "model.html")]
    assert message in desk.refused("loans.csv", *ROLES, *arguments, **FIT)
    assert before == [
        (desk.root / n).read_bytes() for n in ("loans.csv", "model.frwo", "model.html")
    ]


def test_predict_refuses_mistakes_and_warns_of_new_values(desk):
    def refusal(table, *arguments):
        put(desk, "new.csv", table)
        return desk.refused("model.frwo", "new.csv", *arguments, **PREDICT)

    assert "lacks 'age', 'client'" in refusal(TABLE.drop(columns=["age", "client"]))
    assert "row 2: the group 'x' did not occur" in refusal(TABLE.assign(sex="x"))
    assert "column 'age': 'old' is not a number" in refusal(TABLE.assign(age="old"))
    assert "already has a column" in refusal(read(desk, "clean.csv"))
    assert "overwrite an input" in refusal(TABLE, "--out", "new.csv")
    assert "damaged, or was not saved by frwo" in desk.refused("loans.csv", "new.csv", **PREDICT)
    new = TABLE.assign(town="Bern", age=None, code="12e3").rename(columns={"client": "who"})
    put(desk, "new.csv", new)
    err = desk.ok("model.frwo", "new.csv", "--id", "who", "--out", "n.parquet", **PREDICT).err
    assert "'bern' (600)" in err and "'age' is empty in 600 rows" in err and err.count("\n") == 2
    assert set(pd.read_parquet(desk.root / "n.parquet")["code"]) == {"12e3"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        (
            "compas/compas-scores-two-years.csv",
            "--label two_year_recid --positive 1 --favourable 0 --group race "
            "--decisions decile_score --decision-positive >=6",
            "'is_recid' is nearly a copy of the outcome",
        ),
        (
            "acs/acsincome_2018_MS.csv",
            "--label PINCP_GT_50K --positive 1 --group SEX --categorical COW",
            "SEX 1 (",
        ),
    ],
)
def test_real_tables(lab, outside_data, name, arguments, expected):
    outcome = lab.ok(str(outside_data(name)), *arguments.split(), **FIT)
    assert expected in outcome.out + outcome.err


def test_a_chance_that_is_certain_but_for_rounding_is_no_random_draw(desk):
    chances = np.array([0, 1e-17, 0.001, 0.5, 1 - 2e-16, 1])
    drawn = frwo.load_model(desk.root / "model.frwo").is_random(chances)
    assert drawn.tolist() == [False, False, True, True, False, False]


def test_swapped_files_are_put_in_order(desk):
    error = desk.refused("loans.csv", "model.frwo", **PREDICT)
    assert "frwo-predict model.frwo loans.csv" in error
