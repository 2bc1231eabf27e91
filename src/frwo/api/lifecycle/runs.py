"""A run of experiment configs: how it is planned or resumed, executed and reported."""

import shlex
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing, nullcontext
from typing import Any

import pandas as pd

from frwo.api.lifecycle.arguments import session_options
from frwo.api.lifecycle.failures import FailureLog, cause_of, failure_lines
from frwo.api.lifecycle.monitor import Monitor
from frwo.api.lifecycle.steps import Call, Work
from frwo.api.user_modules import current_code
from frwo.comparison.reasons import NEW, Reasons
from frwo.core.caller import for_caller, typed_command
from frwo.core.errors import InputError, warn
from frwo.core.plurals import counted
from frwo.core.warning_log import WarningLog
from frwo.pipeline import sessions
from frwo.pipeline.config.experiments import Experiment, load_experiments
from frwo.pipeline.config.project import shown
from frwo.pipeline.execution.activity import Failure, Progress
from frwo.pipeline.execution.control import Control, SessionState
from frwo.pipeline.execution.dispatch import MAX_RETRIES, Loss, Steering
from frwo.pipeline.execution.pools import Pool
from frwo.pipeline.jobs import Job
from frwo.pipeline.session_options import stored_options
from frwo.pipeline.storage.failures import failed_runs
from frwo.pipeline.storage.lazy_rows import lazy_rows
from frwo.pipeline.storage.lookup import open_store
from frwo.pipeline.storage.records import Link, Result, Session
from frwo.pipeline.storage.results import run_row, session_notices
from frwo.pipeline.storage.store import Store
from frwo.studies.registry import STUDIES


def plan_run(call: Call, **arguments: Any) -> "RunWork":
    """Check the arguments of `frwo.run` and its configs, and plan a session. Nothing is stored."""
    project, warned = call.project, WarningLog()
    with current_code(project):
        options = session_options(project, arguments)
        experiments = load_experiments(
            project, STUDIES, options.config, options.overrides, options.allow_untuned, warned
        )
        plan = sessions.make_plan(project, STUDIES, experiments, warned)
        session = sessions.new_session(project, "run", options, experiments, plan.fingerprint())
    state = SessionState(session.id, "running", time.time(), can_be_default=not options.no_pause)
    return RunWork(call, session.with_warnings(warned.by_config), state, plan, options.wandb)


def plan_resumed_run(
    call: Call, state: SessionState, allow_changed: bool, wandb: bool
) -> "RunWork":
    """Plan a stored session again, from the settings that it began with."""
    with current_code(call.project), open_store(call.project) as store:
        session = store.session(state.id)
        if session is None:
            discard = for_caller(f"frwo-resume --discard --session {state.id}", "frwo.discard")
            raise InputError(
                f"Session {state.id} is not in the store, so there is nothing to resume. Forget it "
                f"with `{discard}`, and start the run again."
            )
        experiments, warned = [Experiment(**frozen) for frozen in session.experiments], WarningLog()
        plan = sessions.make_plan(call.project, STUDIES, experiments, warned)
        session = sessions.check_unchanged(store, session, plan, allow_changed)
    wandb = wandb or stored_options(session).wandb
    return RunWork(call, session.with_warnings(warned.by_config), state, plan, wandb)


class RunWork(Work):
    """One session, which runs the jobs of one or more configs."""

    jobs: sessions.Plan

    def __init__(
        self, call: Call, session: Session, state: SessionState, jobs: sessions.Plan, wandb: bool
    ) -> None:
        self.call, self.session, self.state = call, session, state
        self.jobs, self.wandb = jobs, wandb
        self.control, self.title = Control(call.project.run_state), f"Session {session.id}"
        self.resume_hint = call.resume_hint(f"frwo-resume --session {session.id}", repr(session.id))
        self.pause_hint = call.pause_hint(f"frwo-pause --session {session.id}", repr(session.id))
        # The jobs that lost their worker on every attempt, each with its last attempt.
        self.lost: list[tuple[Job, Loss]] = []

    def list_runs(self) -> pd.DataFrame:
        """Return a row for each planned run: whether it is stored, or else why it will run."""
        file, rows = self.call.project.store_file, []
        with Store(file) if file.is_file() else nullcontext() as store:
            reasons = Reasons(store, self.session, self.jobs.jobs) if store else None
            links = self.jobs.links(None if self.session.fresh else store)
            for link, job in zip(links, self.jobs, strict=True):
                reason = "" if link.result_id else reasons.of(link.config, job) if reasons else NEW
                rows.append((link.config, link.name, link.key, bool(link.result_id), reason))
        return pd.DataFrame(rows, columns=["CONFIG_NAME", "name", "key", "stored", "reason"])

    def claim(self, store: Store, claims: ExitStack) -> list[SessionState]:
        claims.enter_context(self.control.running(self.state))
        try:
            sessions.save_plan(store, self.session, self.jobs)
        except BaseException:
            if store.session(self.session.id) is None:
                self.control.forget(self.session.id)
            raise
        return [self.state]

    def execute(self, store: Store, pool: Pool, monitor: Monitor) -> str | None:
        session, display = self.session, self.call.display
        pending = sessions.pending_jobs(store, session, self.jobs)
        jobs = [job for config_jobs in pending.values() for job in config_jobs]
        links = store.links(session.id)
        stored = sum(link.result_id is not None for link in links)
        planned, to_run = counted(len(links), "run"), counted(len(jobs), "job")
        display.say(f"{self.title}: {planned}, {stored:,} stored, {to_run} to run.")
        if jobs and self.state.can_be_default:
            self._warn_unless_default()
        progress = Progress(session.name, session.config_names, len(links), stored)
        progress.add_failures(Failure(*run) for run in failed_runs(store, session.id))
        monitor.progress[session.id] = progress
        self._run(store, pool, monitor, pending, Counter(link.key for link in links))
        if self.lost:  # These have no result to hold the cause, so the session keeps it.
            latest = store.session(session.id) or session
            causes = {job.key: str(attempt) for job, attempt in self.lost}
            causes = latest.environment.get("losses", {}) | causes
            store.save_session(latest.with_environment(losses=causes))
        n_left = sum(map(len, sessions.pending_jobs(store, session, self.jobs).values()))
        return counted(n_left, "job") if n_left > len(self.lost) else None

    def _run(
        self,
        store: Store,
        pool: Pool,
        monitor: Monitor,
        pending: Mapping[str, Sequence[Job]],
        runs_by_key: Mapping[str, int],
    ) -> None:
        """Run the pending jobs, and keep the display and the session's progress up to date."""
        session, display = self.session, self.call.display
        progress, failures = monitor.progress[session.id], FailureLog(display)
        costs = [job.cost for jobs in pending.values() for job in jobs]
        steering = Steering(
            monitor.is_pausing,
            monitor.abandons_jobs,
            lambda jobs: monitor.watch({session.id: jobs}),
        )
        with (
            closing(sessions.run_jobs(store, session, pending, pool, steering)) as attempts,
            display.progress("jobs", len(costs), sum(costs)) as advance,
        ):
            for job, outcome in attempts:
                failures.show(job, outcome)
                if not isinstance(outcome, Loss):
                    progress.stored += runs_by_key[job.key]
                elif outcome.is_final:
                    self.lost.append((job, outcome))
                else:
                    continue
                if (cause := cause_of(outcome)) is not None:
                    progress.add_failures([Failure(job.name, cause)] * runs_by_key[job.key])
                monitor.expect(advance(job.cost))

    def _warn_unless_default(self) -> None:
        default, session_id = self.control.default_session(), self.session.id
        if default and default.id != session_id:
            commands = for_caller("frwo-pause and frwo-resume", "frwo.pause() and frwo.resume()")
            option = for_caller(f"--session {session_id}", f"session={session_id!r}")
            warn(
                f"Session {default.id} is {default.status}, so by default {commands} act on it. To "
                f"act on this session, add {option}"
            )

    def finish(self, store: Store) -> bool:
        return not self.lost

    def report(self, store: Store) -> bool:
        session, display = self.session, self.call.display
        for experiment in () if display.quiet else session.experiments:
            name, study = experiment["name"], STUDIES[experiment["study"]]
            rows = lazy_rows(session, store.runs(session.id, name, study.summary_reads_arrays))
            for summary in study.summarise(rows):
                display.summary(name, summary)
            for note in experiment["settings"].get("notes", ()):
                display.say(note)
        runs = list(store.runs(session.id))
        for notice in session_notices(session, None, len(runs)):
            warn(notice)
        for line in self._failure_lines(runs):
            display.complain(line)
        n_failed = sum(not result.converged for _, result in runs)
        succeeded = counted(len(runs) - n_failed, "run")
        display.say(f"\n{self.title}: {succeeded} succeeded, {n_failed:,} failed.")
        if n_warned := sum(bool(result.metrics["warnings"]) for _, result in runs):
            where = "The report's page and the `warnings` column say of what."
            display.say(f"{counted(n_warned, 'run')} warned. {where}")
        if typed_command():
            first, root = session.config_names[0], self.call.root
            display.say(f"Results: {shown(store.path)}, or frwo.load_results({first!r}) in Python.")
            option = f" --root {shlex.quote(root)}" if root else ""
            display.say(f"For tables, figures and a page: frwo-report{option}")
        return bool(n_failed or self.lost)

    def results(self, store: Store) -> tuple[pd.DataFrame, list[str]]:
        runs = list(store.runs(self.session.id))
        table = pd.DataFrame([run_row(self.session, link, result) for link, result in runs])
        table.attrs["session"] = self.session.id
        n_failed = sum(not result.converged for _, result in runs) + len(self.lost)
        heading = f"In session {self.session.id}, {n_failed} of the runs failed."
        return table, [heading, *self._failure_lines(runs)] if n_failed else []

    def _failure_lines(self, runs: Sequence[tuple[Link, Result]]) -> list[str]:
        lost = [
            f"error: {job.name} lost its worker {MAX_RETRIES + 1} times, and is pending. "
            f"The last time, {attempt.cause}."
            for job, attempt in self.lost
        ]
        return failure_lines(runs) + ([*lost, f"To try again: {self.resume_hint}"] if lost else [])
