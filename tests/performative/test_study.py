"""The study, through the real commands."""

import csv
import io
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import frwo
from frwo import performative as pp
from frwo.core.seeds import derive_seed
from frwo.performative.strategic.rounds import exact_logistic_regression
from frwo.pipeline.execution.pools import LocalPool
from frwo.studies.performative.report.findings import _unlike_scorers, _widening
from frwo.studies.performative.series import Problem, Series
from tests.lab import InlinePool, Lab, sets
from tests.wandb_stand_in import StandIn

CONFIG = """\
STUDY: performative
common: {N_TRIALS: 2, EXPORT_ROWS: 30}
cases:
  line: {SCENARIO_PARAMS: {a0: 0.5, n: 4000}, ROUNDS: 90}
  own: {SCENARIO: "my_module:drift", ROUNDS: 6, N_TRIALS: 1}
  loans:
    SCENARIO: table
    PATH: data/loans.csv
    LABEL: outcome
    POSITIVE: unpaid
    FAVOURABLE: paid
    GROUP: town
    GROUP_EPSILON: {south: 0}
    ROUNDS: 4
grid:
  OPTIMIZER: [RRM, PerfGDReparam]
"""
MODULE = """\
from frwo.performative import Scenario

def drift(pull=0.5):
    return Scenario([1.0], lambda t, x, y: (x - t) ** 2, lambda phi, z: (pull * phi + z, None),
                    noise=lambda rng: rng.normal(size=9))
"""
TOWN = "=<b>north$"
RUN = ("--config", "trial")
N_RUNS = 10


def furnish(lab, applicants, config=CONFIG):
    lab.write("configs/studies/trial.yaml", config)
    lab.write("my_module.py", MODULE)
    lab.write("data/loans.csv", applicants.replace("north", TOWN).to_csv(index=False))
    return lab


def numbers(lab):
    runs = lab.results("trial").drop(columns=["SESSION_ID", "seconds"])
    return runs.map(lambda v: v.tobytes() if hasattr(v, "tobytes") else repr(v)).to_dict("records")


@pytest.fixture(scope="module")
def finished(tmp_path_factory, applicants):
    lab = furnish(Lab(tmp_path_factory.mktemp("finished")), applicants)
    lab.printed = lab.ok(*RUN).out
    lab.close()
    return lab


@pytest.fixture
def lab(make_lab, applicants):
    return furnish(make_lab(), applicants)


def test_the_store_holds_what_the_library_computes(finished, applicants):
    runs = finished.results("trial").set_index(["CASE", "OPTIMIZER", "TRIAL"])
    scenario = pp.linear(a0=0.5, n=4000, seed=derive_seed(42, "scenario", 1))
    direct, stored = pp.simulate(scenario, "PerfGDReparam", rounds=90), runs.loc["line"].iloc[-1]
    assert np.array_equal(stored["theta"], direct.thetas) and len(runs) == N_RUNS
    assert np.array_equal(stored["curve/performative_risk"], direct.risks[1:])
    assert runs.loc["line"]["verdict"].tolist() == ["cycling"] * 2 + ["converged"] * 2
    assert "cycling (period 2)" in finished.printed
    # The risk theta (0.5 + theta) is 1.5 and 0.5 in turn.
    assert runs.loc["line", "RRM", 0]["final_performative_risk"] == approx(1)

    direct = pp.simulate_strategic(
        applicants[["debt", "income", "job"]],
        applicants["outcome"],
        sensitive_features=applicants["town"],
        epsilon={"north": 1, "south": 0},
        favourable_label="paid",
        rounds=4,
        seed=derive_seed(42, "table", 0),
    )
    stored = runs.loc["loans", "RRM", 0]
    assert list(stored["group_names"]) == [TOWN, "south"]
    assert stored["verdict"] == "neither" and stored["final_cost"] == approx(
        direct.overall["cost"].xs("deployed", level="stage")[2:].mean(), abs=1e-5
    )
    for prefix, stage in (("", "deployed"), ("updated_", "updated")):
        for name in ("acceptance", "cost"):
            expected = direct.groups.xs((4, stage))[name].to_numpy()
            assert stored[f"{prefix}group_{name}"][-1] == approx(expected, abs=1e-5)


def test_only_what_reaches_a_run_repeats_it(finished, applicants):
    def to_run(**changes):
        return finished.ok(*RUN, "--dry-run", *sets(**changes)).out.count("to run  ")

    assert (
        to_run() == 0 and to_run(**{"OPTIMIZER_PARAMS.tol": 1e-5}) == 5 and to_run(EPSILON=3) == 4
    )
    for table, expected in ((applicants.iloc[1:], 4), (applicants.iloc[:, ::-1], 0)):
        furnish(finished, table)
        assert to_run() == expected
    finished.close()


@pytest.mark.slow
def test_a_paused_run_resumes_on_two_workers_with_the_same_numbers(lab, finished):
    class Pausing(InlinePool):
        def submit(self, worker, task):
            if task.job.settings["TRIAL"] == 1:
                lab.ok(command="frwo-pause")
            return super().submit(worker, task)

    assert "is paused" in lab.ok(*RUN, pool=Pausing).out
    assert 0 < len(lab.results("trial")) < N_RUNS - 2
    lab.ok("--jobs", "2", command="frwo-resume", pool=LocalPool)
    assert numbers(lab) == numbers(finished)


@pytest.mark.slow
def test_dask_gives_the_same_numbers_and_wandb_gets_the_curves(lab, finished):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    lab.write("configs/studies/trial.yaml", CONFIG.replace("  own:", "  #"))
    server = StandIn()
    lab.env |= {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": "k" * 40, "FRWO_WANDB_ROWS": "1"}
    try:
        with LocalCluster(n_workers=1, processes=False, protocol="tcp", **options) as cluster:
            one = sets(N_TRIALS=1, OPTIMIZER="RRM")
            lab.ok(*RUN, *one, "--scheduler", cluster.scheduler_address)
    finally:
        server.stop()
    expected = finished.results("trial").set_index(["CASE", "OPTIMIZER", "TRIAL"])
    sent = {run.config["CASE"]: run for run in server.of("frwo").values()}
    for case, curve in (("line", "curve/performative_risk"), ("loans", "curve/cost of " + TOWN)):
        stored = expected.loc[case, "RRM", 0]
        assert [row[curve] for row in sent[case].history] == stored[curve].tolist()
        assert sent[case].summary["verdict"] == stored["verdict"]


def test_the_report(finished):
    report = frwo.build_report("trial", root=finished.root)
    # Saving figures is slow, so the page has only one model's, and the others are just drawn.
    line, _, loans = report.findings.sections
    fewer = [
        replace(line, items=line.items[:1]),
        replace(loans, items=[*loans.items[:3], loans.items[-1]]),
    ]
    page = replace(report, findings=replace(report.findings, sections=fewer)).save().read_text()
    details = report.findings.details
    assert details["linear (a0=0.5, n=4000)"] == [
        "Cycled with period 2: RRM.",
        "Converged to the optimum: PerfGDReparam.",
    ]
    assert f"in {TOWN}, against 0 in south" in details["loans.csv: logistic by RRM"][-1]
    assert "<b>north" not in page and "&lt;b&gt;north" in page
    assert "smallest group on loans.csv has" in page
    kinds = [chart.name.partition("_")[0] for chart in report.figures]
    assert kinds == ["paths", "landscape", "paths", "rounds", "rounds"]

    assert len(report.figures[0].draw().axes) == 4
    marked = report.figures[1].draw().axes[1]
    assert {-0.5, -0.25} <= {line.get_xdata()[0] for line in marked.lines}
    stored = finished.results("trial").query("CASE == 'loans'").iloc[0]
    for axes, name in zip(report.figures[3].draw().axes, ["acceptance", "cost"], strict=False):
        assert np.array_equal([line.get_ydata() for line in axes.lines], stored[f"group_{name}"].T)

    with (report.output / "exp_tables/trial/shifted_rows_loans.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 60 and {row["group"] for row in rows} == {"'" + TOWN, "south"}
    for row in rows:
        assert (row["income before"] == row["income after"]) == (row["group"] == "south")


def test_credit_and_fair_models_and_a_run_that_diverges(lab, made_up_credit):
    lab.write("credit.csv", made_up_credit.to_csv())
    table = {"SCENARIO": "table", "ROUNDS": 1, "RESPONSE": "search"}
    cases = {
        "network": {"SCENARIO": "credit", "PATH": "credit.csv", "ROUNDS": 2},
        "preset": table | {"DATASET": "credit", "PATH": "credit.csv", "MODEL": "FairLogLoss"},
        "fair": table | {"DATASET": "COMPAS", "MODEL": "FRWO", "MUTABLE": ["priors_count"]},
        "wild": {"SCENARIO": "my_module:drift", "SCENARIO_PARAMS": {"pull": 900}},
    }
    common = {"N_DATASET_SAMPLES": 200, "MODEL_PARAMS": {"n_evaluations": 10, "n_restarts": 1}}
    lab.write(
        "configs/studies/trial.yaml", {"STUDY": "performative", "common": common, "cases": cases}
    )
    outcome = lab.call(*RUN)
    assert outcome.status == 1 and "wild / trial 0" in outcome.err
    assert "The run diverged in round" in outcome.err and "Traceback" not in outcome.err
    runs = lab.results("trial").set_index("CASE")
    assert runs["converged"].tolist() == [True, True, True, False]
    assert (
        runs.loc["network", "theta"].shape == (3, 1201) and len(runs.loc["preset", "mutable"]) == 3
    )
    assert runs.loc["fair", "final_acceptance"] > runs.loc["fair", "static_acceptance"]
    assert len(frwo.build_report("trial", root=lab.root).tables) == 8


def test_fair_classifiers_share_a_scorer_or_the_report_says_that_they_do_not(lab, applicants):
    settings = "RESPONSE: search\n  ROUNDS: 1\n  SCORER: logistic\ngrid:\n  MODEL: [logistic, FRWO]"
    furnish(lab, applicants, f"STUDY: performative\ncommon:\n  {LOANS}{settings}")
    lab.ok(*RUN)
    assert "alike" not in str(frwo.build_report("trial", root=lab.root).findings.limits)
    unlike = [Series(model, [{"MODEL": model}]) for model in ("logistic", "FRWO")]
    assert "(FRWO by forest)" in _unlike_scorers(Problem("loans", "Model", unlike))[0]
    direct = pp.simulate_strategic(
        applicants[["debt", "income", "job"]],
        (applicants["outcome"] == "paid").astype(int),
        sensitive_features=applicants["town"],
        estimator=frwo.FRWOClassifier(exact_logistic_regression()),
        response="search",
        rounds=1,
        seed=derive_seed(42, "table", 0),
    )
    stored = lab.results("trial").query("SCORER == 'logistic'").iloc[-1]
    assert stored["final_cost"] == approx(direct.overall["cost"][1, "deployed"])


def test_the_rule_is_a_model_with_its_own_settings(lab, applicants):
    settings = "RESPONSE: search\n  ROUNDS: 1\n  MODEL: Rule\n  MODEL_PARAMS: {selection_rate: 0.3}"
    furnish(lab, applicants, f"STUDY: performative\ncommon:\n  {LOANS}{settings}")
    lab.ok(*RUN)
    (run,) = lab.results("trial").to_dict("records")
    assert run["static_acceptance"] == approx(0.3, abs=0.08)
    assert run["final_acceptance"] > run["static_acceptance"] + 0.1
    assert frwo.build_report("trial", root=lab.root).tables


@pytest.mark.parametrize(
    ("finals", "said"),
    [
        ([0.3, 0.5], "widened in every trial of 1 of 1 setting, by up to 0.200 (m)."),
        ([0.1, 0.5], "widened in every trial of 0 of 1 setting."),
        ([None], "widened in 0 of 1 setting (it is undefined in 1)."),
    ],
)
def test_the_headline_counts_only_what_every_trial_shows(finals, said):
    runs = [{"static_acceptance_gap": 0.2, "final_acceptance_gap": gap} for gap in finals]
    assert _widening(Problem("loans", "Model", [Series("m", runs)])).endswith(said)


LOANS = (
    "SCENARIO: table\n  PATH: data/loans.csv\n  LABEL: outcome\n  POSITIVE: paid\n  GROUP: town\n  "
)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("SCENARIO: linaer", "Did you mean 'linear'"),
        ("SCENARIO: nowhere:make", "cannot be imported"),
        ("OPTIMIZER: TwoStage", "not an optimizer"),
        ("SCENARIO_PARAMS: {a2: 1}", "SCENARIO_PARAMS.a2 applies to no run"),
        ("SCENARIO_PARAMS: {std: -1}", "std must be a number from 0 up"),
        ("SCENARIO_PARAMS: {theta0: [1, 2]}", "the model takes 1"),
        ("OPTIMIZER_PARAMS: {jiter: 1}", "Did you mean 'jitter'"),
        ("OPTIMIZER_PARAMS: {base_optimizer: adam, momentum: 0.5}", "momentum is for GD"),
        ("EPSILON: 3", "EPSILON applies to no run"),
        ("SCENARIO: table", "needs DATASET"),
        ("SCENARIO: credit\n  PATH: data/loans.csv", "has no column"),
        (LOANS + "MODEL: FRWO", "Set RESPONSE: search"),
        (LOANS + "MODEL: collections:Counter", "fit and predict"),
        (LOANS + "MODEL_PARAMS: {C: -1}", "'C' parameter"),
        (LOANS + "MODEL_PARAMS: {penalti: l2}", "applies to no run"),
        (LOANS + "RESPONSE: threshold\n  OPTIMIZER: DPerfGD", "needs RESPONSE: gradient"),
        (LOANS + "GROUP_EPSILON: {suoth: 1}", "Did you mean 'south'"),
        (LOANS + "MUTABLE: [job]", "is not numeric"),
        (LOANS + "BOUNDS: {debt: [1]}", "[low, high]"),
        (LOANS + "SCORER: forest", "SCORER applies to no run"),
        (LOANS + "MODEL: FRWO\n  RESPONSE: search\n  MODEL_PARAMS: {estimator: a}", "with SCORER"),
        (LOANS + "LR: 0.5", "LR applies to no run"),
    ],
)
def test_a_bad_setting_is_refused_at_its_line(lab, settings, message):
    text = f"STUDY: performative\ncommon:\n  {settings}"
    lab.write("configs/studies/trial.yaml", text)
    error = lab.refused(*RUN)
    assert message in error and f"trial.yaml:{len(text.splitlines())}" in error.replace(
        ", line ", ":"
    )


def test_a_doubtful_table_is_warned_of(lab, applicants):
    table = applicants.assign(id=range(600), outcome=applicants["outcome"][5:])
    furnish(lab, table, f"STUDY: performative\ncommon:\n  {LOANS}")
    error = lab.ok(*RUN, "--dry-run").err
    assert "'id' looks like an id" in error and "5 rows have no outcome" in error


def test_without_torch_only_what_needs_it_is_refused(lab, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert "'nn' extra" in lab.refused(*RUN)
    lab.write("configs/studies/trial.yaml", f"STUDY: performative\ncommon:\n  {LOANS}ROUNDS: 1")
    assert "1 run succeeded" in lab.ok(*RUN).out


def test_exported_rows_can_be_joined_to_the_file_and_names_need_not_match_in_case(lab, applicants):
    table = applicants.assign(client=[f"C{n:03}" for n in range(600)])
    table.loc[table.index[:5], "outcome"] = None
    loose = "  ID: client\n  MUTABLE: [INCOME]\n  GROUP_EPSILON: {South: 0}\n  ROUNDS: 1"
    furnish(lab, table, f"STUDY: performative\ncommon:\n  {LOANS}\n{loose}").ok(*RUN)
    report = frwo.build_report("trial", root=lab.root)
    (exported,) = (own for own in report.tables if own.name == "shifted_rows_loans.csv")
    rows = pd.read_csv(io.StringIO(exported.to_csv()))
    source = table.iloc[rows["file_row"] - 2]  # The header is row 1.
    assert rows["file_label"].tolist() == source["outcome"].tolist()
    assert rows["income before"].tolist() == approx(source["income"].tolist())
    assert ((rows["income before"] == rows["income after"]) == (rows["group"] == "south")).all()

    # A title moves the rows down. The numbers follow, and the runs still count as one table's.
    first, path = lab.results("trial").iloc[0], lab.root / "data/loans.csv"
    path.write_text("Loans\n" + path.read_text())
    lab.ok(*RUN)
    second = lab.results("trial").iloc[0]
    assert np.array_equal(second["file_rows"], first["file_rows"] + 1)
    assert second["DATA_CHECKSUM"] == first["DATA_CHECKSUM"]


def test_another_studys_ways_are_refused_with_this_ones(finished):
    assert "frwo-report writes" in finished.refused("trial", "out", command="frwo-export")
    error = finished.refused(*RUN, "--set", "DATASET=adult")
    assert "Did you mean 'Adult'?" in error and "set PATH, LABEL" in error


NAMED = "STUDY: performative\ncommon: {SCENARIO: table, ROUNDS: 2, DATASET: Loans}\n"
ENTRY = "PATH: data/loans.csv, LABEL: outcome, POSITIVE: paid, GROUP: town"


def describe(lab, entry):
    """Name a table in the base, and return the number of its line."""
    base = (lab.root / "configs/base.yaml").read_text("utf-8") + f"  Loans: {{{entry}}}\n"
    lab.write("configs/base.yaml", base)
    lab.write("configs/studies/trial.yaml", NAMED)
    return len(base.splitlines())


def test_a_table_named_in_the_base_gives_what_it_gives_spelled_out(lab):
    describe(lab, f"{ENTRY}, CUTS: [0.5]")
    # The other cases' DROP must not reach the named table.
    common = f"common: {{SCENARIO: table, ROUNDS: 2, {ENTRY}, DROP: [debt]}}"
    cases = "cases: {named: {DATASET: Loans}, spelled: {DROP: []}, fewer: {}}"
    lab.write("configs/studies/trial.yaml", f"STUDY: performative\n{common}\n{cases}")
    assert "reads only the table of Loans, not CUTS" in lab.ok(*RUN).err
    named, spelled, fewer = numbers(lab)
    assert [key for key in named if named[key] != spelled[key]] == ["CASE", "DATASET"]
    assert named["DATASET"] == "'Loans'" and named["DATA_CHECKSUM"] != fewer["DATA_CHECKSUM"]
    report = frwo.build_report("trial", root=lab.root)
    assert "shifted_rows_Loans" in [table.name for table in report.tables]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("PATH: data/loans.csv, LABEL: outcome", "also needs POSITIVE and GROUP"),
        (ENTRY.replace("town", "twon"), "Did you mean 'town'"),
        (ENTRY.replace("loans.csv", "none.csv"), "none.csv"),
        (f"{ENTRY}, HEADER_ROW: 0", "HEADER_ROW"),
    ],
)
def test_a_bad_description_is_refused_at_its_line_of_the_base(lab, entry, message):
    line = describe(lab, entry)
    error = lab.refused(*RUN)
    assert message in error and f"base.yaml:{line}" in error.replace(", line ", ":")


def test_a_named_table_takes_no_roles_from_the_config_and_a_slip_leads_to_it(lab):
    describe(lab, ENTRY)
    assert "GROUP applies to no run" in lab.refused(*RUN, "--set", "GROUP=job")
    assert "Did you mean 'Loans'?" in lab.refused(*RUN, "--set", "DATASET=Lons")
