"""`frwo-audit` as a user runs it: its files, its exit status, saved models and bad input."""

import base64
import hashlib
import json
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pandas as pd
import pytest
from pytest import approx

import frwo
from frwo.audit.disparity.drift import find_drift, summarise_features
from frwo.audit.files import check_fit_paths
from tests.loans import loans
from tests.test_docs import blocks, run_commands

APPROVED = "--group sex --decisions approved --decision-positive yes"
KEYWORDS = {"group": "sex", "decisions": "approved", "decision_positive": "yes"}
LOANS = loans()


def audit(lab, options, table=LOANS):
    lab.write("cases.csv", table.to_csv(index=False))
    return lab.call("cases.csv", *shlex.split(options), command="frwo-audit")


def test_the_page_the_workbook_and_the_json_agree(lab):
    options = f"{APPROVED} --label repaid --positive yes --json audit.json"
    outcome = audit(lab, options)
    figures = json.loads((lab.root / "audit.json").read_text())
    page = (lab.root / "audit.html").read_text("utf-8")
    rates = (LOANS["approved"] == "yes").groupby(LOANS["sex"]).mean()
    assert (outcome.status, figures["rows"], figures["unknown"]) == (0, len(LOANS), {"sex": 0})
    assert [(g["by"], g["group"]) for g in figures["groups"]] == [
        (["sex"], [s]) for s in rates.index
    ]
    sheet = pd.read_excel(lab.root / "audit.xlsx", "groups", engine="openpyxl")
    for key in ("rows", "selection_rate", "impact_ratio", "fpr", "fnr"):
        assert sheet[key].tolist() == approx([group[key] for group in figures["groups"]])
    assert sheet["selection_rate"].tolist() == approx(rates.tolist())
    assert figures["finding"] in outcome.out
    assert page.index(figures["finding"]) < page.index("<img") < page.index("<table")
    assert hashlib.sha256((lab.root / "cases.csv").read_bytes()).hexdigest() in page
    assert f"frwo-audit cases.csv {options}" in page and figures["provenance"]["Date"] in page
    assert not re.search(r'(src|href)="(?!data:)|<script', page)
    same = frwo.audit_table(LOANS[::-1], label="repaid", positive="yes", **KEYWORDS)
    assert same.figures["groups"] == figures["groups"]


def test_fail_under_sets_the_exit_status_and_still_writes_the_page(lab):
    lowest = frwo.audit_table(LOANS, **KEYWORDS).groups["impact_ratio"].min()
    failed = audit(lab, f"{APPROVED} --fail-under {lowest + 0.001}")
    assert failed.status == 1 and "failed: The impact ratio of" in failed.err
    assert (lab.root / "audit.html").exists()
    assert audit(lab, f"{APPROVED} --fail-under {lowest}").status == 0


@pytest.mark.parametrize("name", ["audit.html", "audit.xlsx"])
def test_a_users_file_is_never_replaced(lab, name):
    lab.write(name, "mine")
    outcome = audit(lab, APPROVED)
    assert outcome.status == 2 and name in outcome.err
    assert [path.read_text() for path in lab.root.glob("audit.*")] == ["mine"]


def test_users_text_stays_text(tmp_path):
    names = ["=1+1", "<script>$x^$\x1b[2J"]
    table = LOANS.assign(sex=np.where(LOANS["sex"] == LOANS["sex"][0], *names))
    result = frwo.audit_table(table, out=tmp_path / "a.html", **KEYWORDS)
    assert "<script" not in result.page + result._repr_html_() and "&lt;script" in result.page
    assert "\x1b" not in str(result) + " ".join(result.summaries[0].rows[0])
    figure = base64.b64decode(re.search(r"svg\+xml;base64,([^\"]+)", result.page)[1])
    texts = list(ElementTree.fromstring(figure).itertext())
    assert "=1+1" in " ".join(texts) and "<script>$x^$" in " ".join(texts)
    cells = [c for row in openpyxl.load_workbook(tmp_path / "a.xlsx")["groups"] for c in row]
    assert {cell.data_type for cell in cells if cell.value == "=1+1"} == {"s"}


BAD = {
    "--group sex": "Say what to audit: --decisions with --decision-positive, or --score",
    "--score income": "Name their column with --group",
    "--group sex --decisions approved": "--decisions and --decision-positive go together",
    "--group sx --score income": "has no column 'sx'.*'sex'",
    "--group sex --decisions approved --decision-positive si": "no value 'si'. It has",
    "--group sex --score town": "row 3, column 'town'.* is not a number.*--missing 'Zürich'.$",
    "--group sex --score flat": "fewer than two different scores",
    "--group blank --score income": "'blank' of cases.csv is empty in every row",
    "--group 'age>=900' --score income": "leaves rows on both sides",
    "--group sex --score income --favourable 1": "Use --better-score",
    f"{APPROVED} --label repaid": "--label and --positive go together",
    f"{APPROVED} --by sex": "'sex' is named as the group and as the strata",
    f"{APPROVED} --favourable maybe": "Give 'no' or 'yes' for 'approved'",
    f"{APPROVED} --weight signed": "row 5, column 'signed': the weight is -1",
    f"{APPROVED} --weight blank": "row 2, column 'blank': the weight is missing",
    f"{APPROVED} --weight flat --weight-type counts": "0.5 is no count of people",
    f"{APPROVED} --weight-type counts": "--weight-type needs --weight",
    f"{APPROVED} --better-score low": "--better-score needs --score",
    f"{APPROVED} --fail-under 80": "--fail-under must be a number",
    f"{APPROVED} --min-people 0": "--min-people must be",
    f"{APPROVED} --model m.frwo": "Audit one at a time",
    f"{APPROVED} --out audit.pdf": "must end in .html",
    f"{APPROVED} --json cases.csv": "would overwrite an input",
    f"{APPROVED} --json audit.xlsx": "is used for something else",
}


@pytest.mark.parametrize(("options", "message"), BAD.items(), ids=list(BAD))
def test_bad_input_names_the_place_and_the_fix(lab, options, message):
    table = LOANS.assign(flat=0.5, blank=None, signed=np.where(LOANS.index == 3, -1, 1))
    outcome = audit(lab, options, table)
    assert outcome.status == 2 and re.search(message, outcome.err), outcome.err
    assert not list(lab.root.glob("audit.*"))


def test_a_column_of_ids_is_refused_as_a_group():
    with pytest.raises(frwo.InputError, match=r"'client' .* has 1,001 values.*Cut numbers"):
        frwo.audit_table(loans(1001), **KEYWORDS | {"group": "client"})


def test_outcomes_that_were_filled_in_are_doubted_on_the_page():
    table = LOANS.assign(repaid=LOANS["repaid"].where(LOANS["approved"] == "yes", "no"))
    with pytest.warns(frwo.FrwoWarning, match="these were filled in"):
        result = frwo.audit_table(table, label="repaid", positive="yes", **KEYWORDS)
    assert "Check this first.</b> Of " in result.page


def test_an_audit_loads_no_learning_library(tmp_path):
    LOANS.to_csv(tmp_path / "t.csv")
    code = (
        "import sys; from frwo.cli.audit import main;"
        f"status = main({['t.csv', *APPROVED.split()]});"
        "sys.exit(status or ' '.join({'sklearn', 'torch', 'scipy.stats'} & set(sys.modules)) or 0)"
    )
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_a_browser_shows_the_page_within_the_width_of_paper(tmp_path):
    options = KEYWORDS | {"group": ["sex", "town"], "label": "repaid", "positive": "yes"}
    page = frwo.audit_table(LOANS, score="income", **options).page
    (tmp_path / "page.html").write_text(page.replace("@media print", "@media all"), "utf-8")
    # The page allows no script, so it is measured from outside. A4 less its margins is 672 pixels.
    (tmp_path / "frame.html").write_text(
        "<iframe src='page.html' width=672 scrolling=no onload='const d = this.contentDocument;"
        "document.title = JSON.stringify([d.documentElement.scrollWidth,"
        "[...d.images].map(image => image.naturalWidth)])'></iframe>"
    )
    flags = "--headless --no-sandbox --disable-gpu --disable-background-networking --dump-dom"
    words = ["chromium", *flags.split(), "--allow-file-access-from-files"]
    words += ["--host-resolver-rules=MAP * ~NOTFOUND", f"--user-data-dir={tmp_path / 'profile'}"]
    shown = subprocess.check_output([*words, (tmp_path / "frame.html").as_uri()], timeout=120)
    width, images = json.loads(re.search(rb"<title>(.*)</title>", shown)[1])
    assert width <= 672 and len(images) == 3 and min(images) > 0


@pytest.fixture(scope="module")
def fitted():
    roles = {"label": "repaid", "positive": "yes", "id": "client"}
    return frwo.fit_table(LOANS, technique="post-proc-dp", quiet=True, **roles, **KEYWORDS)


def test_a_saved_model_is_audited_beside_its_figures_at_fitting(fitted, lab):
    later = loans(800, seed=1).assign(income=lambda table: table["income"] * 2)
    fitted.save(lab.root / "model.frwo")
    assert audit(lab, "--model model.frwo --json audit.json", later).status == 0
    figures = json.loads((lab.root / "audit.json").read_text())
    decided = frwo.predict_table(fitted.model, later, quiet=True).iloc[:, 0]
    rates = (decided == "yes").groupby(later["sex"]).mean()
    assert [group["selection_rate"] for group in figures["groups"]] == approx(rates.tolist())
    model = figures["model"]
    before = fitted.groups.loc["model", "selection_rate"].tolist()
    assert [rate["at_fitting"] for rate in model["rates"]] == approx(before)
    error = next(loss for loss in model["losses"] if loss["measure"] == "Acc")
    assert error["at_fitting"] == approx(fitted.losses.loc[("model", "Acc"), "estimate"])
    assert (error["low"], error["high"]) == approx([(decided != later["repaid"]).mean()] * 2)
    said = figures["details"]["Since fitting"]
    assert f"The error rate was {error['at_fitting']:.1%} at fitting" in " ".join(said)
    assert [drift["feature"] for drift in model["drift"] if drift["has_drifted"]] == ["income"]


def test_a_saved_model_is_audited_with_the_favourable_outcome_and_the_weights_of_its_fit():
    old, later = (
        table.assign(w=np.where(table["age"] > 40, 0.5, 4.5)).drop(columns="approved")
        for table in (LOANS, loans(800, seed=1))
    )
    later["client"] += "b"
    roles = {"label": "repaid", "positive": "no", "favourable": "yes", "id": "client"}
    model = frwo.fit_table(
        old, test=later[:200], group="sex", weight="w", quiet=True, **roles
    ).model
    is_favoured = model.predict(later).iloc[:, 0] == "yes"
    rates = (is_favoured * later["w"]).groupby(later["sex"]).sum() / later.groupby("sex")["w"].sum()
    for table in (later, later.drop(columns="repaid")):
        found = frwo.audit_table(table, model=model).groups["selection_rate"]
        assert found.tolist() == approx(rates.tolist())
    turned = frwo.audit_table(later, model=model, favourable="no").groups["selection_rate"]
    assert turned.tolist() == approx((1 - rates).tolist())
    with pytest.warns(frwo.FrwoWarning, match="weighted by 'w'"):
        frwo.audit_table(later.drop(columns="w"), model=model)
    with pytest.raises(frwo.InputError, match="predicts repaid = no"):
        frwo.audit_table(later, model=model, label="repaid", positive="yes")


def test_rates_at_fitting_count_the_people_whose_outcome_was_never_seen():
    later = loans(400, seed=1).assign(client=lambda table: table["client"] + "b")
    roles = {"label": "repaid", "positive": "yes", "id": "client", **KEYWORDS}
    unseen = {"unseen_if": "no", "labelled_only": True, "limit": "DemPar=0.5"}
    fit = frwo.fit_table(LOANS, test=later, quiet=True, **roles, **unseen)
    assert "which makes no allowance for the luck of the sample" in str(fit)
    result = frwo.audit_table(later, model=fit.model)
    changes = result.figures["model"]
    now = result.groups["selection_rate"].tolist()
    assert [rate["at_fitting"] for rate in changes["rates"]] == approx(now)
    assert changes["losses"] == [] and "Since fitting" in result.page


def test_a_model_without_a_summary_says_that_drift_is_unknown(fitted):
    later = loans(300, seed=1).drop(columns="repaid")
    result = frwo.audit_table(later, model=replace(fitted.model, feature_summary=None))
    assert result.figures["model"]["drift"] is None and "Drift is unknown" in result.page
    assert "DemPar" in set(result.tables["losses"]["measure"]) and "fpr" not in result.groups


def features(rng, n):
    town = pd.Categorical(rng.choice(["aix", "bern", "cork"], n))
    return pd.DataFrame(
        {"pay": rng.lognormal(10, 1, n), "owns": 1.0 * (rng.random(n) < 0.95), "town": town}
    )


def test_the_summary_holds_nothing_of_one_person():
    table = features(np.random.default_rng(0), 500)
    # One person has forty rows, and a town of their own.
    people = np.maximum(np.arange(500), 39)
    table["town"] = pd.Categorical(np.where(people == 39, "hamlet", table["town"]))
    summary = summarise_features(table, people)
    assert summary["town"]["levels"] == ["aix", "bern", "cork"]
    assert len(summary["pay"]["edges"]) > 5 and all(
        edge % 1000 == 0 for edge in summary["pay"]["edges"]
    )
    few = summarise_features(table.head(45), people[:45])
    assert (few["pay"]["edges"], few["town"]["levels"]) == ([], [])


def test_drift_is_found_where_it_is_and_seldom_elsewhere():
    rng = np.random.default_rng(0)
    summary = summarise_features(features(rng, 1000), np.arange(1000))
    alarms = [
        any(d.has_drifted for d in find_drift(summary, features(rng, 60))) for _ in range(100)
    ]
    assert np.mean(alarms) <= 0.08
    later = features(rng, 400)
    later["pay"], later["owns"] = later["pay"].mask(later.index < 100), 1.0 * (later.index % 2)
    later["town"] = later["town"].cat.rename_categories({"aix": "dijon"})
    found = {drift.feature: drift for drift in find_drift(summary, later)}
    assert all(drift.has_drifted for drift in found.values())
    assert (found["pay"].moved_most, found["pay"].share) == ("empty", 0.25)


def test_the_tutorial_prints_what_it_says(lab):
    lab.write("berkeley.csv", blocks("audit-tutorial.md", "csv")[0])
    printed = run_commands(lab, "audit-tutorial.md")
    quoted = [" ".join(text.split()) for text in blocks("audit-tutorial.md", "text")]
    assert len(quoted) > 3 and [text for text in quoted if text not in printed] == []
    exec(blocks("audit-tutorial.md", "python")[0], names := {})
    assert names["audit"].failures


def test_a_fit_does_not_take_an_audits_page_for_its_own(tmp_path):
    frwo.audit_table(LOANS, out=tmp_path / "a.html", **KEYWORDS)
    with pytest.raises(frwo.InputError, match=r"a\.html"):
        check_fit_paths(tmp_path / "a.frwo", None)
