"""The model behind a row of stored results."""

import importlib
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from frwo.api.user_modules import current_code, importable
from frwo.core.errors import FrwoError, InputError
from frwo.core.plurals import counted
from frwo.core.tracebacks import failure_cause
from frwo.pipeline.config.project import Project, find_project
from frwo.pipeline.execution.threads import one_thread
from frwo.pipeline.jobs import Job, load_function
from frwo.pipeline.storage import lookup, results
from frwo.pipeline.storage.records import Link, Session, trial_number
from frwo.pipeline.storage.store import Store
from frwo.studies.registry import STUDIES

_READ_BACK_ERROR = 1e-12


def load_fitted(row: Mapping[str, Any] | pd.DataFrame, root: str | Path | None = None) -> Any:
    """Return the very model behind one row of results.

    The store holds numbers, and no models. A run is repeatable, so its model is fitted again in
    this process, and is returned only if it repeats the decisions that the run stored.

    Parameters
    ----------
    row : Series, mapping, or DataFrame of one row
        A row of `run` or `load_results`, such as `runs.iloc[0]`. It needs `SESSION_ID`, and enough
        of its settings to tell it from the other runs of the session.
    root : str or Path, optional
        The project folder. By default, the one that the row was loaded from.

    Returns
    -------
    object
        For the imitation study, a model with `predict` and the fitted `estimator`. For the
        counterfactual study, the policy or the preprocessor.

    Raises
    ------
    InputError
        If the row is not one stored run, if the run failed, or if its study fits no model.
    FrwoError
        If the data or the code has changed, so that the stored decisions are not repeated.

    Examples
    --------
    >>> import frwo
    >>> runs = frwo.load_results("main")  # doctest: +SKIP
    >>> model = frwo.load_fitted(runs.iloc[0])  # doctest: +SKIP
    """
    project = find_project(root or getattr(row, "attrs", {}).get("root"))
    values = _as_dict(row)
    with lookup.open_store(project) as store:
        session = lookup.find_session(store, None, values["SESSION_ID"])
        link = _find_run(store, session, values)
        result = store.result_of(session.id, link, arrays=True)
        (experiment,) = (e for e in session.experiments if e["name"] == link.config)
        refit = STUDIES[experiment["study"]].refit
        if refit is None:
            raise InputError(
                f"{link.config} is of the {experiment['study']} study, whose runs leave no model "
                "to load. Their results are in `frwo.load_results(..., arrays=True)`."
            )
        if not result.converged:
            cause = failure_cause(result.metrics["error"])
            raise InputError(f"The run {link.name} failed, so it has no model: {cause}")
        with importable(project), current_code(project):
            job = _plan_again(project, store, session, experiment, link)
            for module in job.modules:  # The limit below reaches only libraries that are loaded.
                importlib.import_module(module)
            with one_thread():  # As in a worker.
                return load_function(refit)(job, results.run_row(session, link, result))


def _as_dict(row: Any) -> dict[str, Any]:
    if isinstance(row, pd.DataFrame):
        if len(row) != 1:
            raise InputError(
                f"row must be one run, such as runs.iloc[0], not {counted(len(row), 'run')}."
            )
        row = row.iloc[0]
    if not isinstance(row, Mapping | pd.Series) or "SESSION_ID" not in row:
        raise InputError(
            "row must be a row of frwo.run or frwo.load_results with its SESSION_ID, such as "
            "runs.iloc[0]."
        )
    return dict(row)


def _find_run(store: Store, session: Session, row: Mapping[str, Any]) -> Link:
    """Return the one run of the session whose settings agree with all that the row has."""
    found = []
    for link, result in store.runs(session.id, row.get("CONFIG_NAME")):
        stored = results.run_row(session, link, result)
        keys = [key for key in (*result.settings, "SWEEP_RUN_ID") if key in row and key in stored]
        if all(_is_same(row[key], stored[key]) for key in keys):
            found.append(link)
    if len({link.key for link in found}) != 1:
        raise InputError(
            f"{len(found) or 'No'} runs of session {session.id} have this row's settings. Pass a "
            "whole row of frwo.run or frwo.load_results, with its columns unchanged."
        )
    return found[0]


def _is_same(cell: Any, stored: Any) -> bool:
    """Compare a table's cell with a stored setting, although a file may have changed its form.

    A table shows None as NaN. A CSV file holds a list as its text, and a spreadsheet keeps 15
    digits of a number.
    """
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return stored in (None, "") or stored != stored
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, float) and isinstance(stored, float):
        return math.isclose(cell, stored, rel_tol=_READ_BACK_ERROR)
    return bool(cell == stored) or str(cell) == str(stored)


def _plan_again(
    project: Project, store: Store, session: Session, experiment: Mapping[str, Any], link: Link
) -> Job:
    if session.is_sweep:
        from frwo.tuning.sweep import Sweep

        (trial,) = (t for t in store.trials(session.id) if t.number == trial_number(link))
        planned = Sweep.of(session).jobs(trial, project)
        jobs = {trial.link_name(job.name): job for job in planned}
    else:
        planned = STUDIES[experiment["study"]].plan(experiment["settings"], project)
        jobs = {job.name: job for job in planned}
    if link.name not in jobs:
        raise FrwoError(f"{link.config} no longer plans the run {link.name}. Run the config again.")
    return jobs[link.name]
