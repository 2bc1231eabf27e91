"""The real wandb client, against a stand-in server on loopback and in offline mode."""

import json
import math
import shutil
import sqlite3
import struct
from contextlib import closing

import pytest

import frwo
from tests.lab import Lab, numbers
from tests.wandb_stand_in import ENTITY, PAGE_SIZE, point_at, sync

ALGORITHMS = ["Post Proc DP", "Superhuman Fairness Fixed"]
WITH_CURVE = ALGORITHMS[1]
SETTINGS = {"ALGORITHMS": ALGORITHMS, "N_TRIALS": 1, "EXPERT_ALGOS": ["PostProcDemo"]}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("finished"), **SETTINGS)
    lab.ok()
    return lab


@pytest.fixture
def lab(make_lab, server):
    return point_at(server, make_lab(**SETTINGS))


@pytest.fixture
def impatient(monkeypatch):
    """For the answers that wandb retries until its time is up."""
    monkeypatch.setattr("frwo.pipeline.mirror.client.TIMEOUT_SECONDS", 4)


@pytest.fixture
def stored(lab, finished):
    """A project with one session of two runs, neither of them sent."""
    shutil.copytree(finished.root, lab.root, dirs_exist_ok=True)
    return lab


def assert_mirrors(server, runs):
    own = [r for r in server.of("frwo").values() if r.config["SESSION_ID"] == runs["SESSION_ID"][0]]
    assert sorted(run.config["ALGORITHM"] for run in own) == sorted(runs["ALGORITHM"])
    for sent in own:
        stored = runs.set_index("ALGORITHM").loc[sent.config["ALGORITHM"]]
        assert sent.fields["tags"] == [stored.name] and sent.config["RANDOM_SEED"] == 42
        figures = {k: v for k, v in stored.items() if k.startswith("muL") and not math.isnan(v)}
        assert len(figures) > 20 and figures.items() <= sent.summary.items()
        assert sent.summary["sum_abs_subdominance_test"] == stored["sum_abs_subdominance_test"]
        assert sent.files["frwo-record.sqlite"] and sent.state == "finished"
        curve = stored["curve/subdom_sum"]
        expected = [] if isinstance(curve, float) else curve.tolist()
        assert [row["curve/subdom_sum"] for row in sent.history] == expected


@pytest.mark.slow
def test_an_outage_then_syncs_a_stored_session_and_a_colleagues_pull(lab, server, make_lab):
    server.stop()
    outcome = lab.ok()
    assert "lacks 2 of these runs. frwo-sync sends them" in outcome.out
    assert "leaves 2 runs for" in sync(lab, status=1).err
    first = lab.results()

    server.start()
    assert "Sent 2 runs" in lab.run(command="frwo-sync").out
    assert "Sent 0 runs" in sync(lab).out
    assert "Sent 2 runs" in sync(lab, "--again").out
    assert len(server.runs) == 2
    assert_mirrors(server, first)

    assert "has every run" in lab.ok("--annotate", "note=again").out
    assert len(server.runs) == 4 > PAGE_SIZE
    assert_mirrors(server, lab.results())

    colleague = point_at(server, make_lab())
    assert "Pulled 4 new runs" in sync(colleague, "--pull").out
    assert list(numbers(colleague.results()).items()) == list(numbers(lab.results()).items())
    assert numbers(colleague.results(session=first["SESSION_ID"][0])) == numbers(first)
    assert "Sent 0 runs" in sync(colleague).out


def test_a_server_that_is_down_costs_a_run_one_warning(stored, server):
    server.stop()
    assert stored.run("--jobs", "1").err.count("warning:") == 1


@pytest.mark.parametrize(
    ("refused", "status", "cause"),
    [
        ("upload", 403, "lacked the record file"),
        ("CreateRunFiles", 403, "lacked the record file"),
        ("stream", 413, "lacked the summary, history, final state"),
        ("UpsertBucket", 400, "refuses this UpsertBucket"),
        ("RunFiles", 403, "refuses this RunFiles"),
    ],
)
def test_a_run_counts_as_sent_only_when_the_server_has_it(stored, server, refused, status, cause):
    def refuses(kind, run):
        return status if kind == refused and WITH_CURVE in run.fields["tags"] else None

    server.refuses = refuses
    said = sync(stored, status=1)
    assert cause in said.err and "leaves 1 run for" in said.err and "up to date" not in said.out
    server.refuses = lambda kind, run: None
    assert "Sent 1 run." in sync(stored).out
    assert len(server.runs) == 2
    assert_mirrors(server, stored.results())


@pytest.mark.slow
def test_an_upload_that_never_ends_is_not_counted_as_sent(stored, server, impatient):
    server.refuses = lambda kind, run: 500 if kind == "upload" else None
    assert "leaves 2 runs for" in sync(stored, status=1).err


@pytest.mark.parametrize("n_kept", [0, 1])
def test_a_history_that_arrived_in_part_is_completed_and_not_doubled(stored, server, n_kept):
    def lose_steps(kind, run):
        if kind == "Run" and run:
            del run.history[n_kept:]

    server.refuses = lose_steps
    assert "lacked the history" in sync(stored, status=1).err
    server.refuses = lambda kind, run: None
    sync(stored)
    assert_mirrors(server, stored.results())


def test_a_run_that_the_server_shows_late_is_not_uploaded_again(stored, server):
    server.refuses = lambda kind, run: 403 if kind == "RunFiles" else None
    sync(stored, status=1)
    server.refuses, server.received = lambda kind, run: None, []
    assert "Sent 2 runs" in sync(stored).out
    assert not any(b"UpsertBucket" in body for _, body in server.received)


def test_many_refused_runs_do_not_stop_those_behind_them(stored, server):
    stored.env["WANDB_MODE"] = "disabled"
    for note in "ab":
        stored.ok("--annotate", f"note={note}")
    del stored.env["WANDB_MODE"]
    server.refuses = lambda kind, run: (
        400 if kind == "UpsertBucket" and run.config.get("note") != "b" else None
    )
    assert "leaves 4 runs for" in sync(stored, status=1).err
    assert_mirrors(server, stored.results())


def test_a_run_beside_a_refused_one_is_mirrored_as_it_goes(lab, server):
    server.refuses = lambda kind, run: (
        400 if kind == "UpsertBucket" and ALGORITHMS[0] in run.fields["tags"] else None
    )
    assert "lacks 1 of these runs" in lab.ok().out
    assert [run.fields["tags"] for run in server.runs.values()] == [[WITH_CURVE]]


def test_a_wrong_key_or_entity_is_named(stored, server):
    stored.env["WANDB_ENTITY"] = f"not-{ENTITY}"
    assert "permission denied" in sync(stored, status=1).err
    stored.env["WANDB_API_KEY"] = "w" * 40
    assert "leaves 2 runs for" in sync(stored, status=1).err
    assert not server.runs


def test_deleted_runs_stay_deleted_until_they_are_sent_again_under_new_ids(
    stored, server, make_lab, impatient
):
    sync(stored)
    for place in list(server.runs):
        server.delete(*place)
    assert "Sent 0 runs" in sync(stored).out
    for _ in range(2):
        assert "Sent 2 runs" in sync(stored, "--again").out
        assert len(server.runs) == 2
    assert_mirrors(server, stored.results())

    colleague = point_at(server, make_lab())
    assert "Pulled 2 new runs" in sync(colleague, "--pull").out
    sync(colleague, "--again")
    assert len(server.runs) == 2


def test_what_again_could_not_send_is_left_for_a_plain_sync(stored, server):
    sync(stored)
    server.wipe()
    server.refuses = lambda kind, run: 403 if kind == "upload" else None
    sync(stored, "--again", status=1)
    server.refuses = lambda kind, run: None
    assert "Sent 2 runs" in sync(stored).out
    assert_mirrors(server, stored.results())


def test_a_pull_goes_past_a_run_that_it_cannot_fetch(stored, server, make_lab):
    sync(stored)
    first = next(iter(server.runs.values()))
    server.refuses = lambda kind, run: 403 if kind == "download" and run is first else None
    colleague = point_at(server, make_lab())
    assert "1 of the runs" in sync(colleague, "--pull", status=1).err
    assert len(colleague.results()) == 1
    server.refuses = lambda kind, run: None
    assert "Pulled 1 new run from" in sync(colleague, "--pull").out


def test_a_damaged_result_is_not_sent_and_a_pull_mends_it(stored, server):
    expected = numbers(stored.results())
    sync(stored)
    path = stored.root / "experiment_output/frwo/results.sqlite"
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.execute("UPDATE results SET metrics = '{' WHERE rowid = 1")
    said = sync(stored, "--again", status=1)
    assert "is damaged" in said.err and "Sent 1 run." in said.out and "up to date" not in said.out
    sync(stored, "--pull")
    assert numbers(stored.results()) == expected


def assert_shows_the_sweep(server, trials_table, metric):
    ((sweep, _),), sent = server.sweeps.items(), server.of("frwo-tuning")
    trials = {name: run for name, run in sent.items() if run.fields.get("sweep") == sweep}
    assert (len(trials), len(sent), len(server.runs)) == (2, 4, 4)
    found = {run.config["SH_FIXED_ITERS"]: run.summary[metric] for run in trials.values()}
    assert found == trials_table.set_index("SH_FIXED_ITERS")["objective"].to_dict()
    for run in (run for name, run in sent.items() if name not in trials):
        assert run.config["SWEEP_ID"] == sweep
        assert trials[run.config["SWEEP_RUN_ID"]].summary["objective"] == run.summary[metric]


@pytest.mark.filterwarnings("ignore:Read the `app_url`")
def test_a_sweep_shows_as_a_sweep_and_is_made_again_on_a_wiped_server(
    lab, server, make_lab, impatient
):
    metric = "sum_abs_subdominance_val"
    sweep = {
        "method": "grid",
        "metric": {"name": metric, "goal": "minimize"},
        "parameters": {"SH_FIXED_ITERS": {"values": [1, 2]}},
    }
    lab.write("configs/sweeps/superhuman_fairness_fixed.yaml", sweep)
    lab.ok(command="frwo-tune")
    trials = frwo.load_sweeps(lab.root)
    assert_shows_the_sweep(server, trials, metric)
    colleague = point_at(server, make_lab())
    sync(colleague, "--pull")
    assert frwo.load_sweeps(colleague.root).equals(trials)

    server.wipe()
    for each in (lab, colleague):
        sync(each, "--again")
        assert_shows_the_sweep(server, trials, metric)

    server.sweeps.clear()
    for place in list(server.runs):
        server.delete(*place)
    sync(lab, "--again")
    assert_shows_the_sweep(server, trials, metric)


def test_disabled_beats_the_option(stored, server):
    stored.env["WANDB_MODE"] = "disabled"
    assert "WANDB_MODE is 'disabled'" in stored.ok("--wandb").err
    assert "disabled" in stored.refused("--wandb", command="frwo-sync")
    assert not server.received


def offline_records(path):
    """The records of a run-ID.wandb file, which is a LevelDB log."""
    from wandb.proto.wandb_internal_pb2 import Record

    data, at, parts = path.read_bytes(), 7, b""
    while at + 7 <= len(data):
        if (left := -at % 32768) and left < 7:
            at += left
        _, length, kind = struct.unpack_from("<IHB", data, at)
        parts, at = parts + data[at + 7 : at + 7 + length], at + 7 + length
        if kind in (1, 4):
            yield Record.FromString(parts)
            parts = b""


def test_offline_mode_writes_wandbs_files_and_connects_to_nothing(lab, server):
    lab.env["WANDB_MODE"] = "offline"
    lab.ok()
    scores = [
        json.loads(update.value_json)
        for path in lab.root.glob("experiment_output/frwo/wandb/offline-run-*/*.wandb")
        for record in offline_records(path)
        for update in record.summary.update
        if "sum_abs_subdominance_test" in (update.key, *update.nested_key)
    ]
    assert set(scores) == set(lab.results()["sum_abs_subdominance_test"])
    assert not server.received


def test_with_no_set_up_no_process_imports_wandb_or_opens_a_connection(lab):
    del lab.env["WANDB_BASE_URL"]
    lab.write(
        "watch/sitecustomize.py",
        "import os, sys\n"
        "def watch(event, details):\n"
        "    reaches_out = event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto')\n"
        "    if reaches_out or (event == 'import' and details[0] == 'wandb'):\n"
        "        os.write(2, f'CAUGHT {event}'.encode())\n"
        "sys.addaudithook(watch)\n"
        "os.write(2, b'WATCHING')\n",
    )
    lab.env["PYTHONPATH"] = str(lab.root / "watch")
    # The command, its worker, and the process that ends the worker if the command is killed.
    assert lab.run("--jobs", "1").err == "WATCHING" * 3
    assert "No W&B server is set up" in lab.refused(command="frwo-sync")
