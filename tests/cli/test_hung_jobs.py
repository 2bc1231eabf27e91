"""Timeouts, slow jobs, second signals, status and shared jobs, through real commands."""

import os
import signal
import sqlite3
import sys
from concurrent.futures import Future
from contextlib import closing

import psutil
import pytest

import frwo
from frwo.pipeline.execution.pools import LocalPool
from tests.lab import InlinePool, has_ended, held, numbers, sets, wait_until

ONE_WORKER = ("--jobs", "1")
STORE = "experiment_output/frwo/results.sqlite"
HUNG = "COMPAS / Dummy / Probe / unbiased / none / 2"
STUDIES = {
    "imitation": {"SELECTED_DATASETS": ["COMPAS"], "common": {"N_TRIALS": 1}},
    "dynamics": {"common": {"ENV": "DelayedImpactEnv", "AGENT": "OracleThresholdAgent"}},
    "performative": {"common": {"SCENARIO": "linear", "OPTIMIZER": "RRM", "N_TRIALS": 1}},
    "counterfactual": {"common": {"N_TRIALS": 1}},
}


@pytest.fixture
def lab(make_lab):
    lab = make_lab(ALGORITHMS=["Probe"], EXPERT_ALGOS=["Dummy"], N_TRIALS=4, N_DATASET_SAMPLES=300)
    lab.add_probe()
    return lab


@pytest.fixture
def with_a_hung_case(lab):
    """Only the case that hangs has a limit, so that a slow machine fails no other."""
    cases = {"hung": {"PROBE_CUT": 0.6, "JOB_TIMEOUT": 1}, "fine": {"PROBE_CUT": 0.4}}
    config = {"SELECTED_DATASETS": ["COMPAS"], "common": {"N_TRIALS": 1}, "cases": cases}
    lab.write("configs/experiments/main.yaml", config)
    lab.write("hang", "")


def add_sweep(lab):
    metric, cuts = {"name": "sum_abs_subdominance_val"}, {"values": [0.6, 0.4]}
    sweep = {"method": "grid", "metric": metric, "parameters": {"PROBE_CUT": cuts}}
    lab.write("configs/sweeps/probe.yaml", sweep)
    lab.write("hang", "")


def status_once(lab, condition):
    """The status of the latest unfinished session, once it meets the condition."""
    found = []

    def is_met():
        found[:] = frwo.session_status(root=lab.root)[-1:]
        return found and condition(found[0])

    wait_until(is_met)
    return found[0]


def read_until(process, text):
    for line in process.stdout:
        if text in line:
            return line
    raise AssertionError(f"it ended without saying {text!r}: {process.stderr.read()}")


def assert_only_the_hung_case_failed(lab, outcome):
    runs = lab.results().set_index("CASE")
    assert runs["converged"].to_dict() == {"hung": False, "fine": True} and outcome.status == 1
    assert "JOB_TIMEOUT of 1 s" in runs.loc["hung", "error"]
    assert "failed: hung / COMPAS" in outcome.err and "JOB_TIMEOUT" not in runs


@pytest.mark.slow
@pytest.mark.usefixtures("with_a_hung_case")
def test_a_job_fails_at_its_timeout_and_a_later_session_tries_it_again(lab):
    assert_only_the_hung_case_failed(lab, lab.call(*ONE_WORKER, pool=LocalPool))
    assert all(map(has_ended, lab.fits()))
    said = lab.ok("status", command="frwo-sessions").out
    assert "Nothing is running" in said and "failed, 2/2 runs done, 1 failed" in said
    assert "failed: hung / COMPAS" in said and "JOB_TIMEOUT of 1 s" in said
    (lab.root / "hang").unlink()
    assert "2 runs, 1 stored, 1 job to run" in lab.ok(*sets(JOB_TIMEOUT=600)).out


@pytest.mark.slow
@pytest.mark.usefixtures("with_a_hung_case")
def test_on_dask_a_timeout_or_a_sessions_end_frees_the_worker(lab, cluster):
    on_dask, workers = ("--scheduler", cluster.scheduler_address), set(cluster.scheduler.workers)
    assert_only_the_hung_case_failed(lab, lab.call(*on_dask))
    process = held(lab, *on_dask, *sets(JOB_TIMEOUT=None), after=0)
    lab.release()
    process.kill()
    wait_until(lambda: has_ended(lab.fits()[-1]))
    (lab.root / "hang").unlink()
    assert "2 runs succeeded" in lab.ok(*on_dask, command="frwo-resume").out
    assert set(cluster.scheduler.workers) == workers


@pytest.mark.slow
def test_a_trial_fails_at_the_timeout_and_the_sweep_goes_on(lab):
    add_sweep(lab)
    lab.experiment("main", N_TRIALS=1, JOB_TIMEOUT=10)
    said = lab.ok(*ONE_WORKER, command="frwo-tune", pool=LocalPool).err
    assert "trial 0 (PROBE_CUT=0.6)" in said and "JOB_TIMEOUT of 10 s" in said
    assert frwo.load_sweeps(lab.root)["state"].tolist() == ["failed", "finished"]
    (status,) = frwo.session_status(root=lab.root)
    assert (status.kind, status.planned, status.stored, status.failed) == ("tune", 2, 2, 1)
    assert status.failures[0].name == "trial 0" and "JOB_TIMEOUT" in status.failures[0].cause


@pytest.mark.parametrize("study", STUDIES)
def test_the_timeout_reaches_every_job_of_a_study_and_changes_no_key(lab, study):
    class Refusing(InlinePool):
        def submit(self, worker, task):
            raise frwo.FrwoError(f"{task.key} {task.job.timeout}")

    lab.write("configs/studies/own.yaml", {"STUDY": study, **STUDIES[study]})
    plain, limited = (
        lab.call("--config", "own", *more, pool=Refusing).err.split()[-2:]
        for more in ([], sets(JOB_TIMEOUT=7))
    )
    assert limited == [plain[0], "7.0"] and plain[1] == "None"


@pytest.mark.parametrize("study", ["imitation", "dynamics"])
def test_a_bad_timeout_is_refused(lab, study):
    config = {"STUDY": study, **STUDIES[study]}
    lab.write("configs/studies/own.yaml", config)
    for value in (0, -1, "10m", True):
        assert "JOB_TIMEOUT: it must be" in lab.refused("--config", "own", *sets(JOB_TIMEOUT=value))
    lab.write("configs/studies/own.yaml", config | {"grid": {"JOB_TIMEOUT": [1, 2]}})
    assert "a grid cannot vary it" in lab.refused("--config", "own")


def test_a_job_that_runs_far_longer_than_its_kind_is_named(lab, monkeypatch):
    class Stalling(InlinePool):
        stalled = None

        def submit(self, worker, task):
            if task.job.name != HUNG:
                return super().submit(worker, task)
            self.stalled = Future(), task
            return self.stalled[0]

        def workers(self):
            if self.stalled and "slow: " in sys.stderr.getvalue():
                (future, task), self.stalled = self.stalled, None
                future.set_result(super().submit("inline", task).result())
            return super().workers()

    monkeypatch.setattr("frwo.pipeline.execution.slow_jobs._MIN_SECONDS", 0)
    monkeypatch.setattr("frwo.pipeline.execution.slow_jobs._SLOW_FACTOR", 1)
    said = lab.ok(pool=Stalling).err
    assert f"slow: {HUNG} has run for" in said and "others of its kind took at most" in said
    assert "JOB_TIMEOUT sets a limit" in said


@pytest.mark.slow
@pytest.mark.parametrize("first", ["a signal", "the command"])
def test_a_pause_names_the_hung_job_and_a_second_signal_ends_it(lab, first):
    process = held(lab, *ONE_WORKER)
    status_once(lab, lambda status: [job.name for job in status.running] == [HUNG])
    if first == "a signal":
        process.terminate()
    else:
        assert HUNG in lab.ok(command="frwo-pause").out
    assert HUNG in read_until(process, "Pausing: waiting for")
    status_once(lab, lambda status: status.is_pausing)
    with pytest.raises(Exception, match="timed out"):
        process.wait(0.5)
    process.terminate()
    assert HUNG in read_until(process, "Ending")
    assert process.wait() == 0 and has_ended(lab.fits()[-1])
    (status,) = frwo.session_status(root=lab.root)
    assert (status.state, status.stored, status.failed, status.running) == ("paused", 2, 0, [])
    lab.release()
    assert "2 stored, 2 jobs to run" in lab.ok(command="frwo-resume").out
    resumed = numbers(lab.results())
    lab.ok("--fresh")
    assert numbers(lab.results()) == resumed


def test_a_hung_sweep_shows_in_status_and_pauses_now(lab):
    add_sweep(lab)
    lab.experiment("main", N_TRIALS=1)
    process = lab.start(*ONE_WORKER, command="frwo-tune")
    status_once(lab, lambda status: status.running)
    said = lab.ok("status", "probe-COMPAS", command="frwo-sessions").out
    assert "running, 0/2 trials done" in said and "trial 0: COMPAS / Dummy / Probe" in said
    assert "frwo-tune-pause --now" in lab.ok(command="frwo-tune-pause").out
    assert "will pause now" in lab.ok("--now", command="frwo-tune-pause").out
    assert "Tuning is paused" in lab.finish(process).out
    (lab.root / "hang").unlink()
    lab.ok(command="frwo-tune-resume")
    assert frwo.load_sweeps(lab.root)["state"].tolist() == ["finished", "finished"]


def test_status_of_running_work_needs_neither_the_store_nor_a_heavy_import(lab):
    assert frwo.session_status(root=lab.root) == []
    lab.write("fail", "")
    process = held(lab, *ONE_WORKER, "--name", "long", *sets(N_TRIALS=200, JOB_TIMEOUT=600))
    status = status_once(lab, lambda status: status.stored == 2 and status.running)
    assert (status.name, status.planned, status.failed) == ("long", 200, 2)
    assert status.seconds_left > 0
    code = (
        "import sys; from frwo.cli.sessions import main; main(['status', 'long']);"
        "sys.exit(' '.join({'numpy', 'pandas'} & set(sys.modules)) or 0)"
    )
    with closing(sqlite3.connect(lab.root / STORE)) as db:
        db.execute("BEGIN EXCLUSIVE")
        said = lab.run("-c", code, command=[sys.executable]).out
    assert "running, 2/200 runs done, 2 failed" in said and f"10 min allowed: {HUNG}" in said
    assert "none / 0 and 1 more: RuntimeError: the probe was told to fail" in said
    assert frwo.session_status(status.id[:-2], lab.root)[0].running[0].name == HUNG
    assert "Did you mean 'long'" in lab.refused("status", "lonng", command="frwo-sessions")
    process.kill()
    after = status_once(lab, lambda status: status.state == "interrupted")
    assert (after.stored, after.failures, after.running) == (2, status.failures, [])


@pytest.mark.slow
@pytest.mark.parametrize("owner", ["finishes", "is killed", "is paused", "is suspended"])
def test_two_sessions_compute_each_job_once_and_neither_waits_in_vain(lab, monkeypatch, owner):
    first = held(lab, *ONE_WORKER, after=0)
    worker = psutil.Process(lab.fits()[0])
    worker.suspend()
    lab.release()
    actions = {
        "finishes": worker.resume,
        "is killed": first.kill,
        "is paused": lambda: frwo.pause(root=lab.root, now=True),
        "is suspended": lambda: first.send_signal(signal.SIGSTOP),
    }

    class Second(InlinePool):
        action = staticmethod(actions[owner])

        def workers(self):
            if self.action and "Waiting for another session" in sys.stdout.getvalue():
                assert len(lab.fits()) == 4
                self.action()
                self.action = None
                if owner == "is suspended":
                    monkeypatch.setattr("frwo.pipeline.execution.job_locks._SILENCE_SECONDS", 1)
            return super().workers()

    assert "4 runs succeeded" in lab.ok(pool=Second).out
    assert lab.fits().count(os.getpid()) == (3 if owner == "finishes" else 4)
    if owner == "finishes":
        assert "4 runs succeeded" in lab.finish(first).out and len(lab.fits()) == 4
        one, two = frwo.list_sessions(lab.root)["SESSION_ID"]
        assert numbers(lab.results(session=one)) == numbers(lab.results(session=two))
        assert not any((lab.root / STORE).with_name(".job_locks").iterdir())


@pytest.mark.slow
def test_a_session_with_a_timeout_does_not_wait_for_ever_on_anothers_hung_job(lab):
    held(lab, *ONE_WORKER, after=0)
    psutil.Process(lab.fits()[0]).suspend()
    lab.release()
    assert "4 runs succeeded" in lab.ok(*sets(JOB_TIMEOUT=1)).out
