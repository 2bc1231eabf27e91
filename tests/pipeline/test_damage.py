"""A damaged store is named as damaged by every command, and nothing intact is lost."""

import contextlib
import shutil
import sqlite3
import warnings

import pytest

import frwo
from frwo.pipeline.execution.control import Control, SessionState
from frwo.pipeline.storage.records import SweepTrial
from frwo.pipeline.storage.repair import repair_store
from frwo.pipeline.storage.store import Store
from tests.lab import Lab, numbers, sets

STORE = "experiment_output/frwo/results.sqlite"
PAGE = 4096


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("original"), ALGORITHMS=["Post Proc DP"], N_TRIALS=2)
    lab.ok()
    return lab


@pytest.fixture
def lab(original, make_lab):
    """A project with one session of four runs."""
    copy = make_lab()
    shutil.copytree(original.root, copy.root, dirs_exist_ok=True)
    return copy


def execute(lab, statement):
    with contextlib.closing(sqlite3.connect(lab.root / STORE, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


def spoil(lab, table, column, change):
    """Change the bytes of one value in a table's first row, as a faulty disk would."""
    where = f"WHERE rowid = (SELECT MIN(rowid) FROM {table})"
    ((kind, value),) = execute(
        lab, f"SELECT typeof({column}), CAST({column} AS BLOB) FROM {table} {where}"
    )
    assert change(value) != value
    execute(lab, f"UPDATE {table} SET {column} = CAST(x'{change(value).hex()}' AS {kind}) {where}")


def zeros(value):
    middle = len(value) // 2
    return value[:middle] + bytes(20) + value[middle + 20 :]


def not_utf8(value):
    return value[:5] + b"\xff" + value[6:]


def another_digit(value):
    return value.replace(b": 0.", b": 1.", 1)


def sync(lab, *arguments):
    return lab.call(*arguments, command="frwo-sync")


@pytest.mark.parametrize(
    ("column", "change", "has_checksums"),
    [
        ("metrics", another_digit, True),
        ("arrays", zeros, True),
        ("metrics", zeros, False),
        ("settings", not_utf8, False),
        ("arrays", zeros, False),
    ],
)
def test_a_damaged_result_is_named_left_out_and_computed_again(
    lab, original, column, change, has_checksums
):
    if not has_checksums:
        execute(lab, "DROP TABLE checksums")
    ((name,),) = execute(
        lab, "SELECT name FROM links JOIN results ON id = result WHERE results.rowid = 1"
    )
    spoil(lab, "results", column, change)
    expected = numbers(original.results())

    with pytest.warns(frwo.FrwoWarning, match="damaged.*frwo-sync --repair") as warned:
        intact = numbers(lab.results())
    assert name in str(warned[0].message)
    assert len(intact) == 3 and intact.items() <= expected.items()
    exported = sync(lab, "--export", "intact")
    assert exported.status == 1 and name in exported.err and "Exported 3 runs" in exported.out

    again = lab.ok()
    assert "damaged" in again.err and "3 stored, 1 job to run" in again.out
    assert numbers(lab.results()) == expected


def test_a_report_is_made_from_the_intact_runs_and_says_so(lab):
    spoil(lab, "results", "metrics", zeros)
    with pytest.warns(frwo.FrwoWarning, match="damaged"):
        report = frwo.build_report("main", root=lab.root)
    assert report.tables and any("3 of 4 runs" in notice for notice in report.notices)
    assert any("damaged" in notice for notice in report.notices)


def test_damaged_shared_arrays_are_mended_by_the_next_run(lab, original):
    spoil(lab, "shared", "arrays", zeros)
    session = original.results()["SESSION_ID"][0]
    assert "3 stored, 1 job to run" in lab.ok().out
    assert numbers(lab.results(session=session)) == numbers(original.results())


def test_resuming_computes_a_damaged_run_again(lab, original):
    session = original.results()["SESSION_ID"][0]
    Control(lab.root / ".experiment_state").mark_paused(SessionState(session, "paused", 0))
    spoil(lab, "results", "metrics", zeros)
    assert "1 job to run" in lab.ok(command="frwo-resume").out
    assert numbers(lab.results(session=session)) == numbers(original.results())


@pytest.mark.parametrize("column", ["experiments", "environment", "command"])
def test_a_damaged_session_hides_no_other_and_its_results_are_reused(lab, original, column):
    damaged = original.results()["SESSION_ID"][0]
    spoil(lab, "sessions", column, not_utf8)
    for command, *arguments in (["frwo-report"], ["frwo-export", "main", "out"]):
        said = lab.refused(*arguments, command=command)
        assert "is damaged" in said and damaged in said
    assert "0 jobs to run" in lab.ok().out
    with pytest.warns(frwo.FrwoWarning, match=damaged):
        assert numbers(lab.results()) == numbers(original.results())
        with pytest.raises(frwo.InputError, match="is damaged"):
            lab.results(session=damaged)


def test_a_run_that_damage_hides_from_its_config_is_noticed(lab):
    stored = (lab.root / STORE).read_bytes()
    row = f"{lab.results()['SESSION_ID'][0]}main".encode()
    (lab.root / STORE).write_bytes(stored.replace(row, row[:-1] + b"x", 1))
    with pytest.warns(frwo.FrwoWarning, match="damaged"):
        assert len(lab.results()) == 3


def test_a_changed_objective_is_not_taken_for_a_trials_own(lab):
    trials = [SweepTrial(number, {"C": number}, "finished", 0.5) for number in range(2)]
    with Store(lab.root / STORE) as store:
        for trial in trials:
            store.save_trial("sweep", trial)
        assert store.has_every_trial("sweep")
        execute(lab, "UPDATE trials SET objective = 0.25 WHERE number = 0")
        with pytest.warns(frwo.FrwoWarning, match="damaged: a trial"):
            assert store.trials("sweep") == trials[1:]
            assert not store.has_every_trial("sweep")


def test_a_changed_letter_in_a_tables_definition_is_named(lab):
    stored = (lab.root / STORE).read_bytes()
    for column in (b"crc INTEGER", b"converged INTEGER"):
        (lab.root / STORE).write_bytes(stored.replace(column, b"x" + column[1:]))
        assert "is damaged: its first page" in lab.refused()


def test_every_command_names_a_damaged_page_and_repair_restores_the_store(lab, original):
    stored = (lab.root / STORE).read_bytes()
    damaged = bytes(PAGE) + stored[PAGE:]
    (lab.root / STORE).write_bytes(damaged)
    commands = ["frwo", "frwo-report", "frwo-export main out", "frwo-sync --export file"]
    for command, *arguments in map(str.split, commands):
        said = lab.refused(*arguments, command=command)
        assert "is damaged" in said and "frwo-sync --repair" in said
    with pytest.raises(frwo.InputError, match="is damaged"):
        lab.results()

    assert "4 results and 1 session." in sync(lab, "--repair").out
    assert (lab.root / f"{STORE}.damaged-1").read_bytes() == damaged
    assert numbers(lab.results()) == numbers(original.results())
    repaired = (lab.root / STORE).read_bytes()
    assert "Nothing in" in sync(lab, "--repair").out
    assert (lab.root / STORE).read_bytes() == repaired


def test_repair_loses_only_the_results_that_were_on_the_lost_page(lab):
    """Each page is lost in turn. A search for their bytes tells which results were on it."""
    path = lab.root / STORE
    stored = path.read_bytes()
    with Store(path) as store:
        results = [r for _, r in store.runs(store.sessions()[0].id, arrays=True)]
    rows = execute(
        lab,
        "SELECT id, CAST(id || key AS BLOB), CAST(settings || metrics AS BLOB), r.arrays, s.arrays "
        "FROM results r JOIN shared s ON digest = shared_digest",
    )
    assert len(rows) == 4
    for start in range(0, len(stored), PAGE):
        page = stored[start : start + PAGE]
        # A page is a table's leaf, or else continues a long value from its fifth byte on.
        touched = {
            result_id
            for result_id, head, *values in rows
            if (page[0] == 13 and any(v[:90] in page for v in (head, values[2])))
            or (page[0] == 0 and page[4:20] in b"".join(values))
        }
        path.write_bytes(stored[:start] + bytes(PAGE) + stored[start + PAGE :])
        repair_store(path)
        with Store(path, strict=True) as store:
            kept = [r for r in results if store.is_intact(r.id)]
            assert kept == [store.result(r.id, arrays=True) for r in kept]
        assert {r.id for r in results} - {r.id for r in kept} <= touched, start // PAGE


def test_a_store_that_is_cut_short_keeps_its_earlier_results(lab, original):
    length = (lab.root / STORE).stat().st_size
    lab.ok(*sets(N_TRIALS=4))
    stored = (lab.root / STORE).read_bytes()
    (lab.root / STORE).write_bytes(stored[: (length + len(stored)) // 2])
    assert "is damaged" in lab.refused()
    sync(lab, "--repair")
    assert "0 jobs to run" in lab.ok().out
    assert numbers(lab.results()) == numbers(original.results())


def test_repair_leaves_alone_what_it_must_not_replace(lab):
    spoil(lab, "results", "metrics", zeros)
    with Control(lab.root / ".experiment_state").running(SessionState("busy", "running", 0)):
        assert "busy is running" in lab.refused("--repair", command="frwo-sync")
    execute(lab, "PRAGMA user_version = 2")
    assert "format version 2" in lab.refused("--repair", command="frwo-sync")
    (lab.root / STORE).write_bytes(b"not a database" * 1000)
    assert "It is unchanged" in lab.refused("--repair", command="frwo-sync")
    left = {path.name for path in (lab.root / STORE).parent.iterdir()}
    assert left == {"results.sqlite", ".job_locks"}


def test_an_export_mends_the_store_and_is_not_overwritten_until_it_has(lab, original):
    sync(lab, "--export", "copy")
    spoil(lab, "results", "arrays", zeros)
    assert "this store lacks" in sync(lab, "--export", "copy").err
    spoil(lab, "sessions", "experiments", zeros)
    assert sync(lab, "--import", "copy").status == 0
    with warnings.catch_warnings(action="error"):
        assert numbers(lab.results()) == numbers(original.results())


def test_a_damaged_export_is_not_imported_in_part(lab, make_lab):
    sync(lab, "--export", "copy")
    copy = lab.root / "copy"
    with contextlib.closing(sqlite3.connect(copy, isolation_level=None)) as db:
        db.execute("UPDATE results SET metrics = replace(metrics, ': 0.', ': 1.') WHERE rowid = 4")
    other = make_lab()
    said = sync(other, "--import", str(copy))
    assert said.status == 2 and "is damaged" in said.err and "Nothing was imported" in said.err
    assert execute(other, "SELECT COUNT(*) FROM results") == [(0,)]
