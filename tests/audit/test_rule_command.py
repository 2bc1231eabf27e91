"""`frwo-fit` and `frwo-predict` with the rule, against plain pandas, fairlearn and known truth."""

import hashlib
import html
import json
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from fairlearn.metrics import (
    demographic_parity_difference,
    demographic_parity_ratio,
    equal_opportunity_difference,
)
from scipy.stats import norm

import frwo
from frwo import FrwoWarning, InputError, fit_table, predict_table
from tests.lab import Lab
from tests.loans import ROLES, loans

FIT, PREDICT = {"command": "frwo-fit"}, {"command": "frwo-predict"}
TABLE = loans(400)
NAMES = {"label": "repaid", "positive": True, "favourable": True, "group": "sex", "quiet": True}
PAST = {"decisions": "approved", "decision_positive": True}
REASONS = ["reason_1", "reason_2", "reason_3"]


def applicants(n, seed):
    """`skill` drives the outcome, and is higher in one group. `height` says only the group."""
    rng = np.random.default_rng(seed)
    is_male = rng.random(n) < 0.5
    skill = rng.normal(size=n) + 0.6 * is_male
    return pd.DataFrame(
        {
            "sex": np.where(is_male, "m", "f"),
            "skill": skill.round(3),
            "height": (rng.normal(size=n) + 2 * is_male).round(3),
            "shoe": rng.choice(["Left", "Right"], n),
            "repaid": 2 * skill + rng.logistic(size=n) > 0.6,
            "approved": skill + 1.5 * rng.normal(size=n) + is_male > 0.8,
        }
    )


OLD, NEW = applicants(4000, 0), applicants(20_000, 1)


def fit_and_decide(old=OLD, new=NEW, **options):
    """Fit once without the `new` rows, and give the result with its decisions on them."""
    if "decisions" not in options:
        old, new = old.drop(columns="approved"), new.drop(columns="approved")
    with warnings.catch_warnings(action="ignore"):
        result = fit_table(old, test=new, **NAMES | options)
        decided = predict_table(result.model, new, quiet=True)
    return result, decided["probability_predicted_True"] == 1


def gap(decided, table=NEW, **options):
    groups = table["sex"]
    return demographic_parity_difference(
        table["repaid"], decided, sensitive_features=groups, **options
    )


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """A folder in which the commands ran with their defaults."""
    lab = Lab(tmp_path_factory.mktemp("desk"))
    lab.write("loans.csv", TABLE.to_csv(index=False))
    lab.printed = lab.ok("loans.csv", *ROLES, "--favourable", "yes", "--json", "m.json", **FIT)
    lab.ok("model.frwo", "loans.csv", **PREDICT)
    lab.figures = json.loads((lab.root / "m.json").read_text())
    lab.page = html.unescape((lab.root / "model.html").read_text("utf-8"))
    lab.decided = pd.read_csv(lab.root / "decided.csv", dtype=str, keep_default_na=False)
    return lab


@pytest.fixture(scope="module")
def against_past():
    return fit_and_decide(**PAST, selection_rate="past", measures=["Acc", "DemPar", "EqOpp"])


def test_by_default_neither_the_group_nor_the_id_nor_the_batch_changes_a_decision(desk):
    assert desk.figures["technique"] == "rule" and desk.figures["lottery"] == []
    assert set(desk.decided["probability_predicted_yes"]) == {"0", "1"}
    others = {
        "bare": TABLE[["age", "income", "town"]],
        "swapped": TABLE.assign(sex=TABLE["sex"].to_numpy()[::-1], client=TABLE["client"] + "x"),
        "some": TABLE[::-7],
    }
    for name, table in others.items():
        desk.write(f"{name}.csv", table.to_csv(index=False))
        desk.ok("model.frwo", f"{name}.csv", "--out", "other.csv", **PREDICT)
        again = pd.read_csv(desk.root / "other.csv", dtype=str, keep_default_na=False)
        assert again.iloc[:, -8:].values.tolist() == (
            desk.decided.iloc[table.index, -8:].values.tolist()
        )


def test_the_reasons_quote_the_cells_that_count_most_against_the_person(desk):
    decided, rule = desk.decided, frwo.load_model(desk.root / "model.frwo").rule
    score, cutoff = (decided[name].astype(float) for name in ("rule_score", "rule_cutoff"))
    is_refused = decided["predicted_repaid"] == "no"
    assert (is_refused == (score <= cutoff)).all() and cutoff.nunique() == 1
    parts = rule.reasons(TABLE[["age", "income", "town"]].assign(town=TABLE["town"].str.lower()))
    assert parts.sum(axis=1).to_numpy() == pytest.approx(score.to_numpy(), abs=1e-6)
    assert (decided["reason_1"][is_refused] != "").all()
    for row in parts.index[(parts < 0).any(axis=1)]:
        against = parts.loc[row].sort_values().loc[lambda part: part < 0].index
        cells = decided.loc[row, against].items()
        wanted = [f"{name} = {cell}" if cell else f"{name} is missing" for name, cell in cells]
        assert list(filter(None, decided.loc[row, REASONS])) == wanted


@pytest.mark.parametrize("favourable", [None, False])
def test_a_refusal_gets_its_reasons_where_the_positive_outcome_is_the_bad_one(favourable):
    old, new = (t.assign(repaid=~t["repaid"])[["skill", "height", "repaid"]] for t in (OLD, NEW))
    options = NAMES | {"group": (), "favourable": favourable}
    model = fit_table(old[:1000], test=new[:1000], **options).model
    decided = predict_table(model, new[:1000], quiet=True)
    weak, strong = decided[new["skill"][:1000] < -1], decided[new["skill"][:1000] > 1.5]
    assert weak["reason_1"].str.startswith("skill = -").all()
    assert strong["reason_1"].str.startswith("skill").mean() == (favourable is None)


def test_the_number_of_reasons_can_be_chosen(desk):
    model = desk.root / "model.frwo"
    assert list(predict_table(model, TABLE, reasons=0, quiet=True))[-1] == "rule_cutoff"
    assert list(predict_table(model, TABLE, reasons=5, quiet=True))[-1] == "reason_5"
    assert "--reasons must be" in desk.refused("model.frwo", "loans.csv", "--reasons=-1", **PREDICT)
    with pytest.warns(FrwoWarning, match="id changes nothing"):
        predict_table(model, TABLE, id="client", quiet=True)


def test_the_page_has_the_verdict_a_figure_the_alternatives_and_then_the_rule(desk):
    page, rule = desk.page, desk.figures["rule"]
    places = [
        page.index(desk.figures["answer"][0]),
        page.index("<img"),
        page.index(desk.figures["answer"][1]),
        page.index(">Less discriminatory alternatives</h2>"),
        page.index(">The rule in words</h2>"),
        page.index("on every row of loans.csv</h2>"),
    ]
    assert places == sorted(places) and "lottery" not in page
    for words in ("can still rely on proxies", "not legal advice", "draws nothing at random"):
        assert words in page and words in desk.printed.out
    assert f"cut-off of {rule['cutoff']:.4f}" in page.replace("\N{MINUS SIGN}", "-")
    assert f"decide {rule['changed_by_seed']} of the 400 cases differently" in page
    assert rule["cutoff"] == pytest.approx(float(desk.decided["rule_cutoff"][0]), abs=1e-6)


def test_the_past_decisions_get_the_audit_that_frwo_audit_gives(desk):
    roles = {"label": "repaid", "positive": "yes", "favourable": "yes", "id": "client"}
    roles |= {"group": "sex", "decisions": "approved", "decision_positive": "yes"}
    alone = frwo.audit_table(TABLE, **roles)
    assert desk.figures["past_audit"]["groups"] == alone.figures["groups"]
    assert alone.finding in desk.page


def test_a_test_file_is_judged_by_the_saved_rule_as_fairlearn_would(against_past):
    result, decided = against_past
    figures, groups = result.figures, {"sensitive_features": NEW["sex"]}
    assert (figures["rows_fitted"], figures["rows_judged"]) == (len(OLD), len(NEW))
    for key, own in {"model": decided, "past": NEW["approved"]}.items():
        truth = [(own != NEW["repaid"]).mean(), gap(own)]
        truth.append(equal_opportunity_difference(NEW["repaid"], own, **groups))
        found = [figures[key]["losses"][name] for name in ("Acc", "DemPar", "EqOpp")]
        assert found == pytest.approx(truth)
        assert figures[key]["selection_rate"] == pytest.approx(own.mean())
    assert decided.mean() == pytest.approx(OLD["approved"].mean(), abs=0.025)
    assert figures["verdict"] == "better"


def test_the_rule_in_words_is_what_the_table_was_built_with(against_past):
    result, decided = against_past
    rule = result.figures["rule"]
    skill = rule["features"][0]
    assert (skill["name"], skill["raises"]) == ("skill", "higher values")
    # Two normal distributions, whose means lie this far apart in standard deviations.
    (proxy,) = rule["proxies"]
    assert proxy["auc"] == pytest.approx(norm.cdf(np.hypot(2, 0.6) / 2**0.5), abs=0.025)
    assert proxy["column"] == "height"
    assert proxy["column_auc"] == pytest.approx(norm.cdf(2 / 2**0.5), abs=0.03)
    assert 0 < rule["changed_by_seed"] < 0.2 * result.figures["rows"]
    for change in rule["changes"]:
        rows = NEW["sex"] == change["group"]
        assert change["gain"] == (rows & decided & ~NEW["approved"]).sum()
        assert change["lose"] == (rows & ~decided & NEW["approved"]).sum()


def test_each_alternative_has_less_disparity_and_its_cost_is_in_people(against_past):
    result = against_past[0]
    steps, sizes = result.figures["rule"]["alternatives"]["DemPar"], NEW["sex"].value_counts()
    for step in steps:
        assert step["wrong"] == pytest.approx(step["error"] * len(NEW))
        assert np.ptp(pd.Series(step["favourable"]) / sizes) == pytest.approx(step["loss"])
    losses = [step["loss"] for step in steps]
    assert losses == sorted(losses, reverse=True) and losses[-1] < 0.05 < 0.15 < losses[0]
    assert steps[-1]["wrong"] > steps[0]["wrong"]
    assert losses[0] == pytest.approx(result.figures["accuracy_only"]["losses"]["DemPar"])
    assert f">{steps[-1]['wrong'] - steps[-2]['wrong']:+,.0f}<" in result.page


def test_an_alternative_that_closes_the_gap_by_deciding_everyone_alike_is_marked(against_past):
    old, new = (t[:1000].assign(repaid=t["height"] > 2.5) for t in (OLD, NEW))
    result, _ = fit_and_decide(old.drop(columns="skill"), new.drop(columns="skill"), limit="dp=0.4")
    (steps,) = result.figures["rule"]["alternatives"].values()
    assert sum(steps[-1]["favourable"].values()) < 20
    assert re.search(r"Take care with [^.]*alternative 4\.", result.page)
    assert "Take care with" not in against_past[0].page


def test_the_test_rows_have_no_say_in_the_rule_however_they_are_named(against_past):
    options = {"selection_rate": "past", "measures": ["Acc", "DemPar", "EqOpp"], **PAST, **NAMES}
    other = applicants(300, 2).assign(repaid=lambda table: ~table["repaid"])
    table = pd.concat([OLD.assign(day="2023-12-31"), other.assign(day="2024-01-01 09:30")])
    result = fit_table(table, split="day", test_value=">=2024-01-01", **options)
    assert result.figures["rows_judged"] == 300 and "day" not in result.model.layout.columns
    assert result.model.predict(NEW).equals(against_past[0].model.predict(NEW))


@pytest.mark.parametrize(
    ("later", "message"),
    [(OLD[:100], "100 of the 100 rows"), (pd.concat([OLD, NEW[:500]]), "4,000 of the 4,500 rows")],
    ids=["a sample of the table", "an export of all years"],
)
def test_test_rows_that_copy_the_rows_to_fit_on_are_refused(later, message):
    with pytest.raises(InputError, match=message):
        fit_table(OLD, test=later, **NAMES, **PAST)
    table = pd.concat([OLD.assign(year=1), later.assign(year=2)])
    with pytest.raises(InputError, match=message):
        fit_table(table, split="year", test_value=2, **NAMES, **PAST)


def test_test_rows_that_are_equal_by_chance_are_not_refused(tmp_path):
    old, new = (t.round({"skill": 1, "height": 0})[:600] for t in (OLD, NEW))
    assert len(new.merge(old.drop_duplicates())) > 100
    new.to_csv(path := tmp_path / "later.csv", index=False)
    result = fit_table(old, test=path, technique="post-proc-dp", **NAMES, **PAST)
    assert result.figures["rows_judged"] == 600
    assert hashlib.sha256(path.read_bytes()).hexdigest() in result.page


def test_a_rule_that_selects_another_share_than_the_past_says_so(against_past):
    old, new = (t.assign(approved=t["approved"] | (t["shoe"] == "Left"))[:1000] for t in (OLD, NEW))
    result, decided = fit_and_decide(old, new, **PAST)
    assert f"falls from {new['approved'].mean():.0%} to {decided.mean():.0%}" in str(result)
    assert "like with like" not in str(against_past[0])


@pytest.mark.slow
def test_limits_hold_on_new_rows():
    result, decided = fit_and_decide(limit=["DemPar=0.1", "ImpactRatio=0.2"])
    ratio = demographic_parity_ratio(NEW["repaid"], decided, sensitive_features=NEW["sex"])
    assert gap(decided) < 0.1 < gap(NEW["skill"] > 0.3) and ratio > 0.8
    assert result.figures["rule"]["limits"]["DemPar"] == {"limit": 0.1, "status": "met"}
    assert (decided != NEW["repaid"]).mean() < 0.27


def test_a_limit_that_cannot_be_met_is_said_to_be_broken():
    result, _ = fit_and_decide(OLD[:1000], NEW[:1000], limit={"Acc": 0.01})
    assert result.figures["rule"]["limits"]["Acc"]["status"] == "broken"
    assert not result.figures["rule"]["limits_met"] and "is broken" in str(result)


@pytest.mark.slow
def test_costs_move_the_cut_off_to_where_bayes_puts_it():
    result, decided = fit_and_decide(cost="fp=4")
    best = 2 * NEW["skill"] - 0.6 > np.log(4)
    cost, least = (
        (4 * (own & ~NEW["repaid"]) + (~own & NEW["repaid"])).mean() for own in (decided, best)
    )
    assert cost < 1.06 * least and f"{cost:.3f} under the model" in str(result)


def test_with_costs_the_page_weighs_the_alternatives_by_their_cost():
    result, _ = fit_and_decide(OLD[:1500], NEW[:1500], cost="fp=4", **PAST)
    past, repaid = NEW["approved"][:1500], NEW["repaid"][:1500]
    cost = (4 * (past & ~repaid) + (~past & repaid)).mean()
    assert re.search(f"at no higher cost: .* a mean cost of 0.\\d+ against {cost:.3f}", result.page)
    (_, fp), (fn, _) = np.sum(
        [group["confusion_counts"] for group in result.figures["accuracy_only"]["groups"]], axis=0
    )
    first = result.figures["rule"]["alternatives"]["DemPar"][0]
    assert first["cost"] == pytest.approx((4 * fp + fn) / 1500)
    assert not re.search("accuracy alone|ccuracy-only|fewest errors", result.page)


def test_with_group_use_decision_each_group_has_a_cut_off():
    new = NEW.assign(sex=NEW["sex"].mask(NEW.index < 50))
    options = {"group_use": "decision", "limit": "DemPar=0.1", "selection_rate": "0.3"}
    result, decided = fit_and_decide(OLD, new, **options)
    with pytest.warns(FrwoWarning, match="unknown in 50 rows"):
        cutoffs = result.model.predict(new)["rule_cutoff"].groupby(new["sex"].fillna("?")).unique()
    rule = result.figures["rule"]
    assert cutoffs.map(np.ndarray.item).to_dict() == pytest.approx(
        rule["cutoff_by_group"] | {"?": rule["cutoff"]}
    )
    assert rule["cutoff_by_group"]["f"] < rule["cutoff_by_group"]["m"]
    assert gap(decided) < 0.1 and decided.mean() == pytest.approx(0.3, abs=0.03)
    assert "some laws forbid" in str(result)
    with pytest.raises(InputError, match="lacks 'sex'"):
        result.model.predict(new.drop(columns="sex"))


def test_a_column_that_is_cut_into_groups_is_no_feature():
    result, _ = fit_and_decide(OLD[:500], NEW[:500], group="height>=1", drop="sex")
    assert result.model.needed.columns == ["skill", "shoe"]


def test_unknown_groups_count_in_the_error_and_in_no_gap():
    old, new = (t.assign(sex=t["sex"].mask(t["skill"] > 1.5))[:1000] for t in (OLD, NEW))
    result, decided = fit_and_decide(old, new, **PAST)
    known, n_unknown = new["sex"].notna(), old["sex"].isna().sum() + new["sex"].isna().sum()
    losses = result.figures["model"]["losses"]
    assert losses["Acc"] == pytest.approx((decided != new["repaid"]).mean())
    assert losses["DemPar"] == pytest.approx(gap(decided[known], new[known]))
    assert result.figures["rows_of_unknown_group"] == n_unknown
    assert f"unknown in {n_unknown} rows" in str(result)


def test_a_group_of_a_few_people_shows_no_figure_of_its_own():
    old, new = (t[:600].assign(sex=[*"xxxxxxx", *t["sex"][7:600]]) for t in (OLD, NEW))
    new["approved"] &= new["sex"] != "x"
    result, _ = fit_and_decide(old, new, **PAST)
    figures = result.figures
    for records in (
        figures["past"]["groups"],
        figures["model"]["groups"],
        figures["rule"]["changes"],
    ):
        assert {k: v for k, v in records[2].items() if v is not None} == {"group": "x", "rows": 7}
        assert None not in records[0].values()
    assert list(figures["rule"]["alternatives"]["DemPar"][0]["favourable"]) == ["f", "m"]
    assert " of 7)" not in result.page and "% of 'x'" not in str(result)


def test_a_surveys_weights_count_in_the_fit_and_in_every_figure():
    old, new = (t.assign(w=np.where(t["skill"] > 0, 0.5, 2.5))[:2000] for t in (OLD, NEW))
    result, decided = fit_and_decide(old, new, weight="w", selection_rate=0.3)
    figures, weights = result.figures["model"], new["w"]
    assert figures["losses"]["DemPar"] == pytest.approx(gap(decided, new, sample_weight=weights))
    wrong = decided != new["repaid"]
    assert figures["losses"]["Acc"] == pytest.approx(np.average(wrong, weights=weights))
    assert figures["selection_rate"] == pytest.approx(np.average(decided, weights=weights))
    assert figures["selection_rate"] == pytest.approx(0.3, abs=0.05) and decided.mean() > 0.5


def test_a_table_of_counts_is_judged_as_its_people():
    old, new = (t.drop(columns="height").round()[:1000] for t in (OLD, NEW))
    counted = [table.value_counts().reset_index() for table in (old, new)]
    result, _ = fit_and_decide(*counted, weight="count", weight_type="counts", **PAST)
    decided = result.model.predict(new)["probability_predicted_True"] == 1
    assert result.figures["rows_judged"] == result.figures["past_audit"]["rows"] == 1000
    assert result.figures["model"]["losses"]["DemPar"] == pytest.approx(gap(decided, new))
    assert result.figures["past"]["losses"]["DemPar"] == pytest.approx(gap(new["approved"], new))


def test_the_page_of_a_model_that_draws_says_who_is_in_the_lottery():
    result, _ = fit_and_decide(OLD[:600], NEW[:600], technique="post-proc-eqodds")
    table = pd.concat([OLD[:600], NEW[:600]], ignore_index=True)
    chance = result.model.predict(table)["probability_predicted_True"]
    drawn = chance.between(0, 1, inclusive="neither").groupby(table["sex"]).agg(["sum", "size"])
    assert drawn["sum"].any() and "Who is in the lottery" in result.page
    for group in result.figures["lottery"]:
        assert [group["drawn"], group["rows"]] == drawn.loc[group["group"]].tolist()
        assert f"({group['drawn']} of {group['rows']})" in result.page
    audit = frwo.audit_table(table, model=result.model)
    shares = [rate["in_lottery"] for rate in audit.figures["model"]["rates"]]
    assert shares == pytest.approx((drawn["sum"] / drawn["size"]).tolist())
    assert f"by lottery: {shares[0]:.1%} of" in audit.page
    with pytest.raises(InputError, match="only a rule gives them"):
        predict_table(result.model, table, reasons=2)


NO_PAST = "--label repaid --positive yes --id client --drop approved"
USUAL = " ".join(ROLES)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (f"{USUAL} --technique frwo --limit DemPar=0.02", "--limit is for --technique rule"),
        (f"{USUAL} --technique frwo --cost fp=2", "--cost is for"),
        (f"{USUAL} --technique frwo --selection-rate 0.5", "--selection-rate is for"),
        (f"{USUAL} --technique frwo --group-use training", "--group-use is for"),
        (f"{USUAL} --cost fp=2 --selection-rate 0.3", "Keep one of the two"),
        (f"{USUAL} --cost fp=2 --measures DemPar", "Add Acc to --measures"),
        (f"{USUAL} --cost tp=2", "fp=COST or fn=COST"),
        (f"{USUAL} --cost fp=2 --cost fp=3", "each at most once"),
        (f"{USUAL} --cost fn=0", "--cost fn must be"),
        (f"{USUAL} --limit DemPar", "NAME=LOSS"),
        (f"{USUAL} --limit DemPa=0.1", "Did you mean 'DemPar'"),
        (f"{USUAL} --limit DemPar=2", "Two points are 0.02"),
        (f"{USUAL} --limit DemPar=nan", "must be a loss"),
        (f"{USUAL} --limit ImpactRatio=0.8", "write ImpactRatio=0.2"),
        (f"{USUAL} --limit DemPar=0.1 --limit dp=0.2", "limited twice"),
        (f"{USUAL} --selection-rate 30", "above 0 and below 1"),
        (f"{USUAL} --group-use never", "Choose from: training, decision"),
        (f"{USUAL} --weight-type counts", "--weight"),
        (f"{USUAL} --test loans.csv", "the very rows to fit on"),
        (f"{USUAL} --test loans.csv --split age --test-value 30", "Keep one of them"),
        (f"{USUAL} --split age", "go together"),
        (f"{USUAL} --split sex --test-value male", "has another role"),
        (f"{USUAL} --split age --test-value >=99", "age"),
        (f"{USUAL} --split age --test-value >=2024-01-01", "is no date"),
        (f"{USUAL} --unseen-if no --limit DemPar=0.1", "--limit would be ignored"),
        (f"{USUAL} --unseen-if no --labelled-only --selection-rate 0.3", "share of everyone"),
        (f"{NO_PAST} --limit DemPar=0.1", "needs more groups"),
        (f"{NO_PAST} --group-use decision", "needs two groups"),
        (f"{NO_PAST} --selection-rate past", "needs the past decisions"),
        (f"{NO_PAST} --margin 0.05", "needs --decisions"),
    ],
    ids=lambda text: re.sub(f"{USUAL} |{NO_PAST} ", "", text),
)
def test_an_option_that_is_wrong_or_would_be_ignored_is_refused(lab, arguments, message):
    lab.write("loans.csv", TABLE.to_csv(index=False))
    assert message in lab.refused("loans.csv", *arguments.split(), **FIT)
    assert not (lab.root / "model.html").exists()


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (lambda table: table.drop(columns="skill"), "lacks 'skill'"),
        (lambda table: table.assign(sex="x"), "the group 'x' did not occur"),
        (lambda table: table.assign(skill="high"), "'high' is not a number"),
        (lambda table: table[table["repaid"]], "both outcomes"),
    ],
    ids=["column", "group", "text", "one outcome"],
)
def test_a_test_file_that_does_not_match_is_refused(changed, message):
    with pytest.raises(InputError, match=message):
        fit_table(OLD[:200], test=changed(NEW[:200]), **NAMES, **PAST)
