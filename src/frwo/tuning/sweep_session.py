"""A sweep's progress, kept in the store so that it can go on after any interruption."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean

from frwo.core.errors import warn
from frwo.pipeline.config.project import Project
from frwo.pipeline.jobs import Job
from frwo.pipeline.keys.fingerprint import differences
from frwo.pipeline.session_options import SessionOptions
from frwo.pipeline.sessions import Plan, new_session, with_changes
from frwo.pipeline.storage.records import Link, Result, Session, SweepTrial
from frwo.pipeline.storage.store import Store
from frwo.studies.imitation.tuned import as_assignments
from frwo.tuning.engines import suggest_point
from frwo.tuning.sweep import Sweep

GIVE_UP_AFTER = 20


def under_current_code(project: Project, session: Session, allow_changed: bool) -> Session:
    """Return a paused sweep's session to go on with. Changed code is refused, or recorded."""
    sweep = Sweep.of(session)
    code = sweep.sample_plan(project).fingerprint()
    if changed := differences(session.environment["code"], code):
        return with_changes(session, code, changed, allow_changed, f"the sweep {sweep.name}")
    return session


def winning_trial(trials: Sequence[SweepTrial]) -> SweepTrial | None:
    """Return the trial with the lowest objective, and the earliest among equals."""
    finished = (trial for trial in trials if trial.state == "finished")
    return min(finished, key=lambda trial: trial.objective or 0.0, default=None)


@dataclass
class SweepSession:
    """A sweep with its stored session and its trials so far. Each change is stored at once."""

    project: Project
    store: Store
    sweep: Sweep
    session: Session
    trials: list[SweepTrial]

    @classmethod
    def load(cls, project: Project, store: Store, session: Session) -> "SweepSession":
        """Read a stored sweep as it stands."""
        return cls(project, store, Sweep.of(session), session, store.trials(session.id))

    @classmethod
    def open(
        cls,
        project: Project,
        store: Store,
        sweep: Sweep,
        earlier: Session | None,
        options: SessionOptions,
        warnings: Sequence[str] = (),
    ) -> "SweepSession":
        """Go on with the earlier session if it is this very sweep, and else start over.

        The warnings are those given while the sweep was planned, and are stored with it.
        """
        code = sweep.sample_plan(project).fingerprint()
        reason = _why_start_over(earlier, sweep, code, store, options) if earlier else None
        if earlier and not reason:
            session = earlier
        else:
            session = new_session(project, "tune", options, [sweep.as_experiment()], code)
        opened = cls(project, store, sweep, session, store.trials(session.id))
        opened._store_warnings(warnings)
        if reason:
            opened._warn(f"{sweep.name} starts over, because {reason}.")
        return opened

    @property
    def finished(self) -> list[SweepTrial]:
        """The trials that have an objective, in order."""
        return [trial for trial in self.trials if trial.state == "finished"]

    @property
    def n_ended(self) -> int:
        """How many trials have finished or failed."""
        return sum(trial.state != "running" for trial in self.trials)

    @property
    def n_failed(self) -> int:
        """How many trials have failed."""
        return sum(trial.state == "failed" for trial in self.trials)

    @property
    def log_file(self) -> Path:
        """The file that has each trial's outcome, and the tracebacks of its failed jobs."""
        return self.project.tuning_state / "logs" / f"{self.sweep.name}.log"

    @property
    def winner(self) -> SweepTrial | None:
        """The best trial so far."""
        return winning_trial(self.trials)

    @property
    def total(self) -> int:
        """How many trials there will be, unless the sweep is given up."""
        return self.sweep.spec.total_trials(self.trials)

    @property
    def limit(self) -> int:
        """How many trials may begin. Until one succeeds, that is at most `GIVE_UP_AFTER`."""
        return self.total if self.winner else min(self.total, GIVE_UP_AFTER)

    @property
    def is_over(self) -> bool:
        """Whether every trial has ended, or the sweep is given up."""
        return self.n_ended >= self.limit

    @property
    def n_planned(self) -> int:
        """How many trials it has had if it is over, and else how many it is to have."""
        return self.n_ended if self.is_over else self.total

    def remarks(self) -> list[str]:
        """Say what a reader of its winner must know: its overrides, and why it stopped early."""
        spec, remarks = self.sweep.spec, []
        if overrides := self.sweep.overrides:
            remarks.append(f"it ran with {as_assignments(overrides)}, which main does not have.")
        if self.is_over and (reached := spec.first_on_target(self.trials)):
            return [*remarks, f"trial {reached.number} reached its target of {spec.target:g}."]
        return [*remarks, *filter(None, [spec.used_up()])]

    def next_trial(self) -> SweepTrial | None:
        """Suggest a new trial, or return None if there is no room or earlier ones must end."""
        number, spec = len(self.trials), self.sweep.spec
        needed = self.trials[: max(0, number - spec.parallel_sweeps + 1)]
        if any(trial.state == "running" for trial in needed) or number >= self.limit:
            return None
        point = suggest_point(spec, self.trials, self.sweep.seed(number))
        assert point is not None
        self.trials.append(SweepTrial(number, point))
        return self.trials[-1]

    def begin(self, trial: SweepTrial) -> list[Job]:
        """Store the trial with its plan, and return the jobs that it still lacks."""
        jobs, store = self.sweep.jobs(trial, self.project), self.store
        plan, first = Plan({self.sweep.name: jobs}), trial.number * len(jobs)
        with store.writing():
            store.save_trial(self.session.id, trial)
            links = [
                replace(link, name=trial.link_name(link.name), position=first + link.position)
                for link in plan.links(None if self.session.fresh else store)
            ]
            store.save_links(self.session.id, links)
        lacking = {link.key for link in self._links(trial) if link.result_id is None}
        return [job for job in jobs if job.key in lacking]

    def end(self, trial: SweepTrial) -> SweepTrial:
        """Score a trial whose jobs all have results, store it, and return it."""
        results = [self.store.result(str(link.result_id)) for link in self._links(trial)]
        objective = fmean(r.metrics.get(self.sweep.spec.metric, math.nan) for r in results)
        if math.isfinite(objective):
            trial = replace(trial, state="finished", objective=objective)
        else:
            trial = replace(trial, state="failed")
        self.trials[trial.number] = trial
        with self.store.writing():
            self.store.save_trial(self.session.id, trial)
            if self.n_planned != self.session.environment.get("planned_trials"):
                self._save()
        self._log(trial, results)
        if trial.state == "failed" and all(result.converged for result in results):
            self._warn(
                f"{self.sweep.name}, trial {trial.number}, counts as failed, because its "
                f"{self.sweep.spec.metric} is {objective}."
            )
        return trial

    def _warn(self, message: str) -> None:
        """Give a warning, and store it for the report."""
        warn(message)
        self._store_warnings([message])

    def _store_warnings(self, messages: Sequence[str]) -> None:
        self.session = self.session.with_warnings({self.sweep.name: messages})
        self._save()

    def _save(self) -> None:
        # With this count, a list of sessions need not load the sweep's search space.
        self.session = self.session.with_environment(planned_trials=self.n_planned)
        self.store.save_session(self.session)

    def _links(self, trial: SweepTrial) -> list[Link]:
        return self.store.links(self.session.id, trial.link_name(""))

    def _log(self, trial: SweepTrial, results: Sequence[Result]) -> None:
        errors = dict.fromkeys(r.metrics["error"] for r in results if not r.converged)
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("a", encoding="utf-8", errors="backslashreplace") as log:
            outcome = trial.objective if trial.state == "finished" else trial.state
            values = json.dumps(trial.parameters)
            log.write(f"{self.session.id} trial {trial.number}: {outcome} {values}\n")
            log.writelines(f"{error.rstrip()}\n" for error in errors)


def _why_start_over(
    earlier: Session, sweep: Sweep, code: Mapping[str, str], store: Store, options: SessionOptions
) -> str | None:
    """Say why an earlier session of a sweep cannot be taken up, or return None if it can."""
    if earlier.sweep_settings["id"] != sweep.id:
        return "its sweep file, its settings or its data have changed"
    if earlier.environment["code"] != code:
        return "its code or a library's version has changed"
    if not store.has_every_trial(earlier.id):
        return "one of its trials is lost"
    if options.fresh and not earlier.fresh:
        return "fresh results were asked for"
    return None
