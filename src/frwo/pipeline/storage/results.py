"""Reading the runs and trials of stored sessions as rows of a table."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from frwo.core.encodable import encodable
from frwo.core.errors import warn
from frwo.pipeline.config.project import find_project
from frwo.pipeline.storage import records
from frwo.pipeline.storage.failures import lost_runs
from frwo.pipeline.storage.lookup import (
    REDUCED_ADVICE,
    copies_of,
    find_session,
    identify_all,
    open_store,
)
from frwo.pipeline.storage.records import Link, Result, Session, SweepTrial
from frwo.pipeline.storage.store import Store


def load_results(
    config: str | None = "main",
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    *,
    arrays: bool = False,
) -> pd.DataFrame:
    """Load the stored runs of a config, from the latest session that ran it or from chosen ones.

    Parameters
    ----------
    config : str or None
        The config's name. None gives every config of the session.
    session : str or list of str, optional
        A session's name, its id or the start of its id, as `list_sessions` shows them. The runs of
        several sessions come one session after another, and `SESSION_ID` tells them apart.
    root : str or Path, optional
        The project folder. By default, the nearest one upwards that has `configs/base.yaml`, or
        else the current folder.
    arrays : bool
        Add a column for each stored array, such as curves and per-demonstration losses.

    Returns
    -------
    DataFrame
        One row for each run that has ended, with its settings and its figures. A run that failed
        has `converged` false, and its traceback in `error`. docs/results.md lists the columns.

    Examples
    --------
    >>> import frwo
    >>> runs = frwo.load_results("main")
    >>> accuracy = runs.groupby("ALGORITHM")["muL_test_Acc"].mean()
    >>> bool(accuracy["Fair LogLoss DP"] > 0.5)
    True
    """
    project = find_project(root)
    with open_store(project) as store:
        ids: list[str | None] = [*identify_all(store, session)]
        chosen = [find_session(store, config, each, reduced=True) for each in ids or [None]]
        rows = [row for each in chosen for row in _rows_of_copies(store, each, config, arrays)]
    table = pd.DataFrame(rows)
    table.attrs["root"] = str(project.root)  # Rows inherit this, for load_fitted.
    return table


def _rows_of_copies(
    store: Store, session: Session, config: str | None, arrays: bool
) -> list[dict[str, Any]]:
    """Return a session's runs, and warn of those that are missing or lack their table's rows."""
    # A run that is here both reduced and whole is given whole.
    runs = {
        link.position: (copy, link, result)
        for copy in copies_of(store, session.original_id)
        for link, result in store.runs(copy.id, config, arrays)
    }
    for notice in session_notices(session, config, len(runs)):
        warn(notice)
    if n_reduced := sum(copy.is_reduced for copy, _, _ in runs.values()):
        warn(f"{n_reduced} of these runs lack some columns, as they {REDUCED_ADVICE}")
    return [run_row(*runs[position]) for position in sorted(runs)]


def session_notices(session: Session, config: str | None, n_stored: int) -> list[str]:
    """Return a sentence if the session is unfinished, and one if its code changed midway."""
    plan = session.environment.get("planned", {})
    planned = sum(count for name, count in plan.items() if config in (None, name))
    notices = []
    if n_stored < planned:
        notices.append(
            f"Session {session.original_id} is not finished: {n_stored} of {planned} runs are in. "
            "Techniques may differ in how many trials they have, so comparisons can still change."
        )
    if changes := session.environment["changes"]:
        notices.append(f"Part of this session ran after these had changed: {', '.join(changes)}.")
    return notices


def loss_notices(session: Session, links: Iterable[Link]) -> list[str]:
    """Return a sentence for each run that kept losing its worker, and still has no result."""
    return [f"{name} is pending: {cause}." for name, cause in lost_runs(session, links)]


def load_sweeps(root: str | Path | None = None) -> pd.DataFrame:
    """Load the trials of every stored sweep, oldest first.

    Parameters
    ----------
    root
        See `load_results`.

    Returns
    -------
    DataFrame
        One row for each trial: `SESSION_ID`, `SWEEP_ID`, `SWEEP_RUN_ID`, `DATASET`, `ALGORITHM`,
        its `number`, `state` and `objective`, and a column for each setting that it tried.

    Examples
    --------
    >>> import frwo
    >>> trials = frwo.load_sweeps()
    >>> trials.loc[0, ["DATASET", "state"]].tolist()
    ['COMPAS', 'finished']
    """
    with open_store(find_project(root)) as store:
        return trial_table(store, [session for session in store.sessions() if session.is_sweep])


def trial_table(store: Store, sweeps: Iterable[Session]) -> pd.DataFrame:
    """Return a row for each trial of these sweeps."""
    rows = {
        (sweep.original_id, trial.number): trial_row(sweep, trial)
        for sweep in sweeps
        for trial in store.trials(sweep.id)
    }
    return pd.DataFrame(list(rows.values()))


def trial_row(session: Session, trial: SweepTrial) -> dict[str, Any]:
    """Return a trial as a row of `load_sweeps`."""
    sweep = session.sweep_settings
    return {
        "SESSION_ID": session.original_id,
        "SWEEP_ID": sweep["id"],
        "SWEEP_RUN_ID": f"{sweep['id']}-{trial.number}",
        "DATASET": sweep["dataset"],
        "ALGORITHM": sweep["technique"],
        "number": trial.number,
        "state": trial.state,
        "objective": trial.objective,
        **trial.parameters,
    }


def session_rows(
    store: Store, session: Session, config: str | None = None, arrays: bool = False
) -> list[dict[str, Any]]:
    """Return a session's runs, or those of one of its configs, as rows of `load_results`."""
    return [run_row(session, *run) for run in store.runs(session.id, config, arrays)]


def run_row(session: Session, link: Link, result: Result) -> dict[str, Any]:
    """Return one run as a row of `load_results`."""
    messages = [(key, result.metrics[key]) for key in ("error", "warnings")]
    row = {
        "CONFIG_NAME": link.config,
        "SESSION_ID": session.original_id,
        **result.settings,
        "converged": result.converged,
        **result.metrics,
        # A message may quote a file name that is not valid Unicode, which pandas cannot hold.
        **{key: encodable(text) for key, text in messages if text},
        **records.unpack_arrays(result.arrays),
        **records.unpack_arrays(result.shared),
    }
    if session.is_sweep:
        sweep = session.sweep_settings["id"]
        row |= {"SWEEP_ID": sweep, "SWEEP_RUN_ID": f"{sweep}-{records.trial_number(link)}"}
    # An annotation never hides a setting or a result.
    notes = {f"annotation_{k}" if k in row else k: v for k, v in session.annotations.items()}
    return row | notes
