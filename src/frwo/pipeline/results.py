"""Stored runs as rows of a table."""

from pathlib import Path
from typing import Any

import pandas as pd

from frwo.core.errors import InputError, suggest, warn
from frwo.pipeline.database import DamagedError
from frwo.pipeline.project import Project, find_project, shown
from frwo.pipeline.records import Link, Result, Session, SweepTrial, trial_number, unpack_arrays
from frwo.pipeline.store import Store


def load_results(
    config: str | None = "main",
    session: str | None = None,
    root: str | Path | None = None,
    *,
    arrays: bool = False,
) -> pd.DataFrame:
    """One row per finished run of a config, from the latest session that ran it or a chosen one.

    `config=None` gives every config of the session. `arrays=True` adds a column for each stored
    array, such as curves and per-demonstration losses. docs/results.md lists the columns.
    """
    with open_store(find_project(root)) as store:
        chosen = find_session(store, config, session)
        rows = session_rows(store, chosen, config, arrays)
    for notice in session_notices(chosen, config, len(rows)):
        warn(notice)
    return pd.DataFrame(rows)


def session_notices(session: Session, config: str | None, n_stored: int) -> list[str]:
    """What a reader must know before taking its runs as one whole comparison."""
    plan = session.environment.get("planned", {})
    planned = sum(count for name, count in plan.items() if config in (None, name))
    notices = []
    if n_stored < planned:
        notices.append(
            f"Session {session.id} is not finished: {n_stored} of {planned} runs are in. "
            "Techniques may differ in how many trials they have, so comparisons can still change."
        )
    if changes := session.environment["changes"]:
        notices.append(f"Part of this session ran after these had changed: {', '.join(changes)}.")
    return notices


def load_sweeps(root: str | Path | None = None) -> pd.DataFrame:
    """One row per trial of every sweep in the store, oldest first, with the values it tried."""
    with open_store(find_project(root)) as store:
        sweeps = (session for session in store.sessions() if session.kind == "tune")
        return pd.DataFrame(
            [trial_row(sweep, trial) for sweep in sweeps for trial in store.trials(sweep.id)]
        )


def trial_row(session: Session, trial: SweepTrial) -> dict[str, Any]:
    sweep = session.experiments[0]["settings"]
    return {
        "SESSION_ID": session.id,
        "SWEEP_ID": sweep["id"],
        "SWEEP_RUN_ID": f"{sweep['id']}-{trial.number}",
        "DATASET": sweep["dataset"],
        "ALGORITHM": sweep["technique"],
        "number": trial.number,
        "state": trial.state,
        "objective": trial.objective,
        **trial.parameters,
    }


def store_file(project: Project) -> Path:
    """Return the file of the project's store, which must exist."""
    if not project.store_file.is_file():
        raise InputError(
            f"There are no results in {shown(project.output)} yet. Run `frwo --config main` "
            "first, or name another project folder as the root."
        )
    return project.store_file


def open_store(project: Project) -> Store:
    """Open the project's store, which must exist. Warn if its lists of runs are damaged."""
    store = Store(store_file(project))
    try:
        # Damage to these can hide a session or a run from a query, with no error.
        store.check_pages("sessions", "links", "trials")
    except DamagedError as error:
        store.met_damage = True
        warn(str(error))
    return store


def config_names(session: Session) -> list[str]:
    return [experiment["name"] for experiment in session.experiments]


def find_session(store: Store, config: str | None, session_id: str | None) -> Session:
    sessions = store.sessions()
    if session_id is None:
        candidates = [session for session in sessions if session.kind == "run"]
    else:
        candidates = [session for session in sessions if session.id == session_id]
        if not candidates:
            store.session(session_id)  # This raises if the session is there, but damaged.
            hint = suggest(session_id, [session.id for session in sessions])
            raise InputError(f"There is no session {session_id!r} in the store. {hint}")
    for session in reversed(candidates):
        if config is None or config in config_names(session):
            return session
    known = sorted({name for session in candidates for name in config_names(session)})
    who = "No stored session ran" if session_id is None else f"Session {session_id} did not run"
    raise InputError(f"{who} the config {config!r}. {suggest(config, known)}")


def session_rows(
    store: Store, session: Session, config: str | None = None, arrays: bool = False
) -> list[dict[str, Any]]:
    return [run_row(session, *run) for run in store.runs(session.id, config, arrays)]


def run_row(session: Session, link: Link, result: Result) -> dict[str, Any]:
    row = {
        "CONFIG_NAME": link.config,
        "SESSION_ID": session.id,
        **result.settings,
        "converged": result.converged,
        **result.metrics,
        **unpack_arrays(result.arrays),
        **unpack_arrays(result.shared),
    }
    if session.kind == "tune":
        sweep = session.experiments[0]["settings"]["id"]
        row |= {"SWEEP_ID": sweep, "SWEEP_RUN_ID": f"{sweep}-{trial_number(link)}"}
    # An annotation never hides a setting or a result.
    notes = {f"annotation_{k}" if k in row else k: v for k, v in session.annotations.items()}
    return row | notes
