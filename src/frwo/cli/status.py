"""`frwo-sessions status`: what runs now, what has failed, and the time left."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

import frwo
from frwo.cli.common import command
from frwo.cli.options import ROOT, SESSION_HELP, option
from frwo.core.durations import duration
from frwo.core.errors import first_few
from frwo.core.grouping import grouped

if TYPE_CHECKING:
    from frwo.api.status import SessionStatus
    from frwo.pipeline.execution.activity import RunningJob

_MAX_CAUSES = 8
# A session reports twice a second, unless it is suspended or busy with something else.
_SILENT_SECONDS = 10


@command(
    "frwo-sessions status",
    "Show what runs now, for how long, what has failed, and the time left.",
    ROOT,
    option("session", "SESSION", f"{SESSION_HELP} (default: all unfinished ones)", nargs="*"),
)
def status(session: list[str], root: str | None) -> None:
    """Print each session's status."""
    statuses = frwo.session_status(session or None, root)
    if not session and not any(each.state == "running" for each in statuses):
        print("Nothing is running." if statuses else "Nothing is running, and nothing is stored.")
    for position, each in enumerate(statuses):
        if position:
            print()
        print(*_lines(each), sep="\n")


def tell_of_pause(sessions: list[str], root: str | None, now: bool, pause_command: str) -> None:
    """Print the running jobs of sessions that have just been asked to pause."""
    from frwo.api.status import running_jobs

    jobs = running_jobs(sessions, root)
    for job in jobs:
        print(_job_line(job))
    if jobs and not now:
        place = f" --root {shlex.quote(root)}" if root else ""
        print(f"To end these jobs unfinished: {pause_command}{place} --now")


def _lines(status: SessionStatus) -> Iterator[str]:
    state = "pausing" if status.is_pausing else status.state
    unit = "trials" if status.kind == "tune" else "runs"
    counts = f"{status.stored:,}/{status.planned:,} {unit} done, {status.failed:,} failed"
    if status.seconds_left is not None:
        counts += f", about {duration(status.seconds_left)} left"
    elif state == "running":
        counts += ", time left not known"
    yield f"{status.name} ({status.id}): {state}, {counts}"
    if status.seconds_silent > _SILENT_SECONDS:
        yield f"  It has not reported for {duration(status.seconds_silent)}, and may be suspended."
    yield from map(_job_line, status.running)
    by_cause = sorted(
        grouped(status.failures, lambda failure: failure.cause), key=len, reverse=True
    )
    for failures in by_cause[:_MAX_CAUSES]:
        yield f"  failed: {first_few([each.name for each in failures], 1)}: {failures[0].cause}"
    if n_unlisted := status.failed - sum(map(len, by_cause[:_MAX_CAUSES])):
        yield f"  failed: {n_unlisted:,} more"


def _job_line(job: RunningJob) -> str:
    verb = "running" if job.worker is not None else "waiting on another session"
    limit = f" of {duration(job.timeout)} allowed" if job.timeout else ""
    slow = f" (slow: {job.comparison})" if job.is_slow else ""
    return f"  {verb} for {duration(job.seconds)}{limit}: {job.name}{slow}"
