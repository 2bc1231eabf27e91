"""One set of numbers, whatever happens to the run. Real commands, workers and signals."""

import errno
import os
import re
import resource
import signal
import sqlite3

import numpy as np
import pytest

import frwo
from frwo.pipeline.execution.control import Control, SessionState
from tests.lab import FRWO, Lab, has_ended, held, numbers, sets, wait_until

SETTINGS = {"ALGORITHMS": ["Probe", FRWO, "Superhuman Fairness Fixed"], "N_TRIALS": 4}
N_RUNS, N_PROBES = 32, 8


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    lab = Lab(tmp_path_factory.mktemp("unbroken"), **SETTINGS)
    lab.add_probe()
    lab.ok()
    lab.close()
    return numbers(lab.results())


@pytest.fixture
def lab(make_lab):
    lab = make_lab(**SETTINGS)
    lab.add_probe()
    return lab


def statuses(lab):
    return [state.status for state in Control(lab.root / ".experiment_state").states()]


def n_results(lab):
    db = sqlite3.connect(lab.root / "experiment_output/frwo/results.sqlite")
    assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    (count,) = db.execute("SELECT COUNT(*) FROM results").fetchone()
    db.close()
    return count


def pause(lab, process, *arguments):
    assert "will pause" in lab.ok(*arguments, command="frwo-pause").out
    lab.release()
    return lab.finish(process)


@pytest.mark.slow
def test_a_paused_run_resumes_with_the_settings_that_it_began_with(lab, unbroken):
    lab.edit_base(SH_FIXED_ITERS=9)
    process = held(lab, "--jobs", "2", "--annotate", "note=kept", *sets(SH_FIXED_ITERS=3))
    assert "is paused" in pause(lab, process).out
    with pytest.warns(frwo.FrwoWarning, match=f"not finished: .* of {N_RUNS} runs"):
        assert 0 < len(frwo.load_results(root=lab.root)) < N_RUNS
    assert statuses(lab) == ["paused"]
    lab.edit_base(RANDOM_SEED=1)
    lab.write("configs/experiments/main.yaml", "not even: [valid")
    lab.run(command="frwo-resume")
    runs = lab.results()
    assert numbers(runs.drop(columns="note")) == unbroken and set(runs["note"]) == {"kept"}
    assert (len(lab.fits()), n_results(lab), statuses(lab)) == (N_PROBES, N_RUNS, [])
    assert "no paused or interrupted" in lab.refused(command="frwo-resume")


@pytest.mark.slow
def test_a_request_can_be_withdrawn(lab):
    process = held(lab, "--jobs", "1")
    lab.run(command="frwo-pause")
    assert "goes on" in lab.ok("--cancel", command="frwo-pause").out
    assert "is running" in lab.refused(command="frwo-resume")
    lab.release()
    assert f"{N_RUNS} runs succeeded" in lab.finish(process).out


@pytest.mark.slow
def test_a_schedulers_signals_pause_even_when_the_workers_get_them_too(lab, unbroken):
    for command, number in (("frwo", signal.SIGTERM), ("frwo-resume", signal.SIGUSR1)):
        process = held(lab, "--jobs", "1", command=command)
        for pid in (process.pid, lab.fits()[-1]):
            os.kill(pid, number)
        lab.release()
        assert "is paused" in lab.finish(process).out
    lab.ok(command="frwo-resume")
    assert numbers(lab.results()) == unbroken and len(lab.fits()) == N_PROBES


@pytest.mark.slow
def test_hard_kills_at_seeded_moments_lose_only_the_running_jobs(lab, unbroken):
    rng, kills = np.random.default_rng(0), 3
    for command in ("frwo", *["frwo-resume"] * (kills - 1)):
        process = held(lab, "--jobs", "2", command=command, after=0)
        lab.hold_after(len(lab.fits()))
        with pytest.raises(Exception, match="timed out"):
            process.wait(rng.uniform(0.02, 0.3))
        process.kill()
        process.wait()
        wait_until(lambda: all(map(has_ended, lab.fits())))
        assert statuses(lab) == ["interrupted"] and n_results(lab) == len(lab.results())
    lab.release()
    lab.ok(command="frwo-resume")
    assert numbers(lab.results()) == unbroken and n_results(lab) == N_RUNS
    assert len(lab.fits()) <= N_PROBES + 2 * kills


@pytest.mark.slow
def test_a_killed_workers_job_is_run_again(lab, unbroken):
    process = held(lab, "--jobs", "2")
    os.kill(lab.fits()[-1], signal.SIGKILL)
    lab.release()
    lab.finish(process)
    assert numbers(lab.results()) == unbroken


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_techniques_own_children_hang_nothing_and_outlive_nothing(lab, number):
    lab.write("fork", "")
    children = lab.write("children.log", "")
    process = held(lab, "--jobs", "1", after=0)
    wait_until(children.read_text)
    process.send_signal(number)
    lab.finish(process, status=130 if number == signal.SIGINT else -number)
    wait_until(lambda: has_ended(int(children.read_text())))


@pytest.mark.slow
def test_a_job_that_always_kills_its_worker_stays_pending(lab):
    lab.write("die", "")
    one = sets(N_TRIALS=1, EXPERT_ALGOS=["Dummy"], ALGORITHMS=["Probe", "Post Proc DP"])
    said = lab.run("--jobs", "2", *one, status=1).err
    assert "lost its worker 4 times" in said and "killed by SIGKILL" in said
    notices = " ".join(frwo.build_report(root=lab.root).notices)
    assert "killed by SIGKILL" in notices and "1 of 2 runs are in" in notices
    ((failure,),) = (status.failures for status in frwo.session_status(root=lab.root))
    assert f"{failure.name} is pending: {failure.cause}." in notices and "Probe" in failure.name
    assert len(lab.fits()) == 4 and lab.results()["ALGORITHM"].tolist() == ["Post Proc DP"]
    (lab.root / "die").unlink()
    assert "2 runs succeeded" in lab.ok(command="frwo-resume").out
    assert "pending" not in " ".join(frwo.build_report(root=lab.root).notices)


@pytest.mark.slow
def test_after_ctrl_c_the_bare_commands_reach_a_new_run_and_then_the_old(lab, unbroken):
    first = held(lab, "--jobs", "1")
    first.send_signal(signal.SIGINT)
    assert "frwo-resume --session" in lab.finish(first, status=130).err
    assert has_ended(lab.fits()[-1])
    old = lab.results()["SESSION_ID"][0]
    second = pause(lab, held(lab, "--jobs", "1", "--fresh"))
    assert "is paused" in second.out and not second.err.count("warning")
    assert old not in lab.ok("--discard", command="frwo-resume").out
    assert old in lab.ok(command="frwo-resume").out
    assert numbers(lab.results(session=old)) == unbroken


@pytest.mark.slow
def test_sessions_side_by_side_share_a_whole_store(lab, unbroken):
    first = held(lab, "--jobs", "1", "--fresh", after=0)
    second = lab.start("--jobs", "1", "--fresh")
    wait_until(lambda: len(lab.fits()) == 2)
    one, two = (state.id for state in Control(lab.root / ".experiment_state").states())
    assert one in lab.ok(command="frwo-pause").out
    lab.ok("--cancel", command="frwo-pause")
    lab.release()
    assert f"--session {two}" in lab.finish(second).err
    lab.finish(first)
    assert numbers(lab.results(session=one)) == numbers(lab.results(session=two)) == unbroken
    assert n_results(lab) == 2 * N_RUNS


def test_pausing_a_paused_session_names_the_one_that_is_running(lab):
    control = Control(lab.root / ".experiment_state")
    control.mark_paused(SessionState("old", "running", 0))
    assert not lab.ok(command="frwo-pause").err
    with control.running(SessionState("new", "running", 1)):
        outcome = lab.ok(command="frwo-pause")
        assert not control.pause_requested("new")
    assert "old is already paused" in outcome.out and "frwo-pause --session new" in outcome.err


@pytest.mark.slow
def test_no_pause_answers_only_to_its_id_and_changed_code_must_be_allowed(lab):
    process = held(lab, "--jobs", "1", "--no-pause")
    session = re.search(r"--session (\S+)", lab.refused(command="frwo-pause"))[1]
    pause(lab, process, "--session", session)
    assert "--session" in lab.refused(command="frwo-resume")
    with (lab.root / "probe.py").open("a") as source:
        source.write("EDITED = True\n")
    error = lab.refused("--session", session, command="frwo-resume")
    assert "probe.py" in error and "--allow-changed" in error
    outcome = lab.ok("--session", session, "--allow-changed", command="frwo-resume")
    assert f"{N_RUNS} runs succeeded" in outcome.out and "changed: probe.py" in outcome.err


@pytest.mark.slow
def test_a_full_disk_and_a_damaged_state_file_lose_nothing(lab, unbroken):
    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    error = lab.run("--jobs", "1", status=1, preexec_fn=small_disk).err
    assert "disk" in error and "intact" in error
    assert 0 < len(lab.results()) == n_results(lab) < N_RUNS
    (state,) = (lab.root / ".experiment_state").glob("*.json")
    state.write_text('{"format_version": 99}')
    assert "newer frwo" in lab.refused(command="frwo-resume")
    state.write_bytes(b'{"format_ver\xff')
    assert "is damaged" in lab.ok(command="frwo-resume").err
    assert numbers(lab.results()) == unbroken


def test_a_disk_too_full_for_the_state_file_is_a_message(lab, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    outcome = lab.call()
    assert outcome.status == 1 and "the disk is full" in outcome.err


@pytest.mark.slow
def test_dask_gives_the_same_numbers_with_a_worker_lost_and_refuses_other_code(
    lab, cluster, unbroken
):
    process = held(lab, "--scheduler", cluster.scheduler_address)
    os.kill(lab.fits()[-1], signal.SIGKILL)
    lab.release()
    lab.finish(process)
    assert numbers(lab.results()) == unbroken and len(set(lab.fits())) >= 2

    with (lab.root / "probe.py").open("a") as source:
        source.write("EDITED = True\n")
    error = lab.refused("--scheduler", cluster.scheduler_address)
    assert "probe.py" in error and all(w in error for w in cluster.scheduler.workers)


def test_no_scheduler_at_the_address(lab, monkeypatch):
    monkeypatch.setattr("frwo.pipeline.execution.cluster._CONNECT_SECONDS", 0.3)
    assert "no Dask scheduler answers" in lab.refused("--scheduler", "tcp://127.0.0.1:1")
