"""Starting, pausing, resuming and discarding runs and sweeps.

Anything slow to import waits until a call needs it, so that `frwo-pause` answers at once, and a
signal that arrives during start-up is heard.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from frwo.api.lifecycle.choosing import choose_unfinished
from frwo.core.caller import for_caller
from frwo.core.errors import InputError, warn
from frwo.pipeline.config.project import find_project
from frwo.pipeline.execution.control import Control, SessionState, pause_signals

if TYPE_CHECKING:
    import pandas as pd

    from frwo.api.lifecycle.steps import Call, Work


def run(
    config: str | Path | Iterable[str | Path] | None = "main",
    root: str | Path | None = None,
    overrides: Mapping[str, Any] | None = None,
    jobs: int | None = None,
    *,
    name: str | None = None,
    annotate: Mapping[str, Any] | None = None,
    dry_run: bool = False,
    fresh: bool = False,
    allow_untuned: bool = False,
    no_pause: bool = False,
    scheduler: str | None = None,
    wandb: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """Run experiment configs, as the `frwo` command does, and return their results.

    Jobs run in worker processes, and results that are already stored are reused. After Ctrl-C or
    a notebook's stop button, the workers are gone and `resume` goes on with the session.

    Parameters
    ----------
    config : str, Path, list of them, or None
        A config's name or file, or several. None runs every config in `configs/experiments/` but
        those that say `RUN_BY_DEFAULT: false`, as `benchmark` does.
    root : str or Path, optional
        The project folder. By default, the nearest one upwards that has `configs/base.yaml`, or
        else the current folder.
    overrides : mapping, optional
        Settings that replace those of the configs. Besides plain values, they may hold NumPy
        values, paths, tuples, measures, DataFrames, and classes or functions from a module.
    jobs : int, optional
        The number of local workers. By default, one for each usable core.
    name : str, optional
        What to call the session, which is otherwise named after its first config.
    annotate : mapping, optional
        Notes that become columns of the results, and change no result.
    dry_run : bool
        Only check the configs, list their jobs, and say why each would run.
    fresh : bool
        Compute every run again, even if its result is stored.
    allow_untuned : bool
        Use the base config's values for techniques that have no tuned ones.
    no_pause : bool
        Answer `pause` and `resume` only when they name this session.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers take the place of local ones.
    wandb : bool
        Mirror the results to W&B's public service, if no other server is set up.
    quiet : bool
        Print no progress and no summary. Warnings are still given.

    Returns
    -------
    DataFrame
        One row for each run, as `load_results` gives. `attrs["session"]` is the session's id, and
        `attrs["state"]` is "finished", "failed" or "paused". A dry run gives one row for each
        planned run, with the columns `CONFIG_NAME`, `name`, `key` and `stored`, and a `reason`
        for each that is not stored: "new", or the setting, file or library that has changed.

    Warns
    -----
    FrwoWarning
        If some runs failed, or if the session was paused and so has only some of its rows.

    Examples
    --------
    >>> import frwo
    >>> runs = frwo.run("main", overrides={"N_TRIALS": 1}, quiet=True)
    >>> runs.attrs["state"], set(runs["TRIAL"])
    ('finished', {0})
    """
    with _calling(root, jobs, scheduler, quiet) as call:
        from frwo.api.lifecycle.runs import plan_run

        flags = {"fresh": fresh, "allow_untuned": allow_untuned, "no_pause": no_pause}
        work = plan_run(
            call,
            config=config,
            overrides=overrides,
            name=name,
            annotate=annotate,
            wandb=wandb,
            **flags,
        )
        return work.list_runs() if dry_run else work.carry_out()


def tune(
    algorithm: str | Iterable[str] | None = None,
    dataset: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    jobs: int | None = None,
    *,
    overrides: Mapping[str, Any] | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
    wandb: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """Tune techniques' hyperparameters, as `frwo-tune` does, and return the trials.

    The winners go to `configs/tuned_hyperparameters.yaml.new`. Runs use them once that file has
    been renamed to `tuned_hyperparameters.yaml`.

    Parameters
    ----------
    algorithm : str or list of str, optional
        The techniques to tune. By default, those of the config `main`.
    dataset : str or list of str, optional
        The datasets to tune them on. By default, those of `main`.
    overrides : mapping, optional
        Settings that replace those of `main` in every trial, as in `run`. The winners record them,
        and a run that uses a winner under other settings is warned.
    root, jobs, fresh, scheduler, wandb, quiet
        See `run`.

    Returns
    -------
    DataFrame
        One row for each trial of these sweeps, as `load_sweeps` gives. `attrs["proposal"]` is the
        path of the winners' file, or None. `attrs["state"]` is "finished", "paused", or "failed"
        if some sweep has no successful trial.

    Warns
    -----
    FrwoWarning
        If some trials failed, or if the sweeps were paused.

    Examples
    --------
    >>> import frwo
    >>> trials = frwo.tune("Fair LogLoss DP", "COMPAS", quiet=True)
    >>> winner = trials.loc[trials["objective"].idxmin()]
    >>> winner["state"]
    'finished'
    """
    with _calling(root, jobs, scheduler, quiet) as call:
        from frwo.api.lifecycle.sweeps import plan_sweeps

        names = {"algorithm": algorithm, "dataset": dataset}
        work = plan_sweeps(call, **names, overrides=overrides, fresh=fresh, wandb=wandb)
        return work.carry_out()


def resume(
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    jobs: int | None = None,
    *,
    tuning: bool | None = None,
    allow_changed: bool = False,
    scheduler: str | None = None,
    wandb: bool = False,
    quiet: bool = False,
) -> pd.DataFrame:
    """Go on with paused or interrupted work, with the settings that it began with.

    Parameters
    ----------
    session : str or list of str, optional
        A session's name, its id or the start of its id, or a sweep's name. Several go on one after
        another, until one is paused. By default, the paused run, or else the run that was
        interrupted last; for tuning, every unfinished sweep.
    tuning : bool, optional
        What to take if no `session` is named. True takes sweeps, as `frwo-tune-resume` does, and
        False a run, as `frwo-resume` does. By default, sweeps are taken if there is no run to take.
    allow_changed : bool
        Go on although the code or the libraries behind the jobs have changed. The session records
        this, and its results then come with a warning.
    root, jobs, scheduler, wandb, quiet
        See `run`. Work that began with `wandb=True` goes on being mirrored.

    Returns
    -------
    DataFrame
        What `run` or `tune` returns, including the rows from before the pause.

    Examples
    --------
    >>> import frwo
    >>> frwo.resume(jobs=2, quiet=True).attrs["state"]
    'finished'
    """
    chosen = choose_unfinished(find_project(root), session, tuning, running=False)
    with _calling(root, jobs, scheduler, quiet) as call:
        from frwo.core.checks import flag

        options, tables = (flag("allow_changed", allow_changed), flag("wandb", wandb)), []
        for work in _plan_each(call, chosen, *options):
            tables.append(work.carry_out())
            if tables[-1].attrs["state"] == "paused":
                break
        return _joined(tables)


def _plan_each(
    call: Call, chosen: list[tuple[Control, SessionState]], allow_changed: bool, wandb: bool
) -> Iterator[Work]:
    """Plan each stopped run when its turn comes, and then all the sweeps together."""
    runs = [state for control, state in chosen if control.folder == call.project.run_state]
    for state in runs:
        from frwo.api.lifecycle.runs import plan_resumed_run

        yield plan_resumed_run(call, state, allow_changed, wandb)
    if sweeps := [state for _, state in chosen if state not in runs]:
        from frwo.api.lifecycle.sweeps import plan_resumed_sweeps

        yield plan_resumed_sweeps(call, sweeps, allow_changed, wandb)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Join the rows of resumed sessions. The state is the last one that is not "finished"."""
    import pandas as pd

    joined = pd.concat(tables, ignore_index=True)
    unfinished = [table for table in tables if table.attrs["state"] != "finished"]
    joined.attrs = (unfinished or tables)[-1].attrs
    return joined


def pause(
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    *,
    tuning: bool | None = None,
    cancel: bool = False,
    now: bool = False,
) -> dict[str, str]:
    """Ask work that runs in another thread or process to finish its running jobs, save and return.

    This does not wait for it to do so.

    Parameters
    ----------
    session : str or list of str, optional
        As for `resume`. By default, the longest-standing run; for tuning, every running sweep.
        Sweeps that were started together pause together.
    root, tuning
        See `resume`.
    cancel : bool
        Withdraw a request that has not been acted on yet.
    now : bool
        End the running jobs unfinished, as a second signal does. `resume` runs them again.

    Returns
    -------
    dict
        For each session's id or sweep's name, what came of it: "requested", "withdrawn", or else
        its unchanged state, which is "running", "paused" or "interrupted".

    Warns
    -----
    FrwoWarning
        If the session has stopped already, and others are running. It says how to pause those.

    Examples
    --------
    >>> import frwo
    >>> list(frwo.pause().values())  # Here, the session is paused already.
    ['paused']
    """
    if cancel and now:
        both = for_caller("--cancel and --now", "cancel and now")
        raise InputError(f"{both} ask for opposite things. Keep one.")
    chosen = choose_unfinished(find_project(root), session, tuning, running=True)
    outcomes: dict[str, str] = {state.id: state.status for _, state in chosen}
    for control, state in chosen:
        if state.status != "running":
            if hints := control.pause_hints():
                warn(f"Session {state.id} is not the one that is running.{hints}")
        elif not cancel:
            control.request_pause(state.id, now)
            outcomes[state.id] = "requested"
        elif control.cancel_pause(state.id):
            outcomes[state.id] = "withdrawn"
    return outcomes


def discard(
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    *,
    tuning: bool | None = None,
) -> list[str]:
    """Forget paused or interrupted work. Its finished runs stay in the store.

    Parameters
    ----------
    session, root, tuning
        These choose the work, as they do for `resume`.

    Returns
    -------
    list of str
        The ids of the discarded runs, and the names of the discarded sweeps.

    Examples
    --------
    >>> import frwo
    >>> (session,) = frwo.discard()
    >>> frwo.list_sessions().set_index("SESSION_ID").loc[session, "state"]
    'incomplete'
    """
    chosen = choose_unfinished(find_project(root), session, tuning, running=False)
    for control, state in chosen:
        control.discard(state)
    return [state.id for _, state in chosen]


@contextmanager
def _calling(
    root: str | Path | None, jobs: int | None, scheduler: str | None, quiet: bool
) -> Iterator[Call]:
    """Check where the work is to run, and set the process up for it until the block ends."""
    began = time.time()
    with pause_signals() as count_signals:
        from frwo.api.display import Display
        from frwo.api.lifecycle.steps import Call
        from frwo.api.user_modules import importable
        from frwo.core import checks

        name = for_caller("--jobs", "jobs")
        jobs = checks.optional(checks.count)(name, jobs)
        checks.require("scheduler", scheduler, isinstance(scheduler, str | None), "an address")
        if jobs and scheduler:
            raise InputError(f"{name} counts local workers, so leave it out with a scheduler.")
        project, root_text = find_project(root), None if root is None else os.fspath(root)
        with importable(project):
            yield Call(project, root_text, jobs, scheduler, Display(quiet), count_signals, began)
