"""`frwo-verify`, on exports that real commands wrote, from an empty folder."""

import html
import json
import re
import shlex
import shutil
import sqlite3
import sys
import zipfile
from contextlib import chdir, closing

import numpy as np
import pandas as pd
import pytest

import frwo
from frwo.comparison.figures import compare_results
from frwo.core.errors import is_installed
from frwo.pipeline.storage.records import Result, pack_arrays
from tests.lab import InlinePool, Lab, pausing_after, sets
from tests.loans import loans
from tests.promises.freeze import FOLDER
from tests.test_docs import block, run_commands
from tests.tuning.test_tune import sweep

FILE, TRUST = "paper.sqlite", ("--trusted", "probe:Probe")
STUDIES = {
    "dynamics": {"ENV": "DelayedImpactEnv", "AGENT": "OracleThresholdAgent", "N_STEPS": 30},
    "counterfactual": {"N_INDIVIDUALS": 40, "HORIZON": 2, "N_EVALUATION": 20, "METHODS": ["full"]},
    "performative": {"SCENARIO": "table", "DATASET": "COMPAS", "ROUNDS": 2, "EPSILON": 0.1},
}
STUDIES["performative"] |= {"N_DATASET_SAMPLES": 200, "MUTABLE": ["priors_count"]}
COIN = """
import numpy as np

class Coin:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.random.default_rng().integers(2, size=len(X))
"""


@pytest.fixture(autouse=True)
def inline(monkeypatch):
    monkeypatch.setattr("frwo.api.lifecycle.steps.LocalPool", InlinePool)


@pytest.fixture
def reviewer(make_lab):
    """A lab with nothing in it."""
    lab = make_lab()
    shutil.rmtree(lab.root / "configs")
    lab.env["PROBE_FOLDER"] = str(lab.root)
    return lab


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """An export of every study and of a sweep, which names no code and no table."""
    names = ["Post Proc DP", "Fair LogLoss DP"]
    lab = Lab(tmp_path_factory.mktemp("paper"), ALGORITHMS=names, EXPERT_ALGOS=["Dummy"])
    for study, common in STUDIES.items():
        common = common | {"N_TRIALS": 1}
        lab.write(f"configs/studies/{study}.yaml", {"STUDY": study, "common": common})
    lab.ok("--name", "submitted", "--allow-untuned")
    lab.ok(*(word for study in STUDIES for word in ("--config", study)))
    penalty = {"FAIR_LOGLOSS_DP_C": {"min": 0.1, "max": 2}}
    sweep(lab, "fair_logloss_dp", penalty, method="random", run_cap=2)
    lab.ok(*sets(N_TRIALS=1), command="frwo-tune")
    lab.ok("--export", FILE, command="frwo-sync")
    lab.close()
    return lab.root / FILE


def send(lab, reviewer):
    lab.ok("--export", str(reviewer.root / FILE), command="frwo-sync")


def verify(reviewer, *arguments):
    return reviewer.call(FILE, *arguments, command="frwo-verify")


def edit(file, *statements, keep_checksums=False):
    """Change an export, by default as thoroughly as its author could."""
    with closing(sqlite3.connect(file)) as db, db:
        for statement, *parameters in statements:
            assert db.execute(statement, parameters).rowcount
        if not keep_checksums:
            db.execute("DELETE FROM checksums")


def moving(figure, by):
    place = f"'$.{figure}'"
    moved = f"json_set(metrics, {place}, json(printf('%!.17g', (metrics ->> {place}) + {by})))"
    has_it = f"CASE WHEN json_valid(metrics) THEN metrics ->> {place} NOTNULL END"
    return (f"UPDATE results SET metrics = {moved} WHERE {has_it}",)


@pytest.mark.slow
def test_every_study_and_a_sweep_repeat_in_real_workers_and_nothing_is_written(paper, reviewer):
    shutil.copy(paper, reviewer.root)
    printed = reviewer.run(FILE, "--jobs", "1", command="frwo-verify").out
    # Four runs of main, one of each other study, and two trials with a run each.
    assert "Verdict: identical (11 identical)." in printed and "are those of the export" in printed
    assert [path.name for path in reviewer.root.iterdir()] == [FILE]
    assert (reviewer.root / FILE).read_bytes() == paper.read_bytes()


@pytest.mark.parametrize(
    ("by", "options", "verdict"),
    [(1e-9, (), "close"), (1e-3, (), "different"), (1e-3, ("--tolerance", "0.01"), "close")],
)
def test_a_moved_figure_is_close_or_different(paper, reviewer, by, options, verdict):
    edit(shutil.copy(paper, reviewer.root), moving("value", by), moving("seconds", 99))
    outcome = verify(reviewer, "--config", "counterfactual", *options)
    assert outcome.status == (verdict == "different")
    assert f"Verdict: {verdict}" in outcome.out and "value was" in outcome.out
    assert "ignores its seed" not in outcome.out


def test_an_edit_that_fails_the_checksum_is_a_difference(paper, reviewer):
    edit(shutil.copy(paper, reviewer.root), moving("value", 1), keep_checksums=True)
    outcome = verify(reviewer, "--config", "counterfactual")
    assert outcome.status == 1 and "edited or damaged" in outcome.out


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        (
            "UPDATE trials SET objective = 0.01 WHERE number = 1",
            "its objective is 0.01, but its runs",
        ),
        (
            "UPDATE trials SET parameters = '{\"FAIR_LOGLOSS_DP_C\": 1.5}' WHERE number = 1",
            "the search now has",
        ),
        ("UPDATE links SET name = '1: another' WHERE name LIKE '1: %'", "do not plan this run"),
    ],
)
def test_a_sweep_that_its_settings_would_not_give_is_different(paper, reviewer, statement, message):
    edit(shutil.copy(paper, reviewer.root), (statement,))
    outcome = verify(reviewer, "--config", "fair_logloss_dp-COMPAS")
    assert outcome.status == 1 and message in outcome.out


@pytest.mark.parametrize(
    ("setting", "value", "has_new_keys"),
    [("ALGORITHM", "Rule", False), ("ALGORITHM", "Rule", True), ("N_DATASET_SAMPLES", 9, False)],
)
def test_right_figures_under_a_wrong_label_are_different(
    paper, reviewer, setting, value, has_new_keys
):
    relabelling = (
        f"UPDATE results SET settings = json_set(settings, '$.{setting}', ?) "
        "WHERE settings ->> '$.ALGORITHM' = 'Post Proc DP'"
    )
    new_keys = [(f"UPDATE {table} SET key = 'x' || key",) for table in ("results", "links")]
    edit(shutil.copy(paper, reviewer.root), (relabelling, value), *new_keys * has_new_keys)
    outcome = verify(reviewer, "--session", "submitted")
    assert outcome.status == 1 and f"other settings than its own: {setting}" in outcome.out
    assert "(2 identical, 2 different)" in outcome.out


def test_an_unknown_session_is_answered_with_those_of_the_export(paper, reviewer):
    message = reviewer.refused(str(paper), "--session", "final", command="frwo-verify")
    assert "no session 'final' in the export" in message and "It holds submitted (20" in message


def test_a_sample_is_seeded_and_covers_each_technique(paper, reviewer):
    def drawn(seed):
        found = frwo.verify_export(
            paper, "submitted", reviewer.root, sample=2, seed=seed, quiet=True
        )
        assert found.verdict == "identical" and "2 of 4 jobs" in str(found)
        assert sorted(name.split(" / ")[2][0] for name in found.runs["name"]) == ["F", "P"]
        return tuple(found.runs["name"])

    samples = [drawn(seed) for seed in range(5)]
    assert drawn(0) == samples[0] and len(set(samples)) > 1


def test_the_reports_commands_verify_it_and_leave_the_store_alone(lab):
    lab.ok()
    lab.ok(command="frwo-report")
    page = html.unescape(next(lab.root.rglob("main.html")).read_text("utf-8"))
    export, check = map(
        shlex.split, re.search(r"(frwo-sync .*)\n(frwo-verify .*)</pre>", page).groups()
    )
    lab.ok(*export[1:], command=export[0])
    before = {path: path.read_bytes() for path in lab.root.rglob("*.sqlite")}
    assert "Verdict: identical" in lab.ok(*check[1:], command=check[0]).out
    assert len(lab.fits()) == 4
    assert {path: path.read_bytes() for path in lab.root.rglob("*.sqlite")} == before


def test_trusted_code_that_has_changed_is_named(lab, reviewer):
    lab.ok()
    send(lab, reviewer)
    sys.modules.pop("probe", None)
    assert "probe:Probe cannot be imported" in reviewer.refused(FILE, *TRUST, command="frwo-verify")
    reviewer.write("probe.py", (lab.root / "probe.py").read_text().replace("< 0.8", "< 0.4"))
    outcome = verify(reviewer, *TRUST)
    assert outcome.status == 1 and "Code changed: probe.py." in outcome.out
    assert "2 identical, 2 different" in outcome.out and "ignores its seed" not in outcome.out
    reviewer.write("fail", "")
    assert "it fails now: RuntimeError: the probe was told" in verify(reviewer, *TRUST).out
    needy = "class Probe:\n    def fit(self, X, y): import not_installed\n    predict = fit\n"
    reviewer.write("probe.py", needy)
    assert "No module named 'not_installed'" in reviewer.refused(
        FILE, *TRUST, command="frwo-verify"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "culprit"),
    [
        ({"TECHNIQUES": {"Coin": "coin:Coin"}, "ALGORITHMS": ["Coin", "Post Proc DP"]}, "Coin"),
        ({"EXPERTS": {"Coin": "coin:Coin"}, "EXPERT_ALGOS": ["Coin"]}, "the expert Coin"),
    ],
)
def test_what_ignores_its_seed_is_named_and_nothing_else(make_lab, reviewer, settings, culprit):
    lab = make_lab(ALGORITHMS=["Post Proc DP"], EXPERT_ALGOS=["Dummy"], N_TRIALS=1)
    for each in (lab, reviewer):
        each.write("coin.py", COIN)
    lab.ok(*sets(**settings))
    send(lab, reviewer)
    printed = reviewer.run(FILE, "--trusted", "coin:Coin", command="frwo-verify", status=1).out
    assert re.findall(r"unseeded: (.*) ignores its seed", printed) == [culprit]


IMITATION, POINT = "$[0].settings.datasets.COMPAS.settings", "$[{}].settings.points[0].settings"
DYNAMICS, COUNTERFACTUAL, PERFORMATIVE = map(POINT.format, range(3))


@pytest.mark.parametrize("name", ["marker:run", "marker", "os:getcwd", "frwo.cli.init:main"])
@pytest.mark.parametrize(
    ("config", "changes"),
    [
        ("main", {f"{IMITATION}.LOADER": "NAME"}),
        ("main", {f"{IMITATION}.TECHNIQUES": {"T": "NAME"}}),
        ("main", {f"{IMITATION}.TECHNIQUES": {"T": {"estimator": "NAME"}}}),
        ("main", {f"{IMITATION}.EXPERTS": {"E": "NAME"}}),
        ("main", {f"{IMITATION}.BIASES": {"b": "NAME"}}),
        ("fair_logloss_dp-COMPAS", {"$[0].settings.settings.LOADER": "NAME"}),
        *[
            ("dynamics", {f"{DYNAMICS}.{k}": "NAME"})
            for k in ("ENV", "AGENT", "CLASSIFIER", "MEASURES")
        ],
        (
            "dynamics",
            {
                f"{DYNAMICS}.AGENT": "ThresholdAgent",
                f"{DYNAMICS}.AGENT_PARAMS": {"default_action_fn": "NAME"},
            },
        ),
        *[("performative", {f"{PERFORMATIVE}.{k}": "NAME"}) for k in ("SCENARIO", "MODEL")],
        ("performative", {f"{PERFORMATIVE}.OPTIMIZER": "NAME"}),
        ("performative", {f"{PERFORMATIVE}.MODEL": "FRWO", f"{PERFORMATIVE}.SCORER": "NAME"}),
        *[("counterfactual", {f"{COUNTERFACTUAL}.{k}": "NAME"}) for k in ("ENVIRONMENT", "MODEL")],
        (
            "counterfactual",
            {
                f"{COUNTERFACTUAL}.METHODS": ["custom"],
                f"{COUNTERFACTUAL}.CUSTOM_PREPROCESSOR": "NAME",
            },
        ),
    ],
)
def test_no_code_that_the_file_names_is_loaded_without_leave(
    paper, reviewer, monkeypatch, config, changes, name
):
    """The module is installed here, and would leave a mark if it were imported."""
    reviewer.write("marker.py", "open('imported', 'w').close()\ndef run(*args, **more): pass\n")
    monkeypatch.syspath_prepend(reviewer.root)
    statement = (
        "UPDATE sessions SET experiments = json_set(experiments, ?, json(?)) "
        f"WHERE instr(experiments, '\"{config}\"')"
    )
    values = {place: json.dumps(value).replace("NAME", name) for place, value in changes.items()}
    edit(shutil.copy(paper, reviewer.root), *((statement, *pair) for pair in values.items()))
    outcome = verify(reviewer, "--config", config, "--trusted", "other:Thing")
    assert not (reviewer.root / "imported").exists() and not (reviewer.root / "configs").exists()
    if ":" in name:
        assert outcome.status == 2 and f"--trusted {name}" in outcome.err
    else:  # It is no valid name, so it is refused, or fails the job before anything is imported.
        assert outcome.status in (1, 2) and "damaged" not in outcome.err


def test_a_table_is_asked_for_found_by_its_name_and_compared(table_lab, reviewer):
    table_lab.ok("--allow-untuned")
    send(table_lab, reviewer)
    assert "needs 'data/loans.csv'" in reviewer.refused(FILE, command="frwo-verify")
    shutil.copy(table_lab.root / "data/loans.csv", reviewer.root)
    assert "are those of the export.\nVerdict: identical" in verify(reviewer).out
    reviewer.write("data/loans.csv", loans(seed=1).to_csv(index=False))
    outcome = verify(reviewer)
    assert outcome.status == 1 and "Data changed: the data of Loans (data/loans.csv)" in outcome.out


def test_a_log_that_lay_elsewhere_on_the_authors_machine_is_no_difference(lab, reviewer, tmp_path):
    rng, is_first = np.random.default_rng(0), np.tile([True, False, False], 40)
    log = pd.DataFrame({"ID": np.repeat(range(40), 3), "z": np.repeat([0, 1] * 20, 3)})
    log = log.assign(s=rng.normal(size=120), action=rng.integers(2, size=120), reward=1.0)
    log[["action", "reward"]] = (
        log[["action", "reward"]].astype(float).mask(pd.Series(is_first), axis=0)
    )
    log.to_csv(tmp_path / "log.csv", index=False)
    common = {"PATH": str(tmp_path / "log.csv"), "Z_LABELS": ["z"], "STATE_LABELS": ["s"]}
    common |= {"WORKFLOW": "preprocess", "MODEL": "lm"}
    lab.ok("--config", str(lab.write("log.yaml", {"STUDY": "counterfactual", "common": common})))
    send(lab, reviewer)
    shutil.move(tmp_path / "log.csv", reviewer.root)
    assert "are those of the export.\nVerdict: identical" in verify(reviewer).out


def test_runs_that_are_missing_or_failed_are_counted(lab, reviewer):
    for each in (lab, reviewer):
        each.write("fail", "")
    shutil.copy(lab.root / "probe.py", reviewer.root)
    lab.ok(*sets(ALGORITHMS=["Probe"]), pool=pausing_after(1))
    send(lab, reviewer)
    printed = verify(reviewer, *TRUST).out
    assert (
        "no result for 1 of the 2 runs" in printed and "1 run failed both then and now" in printed
    )
    (reviewer.root / "fail").unlink()
    assert "it runs now, but failed then" in verify(reviewer, *TRUST).out


def test_a_slower_machine_is_not_held_to_the_authors_timeout(paper, reviewer):
    hurried = f"json_set(experiments, '{IMITATION}.JOB_TIMEOUT', 1e-6)"
    edit(shutil.copy(paper, reviewer.root), (f"UPDATE sessions SET experiments = {hurried}",))
    timeouts = []

    class Watching(InlinePool):
        def submit(self, worker, task):
            timeouts.append(task.job.timeout)
            return super().submit(worker, task)

    reviewer.ok(FILE, "--config", "main", "--sample", "1", command="frwo-verify", pool=Watching)
    assert timeouts == [None]


def test_the_manuals_commands_run_as_written(make_lab):
    lab = make_lab(ALGORITHMS=["Post Proc DP"], EXPERT_ALGOS=["Dummy"])
    printed = run_commands(lab, "verify.md")
    assert "Verdict: identical" in printed and "setting N_SUBDOMINANCE_GROUPS 8 20" in printed
    names = {}
    with chdir(lab.root):
        exec(block("verify.md", "python"), names)
    assert len(names["found"].runs) == 2 and names["diff"].counts["moved"] == 2


def test_a_version_1_export_is_rerun_and_its_code_is_seen_to_differ(reviewer):
    zipfile.ZipFile(FOLDER / "v1.zip").extract("export.sqlite", reviewer.root)
    configs = ["main", "dynamics", *(["performative"] if is_installed("torch") else [])]
    found = frwo.verify_export(reviewer.root / "export.sqlite", config=configs, quiet=True)
    unsearched = found.runs[~found.runs["name"].str.contains("opt_debias")]
    assert set(unsearched["CONFIG_NAME"]) == set(configs) and "code" in set(found.changes["kind"])
    assert set(unsearched["verdict"]) <= {"identical", "close"} and not found.unseeded


def test_bad_input_is_refused_with_the_fix(paper, reviewer):
    def refused(*arguments):
        return reviewer.refused(*arguments, command="frwo-verify")

    assert "does not exist" in refused(FILE)
    assert "is not an export" in refused(str(reviewer.write("notes.txt", "text")))
    (reviewer.root / FILE).write_bytes(paper.read_bytes()[:20_000])
    assert "is damaged" in refused(FILE)
    shutil.copy(paper, reviewer.root)
    assert "Did you mean 'submitted'" in refused(FILE, "--session", "submited")
    assert "Did you mean 'dynamics'" in refused(FILE, "--config", "dynamic")
    assert "--sample" in refused(FILE, "--sample", "0")
    assert "--tolerance" in refused(FILE, "--tolerance", "nan")
    removal = f"UPDATE sessions SET experiments = json_remove(experiments, '{IMITATION}.N_TRIALS')"
    edit(reviewer.root / FILE, (removal,))
    assert "cannot be planned again: KeyError('N_TRIALS')" in refused(FILE)


def result(key="same", arrays=(), **figures):
    metrics = {"error": None, "warnings": "", **figures}
    return Result("id", key, 0, True, None, {}, metrics, pack_arrays(dict(arrays)))


@pytest.mark.parametrize(
    ("stored", "rerun", "verdict"),
    [
        (
            result(x=np.nan, y=np.inf, fit_seconds=1),
            result(x=np.nan, y=np.inf, fit_seconds=2),
            "identical",
        ),
        (result(x=1e9), result(x=1e9 + 1), "close"),
        (result(x=np.nan), result(x=0.0), "different"),
        (result(x=np.inf), result(x=1e300), "different"),
        (result(x=None), result(x=0), "different"),
        (result(x="stable"), result(x="cycles"), "different"),
        (result(x=1), result(x=1, y=2), "different"),
        (result(x=1), result("later", x=1, y=2), "identical"),
        (result(x=1), result("later", y=2), "different"),
        (result(arrays={"c": [0.5, np.nan]}), result(arrays={"c": [0.5 + 1e-9, np.nan]}), "close"),
        (result(arrays={"c": [0.5]}), result(arrays={"c": [0.5, 0.5]}), "different"),
        (result(arrays={"c": [10**9]}), result(arrays={"c": [10**9 + 1]}), "different"),
    ],
)
def test_what_counts_as_a_difference(stored, rerun, verdict):
    assert compare_results(stored, rerun, 1e-6).verdict == verdict
