"""What a caller in Python can expect of run, tune, resume, pause and discard."""

import os
import signal
import subprocess
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest

import frwo
from frwo.pipeline.storage.store import Store
from tests.lab import has_ended, numbers, pausing_after, wait_until
from tests.tuning.test_tune import sweep


def states(lab):
    return frwo.list_sessions(lab.root)["state"].tolist()


def test_a_run_returns_what_the_command_stores(lab, make_lab, use_pool, capsys):
    overrides = {"N_TRIALS": np.int64(1), "EXPERT_ALGOS": ("Dummy",)}
    overrides["DATA_SPLIT_FRACTIONS"] = np.array([0.5, 0.25, 0.25])
    config = lab.root / "configs/experiments/main.yaml"
    runs = frwo.run(config, lab.root, overrides, annotate={"by": Path("me"), "n": np.float32(2)})
    assert "2/2 jobs" in capsys.readouterr().out and runs.attrs["state"] == "finished"
    pd.testing.assert_frame_equal(runs, frwo.load_results(root=lab.root))

    # The recorded command does the same in another project.
    with Store(lab.root / "experiment_output/frwo/results.sqlite") as store:
        program, *arguments = store.session(runs.attrs["session"]).command
    other = make_lab(ALGORITHMS=["Post Proc DP", "Fair LogLoss DP"])
    other.ok(*arguments, command=program)
    assert numbers(other.results()) == numbers(lab.results())


def test_a_dry_run_writes_nothing_and_knows_what_is_stored(lab, use_pool, capsys):
    assert frwo.run(root=lab.root, dry_run=True)["stored"].tolist() == [False] * 8
    assert frwo.list_sessions(lab.root).empty and len(list(lab.root.iterdir())) == 1
    frwo.run(root=lab.root, overrides={"N_TRIALS": 1}, quiet=True)
    assert frwo.run(root=lab.root, dry_run=True)["stored"].sum() == 4
    assert capsys.readouterr() == ("", "")


def test_a_failure_is_never_silent(probe_lab, use_pool):
    probe_lab.write("fail", "")
    with pytest.warns(frwo.FrwoWarning, match="(?s)2 of the runs failed.*told to fail") as heard:
        runs = frwo.run(root=probe_lab.root, quiet=True)
    assert heard[0].filename == __file__
    assert runs.attrs["state"] == "failed" and runs["converged"].sum() == 2
    listed = frwo.list_sessions(probe_lab.root)[["state", "planned", "stored", "failed"]]
    assert listed.to_numpy().tolist() == [["failed", 4, 4, 2]]


def test_a_pause_returns_what_is_finished_and_says_how_to_go_on(lab, use_pool):
    use_pool(pausing_after(3, lab.root))
    with pytest.warns(frwo.FrwoWarning, match="is paused with 5 jobs to go") as heard:
        first = frwo.run(root=lab.root, quiet=True)
    assert len(first) == 3 and [first.attrs["state"]] == states(lab) == ["paused"]
    use_pool(pausing_after(None))
    runs = eval(str(heard[0].message).partition("To go on: ")[2])
    assert len(runs) == 8 and runs.attrs["session"] == first.attrs["session"]
    assert states(lab) == ["finished"]


def test_an_interrupt_leaves_a_resumable_session_and_the_process_as_it_was(probe_lab):
    def process_state():
        handlers = [signal.getsignal(n) for n in (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)]
        return handlers, Path.cwd(), list(sys.path), sys.stdout, psutil.Process().children()

    def interrupt():
        wait_until(probe_lab.fits)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    frwo.run(root=probe_lab.root, dry_run=True)  # Libraries set variables when first imported.
    probe_lab.hold_after(0)
    before = process_state(), dict(os.environ)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt) as stop:
        frwo.run(root=probe_lab.root, jobs=1, quiet=True)
    assert "frwo.resume(" in stop.value.__notes__[0] and has_ended(probe_lab.fits()[0])
    assert (process_state(), dict(os.environ)) == before and states(probe_lab) == ["interrupted"]
    probe_lab.release()
    assert frwo.resume(root=probe_lab.root, jobs=1)["converged"].tolist() == [True] * 4


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Session .* (is paused|so by default)")
def test_two_threads_run_side_by_side_and_one_is_paused_from_a_third(probe_lab):
    lab, filters = probe_lab, list(warnings.filters)
    lab.hold_after(0)
    with ThreadPoolExecutor() as threads:
        options = {"root": lab.root, "jobs": 1, "fresh": True, "quiet": True}
        calls = [threads.submit(frwo.run, **options) for _ in range(2)]
        wait_until(lambda: len(lab.fits()) == 2 or any(call.done() for call in calls))
        listed = frwo.list_sessions(lab.root)
        paused = listed["SESSION_ID"][1]
        outcome = frwo.pause(paused, lab.root)
        lab.release()
    assert listed["state"].tolist() == ["running"] * 2 and outcome == {paused: "requested"}
    assert sorted(call.result().attrs["state"] for call in calls) == ["finished", "paused"]
    assert frwo.discard(root=lab.root) == [paused] and states(lab) == ["finished", "incomplete"]
    assert str(lab.root) not in sys.path and set(filters) <= set(warnings.filters)


def test_tuning_pauses_resumes_and_names_its_failed_trials(probe_lab, use_pool):
    lab = probe_lab
    lab.edit_base(PROBE_FAILS_ABOVE=0.55)
    sweep(lab, "probe", {"PROBE_CUT": {"values": [0.3, 0.4, 0.5, 0.6]}}, method="grid")
    use_pool(pausing_after(1, lab.root))
    with pytest.warns(frwo.FrwoWarning, match=r"(?s)Tuning is paused.*frwo.resume\(tuning=True"):
        first = frwo.tune("Probe", root=lab.root, quiet=True)
    assert 0 < len(first) < 4 and first.attrs["proposal"] is None and states(lab) == ["paused"]
    use_pool(pausing_after(None))
    with pytest.warns(frwo.FrwoWarning, match="1 of its 4 trials failed"):
        trials = frwo.resume(root=lab.root, quiet=True)
    pd.testing.assert_frame_equal(trials, frwo.load_sweeps(lab.root))
    assert "PROBE_CUT" in Path(trials.attrs["proposal"]).read_text()
    listed = frwo.list_sessions(lab.root)[["kind", "state", "planned", "stored", "failed"]]
    assert listed.to_numpy().tolist() == [["tune", "finished", 4, 4, 1]]


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        ("run", {"overrides": {"N_TRIAL": 1}}, "^overrides: unknown setting 'N_TRIAL'"),
        ("run", {"overrides": {"N_TRIALS": 0}}, "^overrides: N_TRIALS"),
        ("run", {"overrides": ["N_TRIALS=1"]}, "^overrides must be a dict"),
        ("run", {"annotate": {"note": object()}}, "annotate"),
        ("run", {"config": "mian"}, "^config.*Did you mean 'main'"),
        ("run", {"config": []}, "^config must be"),
        ("run", {"jobs": 0}, "^jobs must be"),
        ("run", {"jobs": 2, "scheduler": "tcp://127.0.0.1:1"}, "leave it out"),
        ("run", {"wandb": "no"}, "^wandb must be"),
        ("tune", {"algorithm": "Forrest"}, "^algorithm.*Did you mean 'Forest'"),
        ("resume", {}, "no paused or interrupted session"),
        ("resume", {"tuning": True}, "frwo.tune starts some"),
        ("pause", {}, "No session is running"),
    ],
)
def test_an_error_names_the_python_keyword(lab, function, arguments, message):
    with pytest.raises(frwo.InputError, match=message) as refusal:
        getattr(frwo, function)(root=lab.root, **arguments)
    assert " --" not in f" {refusal.value}" and not (lab.root / "experiment_output").exists()


def test_importing_is_light_and_no_submodule_hides_a_function():
    code = "import sys, frwo; frwo.run, frwo.tune; print(*{'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
    exported = {path.stem for path in Path(frwo.__file__).parent.iterdir()} & set(frwo.__all__)
    assert exported == {"counterfactual", "dynamics", "measures", "performative"}
