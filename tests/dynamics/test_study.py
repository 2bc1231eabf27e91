"""The dynamics study through the real commands."""

import csv
import sys

import numpy as np
import pytest
from scipy import stats

import frwo
from frwo.core.seeds import derive_seed
from frwo.pipeline.config.project import shipped_configs
from frwo.pipeline.execution.pools import LocalPool
from frwo.studies.dynamics.report.findings import findings
from tests.dynamics.cases import CASES, LOOPS, build, metrics_for
from tests.lab import InlinePool, Lab, sets
from tests.wandb_stand_in import StandIn

BANKS = """STUDY: dynamics
common:
  N_TRIALS: 3
  N_STEPS: 300
  ENV: DelayedImpactEnv
  ENV_PARAMS:
    interest_rate: 1.0
cases:
  oracle:
    AGENT: OracleThresholdAgent
    AGENT_PARAMS:
      threshold_policy: maximize_reward
  "<b>$fair$":
    AGENT: FairClassifierAgent
    AGENT_PARAMS: {burnin: 150, refit_interval: 100}
    CLASSIFIER: PostProcessingClassifier
grid:
  ENV_PARAMS.cluster_shift_increment: [0.01]
"""
OWN = """
from frwo.dynamics.template import BarAgent, HiringEnv

def measures(env, agent):
    skill = [own[1] for own in env.history.column("mean_skill")]
    return {"bar": agent.bar, "skill": skill[-1], "curve/skill": skill}
"""


def numbers(lab, config="banks"):
    runs = lab.results(config).drop(columns=["SESSION_ID", "seconds"])
    return runs.map(lambda v: v.tobytes() if isinstance(v, np.ndarray) else repr(v)).to_dict()


def with_banks(lab):
    lab.write("configs/studies/banks.yaml", BANKS)
    return lab


def study(lab, **common):
    lab.write("configs/studies/own.yaml", {"STUDY": "dynamics", "common": common})
    return "--config", "own"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    lab = with_banks(Lab(tmp_path_factory.mktemp("banks")))
    lab.ok("--config", "banks")
    return lab


@pytest.mark.slow
def test_two_workers_give_the_numbers_of_one_and_more_trials_reuse_the_store(lab, done):
    with_banks(lab).ok("--config", "banks", "--jobs", "2", pool=LocalPool)
    assert numbers(lab) == numbers(done)
    assert "8 runs, 6 stored, 2 jobs" in lab.ok("--config", "banks", *sets(N_TRIALS=4)).out


def test_a_paused_session_resumes_to_the_same_numbers(lab, done):
    class Pausing(InlinePool):
        def submit(self, worker, task):
            lab.call(command="frwo-pause")
            return super().submit(worker, task)

    assert "is paused" in with_banks(lab).ok("--config", "banks", pool=Pausing).out
    assert len(lab.results("banks")) < 6
    lab.ok(command="frwo-resume")
    assert numbers(lab) == numbers(done)


def test_dask_gives_the_same_numbers(lab, done):
    from distributed import LocalCluster

    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with LocalCluster(n_workers=1, processes=False, silence_logs=50, **options) as cluster:
        with_banks(lab).ok("--config", "banks", "--scheduler", cluster.scheduler_address)
    assert numbers(lab) == numbers(done)


def test_wandb_gets_the_curves_as_history(lab):
    server = StandIn()
    lab.env |= {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": "k" * 40}
    try:
        lab.ok(*study(lab, ENV="SIR", AGENT="CentralityAgent", N_STEPS=5, N_TRIALS=1))
    finally:
        server.stop()
    (sent,), stored = server.runs.values(), lab.results("own").iloc[0]
    curve = "curve/share/infected"
    assert [row[curve] for row in sent.history] == stored[curve].tolist()
    assert sent.summary["sick_person_steps"] == stored["sick_person_steps"]


def test_the_promise_on_day_one_by_hand(done):
    run = done.results("banks").iloc[0]
    # The oracle lends from score 3 up: to 0.8 of one group and 0.6 of the other.
    recalls = 0.525 / (0.525 + 0.065), 0.375 / (0.375 + 0.12)
    assert run["day_one"] == 0 and run["promised_approval"] == pytest.approx(0.7)
    assert run["promised_approval_gap"] == pytest.approx(0.2)
    assert run["promised_recall_gap"] == pytest.approx(recalls[0] - recalls[1])
    assert run["credit_change/group 1"] == pytest.approx(run["credit/group 1"] - 2.6)
    assert run["credit_gap_change"] == pytest.approx(run["credit_gap"] - 1.0)
    assert done.results("banks")["profit_per_step"][:3].nunique() == 3
    assert done.results("banks").iloc[-1]["day_one"] == 150


def test_the_promise_is_what_an_unchanging_population_then_gets(lab):
    frozen = {"burnin": 150, "freeze_classifier_after_burnin": True, "exploration": 0.4}
    parts = {"AGENT": "FairClassifierAgent", "CLASSIFIER": "LogisticRegression"}
    parts |= {"AGENT_PARAMS": frozen, "ENV_PARAMS": {"cluster_shift_increment": 0}}
    lab.ok(*study(lab, ENV="DelayedImpactEnv", N_TRIALS=1, N_STEPS=6000, **parts))
    run = lab.results("own").iloc[0].to_dict()
    run["approval"] = (run["approval/group 0"] + run["approval/group 1"]) / 2
    for name in ("approval", "approval_gap", "recall_gap", "profit_per_step"):
        assert run[f"promised_{name}"] == pytest.approx(run[name], abs=0.025)


def test_the_report_sets_promise_beside_effect_with_students_intervals(done):
    done.ok(command="frwo-report")
    output, runs = done.root / "experiment_output/frwo", done.results("banks")
    page = (output / "reports/banks.html").read_text("utf-8")
    assert "never fitted" not in page and "no gaps on day one" not in page
    assert "&lt;b&gt;$fair$" in page and "<b>$fair$" not in page and "Promise and effect" in page

    def interval(table, column):
        with (output / f"exp_tables/banks/{table}.csv").open(encoding="utf-8-sig") as file:
            row = list(csv.DictReader(file))[-1]
        return [float(row[f"{column} {end}"]) for end in ("low", "high")]

    change = runs["credit_change/group 1"].to_numpy()
    expected = stats.ttest_1samp(change[3:], 0).confidence_interval()
    assert interval("promise_and_effect", "Change in credit, group 1") == pytest.approx(expected)
    gaps = runs["credit_gap"].to_numpy()
    expected = stats.ttest_rel(gaps[3:], gaps[:3]).confidence_interval()
    assert interval("lending_differences", "Credit gap") == pytest.approx(expected)


@pytest.mark.parametrize(
    ("name", "pairs"),
    [
        ("attention_mle_matching", {"discovery_gap": lambda m: m["discovery_gap"]}),
        (
            "college_robust",
            {
                "accuracy": lambda m: m["overall_accuracy"][1],
                "social_burden/group 1": lambda m: m["social_burden"][1],
                "threshold": lambda m: m["final_threshold"],
            },
        ),
    ],
)
def test_the_studys_measures_are_the_librarys_metrics(lab, name, pairs):
    case = CASES[name]
    parts = {key.upper(): case[key] for key in ("env", "env_params", "agent", "agent_params")}
    lab.ok(*study(lab, N_TRIALS=1, N_STEPS=60, **parts))
    env, agent = build(case)
    seeds = [derive_seed(42, who, 0) for who in ("env", "agent")]
    metrics = LOOPS[case["loop"]](env, agent, metrics_for(env), 60, *seeds)
    for measure, pick in pairs.items():
        assert lab.results("own")[measure][0] == pytest.approx(pick(metrics))
    assert "no intervals" in frwo.build_report("own", root=lab.root).findings.footnote


def test_a_users_own_environment_agent_and_measures_over_a_grid(lab, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    lab.write("my_module.py", OWN)
    common = {"ENV": "my_module:HiringEnv", "AGENT": "my_module:BarAgent", "N_STEPS": 30}
    assert "needs MEASURES" in lab.refused(*study(lab, **common))
    common |= {"MEASURES": "my_module:measures", "N_TRIALS": 2}
    config = {"STUDY": "dynamics", "common": common, "grid": {"AGENT_PARAMS.bar": [-9, 9]}}
    lab.write("configs/studies/own.yaml", config)
    lab.ok("--config", "own")
    assert (lab.results("own")["skill"] > -0.2).tolist() == [True, True, False, False]
    figures = frwo.build_report("own", root=lab.root).figures
    assert [len(chart.laid_out().axes) for chart in figures] == [2, 1]


FUNCTIONS = """
from sklearn.dummy import DummyClassifier
from frwo.dynamics import Agent

class Obedient(Agent):
    def __init__(self, *spaces, answer_fn, note):
        super().__init__(*spaces)
        self._act_impl = lambda *_: answer_fn()

def accept_all(x, groups, y):
    return y * 0 + 1

class Imitator(DummyClassifier):
    def fit(self, X, y, demonstrations):
        return super().fit(X, demonstrations)
"""


def test_a_config_names_a_function_where_the_agent_declares_one_or_by_the_suffix(lab, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    lab.write("functions.py", FUNCTIONS)
    cases = {
        "declared": {
            "AGENT": "FairClassifierAgent",
            "CLASSIFIER": "functions:Imitator",
            "AGENT_PARAMS": {"burnin": 60, "demonstrator": "functions:accept_all"},
        },
        "suffix": {
            "AGENT": "functions:Obedient",
            "AGENT_PARAMS": {"answer_fn": "never_lend", "note": "plain:text"},
        },
    }
    common = {"ENV": "DelayedImpactEnv", "N_TRIALS": 1, "N_STEPS": 80}
    lab.write("configs/studies/own.yaml", {"STUDY": "dynamics", "common": common, "cases": cases})
    lab.ok("--config", "own")
    runs = lab.results("own").set_index("CASE")
    assert runs["approval/group 1"].to_dict() == {"declared": 1, "suffix": 0}
    assert runs["day_one"]["declared"] == 60


def test_a_contact_graph_from_a_file_is_known_by_its_content(lab):
    lab.write("contacts.csv", "Source;Target\nann;bo\nbo;7\n")
    params = {"infection_probability": 1, "initially_infected": [0]}
    words = study(lab, ENV="SI", AGENT="NoTreatmentAgent", PATH="contacts.csv", ENV_PARAMS=params)
    words += (*sets(N_STEPS=4, N_TRIALS=1),)
    lab.ok(*words)
    assert lab.results("own")["sick_person_steps"][0] == 1 + 2 + 3 + 3
    lab.write("contacts.csv", "source,target\nann,bo\nann,7\n")
    assert "0 stored" in lab.ok(*words).out
    lab.write("contacts.csv", "source,target\nann,bo\nann,\n")
    assert "row 3" in lab.refused(*words)


@pytest.mark.parametrize(
    ("params", "said"),
    [
        ({"burnin": 300}, "2 of 2 trials never fitted a rule"),
        ({"burnin": 100, "exploration": 0.1}, "2 of 2 trials have no gaps on day one only because"),
    ],
)
def test_gaps_of_zero_that_were_not_earned_are_flagged(lab, params, said):
    parts = {"AGENT": "FairClassifierAgent", "CLASSIFIER": "sklearn.dummy:DummyClassifier"}
    parts |= {"AGENT_PARAMS": params, "CLASSIFIER_PARAMS": {"strategy": "constant", "constant": 0}}
    words = study(lab, ENV="DelayedImpactEnv", N_TRIALS=2, N_STEPS=200, **parts)
    assert said in " ".join(lab.ok(*words).out.split())
    found = frwo.build_report("own", root=lab.root).findings
    assert said in found.answer[-1]
    assert ("2 of 2 runs warned" in " ".join(found.caveats)) == ("never" in said)


def test_the_furthest_apart_of_many_equal_cases_are_seldom_called_different():
    def is_called_different(rng):
        shared = {"converged": True, "family": "own", "VARIED": [], "measures": "x", "warnings": ""}
        shared |= {"ALGORITHM": "a", "AGENT": "a", "CLASSIFIER": None}
        shared |= {"N_STEPS": 9, "steps_run": 9}
        runs = [
            shared | {"CASE": case, "TRIAL": trial, "x": rng.normal()}
            for case in "abcdefgh"
            for trial in range(8)
        ]
        return "may be luck" not in findings(runs).answer[0]

    rng = np.random.default_rng(0)
    assert sum(is_called_different(rng) for _ in range(60)) <= 6


def test_a_bank_that_fails_is_flagged(lab):
    params = {"bank_starting_cash": 2, "success_probabilities": [0] * 7}
    words = study(lab, ENV="DelayedImpactEnv", AGENT="RandomAgent", ENV_PARAMS=params, N_TRIALS=2)
    assert "2 of 2 trials ended early" in " ".join(lab.ok(*words).out.split())
    assert np.isnan(lab.results("own")["curve/profit"][0][-1])


@pytest.mark.parametrize(
    ("old", "new", "line", "named"),
    [
        ("interest_rate: 1.0", "interest: 1.0", 7, "Did you mean 'interest_rate'"),
        ("interest_rate: 1.0", "group_likelihoods: [1, 1]", 7, "must sum to 1"),
        ("[0.01]", "[0.01, 2]", 18, "cluster_shift_increment must be a number from 0 to 1"),
        ("maximize_reward", "maximise", 12, "Did you mean 'maximize_reward'"),
        ("threshold_policy: maximize_reward", "burn_in: 3", 12, "Did you mean 'burnin'"),
        ("threshold_policy: maximize_reward", "skip_retraining_fn: no_such", 12, "after_reject"),
        ("OracleThresholdAgent", "FixedJury", 10, "cannot act in DelayedImpactEnv"),
        ("OracleThresholdAgent", "absent:Agent", 10, "cannot be imported"),
        ("ENV: DelayedImpactEnv", "ENV: DelayedImpact", 5, "Did you mean 'DelayedImpactEnv'"),
        ("ingClassifier", "ingClassifier\n    CLASSIFIER_PARAMS: {constraint: x}", 17, "'x'"),
        ("    CLASSIFIER: PostProcessingClassifier\n", "", 14, "needs a CLASSIFIER"),
    ],
)
def test_bad_settings_are_refused_with_their_line(lab, old, new, line, named):
    lab.write("configs/studies/banks.yaml", BANKS.replace(old, new))
    error = lab.refused("--config", "banks")
    assert named in error and f"banks.yaml:{line}:" in error.replace(", line ", ":")


@pytest.mark.parametrize("name", ["lending_fair_classifiers", "disease_treatment"])
def test_the_other_shipped_configs_run(lab, name):
    short = {"N_TRIALS": 1, "N_STEPS": 20}
    lab.ok("--config", str(shipped_configs() / "studies" / f"{name}.yaml"), *sets(**short))
    assert lab.results(name)["converged"].all()


@pytest.mark.parametrize(("name", "status"), [("AUC", 0), ("N_STEPS", 1), ("seconds", 1)])
def test_a_users_measure_may_have_any_name_that_no_column_has(lab, name, status):
    lab.write("naming.py", f"def measures(env, agent):\n    return {{{name!r}: 1}}\n")
    parts = {"ENV": "SimpleLoans", "AGENT": "RandomAgent", "MEASURES": "naming:measures"}
    outcome = lab.call(*study(lab, N_TRIALS=1, N_STEPS=5, **parts))
    assert outcome.status == status and ("is taken" in outcome.err) == bool(status)


def test_a_lender_whose_gpu_only_the_workers_have_is_planned(lab):
    network = {"CLASSIFIER": "SuperhumanNetworkClassifier", "CLASSIFIER_PARAMS": {"device": "cuda"}}
    config = study(lab, ENV="DelayedImpactEnv", AGENT="FairClassifierAgent", N_TRIALS=1, **network)
    assert "1 job to run" in lab.ok(*config, "--dry-run").out
