"""A set of sweeps: how it is planned or resumed, executed and reported."""

import shlex
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from frwo.api.lifecycle.arguments import session_options
from frwo.api.lifecycle.failures import FailureLog
from frwo.api.lifecycle.monitor import Monitor
from frwo.api.lifecycle.steps import Call, Work
from frwo.api.user_modules import current_code
from frwo.core.caller import for_caller
from frwo.core.checks import is_number
from frwo.core.errors import InputError, warn
from frwo.core.plurals import counted
from frwo.core.warning_log import WarningLog
from frwo.pipeline.config.project import shown
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.execution.activity import Failure, Progress
from frwo.pipeline.execution.control import AlreadyRunningError, Control, SessionState
from frwo.pipeline.execution.dispatch import Steering
from frwo.pipeline.execution.job_locks import JobLocks
from frwo.pipeline.execution.pools import Pool
from frwo.pipeline.jobs import Job
from frwo.pipeline.session_options import SessionOptions, stored_options
from frwo.pipeline.storage.failures import failed_trials
from frwo.pipeline.storage.lookup import open_store
from frwo.pipeline.storage.results import trial_table
from frwo.pipeline.storage.store import Store
from frwo.pipeline.study import Summary
from frwo.tuning.proposal import check_proposal_is_free, current_objective, propose, tuned_path
from frwo.tuning.sweep import Sweep, wanted_sweeps
from frwo.tuning.sweep_session import SweepSession, under_current_code
from frwo.tuning.tuner import Tuner


def plan_sweeps(call: Call, **arguments: Any) -> "SweepWork":
    """Check the arguments of `frwo.tune`, and plan the sweeps they name, except paused ones."""
    options, warned = session_options(call.project, arguments), WarningLog()
    with current_code(call.project):
        names = options.algorithm, options.dataset
        sweeps = wanted_sweeps(call.project, *names, warned, options.overrides)
        states = Control(call.project.tuning_state).states()
        paused = {state.id for state in states if state.status == "paused"}
        advice = for_caller(
            "frwo-tune-resume continues it; --discard drops it",
            "frwo.resume(tuning=True) continues it; frwo.discard(tuning=True) drops it",
        )
        for name in sorted(paused & {sweep.name for sweep in sweeps}):
            warn(f"{name} is paused, and is left so. {advice}.")
        return SweepWork(call, [s for s in sweeps if s.name not in paused], options, states, warned)


def plan_resumed_sweeps(
    call: Call, states: Sequence[SessionState], allow_changed: bool, wandb: bool
) -> "SweepWork":
    """Plan stored sweeps again, from the settings that they began with."""
    with current_code(call.project), open_store(call.project) as store:
        found = filter(None, (store.session(state.session or "") for state in states))
        sessions = [under_current_code(call.project, session, allow_changed) for session in found]
        if not sessions:
            tune = for_caller("frwo-tune", "frwo.tune")
            raise InputError(f"Those sweeps cannot be found. Run {tune}: it reuses stored results.")
        for session in sessions:
            store.save_session(session)
        options = SessionOptions(wandb=wandb or any(stored_options(s).wandb for s in sessions))
        return SweepWork(call, list(map(Sweep.of, sessions)), options, states, WarningLog())


class SweepWork(Work):
    """Sweeps that share one pool of workers. Each is a session of its own."""

    jobs: list[Job]

    def __init__(
        self,
        call: Call,
        sweeps: Sequence[Sweep],
        options: SessionOptions,
        unfinished: Sequence[SessionState],
        warned: WarningLog,
    ) -> None:
        self.call, self.sweeps, self.options, self.warned = call, sweeps, options, warned
        self.control, self.wandb = Control(call.project.tuning_state), options.wandb
        self.title, self.resume_hint = "Tuning", call.resume_hint("frwo-tune-resume", "tuning=True")
        self.pause_hint = call.pause_hint("frwo-tune-pause", "tuning=True")
        # The session of each sweep that was left unfinished, by the sweep's name.
        self.earlier_sessions = {state.id: state.session for state in unfinished}
        self.claimed: list[SweepSession] = []
        self.proposal: Path | None = None
        self.jobs = []
        for sweep in sweeps:
            with warned.of(sweep.name):
                self.jobs += sweep.sample_plan(call.project)
                if left_out := sweep.spec.left_out():
                    warn(f"{sweep.name}: {left_out}")

    def claim(self, store: Store, claims: ExitStack) -> list[SessionState]:
        project, states = self.call.project, []
        check_proposal_is_free(project, store)
        for sweep in self.sweeps:
            earlier_id = self.earlier_sessions.get(sweep.name)
            state = SessionState(sweep.name, "running", time.time(), session=earlier_id)
            try:
                claims.enter_context(self.control.running(state))
            except AlreadyRunningError:
                warn(f"{sweep.name} is running in another frwo-tune, and is left to it.")
                continue
            earlier = store.session(earlier_id) if earlier_id else None
            warnings = self.warned.by_config[sweep.name]
            opened = SweepSession.open(project, store, sweep, earlier, self.options, warnings)
            self.claimed.append(opened)
            states.append(replace(state, session=opened.session.id))
            self.control.update(states[-1])
        if not states:
            self.call.display.say("There is nothing to tune.")
        return states

    def execute(self, store: Store, pool: Pool, monitor: Monitor) -> str | None:
        display = self.call.display
        counts = {each.sweep.name: (each.n_ended, each.total) for each in self.claimed}
        done, total = map(sum, zip(*counts.values(), strict=True))
        planned = f"{counted(len(counts), 'sweep')}, {counted(total, 'trial')}"
        display.say(f"Tuning: {planned}, {done:,} done.")
        monitor.progress |= {each.sweep.name: _progress(each) for each in self.claimed}
        with (
            JobLocks(store) as locks,
            display.progress("trials", total - done, parts=counts) as advance,
        ):
            tuner = Tuner(self.claimed, pool, locks, FailureLog(display).show)
            steering = Steering(
                monitor.is_signalled,
                monitor.abandons_jobs,
                lambda jobs: monitor.watch(tuner.by_sweep(jobs)),
            )
            for session, trial in tuner.run(monitor.is_pausing, steering):
                name = session.sweep.name
                monitor.progress[name] = _progress(session)
                outcome = f"{trial.objective:.4f}" if trial.state == "finished" else trial.state
                best = f", best {session.winner.objective:.4f}" if session.winner else ""
                monitor.expect(advance(part=name, outcome=f"trial {trial.number}: {outcome}{best}"))
        n_left = sum(not session.is_over for session in self.claimed)
        return f"{n_left} of {counted(len(self.claimed), 'sweep')}" if n_left else None

    def finish(self, store: Store) -> bool:
        if any(session.winner for session in self.claimed):
            # Resumed work counts as having run since it first began.
            began = min(self.call.began, *(each.session.started for each in self.claimed))
            self.proposal = propose(self.call.project, store, self.claimed, began)
        return True

    def report(self, store: Store) -> bool:
        rows, notes = [], []
        for session in self.claimed:
            sweep, winner = session.sweep, session.winner
            if winner is None:
                self.call.display.complain(f"error: {_failure_line(session)}")
                continue
            remarks = filter(None, [sweep.spec.left_out(), *session.remarks()])
            notes += [f"{sweep.name}: {remark}" for remark in remarks]
            old = current_objective(self.call.project, sweep)
            failed = f" ({session.n_failed} failed)" if session.n_failed else ""
            figures = [f"{v:.4f}" if is_number(v) else "" for v in (old, winner.objective)]
            rows.append([sweep.technique, sweep.dataset, f"{session.n_ended}{failed}", *figures])
        if self.proposal:
            notes += _how_to_adopt(self.proposal, tuned_path(self.call.project))
            header = ["Technique", "Dataset", "Trials", "Old", "New"]
            title = "validation subdominance (lower is better)"
            self.call.display.summary("Tuning", Summary(title, header, rows, notes))
        return len(rows) < len(self.claimed)

    def results(self, store: Store) -> tuple[pd.DataFrame, list[str]]:
        sessions = sorted((each.session for each in self.claimed), key=lambda s: s.started)
        trials = trial_table(store, sessions)
        trials.attrs["proposal"] = str(self.proposal) if self.proposal else None
        return trials, [_failure_line(session) for session in self.claimed if session.n_failed]


def _progress(session: SweepSession) -> Progress:
    progress = Progress(
        session.session.name, [session.sweep.name], session.n_planned, session.n_ended
    )
    if session.n_failed:
        failed = failed_trials(session.store, session.session.id)
        progress.add_failures(Failure(*trial) for trial in failed)
    return progress


def _failure_line(session: SweepSession) -> str:
    name, log = session.sweep.name, shown(session.log_file)
    ended = counted(session.n_ended, "trial")
    if session.winner or not session.is_over:
        return f"{name}: {session.n_failed} of its {ended} failed. See {log}"
    n_left = session.total - session.n_ended
    rest = f", which leaves out {counted(n_left, 'trial')}" if n_left > 0 else ""
    return f"{name} is given up: its {ended} failed{rest}. See {log}"


def _how_to_adopt(proposal: Path, tuned: Path) -> list[str]:
    source, target = (shlex.quote(shown(path)) for path in (proposal, tuned))
    if tuned.is_file() and read_yaml(proposal).data == read_yaml(tuned).data:
        return [f"The winners are the values in {target}, so there is nothing to adopt."]
    return [f"The winners are in {source}. To keep them:", f"  mv {source} {target}"]
