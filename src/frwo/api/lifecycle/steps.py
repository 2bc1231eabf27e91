"""The steps that planned work goes through, whether it is a run or a set of sweeps."""

import shlex
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing
from dataclasses import dataclass

import pandas as pd

from frwo.api.display import Display
from frwo.api.lifecycle.mirroring import mirroring
from frwo.api.lifecycle.monitor import Monitor
from frwo.core.caller import for_caller, typed_command
from frwo.core.errors import FrwoError, FrwoWarning
from frwo.core.machine import usable_cores
from frwo.pipeline.config.project import Project
from frwo.pipeline.execution.control import Control, SessionState
from frwo.pipeline.execution.pools import LocalPool, Pool
from frwo.pipeline.jobs import Job
from frwo.pipeline.storage.store import Store
from frwo.pipeline.storage.tallies import tally_sessions


@dataclass(frozen=True)
class Call:
    """Where and how one call does its work. None of this is stored, so a resume may differ."""

    project: Project
    # The project folder as the caller gave it, for hints that repeat it.
    root: str | None
    n_workers: int | None
    scheduler: str | None
    display: Display
    # Tells how many signals have asked for a pause.
    count_signals: Callable[[], int]
    began: float

    def resume_hint(self, command: str, argument: str) -> str:
        """Complete a command, or a call of `frwo.resume`, that goes on in the same place."""
        place = {"root": self.root, "scheduler": self.scheduler}
        flags = "".join(f" --{key} {shlex.quote(value)}" for key, value in place.items() if value)
        keywords = "".join(f", {key}={value!r}" for key, value in place.items() if value)
        return for_caller(command + flags, f"frwo.resume({argument}{keywords})")

    def pause_hint(self, command: str, argument: str) -> str:
        """Complete a command, or a call of `frwo.pause`, that pauses work here at once."""
        flag = f" --root {shlex.quote(self.root)}" if self.root else ""
        keyword = f", root={self.root!r}" if self.root else ""
        return for_caller(f"{command}{flag} --now", f"frwo.pause({argument}{keyword}, now=True)")

    def open_pool(self, jobs: Iterable[Job]) -> Pool:
        """Connect to the Dask cluster, which must have the code of `jobs`, or use local workers."""
        if self.scheduler:
            from frwo.pipeline.execution.cluster import DaskPool

            return DaskPool(self.scheduler, jobs)
        return LocalPool(self.n_workers or usable_cores())


class Work(ABC):
    """Planned work. `carry_out` is the lifecycle, and a subclass says what each step means.

    Attributes
    ----------
    call : Call
        Where and how it runs.
    control : Control
        The state files of its kind of session.
    jobs : iterable of Job
        Jobs that between them use all of its code.
    wandb : bool
        Whether W&B was asked for, in this call or when the work began.
    title : str
        What messages call it.
    resume_hint, pause_hint : str
        What the caller types to go on with it, and to pause it without waiting for its jobs.
    """

    call: Call
    control: Control
    jobs: Iterable[Job]
    wandb: bool
    title: str
    resume_hint: str
    pause_hint: str

    @abstractmethod
    def claim(self, store: Store, claims: ExitStack) -> list[SessionState]:
        """Lock the work's sessions until `claims` closes, store them, and return their states."""

    @abstractmethod
    def execute(self, store: Store, pool: Pool, monitor: Monitor) -> str | None:
        """Run what is pending. If a pause cuts that short, say what is left, as in "3 jobs"."""

    @abstractmethod
    def finish(self, store: Store) -> bool:
        """Save what is saved at the end, and return whether nothing is left to resume."""

    @abstractmethod
    def report(self, store: Store) -> bool:
        """Print the results of finished work, and return whether some part of it has failed."""

    @abstractmethod
    def results(self, store: Store) -> tuple[pd.DataFrame, list[str]]:
        """Return the rows that the work has so far, and lines that describe its failures."""

    def carry_out(self) -> pd.DataFrame:
        """Claim the work, execute it, and pause or finish it. Return its rows.

        Their `attrs["state"]` is "finished", "failed" or "paused". A caller in Python is warned of
        a pause and of failures, which a command has printed.
        """
        call, pause_notice, has_failed = self.call, "", False

        def is_stopping() -> bool:
            return bool(pause_notice) or call.count_signals() > 0

        with (
            closing(call.open_pool(self.jobs)) as pool,
            Store(call.project.store_file) as store,
            ExitStack() as claims,
        ):
            if claimed := self.claim(store, claims):
                ids = [each.session or each.id for each in claimed]
                with mirroring(call.project, store, ids, self.wandb, call.display, is_stopping):
                    pause_notice = self._execute_and_record(store, pool, claimed)
                    claims.close()
                    has_failed = not pause_notice and self.report(store)
                tally_sessions(call.project, store, ids)  # The list of sessions then need not.
            results, failures = self.results(store)
        if (pause_notice or failures) and not typed_command():
            warnings.warn("\n".join([pause_notice, *failures]).strip(), FrwoWarning, stacklevel=3)
        state = "paused" if pause_notice else "failed" if has_failed else "finished"
        results.attrs |= {"state": state, "root": str(call.project.root)}
        return results

    def _execute_and_record(self, store: Store, pool: Pool, claimed: list[SessionState]) -> str:
        """Execute the work, and record how it ended. After a pause, return the notice of it."""
        control, display, go_on = self.control, self.call.display, f"To go on: {self.resume_hint}"
        ids = [state.id for state in claimed]
        monitor = Monitor(control, ids, display, self.call.count_signals, self.pause_hint)
        try:
            left = self.execute(store, pool, monitor)
        except (KeyboardInterrupt, FrwoError) as error:
            tell = error.add_note if display.quiet else display.complain
            tell(f"{self.title} stopped. {go_on}")
            raise
        pool.close()
        if not left:
            for state_id in ids if self.finish(store) else ():
                control.forget(state_id)
            return ""
        for state in claimed:
            control.mark_paused(state)
        notice = f"{self.title} is paused with {left} to go.\n{go_on}"
        display.say(notice)
        return notice
