"""A throwaway project with tiny settings, and ways to run the commands in it."""

import contextlib
import functools
import io
import json
import os
import shutil
import subprocess
import sys
import time
import warnings
from concurrent.futures import Future
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from unittest import mock

import pandas as pd
import psutil

import frwo
from frwo.pipeline.config.project import shipped_configs
from frwo.pipeline.config.yaml_edit import edit_yaml
from frwo.pipeline.config.yaml_files import dump_yaml
from frwo.pipeline.execution.execute import execute
from frwo.pipeline.keys import fingerprint

FRWO = "Fairness Reward Weight Optimization"
TINY = {
    "N_TRIALS": 2,
    "N_RESTARTS": 2,
    "N_DATASET_SAMPLES": 900,
    "N_SUBDOMINANCE_GROUPS": 8,
    "FRWO_CLF_N_ESTIMATORS": 8,
    "WEIGHT_ADJUST_LIST": [["opt_debias", "scipy", "DE", 25]],
    **{f"SH_{variant}ITERS": 3 for variant in ("", "FIXED_", "NN_", "NN_FIXED_")},
    **{f"SH_{variant}BASE_FIT_EPOCHS": 10 for variant in ("NN_", "NN_FIXED_")},
}
WAIT_SECONDS = 120
SCRIPTS = entry_points(group="console_scripts")


@dataclass(frozen=True)
class Outcome:
    status: int
    out: str
    err: str


class InlinePool:
    """Runs jobs in this process, for tests that are not about workers."""

    def __init__(self, size):
        pass

    def workers(self):
        return ["inline"]

    def submit(self, worker, task):
        future = Future()
        future.set_result(execute(task))
        return future

    def close(self):
        pass


def pausing_after(count, root=None, session=None):
    """A pool that asks for a pause, as frwo.pause does, when it is given that many jobs."""

    class Pausing(InlinePool):
        n_jobs = 0

        def submit(self, worker, task):
            self.n_jobs += 1
            if self.n_jobs == count:
                frwo.pause(session, root)
            return super().submit(worker, task)

    return Pausing


def sets(**settings):
    return [word for key, v in settings.items() for word in ("--set", f"{key}={json.dumps(v)}")]


def wait_until(condition):
    deadline = time.monotonic() + WAIT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.01)


def numbers(runs):
    """Everything in the runs that must repeat, arrays included, in a form that compares exactly."""
    kept = runs.drop(columns=["SESSION_ID", "CONFIG_NAME", "seconds"], errors="ignore")
    # A column of whole numbers turns to floats when some runs lack it.
    exact = kept.map(lambda v: v.tobytes() if hasattr(v, "tobytes") else repr(v).removesuffix(".0"))
    place = ["DATASET", "EXPERT_ALGO", "ALGORITHM", "BIAS_TYPE", "WEIGHT_ADJUST", "TRIAL"]
    place += ["TEST_SPLIT"] if "TEST_SPLIT" in runs and runs["TEST_SPLIT"].any() else []
    return {
        tuple(row[key] for key in place): {k: v for k, v in row.items() if v not in ("nan", "None")}
        for row in exact.to_dict("records")
    }


@functools.cache
def _edited(text, settings):
    """Hundreds of labs make the same edits, and each call parses the whole file."""
    at_top = ("RANDOM_SEED", "EXPERT_ALGOS", "TECHNIQUES")
    values = json.loads(settings).items()
    return edit_yaml(text, {(k,) if k in at_top else ("common", k): v for k, v in values})


class Lab:
    def __init__(self, root, **common):
        self.root, self.processes = root, []
        self.env = dict(os.environ)
        base = (shipped_configs() / "base.yaml").read_text(encoding="utf-8")
        self.write("configs/base.yaml", base)
        self.edit_base(**TINY)
        if common:
            self.edit_base(**common)
        self.experiment("main")

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else dump_yaml(content), "utf-8")
        return path

    def edit_base(self, **settings):
        text = (self.root / "configs/base.yaml").read_text(encoding="utf-8")
        self.write("configs/base.yaml", _edited(text, json.dumps(settings)))

    def edit_dataset(self, name, entry):
        text = (self.root / "configs/base.yaml").read_text(encoding="utf-8")
        self.write("configs/base.yaml", edit_yaml(text, {("datasets", name): entry}))

    def experiment(self, name, **common):
        config = {"SELECTED_DATASETS": ["COMPAS"], "common": common}
        return self.write(f"configs/experiments/{name}.yaml", config)

    def add_probe(self):
        """A technique whose fits a test can count, hold up and kill. See tests/probe.py."""
        shutil.copy(Path(__file__).with_name("probe.py"), self.root / "probe.py")
        self.edit_base(TECHNIQUES={"Probe": "probe:Probe"})
        self.env["PROBE_FOLDER"] = str(self.root)

    def fits(self):
        """The process id of each of the probe's fits so far."""
        log = self.root / "fits.log"
        return list(map(int, log.read_text().split())) if log.exists() else []

    def hold_after(self, count):
        self.write("hold.tmp", str(count)).replace(self.root / "hold")

    def release(self):
        (self.root / "hold").unlink()

    def call(self, *arguments, command="frwo", pool=InlinePool):
        """Run a command in this process."""
        out, err = io.StringIO(), io.StringIO()
        if any(self.root.glob("*.py")):  # As a new process would, read users' modules afresh.
            fingerprint.forget_code()
        with (
            contextlib.chdir(self.root),
            contextlib.redirect_stdout(out),
            contextlib.redirect_stderr(err),
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch("frwo.api.lifecycle.steps.LocalPool", pool),
            mock.patch.object(sys, "path", list(sys.path)),
        ):
            try:
                status = SCRIPTS[command].load()(list(arguments))
            except SystemExit as stop:
                status = stop.code
        return Outcome(status, out.getvalue(), err.getvalue())

    def ok(self, *arguments, **options):
        outcome = self.call(*arguments, **options)
        assert outcome.status == 0, outcome.err
        return outcome

    def refused(self, *arguments, **options):
        """The one message for bad input, which must come before any work."""
        had_store = (self.root / "experiment_output").exists()
        outcome = self.call(*arguments, **options)
        assert outcome.status == 2, outcome
        assert outcome.err.count("error:") == 1 and "Traceback" not in outcome.err
        assert had_store or not (self.root / "experiment_output").exists()
        return outcome.err

    def start(self, *arguments, command="frwo", **options):
        """Start the installed command as a process of its own."""
        program = (
            [str(Path(sys.executable).with_name(command))] if isinstance(command, str) else command
        )
        process = subprocess.Popen(
            [*program, *arguments],
            cwd=self.root,
            env=self.env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            **options,
        )
        self.processes.append(process)
        return process

    def finish(self, process, status=0):
        out, err = process.communicate(timeout=WAIT_SECONDS)
        assert process.returncode == status, out + err
        assert "Traceback" not in err
        return Outcome(process.returncode, out, err)

    def run(self, *arguments, status=0, **options):
        return self.finish(self.start(*arguments, **options), status)

    def results(self, config="main", session=None) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* is not finished", frwo.FrwoWarning)
            return frwo.load_results(config, session, self.root, arrays=True)

    def close(self):
        for process in self.processes:
            process.kill()
            process.communicate()
        # A later lab has modules of the same names, and must not be given these.
        sys.path[:] = [entry for entry in sys.path if entry != str(self.root)]
        for path in self.root.glob("*.py"):
            sys.modules.pop(path.stem, None)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def held(lab, *arguments, after=2, **options):
    """A command that stands inside a fit of the probe's."""
    after += len(lab.fits())
    lab.hold_after(after)
    process = lab.start(*arguments, **options)
    wait_until(lambda: len(lab.fits()) > after or process.poll() is not None)
    assert process.poll() is None, process.communicate()
    return process
