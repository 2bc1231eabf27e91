"""Rerunning an export's jobs, and judging whether they repeat what it stores."""

import math
import re
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from statistics import fmean
from typing import Any

from frwo.comparison.figures import Agreement, compare_results, different
from frwo.comparison.inputs import COORDINATES, job_changes, system_changes
from frwo.comparison.replanning import Replanner
from frwo.core.errors import InputError, first_few, require_extra
from frwo.core.grouping import grouped
from frwo.core.hashing import digest
from frwo.core.tracebacks import failure_cause
from frwo.pipeline.changes import Change, listed, setting_changes
from frwo.pipeline.jobs import Job
from frwo.pipeline.storage.database import DamagedError
from frwo.pipeline.storage.records import (
    Link,
    Result,
    Session,
    SweepTrial,
    trial_number,
    unpack_arrays,
)
from frwo.pipeline.storage.store import Store
from frwo.studies.trials import method_of
from frwo.tuning.engines import suggest_point
from frwo.tuning.sweep import Sweep

# Runs jobs in new workers, and yields each with its result. The text names them for the display.
Runner = Callable[[Sequence[Job], str], Generator[tuple[Job, Result], None, None]]
# So many of a technique's jobs that did not repeat are run once more, to see if they vary.
_MAX_SECOND_RERUNS = 3
_MAX_NAMED = 5
_LACKS_A_LIBRARY = re.compile(r"[\w.]*(MissingExtraError|ModuleNotFoundError):")
# The settings that name what draws random numbers before an imitation run's technique does.
_BEFORE_THE_TECHNIQUE = ("EXPERT_ALGO", "BIAS_TYPE")
# The settings that a run's name may be made of.
_LABELS = (*COORDINATES, "WEIGHT_ADJUST", "TRIAL", "TEST_SPLIT")


@dataclass(frozen=True)
class Check:
    """What came of one stored run, or of one trial of a sweep."""

    session: Session
    config: str
    name: str
    agreement: Agreement


@dataclass(frozen=True)
class _StoredRun:
    session: Session
    link: Link
    job: Job


@dataclass
class Verifier:
    """Verifies the sessions of an export: `add` each, and then `rerun`.

    Attributes
    ----------
    export : Store
        The file, which is only read.
    tolerance : float
        The largest gap that counts as close. See `Agreement`.
    environment : mapping
        The record of this machine's software.
    checks, changes, unseeded, notes : list
        What has been found: the outcome of each run, the inputs that differ, the names of what
        ignores its seed, and sentences on what was left out.
    """

    export: Store
    tolerance: float
    environment: Mapping[str, Any]
    checks: list[Check] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    unseeded: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    _runs: list[_StoredRun] = field(default_factory=list)

    @property
    def jobs(self) -> list[Job]:
        """The distinct jobs behind the stored runs."""
        return list({run.job.key: run.job for run in self._runs}.values())

    def add(self, session: Session, experiment: dict[str, Any], replanner: Replanner) -> None:
        """Plan one of a session's configs again, and match the jobs with its stored runs."""
        config = experiment["name"]
        jobs = replanner.plan(session, experiment, self.export.trials(session.id))
        if jobs and session.is_sweep and Sweep.of(session).spec.sampler == "optuna/GP":
            require_extra("torch", "nn", f"The sweep {config}")
        links = [
            link
            for link in self.export.links(session.id)
            if link.config == config and link.result_id is not None
        ]
        for link in links:
            if link.name in jobs:
                job = self._with_fair_timeout(jobs[link.name], link)
                self._runs.append(_StoredRun(session, link, job))
            else:
                agreement = different("the session's settings do not plan this run")
                self.checks.append(Check(session, config, link.name, agreement))
        if lacking := jobs.keys() - {link.name for link in links}:
            self.notes.append(
                f"The export has no result for {len(lacking)} of the {len(jobs)} runs that "
                f"{config} plans in session {session.name}, so those are not verified."
            )
        if midway := session.environment["changes"]:
            named = first_few(midway, _MAX_NAMED)
            self.notes.append(
                f"Part of session {session.name} ran after these had changed: {named}."
            )
        self.changes += system_changes(session.environment, self.environment)

    def _with_fair_timeout(self, job: Job, link: Link) -> Job:
        """Lift the timeout of a job that finished then, since this machine may be slower."""
        with suppress(DamagedError):
            if job.timeout is not None and self.export.result(str(link.result_id)).converged:
                return replace(job, timeout=None)
        return job

    def rerun(self, jobs: Sequence[Job], runner: Runner) -> None:
        """Run these jobs and compare them. Run some that differ again, to see if they vary."""
        runs = {alike[0].job.key: alike for alike in grouped(self._runs, lambda run: run.job.key)}
        agreements: dict[int, Agreement] = {}
        suspects: list[tuple[Job, Result]] = []
        with closing(runner(jobs, "jobs")) as results:
            for job, result in results:
                found = {id(run): self._compare(run, result) for run in runs[job.key]}
                agreements |= found
                if result.converged and any(each.verdict != "identical" for each in found.values()):
                    suspects.append((job, result))
        done = [run for run in self._runs if id(run) in agreements]
        self.checks += [
            Check(run.session, run.link.config, run.link.name, agreements[id(run)]) for run in done
        ]
        for alike in grouped(done, lambda run: run.session.id):
            if alike[0].session.is_sweep:
                self._check_trials(alike[0].session, {trial_number(run.link) for run in alike})
        self._find_unseeded(sorted(suspects, key=lambda pair: pair[0].key), runner)

    def _compare(self, run: _StoredRun, rerun: Result) -> Agreement:
        try:
            stored = self.export.result_of(run.session.id, run.link, arrays=True)
        except DamagedError:
            return different("its stored result is not as it was written: it is edited or damaged")
        cause = "" if rerun.converged else failure_cause(rerun.metrics["error"])
        if stored.converged and _LACKS_A_LIBRARY.match(cause):  # That says nothing of the export.
            raise InputError(f"{run.link.config}: {run.link.name} cannot be run here. {cause}")
        changes = job_changes(run.session, run.link.config, stored, run.job)
        self.changes += changes
        if edited := _edited_settings(changes, stored, run.job):
            return different(f"it is stored under other settings than its own: {edited}")
        return compare_results(stored, rerun, self.tolerance)

    def _check_trials(self, session: Session, numbers: set[int]) -> None:
        """Check that the search proposes these trials, and that their runs give their scores."""
        sweep, trials = Sweep.of(session), self.export.trials(session.id)
        for trial in (trial for trial in trials if trial.number in numbers):
            earlier = [each for each in trials if each.number < trial.number]
            point = suggest_point(sweep.spec, earlier, sweep.seed(trial.number))
            if point != trial.parameters:
                agreement = different(
                    f"it tried {trial.parameters}, and the search now has {point}"
                )
            else:
                agreement = self._compare_objective(session, sweep, trial)
            self.checks.append(Check(session, sweep.name, f"trial {trial.number}", agreement))

    def _compare_objective(self, session: Session, sweep: Sweep, trial: SweepTrial) -> Agreement:
        if trial.state == "running":
            return Agreement("identical")
        try:
            links = self.export.links(session.id, trial.link_name(""))
            results = [self.export.result_of(session.id, link) for link in links]
        except DamagedError:
            return different("some of its runs are missing, edited or damaged")
        mean = fmean(result.metrics.get(sweep.spec.metric, math.nan) for result in results)
        if trial.objective == (mean if math.isfinite(mean) else None):
            return Agreement("identical")
        return different(f"its objective is {trial.objective}, but its runs give {mean}")

    def _find_unseeded(self, suspects: Sequence[tuple[Job, Result]], runner: Runner) -> None:
        """Name what gives two results for one job on this machine, which no change can explain."""

        def parts(suspect: tuple[Job, Result]) -> tuple[Any, ...]:
            settings = suspect[0].settings
            return method_of(settings), *map(settings.get, _BEFORE_THE_TECHNIQUE)

        chosen = [pair for alike in grouped(suspects, parts) for pair in alike[:_MAX_SECOND_RERUNS]]
        first = {job.key: result for job, result in chosen}
        found = set()
        for job, second in runner([job for job, _ in chosen], "jobs run twice") if chosen else ():
            if compare_results(first[job.key], second, 0).verdict != "identical":
                found.add(_culprit(job, first[job.key], second))
        self.unseeded = sorted(found)


def _edited_settings(changes: Sequence[Change], stored: Result, job: Job) -> str:
    """Word the changes in a stored run's settings that no other release or machine can explain.

    Reports go by the stored settings, so right figures under a wrong label are a wrong result.
    """
    if stored.key != job.key:  # Then only what names the run is sure to have stayed the same.
        labels = {key: value for key, value in job.settings.items() if key in _LABELS}
        labels = {key: value for key, value in labels.items() if str(value) in job.name}
        then = {"TEST_SPLIT": 0, **stored.settings}  # Runs without it had the first test set.
        changes = setting_changes({key: then.get(key) for key in labels}, labels)
    return listed(changes, _MAX_NAMED)


def _culprit(job: Job, first: Result, second: Result) -> str:
    """Name the earliest step of a job in which two of its results differ."""
    one, other = unpack_arrays(first.shared), unpack_arrays(second.shared)
    moved = {name for name in one.keys() & other.keys() if digest(one[name]) != digest(other[name])}
    if "unbiased_test_expert_decisions" in moved:
        return f"the expert {job.settings['EXPERT_ALGO']}"
    if moved & {"test_expert_decisions", "test_labels", "test_groups"}:
        return f"the bias {job.settings['BIAS_TYPE']}"
    own = sorted({name for name in job.functions.values() if not name.startswith("frwo.")})
    method = method_of(job.settings)
    # In the other studies, a user's environment or measure runs beside the method.
    others = [name for name in own if name != method] if "EXPERT_ALGO" not in job.settings else []
    return " or ".join([method, *others])


def sample_jobs(jobs: Sequence[Job], size: int, seed: int) -> list[Job]:
    """Draw jobs from each technique in turn, so that a small sample covers as many as it can.

    The draw depends on the seed and the jobs' names, and so is the same on any machine.
    """
    shuffled = sorted(jobs, key=lambda job: digest(seed, job.name, job.group))
    turns = zip_longest(*grouped(shuffled, lambda job: method_of(job.settings)))
    return [job for turn in turns for job in turn if job][:size]
