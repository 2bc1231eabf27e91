"""The real wandb client, against a stand-in server on loopback and in offline mode."""

import json
import math
import struct
import sys

import pytest

import frwo
from frwo.pipeline.mirror.destination import find_destination
from tests.lab import numbers
from tests.wandb_stand_in import StandIn

ALGORITHMS = ["Post Proc DP", "Superhuman Fairness Fixed"]


@pytest.fixture
def server():
    stand_in = StandIn()
    yield stand_in
    stand_in.stop()


@pytest.fixture
def lab(make_lab):
    return make_lab(ALGORITHMS=ALGORITHMS, N_TRIALS=1, EXPERT_ALGOS=["PostProcDemo"])


def point_at(server, lab):
    lab.env |= {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": "k" * 40}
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
        curve = stored["curve/subdom_sum"]
        expected = [] if isinstance(curve, float) else curve.tolist()
        assert [row["curve/subdom_sum"] for row in sent.history] == expected


def test_an_outage_then_syncs_a_stored_session_and_a_colleagues_pull(lab, server, make_lab):
    point_at(server, lab)
    server.stop()
    outcome = lab.run("--jobs", "1")
    assert outcome.err.count("warning:") == 1 and "frwo-sync sends them" in outcome.out
    assert "2 runs are left" in lab.call(command="frwo-sync").err
    first = lab.results()

    server.start()
    assert "Sent 2 runs" in lab.run(command="frwo-sync").out
    assert "Sent 0 runs" in lab.ok(command="frwo-sync").out
    assert "Sent 2 runs" in lab.run("--again", command="frwo-sync").out
    assert len(server.runs) == 2
    assert_mirrors(server, first)

    assert "has every run" in lab.run("--annotate", "note=again").out
    assert len(server.runs) == 4
    assert_mirrors(server, lab.results())

    colleague = point_at(server, make_lab())
    assert "Pulled 4 new runs" in colleague.run("--pull", command="frwo-sync").out
    assert list(numbers(colleague.results()).items()) == list(numbers(lab.results()).items())
    assert numbers(colleague.results(session=first["SESSION_ID"][0])) == numbers(first)
    assert "Sent 0 runs" in colleague.ok(command="frwo-sync").out


def test_an_upload_that_is_cut_short_or_refused_is_not_counted_as_sent(lab, server):
    lab.ok()
    point_at(server, lab)
    impatient = "import frwo.pipeline.mirror.client as c; c.TIMEOUT_SECONDS = 3"
    code = f"{impatient}; import sys, frwo.cli.sync as s; sys.exit(s.main())"
    server.fail_after = 2
    assert "runs are left" in lab.run(command=[sys.executable, "-c", code], status=1).err
    server.fail_after, server.refuses = None, ALGORITHMS[0]
    assert "1 runs are left" in lab.run("--again", command="frwo-sync", status=1).err
    server.refuses = None
    lab.run(command="frwo-sync")
    assert len(server.runs) == 2
    assert_mirrors(server, lab.results())


def test_a_sweep_shows_as_a_sweep_with_its_trials_and_their_runs(lab, server, make_lab):
    metric = {"name": "sum_abs_subdominance_val", "goal": "minimize"}
    parameters = {"SH_FIXED_ITERS": {"values": [1, 2]}}
    sweep = {"method": "grid", "metric": metric, "parameters": parameters}
    lab.write("configs/sweeps/superhuman_fairness_fixed.yaml", sweep)
    point_at(server, lab).ok(command="frwo-tune")
    lab.run("--again", command="frwo-sync")

    sent, stored = server.of("frwo-tuning"), frwo.load_sweeps(lab.root)
    trials = {name: run for name, run in sent.items() if run.fields.get("sweep") == "sweep1"}
    assert (len(server.sweeps), len(sent), len(server.runs)) == (1, 4, 4)
    found = {run.config["SH_FIXED_ITERS"]: run.summary[metric["name"]] for run in trials.values()}
    assert found == dict(zip(stored["SH_FIXED_ITERS"], stored["objective"], strict=True))
    for run in (run for name, run in sent.items() if name not in trials):
        assert run.config["SWEEP_ID"] == "sweep1"
        assert (
            trials[run.config["SWEEP_RUN_ID"]].summary["objective"] == run.summary[metric["name"]]
        )

    colleague = point_at(server, make_lab())
    colleague.run("--pull", command="frwo-sync")
    assert frwo.load_sweeps(colleague.root).equals(stored)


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
    point_at(server, lab).env["WANDB_MODE"] = "offline"
    lab.ok()
    scores = [
        json.loads(update.value_json)
        for path in lab.root.glob("experiment_output/frwo/wandb/offline-run-*/*.wandb")
        for record in offline_records(path)
        for update in record.summary.update
        if "sum_abs_subdominance_test" in (update.key, *update.nested_key)
    ]
    assert set(scores) == set(lab.results()["sum_abs_subdominance_test"])
    assert server.requests == 0


def test_with_no_set_up_no_process_imports_wandb_or_opens_a_connection(lab):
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
    assert lab.run("--jobs", "1").err == "WATCHING" * 2
    assert "No W&B server is set up" in lab.refused(command="frwo-sync")


@pytest.mark.parametrize(
    ("saved", "mode", "requested", "expected"),
    [
        ("", None, False, "None"),
        ("base_url = https://api.wandb.ai", None, False, "None"),
        ("base_url = http://localhost:8080/", None, False, "http://localhost:8080"),
        ("base_url = http://localhost:8080", "disabled", False, "None"),
        ("", "offline", False, "offline"),
        ("", None, True, "https://api.wandb.ai"),
    ],
)
def test_mirroring_is_on_only_by_the_users_choice(
    tmp_path, monkeypatch, saved, mode, requested, expected
):
    (tmp_path / "settings").write_text(f"[default]\n{saved}\n")
    monkeypatch.setenv("WANDB_CONFIG_DIR", str(tmp_path))
    monkeypatch.setenv("WANDB_MODE", mode or "")
    assert str(find_destination(tmp_path, requested)) == expected
