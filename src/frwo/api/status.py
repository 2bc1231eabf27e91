"""What sessions are doing now, as another process sees it.

A running session is read from its activity file, so the store is neither locked nor imported.
"""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from frwo.api.unfinished import Unfinished, find_unfinished
from frwo.pipeline.config.project import Project, find_project
from frwo.pipeline.execution.activity import (
    MAX_FAILURES_LISTED,
    Failure,
    RunningJob,
    read_activity,
)
from frwo.pipeline.execution.control import SessionState
from frwo.pipeline.session_references import as_references


@dataclass(frozen=True)
class SessionStatus:
    """One run or sweep as it stands. `session_status` describes the fields."""

    name: str
    id: str
    kind: str
    state: str
    configs: list[str] = field(default_factory=list)
    planned: int = 0
    stored: int = 0
    failed: int = 0
    failures: list[Failure] = field(default_factory=list)
    running: list[RunningJob] = field(default_factory=list)
    seconds_left: float | None = None
    is_pausing: bool = False
    seconds_silent: float = 0.0


@dataclass(frozen=True)
class _Watched:
    """A running, paused or interrupted session, with its status if it has published one."""

    state: SessionState
    kind: str
    id: str
    live: SessionStatus | None

    def answers_to(self, reference: str) -> bool:
        return reference in (self.id, self.state.id, self.live and self.live.name)


def session_status(
    session: str | Iterable[str] | None = None, root: str | Path | None = None
) -> list[SessionStatus]:
    """Say what runs now, what has failed and how long is left, as `frwo-sessions status` does.

    It may be called from any thread or process, and does not hold the work up.

    Parameters
    ----------
    session : str or list of str, optional
        A session's name, its id or the start of its id, or an unfinished sweep's name. By default,
        every running, paused or interrupted session, or if there is none, the latest session.
    root : str or Path, optional
        See `run`.

    Returns
    -------
    list of SessionStatus
        One for each session, and none if nothing has run. Each has:

        - `name`, `id`, `kind`, `state`, `configs`, `planned`, `stored` and `failed`, as
          `list_sessions` gives them;
        - `failures`, the `name` and `cause` of the first 100 failed runs or trials;
        - `running`, the jobs under way, the longest first. Each has its `name`, its `seconds` so
          far, its `timeout`, whether it `is_slow` for its kind, and its `worker`, which is None
          if another session is computing it;
        - `seconds_left`, which is None unless it can be estimated. Sweeps that were started
          together share one estimate;
        - `is_pausing`, and `seconds_silent`, the time since a running session last reported.

    Examples
    --------
    >>> import frwo
    >>> (status,) = frwo.session_status()
    >>> status.state, status.stored, status.planned, status.running
    ('paused', 1, 4, [])
    """
    project = find_project(root)
    unfinished = _unfinished(project)
    references = as_references(session) or [each.id for each in unfinished]
    if not references:
        return _latest(project)
    found = {}
    for reference in references:
        known = [each for each in unfinished if each.answers_to(reference)]
        if len(known) == 1 and known[0].live:
            status = known[0].live
        else:
            status = _stored(project, known[0].id if len(known) == 1 else reference, unfinished)
        found[status.id] = status
    return list(found.values())


def running_jobs(sessions: Sequence[str], root: str | Path | None) -> list[RunningJob]:
    """Return the running jobs of these runs and sweeps, which are named as `pause` names them."""
    named = (each for each in _unfinished(find_project(root)) if each.state.id in sessions)
    return [job for each in named if each.live for job in each.live.running]


def _unfinished(project: Project) -> list[_Watched]:
    """Find the unfinished runs and sweeps, with those that are running first."""
    found = [
        _Watched(each.state, each.kind, each.session_id, _live(each))
        for each in find_unfinished(project)
    ]
    return sorted(found, key=lambda each: each.state.status != "running")


def _live(unfinished: Unfinished) -> SessionStatus | None:
    state, kind, control = unfinished
    activity = read_activity(control.activity_file(state.id))
    if state.status != "running" or activity is None:  # A killed session leaves its file behind.
        return None
    activity = activity.at(time.time())
    return SessionStatus(
        id=unfinished.session_id,
        kind=kind,
        state="running",
        **vars(activity.progress),
        running=sorted(activity.running, key=lambda job: -job.seconds),
        seconds_left=activity.seconds_left,
        is_pausing=activity.is_pausing or control.pause_requested(state.id),
        seconds_silent=max(0.0, time.time() - activity.written),
    )


def _latest(project: Project) -> list[SessionStatus]:
    if not project.store_file.is_file():
        return []
    from frwo.pipeline.storage.store import Store

    with Store(project.store_file) as store:
        rows = store.read("SELECT id FROM sessions ORDER BY started DESC LIMIT 1")
    return [_stored(project, session_id, []) for (session_id,) in rows]


def _stored(project: Project, reference: str, unfinished: Sequence[_Watched]) -> SessionStatus:
    """Look a session up in the store, and read it from there unless it has an activity file."""
    from frwo.api.sessions import overview
    from frwo.pipeline.storage import failures, lookup, tallies
    from frwo.pipeline.storage.store import Store

    by_id = {each.id: each for each in unfinished}
    # A session that is just starting has a state file before it is stored.
    if (own := by_id.get(reference)) and not project.store_file.is_file():
        return SessionStatus(own.state.id, own.id, own.kind, own.state.status)
    with Store(lookup.store_file(project)) as store:
        if own and store.session(own.id) is None:
            return SessionStatus(own.state.id, own.id, own.kind, own.state.status)
        session = lookup.copies_of(store, lookup.identify(store, reference))[-1]
        if (own := by_id.get(session.id)) and own.live:
            return own.live
        (tally,) = tallies.tally_sessions(project, store, [session.id]).values()
        states = {session.id: own.state.status} if own else {}
        row = overview(project, store, session, tally, states)
        read_failures = failures.failed_trials if session.is_sweep else failures.failed_runs
        failed = read_failures(store, session.id) if row.failed else []
        lost = failures.lost_runs(session, store.links(session.id))
    return SessionStatus(
        *(row.name, row.SESSION_ID, row.kind, row.state, row.configs),
        *(row.planned, row.stored, row.failed + len(lost)),
        failures=[Failure(*each) for each in [*failed, *lost][:MAX_FAILURES_LISTED]],
    )
