"""frwo-sessions: names, the list, cleaning, and several sessions in one report."""

import csv
import io
import re
import sqlite3
from contextlib import closing

import pytest

import frwo
from frwo.pipeline.config.project import Project
from frwo.pipeline.execution.control import Control, SessionState
from frwo.pipeline.storage import removal
from frwo.pipeline.storage.store import Store
from frwo.report.document import Findings, Report
from frwo.report.side_by_side import side_by_side
from tests.lab import numbers, pausing_after, sets
from tests.tuning.test_tune import sweep

SESSIONS = {"command": "frwo-sessions"}
TABLES = ("sessions", "links", "trials", "results", "shared", "checksums")


@pytest.fixture
def lab(make_lab):
    """Two sessions, `one` and `two`, of which the second reuses the first's one result."""
    lab = make_lab(ALGORITHMS=["Probe"], EXPERT_ALGOS=["Dummy"], N_TRIALS=1)
    lab.add_probe()
    lab.ok("--name", "one")
    lab.ok("--name", "two", *sets(N_TRIALS=3))
    return lab


def listed(lab):
    return frwo.list_sessions(lab.root).set_index("name")


def contents(lab):
    with closing(sqlite3.connect(Project(lab.root).store_file)) as db:
        return {table: set(db.execute(f"SELECT * FROM {table}")) for table in TABLES}


def test_the_list_has_each_sessions_state_counts_and_size(lab):
    sweep(lab, "probe", {"PROBE_CUT": {"values": [0.3, 0.4]}}, method="grid")
    lab.ok("--algorithm", "Probe", command="frwo-tune")
    lab.ok("--fresh", "--allow-untuned", *sets(N_TRIALS=2), pool=pausing_after(1))
    sessions = listed(lab)
    lines = [line.split() for line in lab.run(**SESSIONS).out.splitlines()[1:5]]
    assert [line[:2] for line in lines] == [*map(list, sessions["SESSION_ID"].items())]
    assert [line[-5:-2] for line in lines] == [
        ["finished", "1/1", "0"],
        ["finished", "3/3", "0"],
        ["finished", "2/2", "0"],
        ["paused", "1/2", "0"],
    ]
    assert sessions.index[-1] == "main-" + sessions["SESSION_ID"].iloc[-1][-6:]
    with Store(Project(lab.root).store_file) as store:
        results = [r for _, r in store.runs(sessions.loc["two", "SESSION_ID"], arrays=True)]
    texts = [
        row[6] + row[7] for row in contents(lab)["results"] if row[0] in {r.id for r in results}
    ]
    parts = [*texts, *(r.arrays for r in results), *{r.shared for r in results}]
    assert sessions.loc["two", "bytes"] == sum(map(len, parts))


def test_the_list_does_not_depend_on_its_cache(lab):
    cache = Project(lab.root).run_state / "tallies.cache"
    lab.ok("--name", "slow", "--fresh", *sets(N_TRIALS=3), pool=pausing_after(1))
    outdated = cache.read_bytes()
    lab.ok(command="frwo-resume")
    expected = listed(lab)
    assert expected.loc["slow", "stored"] == 3
    for content in (outdated, outdated[:20], b"[]", b'{"a": [1, [2]]}', b"\xff"):
        cache.write_bytes(content)
        assert listed(lab).equals(expected)


def test_an_empty_project_has_an_empty_list_and_stays_empty(make_lab):
    lab = make_lab()
    assert "No session is stored" in lab.ok(**SESSIONS).out
    assert "no results" in lab.refused("clean", **SESSIONS)
    assert "Did you mean 'clean'?" in lab.refused("claen", **SESSIONS)


def test_a_session_is_found_by_its_name_its_id_or_the_start_of_its_id(lab, tmp_path):
    one, two = listed(lab)["SESSION_ID"]
    for reference in ("one", one, one[:-1]):
        assert set(lab.results(session=reference)["SESSION_ID"]) == {one}
    assert lab.results(session=["two", "one", two])["SESSION_ID"].tolist() == [two] * 3 + [one]
    for reference, message in [
        ("2", "fits 2 sessions"),
        ("tw", "Did you mean 'two'"),
        ("", "no session ''"),
        ([], "a list of them"),
        (3, "a list of them"),
    ]:
        with pytest.raises(frwo.InputError, match=message):
            lab.results(session=reference)
    lab.ok("--session", "one", "--export", str(tmp_path / "one.frwo"), command="frwo-sync")
    frwo.import_results(tmp_path / "one.frwo", tmp_path)
    assert frwo.list_sessions(tmp_path)["name"].tolist() == ["one"]


def test_names_are_unique_and_can_be_changed(lab):
    before = numbers(lab.results(session="one"))
    assert "already called 'one'" in lab.refused("--name", "one")
    assert "already called 'one'" in lab.refused("rename", "two", "one", **SESSIONS)
    for name in ("2026", "a b", "../up", ""):
        assert "cannot be a session's name" in lab.refused("--name", name)
    lab.ok("--root", str(lab.root), "rename", "one", "première", **SESSIONS)
    assert listed(lab).index.tolist() == ["première", "two"]
    assert numbers(lab.results(session="première")) == before


def test_several_named_sessions_are_resumed_or_discarded(lab):
    for name in "abcd":
        pool = pausing_after(1, session=name)
        lab.ok("--name", name, "--fresh", *sets(N_TRIALS=3), pool=pool)
    lab.ok("--session", "b", "--session", "a", command="frwo-resume")
    lab.ok("--session", "c", "--session", "d", "--discard", command="frwo-resume")
    assert listed(lab)["state"].tolist()[2:] == ["finished"] * 2 + ["incomplete"] * 2
    assert numbers(lab.results(session="b")) == numbers(lab.results(session="two"))


def test_a_paused_sweep_answers_to_its_name_and_the_advice_to_discard_it_works(lab):
    def paused_sweep(name):
        lab.ok("--algorithm", "Probe", "--fresh", command="frwo-tune", pool=pausing_after(1))
        frwo.rename_session(listed(lab).index[-1], name, lab.root)

    def follow(advice):
        command, *arguments = re.search(r"frwo-resume( --[\w-]+)+ [\w-]+", advice)[0].split()
        lab.ok(*arguments, command=command)

    sweep(lab, "probe", {"PROBE_CUT": {"values": [0.2, 0.3, 0.4, 0.6]}}, method="grid")
    paused_sweep("dropped")
    follow(lab.refused("clean", "dropped", "--yes", **SESSIONS))
    paused_sweep("first")
    follow(lab.ok("--session", "first", command="frwo-pause").out)
    paused_sweep("second")
    # An ended session is not answered with the id of another, which the user might discard.
    message = lab.refused("--session", "one", "--discard", command="frwo-tune-resume")
    assert "is not running, paused or interrupted" in message and "Did you mean" not in message
    lab.ok("--session", "second", command="frwo-tune-resume")
    assert listed(lab)["state"].tolist()[2:] == ["incomplete", "finished", "finished"]


def test_a_name_that_an_import_made_ambiguous_asks_for_an_id(lab, tmp_path):
    frwo.export_results(tmp_path / "one.frwo", session="one", root=lab.root)
    lab.ok("clean", "one", "--yes", **SESSIONS)
    lab.ok("rename", "two", "one", **SESSIONS)
    frwo.import_results(tmp_path / "one.frwo", lab.root)
    assert "Give one's id" in lab.refused("clean", "one", "--yes", **SESSIONS)


def test_frwo_export_does_not_drop_one_of_two_sessions(lab):
    both = ("--session", "one", "--session", "two")
    assert "takes one session" in lab.refused("main", "out", *both, command="frwo-export")


def test_cleaning_leaves_the_store_as_if_the_sessions_had_never_run(lab):
    before, size = contents(lab), Project(lab.root).store_file.stat().st_size
    lab.ok("--name", "three", *sets(N_TRIALS=12))
    sweep(lab, "probe", {"PROBE_CUT": {"values": [0.3, 0.4]}}, method="grid")
    lab.ok("--algorithm", "Probe", command="frwo-tune")
    n_new = len(contents(lab)["results"]) - 3
    printed = lab.ok("clean", *listed(lab).index[2:], "--yes", **SESSIONS).out
    assert "session three (" in printed and f"uses: {n_new} (" in printed
    assert contents(lab) == before
    assert Project(lab.root).store_file.stat().st_size <= size
    assert "nothing to remove" in lab.ok("clean", **SESSIONS).out


def test_a_result_stays_while_any_session_uses_it(lab):
    before = numbers(lab.results(session="two"))
    assert frwo.clean_sessions("one", lab.root, yes=True).n_results == 0
    assert listed(lab).index.tolist() == ["two"] and numbers(lab.results()) == before
    assert frwo.clean_sessions("two", lab.root, yes=True).n_results == 3
    assert not any(contents(lab).values())


@pytest.mark.parametrize(
    ("words", "typed", "status", "is_removed"),
    [
        ([], "y\n", 0, True),
        ([], "\n", 0, False),
        ([], "no\n", 0, False),
        ([], "", 2, False),
        (["--dry-run", "--yes"], "y\n", 0, False),
    ],
)
def test_cleaning_asks_first(lab, monkeypatch, words, typed, status, is_removed):
    before = contents(lab)
    monkeypatch.setattr("sys.stdin", io.StringIO(typed))
    outcome = lab.call("clean", "two", *words, **SESSIONS)
    assert outcome.status == status and "session two" in outcome.out
    assert (contents(lab) != before) == is_removed


def test_running_and_paused_sessions_are_never_cleaned(lab):
    lab.ok("--name", "waiting", *sets(N_TRIALS=5), pool=pausing_after(1))
    before = contents(lab)
    assert "waiting is paused" in lab.refused("clean", "one", "waiting", "--yes", **SESSIONS)
    control, session_id = Control(Project(lab.root).run_state), listed(lab).loc["one", "SESSION_ID"]
    with control.running(SessionState(session_id, "running", 0)):
        assert "one is running" in lab.refused("clean", "one", "--yes", **SESSIONS)
        assert "is running" in lab.refused("rename", "one", "other", **SESSIONS)
    assert contents(lab) == before and listed(lab).loc["one", "state"] == "interrupted"
    lab.ok("clean", "one", "two", "--yes", **SESSIONS)
    assert [state.status for state in control.states()] == ["paused"]
    n_fits = len(lab.fits())
    lab.ok(command="frwo-resume")
    assert len(lab.results()) == 5 and len(lab.fits()) == n_fits + 1


def test_a_result_that_is_reused_while_the_question_stands_is_kept(lab, monkeypatch):
    def run_and_agree(_):
        lab.ok("--name", "meanwhile", *sets(N_TRIALS=2))
        return "y"

    monkeypatch.setattr("builtins.input", run_and_agree)
    assert frwo.clean_sessions(["one", "two"], lab.root).n_results == 1
    assert len(lab.results(session="meanwhile")) == 2


def test_a_cleaning_that_is_cut_short_is_finished_by_the_next(lab, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(removal, "_remove_results", interrupt)
        assert lab.call("clean", "two", "--yes", **SESSIONS).status == 130
    assert listed(lab).index.tolist() == ["one"] and len(contents(lab)["results"]) == 3
    assert frwo.clean_sessions(root=lab.root, yes=True).n_results == 2
    assert frwo.repair_store(lab.root) is None and len(lab.results()) == 1


def test_two_sessions_stand_side_by_side_with_their_own_figures(lab):
    lab.ok("--session", "one", "--session", "two", command="frwo-report")
    output = Project(lab.root).output
    (page,) = (output / "reports").glob("*.html")
    own = {name: frwo.build_report("main", name, lab.root) for name in ("one", "two")}
    assert all(f'<p class="answer">{name}: ' in page.read_text("utf-8") for name in own)
    joined = [
        {key: value for key, value in row.items() if value}
        for file in (output / "exp_tables" / page.stem).glob("*.csv")
        for row in csv.DictReader(file.read_text("utf-8-sig").splitlines())
    ]
    expected = [
        {k: f"{v} ({name})" if k == table.corner else v for k, v in row.items() if v}
        for name, report in own.items()
        for table in report.tables
        for row in csv.DictReader(table.to_csv().splitlines())
    ]
    assert len(joined) == len(expected) > 0 and all(row in joined for row in expected)
    n_figures = sum(len(report.figures) for report in own.values())
    assert len(list((output / "exp_plots" / page.stem).glob("*.png"))) == n_figures


def test_the_sessions_findings_on_one_condition_follow_each_other(tmp_path):
    findings = Findings(["Yes."], {"Adult": ["A."], "COMPAS": ["C."]})
    joined = side_by_side("both", dict.fromkeys("ab", Report("main", "1", tmp_path, findings)))
    assert list(joined.findings.details) == ["Adult (a)", "Adult (b)", "COMPAS (a)", "COMPAS (b)"]


def test_sessions_of_other_configs_and_sweeps_stand_side_by_side_too(lab, monkeypatch):
    monkeypatch.setattr("frwo.report.document.Report.save", lambda report, formats: lab.root)
    lab.experiment("variant", PROBE_CUT=0.3)
    lab.ok("--config", "variant", "--name", "other")
    assert list(frwo.write_reports(None, ["one", "other"], lab.root)) == ["one vs other"]
    assert "did not run the config 'main'" in lab.refused(
        *("--config", "main", "--session", "one", "--session", "other"), command="frwo-report"
    )
    for values in ([0.3, 0.4], [0.5, 0.6]):
        sweep(lab, "probe", {"PROBE_CUT": {"values": values}}, method="grid")
        lab.ok("--algorithm", "Probe", command="frwo-tune")
    first, second = listed(lab).index[-2:]
    assert list(frwo.write_reports(None, [first, second], lab.root)) == [
        f"tuning: {first} vs {second}"
    ]
    with pytest.raises(frwo.InputError, match="only be set beside sweeps"):
        frwo.write_reports(None, ["one", first], lab.root)
