"""Listing a project's sessions, and renaming one.

Nothing that is slow to import is imported at the top, so that `frwo-sessions` answers at once.
"""

from __future__ import annotations

from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from frwo.api.unfinished import find_unfinished
from frwo.core.errors import InputError
from frwo.pipeline.config.project import Project, find_project
from frwo.pipeline.storage import lookup
from frwo.pipeline.storage.records import Session
from frwo.pipeline.storage.store import Store
from frwo.pipeline.storage.tallies import Tally, tally_sessions

if TYPE_CHECKING:
    import pandas as pd


class Overview(NamedTuple):
    """A session in brief. `list_sessions` describes the fields."""

    name: str
    SESSION_ID: str
    kind: str
    configs: list[str]
    started: datetime
    state: str
    planned: int
    stored: int
    failed: int
    bytes: int


def list_sessions(root: str | Path | None = None) -> pd.DataFrame:
    """List a project's runs and sweeps, oldest first. It may be called while they run.

    Parameters
    ----------
    root : str or Path, optional
        See `run`.

    Returns
    -------
    DataFrame
        One row for each session, and none if nothing has run. The columns are:

        - `name`, `SESSION_ID`, and `started`, in local time;
        - `kind`, "run" or "tune", and `configs`, the names of its configs or of its sweep;
        - `state`: "running", "paused", "interrupted", "finished", "failed" if it finished with
          failed runs or as a sweep with no winner, or "incomplete" if it lacks results and cannot
          be resumed here, as after `discard`;
        - `planned`, `stored` and `failed`, which count its runs, or a sweep's trials;
        - `bytes`, the size of its results, including those that other sessions use too;
        - `options`, a dict of the arguments that it was started with.

    Examples
    --------
    >>> import frwo
    >>> frwo.list_sessions()[["kind", "state"]]
       kind     state
    0   run    paused
    1  tune  finished
    2   run  finished
    """
    import pandas as pd

    from frwo.pipeline.session_options import stored_options

    rows = [[*row, vars(stored_options(session))] for session, row in overviews(find_project(root))]
    return pd.DataFrame(rows, columns=[*Overview._fields, "options"])


def overviews(project: Project) -> list[tuple[Session, Overview]]:
    """Return each of the project's sessions with its overview, oldest first."""
    # States are read first, so that a session that ends meanwhile is not taken for discarded.
    unfinished = unfinished_states(project)
    if not project.store_file.is_file():
        return []
    with Store(project.store_file) as store:  # Checking all its pages would slow the list.
        # A session that is here both whole and without its table's rows is listed whole.
        in_order = sorted(store.sessions(), key=lambda s: (s.started, not s.is_reduced))
        sessions = {session.original_id: session for session in in_order}.values()
        tallies = tally_sessions(project, store, [session.id for session in sessions])
        return [(s, overview(project, store, s, tallies[s.id], unfinished)) for s in sessions]


def unfinished_states(project: Project) -> dict[str, str]:
    """Map the id of each running, paused or interrupted run and sweep to that state."""
    return {each.session_id: each.state.status for each in find_unfinished(project)}


def overview(
    project: Project, store: Store, session: Session, tally: Tally, unfinished: Mapping[str, str]
) -> Overview:
    """Work out a session's state. A sweep's counts are of its trials, and not of their runs."""
    planned, stored, failed, size = tally
    if session.is_sweep:
        planned, stored, failed = _count_trials(project, store, session)
    else:  # A copy that was pulled from W&B lacks the links of its unfinished runs.
        planned = max(planned, sum(session.environment.get("planned", {}).values()))
    if session.id in unfinished:
        state = unfinished[session.id]
    elif stored < planned or not stored:
        state = "incomplete"
    else:
        has_failed = failed == stored if session.is_sweep else failed > 0
        state = "failed" if has_failed else "finished"
    return Overview(
        name=session.name,
        SESSION_ID=session.original_id,
        kind="tune" if session.is_sweep else "run",
        configs=session.config_names,
        started=datetime.fromtimestamp(session.started),
        state=state,
        planned=planned,
        stored=stored,
        failed=failed,
        bytes=size,
    )


def _count_trials(project: Project, store: Store, session: Session) -> tuple[int, int, int]:
    """Count a sweep's planned, ended and failed trials."""
    states = [trial.state for trial in store.trials(session.id)]
    n_ended, n_failed = len(states) - states.count("running"), states.count("failed")
    if session.is_reduced:  # It lacks the sweep's settings.
        return len(states), n_ended, n_failed
    if "planned_trials" in session.environment:
        return session.environment["planned_trials"], n_ended, n_failed
    from frwo.tuning.sweep_session import SweepSession

    return SweepSession.load(project, store, session).n_planned, n_ended, n_failed


def rename_session(session: str, name: str, root: str | Path | None = None) -> str:
    """Give a session a new name, as `frwo-sessions rename` does. Its id stays the same.

    Parameters
    ----------
    session : str
        Its present name, its id, or the start of its id.
    name : str
        Up to 60 letters, digits, dots, dashes and underscores, beginning with a letter.
    root : str or Path, optional
        See `run`.

    Returns
    -------
    str
        The session's id.

    Examples
    --------
    >>> import frwo
    >>> session_id = frwo.rename_session(frwo.list_sessions()["name"].iloc[-1], "submitted")
    >>> set(frwo.load_results("main", "submitted")["SESSION_ID"]) == {session_id}
    True
    """
    project = find_project(root)
    with lookup.open_store(project) as store:
        session_id = lookup.identify(store, session)
        if unfinished_states(project).get(session_id) == "running":
            raise InputError(f"Session {session} is running. Rename it once it has stopped.")
        with store.writing():
            lookup.check_name(store, name, owner=session_id)
            for copy in lookup.copies_of(store, session_id):
                store.save_session(copy.with_environment(name=name))
    return session_id
