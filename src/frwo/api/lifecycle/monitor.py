"""Following the running jobs: naming slow ones, answering a pause, and publishing the activity."""

import time
from collections.abc import Callable, Mapping, Sequence

from frwo.api.display import Display
from frwo.core.durations import duration
from frwo.core.errors import first_few
from frwo.core.plurals import counted
from frwo.pipeline.execution.activity import Activity, Progress, RunningJob, write_activity
from frwo.pipeline.execution.control import Control

_SECONDS_BETWEEN_LOOKS = 0.15
_SECONDS_BETWEEN_WRITES = 0.5
_SECONDS_BETWEEN_REMINDERS = 60
# A shorter wait for another session's job is not worth a line.
_SHORT_WAIT_SECONDS = 2
_MAX_NAMED = 3


class Monitor:
    """Tells one call's work when to stop, and tells the user what that work is waiting for.

    Parameters
    ----------
    control : Control
        The state files of the call's sessions.
    ids : sequence of str
        Their ids there. A request to pause one of them pauses all.
    display : Display
        Where messages go.
    count_signals : callable
        Returns how many signals have asked for a pause.
    pause_now : str
        What the caller types to pause this work without waiting for its jobs.

    Attributes
    ----------
    progress : dict
        Each session's progress by its id, which the work keeps up to date.
    """

    def __init__(
        self,
        control: Control,
        ids: Sequence[str],
        display: Display,
        count_signals: Callable[[], int],
        pause_now: str,
    ) -> None:
        self.progress: dict[str, Progress] = {}
        self._control, self._ids, self._display = control, ids, display
        self._count_signals, self._pause_now = count_signals, pause_now
        # How many signals end the running jobs. It is settled when the first one is noticed.
        self._signals_needed: int | None = None
        self._running: Mapping[str, Sequence[RunningJob]] = {}
        self._expected_end: float | None = None
        self._next_look = self._next_write = self._next_reminder = time.monotonic()
        # For each job that has been named, how long it must run to be named again.
        self._named_again_at: dict[str, float] = {}
        self._has_told_of_sharing = self._has_told_of_ending = False

    def is_signalled(self) -> bool:
        """Tell whether a signal has asked for a pause."""
        return self._count_signals() > 0

    def is_pausing(self) -> bool:
        """Tell whether a signal or a command has asked for a pause."""
        return self.is_signalled() or self._is_requested()

    def abandons_jobs(self) -> bool:
        """Tell whether the running jobs are to be ended unfinished. If so, name them, once."""
        if not self._is_urgent():
            return False
        if not self._has_told_of_ending and (jobs := _longest_first(self._running)):
            self._has_told_of_ending = True
            self._display.say(f"Ending {_listed(jobs)}. Finished jobs are kept.")
        return True

    def _is_urgent(self) -> bool:
        """Tell whether a command has asked to pause at once, or a signal came during a pause."""
        if self.is_signalled():
            self._signals_needed = self._signals_needed or (1 if self._is_requested() else 2)
            if self._count_signals() >= self._signals_needed:
                return True
        return any(map(self._control.pause_is_urgent, self._ids))

    def _is_requested(self) -> bool:
        return any(map(self._control.pause_requested, self._ids))

    def expect(self, seconds_left: float | None) -> None:
        """Note the latest estimate of the time left."""
        self._expected_end = None if seconds_left is None else time.monotonic() + seconds_left

    def watch(self, running: Mapping[str, Sequence[RunningJob]]) -> None:
        """Take note of each session's running jobs, and say whatever is due about them."""
        self._running, now = running, time.monotonic()
        if now < self._next_look:
            return
        self._next_look = now + _SECONDS_BETWEEN_LOOKS
        is_pausing = self.is_pausing()
        if now >= self._next_write:
            self._next_write = now + _SECONDS_BETWEEN_WRITES
            self._publish(running, is_pausing)
        jobs = _longest_first(running)
        if is_pausing and jobs:
            self._tell_of_pause(jobs)
        elif not is_pausing:
            self._next_reminder = now
            self._tell_of_sharing(jobs)
            self._tell_of_slow(jobs)

    def _publish(self, running: Mapping[str, Sequence[RunningJob]], is_pausing: bool) -> None:
        is_held_up = any(job.is_slow for jobs in running.values() for job in jobs)
        left = None
        if self._expected_end is not None and not (is_held_up or is_pausing):
            left = self._expected_end - time.monotonic()
        for session_id, progress in self.progress.items():
            jobs = list(running.get(session_id, ()))
            activity = Activity(time.time(), progress, jobs, left, is_pausing)
            write_activity(self._control.activity_file(session_id), activity)

    def _tell_of_pause(self, jobs: Sequence[RunningJob]) -> None:
        if time.monotonic() >= self._next_reminder and not self._is_urgent():
            self._next_reminder = time.monotonic() + _SECONDS_BETWEEN_REMINDERS
            how = "a second SIGTERM" if self.is_signalled() else "SIGTERM"
            self._display.say(
                f"Pausing: waiting for {_listed(jobs)}.\n"
                f"To stop at once and keep all that has finished, send {how} or use: "
                f"{self._pause_now}"
            )

    def _tell_of_sharing(self, jobs: Sequence[RunningJob]) -> None:
        awaited = [j.name for j in jobs if j.worker is None and j.seconds > _SHORT_WAIT_SECONDS]
        if awaited and not self._has_told_of_sharing:
            self._has_told_of_sharing = True
            named = first_few(awaited, _MAX_NAMED)
            self._display.say(f"Waiting for another session, which is computing {named}.")

    def _tell_of_slow(self, jobs: Sequence[RunningJob]) -> None:
        """Name each slow job, and name it again whenever its time has doubled."""
        due = [j for j in jobs if j.is_slow and j.seconds >= self._named_again_at.get(j.key, 0)]
        if not due:
            return
        job = due[0]
        if job.timeout is not None:
            advice = f" JOB_TIMEOUT ends it at {duration(job.timeout)}."
        else:
            advice = "" if self._named_again_at else " JOB_TIMEOUT sets a limit, in seconds."
        more = f" The same goes for {counted(len(due) - 1, 'other job')}." if len(due) > 1 else ""
        where = " in another session" if job.worker is None else ""
        self._named_again_at |= {each.key: 2 * each.seconds for each in due}
        self._display.complain(
            f"slow: {job.name} has run for {duration(job.seconds)}{where}, and {job.comparison}."
            f"{more}{advice}"
        )


def _longest_first(running: Mapping[str, Sequence[RunningJob]]) -> list[RunningJob]:
    return sorted((job for jobs in running.values() for job in jobs), key=lambda job: -job.seconds)


def _listed(jobs: Sequence[RunningJob]) -> str:
    return first_few(list(map(str, jobs)), _MAX_NAMED)
