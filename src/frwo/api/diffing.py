"""What differs between two stored sessions, and which of their results moved."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from frwo.api.display import Display
from frwo.api.verifying import change_table
from frwo.comparison import inputs
from frwo.comparison.moves import COUNTS, Move, MoveFinder, Side
from frwo.core import checks
from frwo.core.caller import for_caller
from frwo.core.errors import InputError, first_few, warn
from frwo.pipeline.changes import ABSENT, Change, in_order, setting_changes
from frwo.pipeline.config.project import find_project
from frwo.pipeline.storage import lookup
from frwo.pipeline.storage.records import Session, trial_number
from frwo.pipeline.storage.results import session_notices
from frwo.pipeline.storage.store import Store
from frwo.pipeline.study import Summary
from frwo.tuning.sweep_session import winning_trial

_MAX_FILES, _MAX_MOVES = 10, 30
_INTERVALS = "An interval pairs the trials, and is not adjusted for the number of figures."


@dataclass(frozen=True)
class SessionDiff:
    """What `diff_sessions` found.

    Attributes
    ----------
    changes : DataFrame
        One row for each input that differs: its `kind` ("setting", "data", "version" or "code"),
        its `name`, and its value `before`, in A, and `after`, in B.
    results : DataFrame
        One row for each figure that moved for some method: `config`, the method's `name`, `figure`,
        the number of paired `trials`, the means `a` and `b`, their `difference` (B minus A), the
        ends `low` and `high` of its 95% interval, and the luck that the interval `covers`: that of
        the "trials", of the "test rows", or both, or that of several "test sets". With nothing to
        cover, the ends are NaN.
    counts : dict
        How many runs are the "same" or have "moved", are "only in A" or "only in B", and have
        "failed in A" or "failed in B" alone.
    """

    changes: pd.DataFrame
    results: pd.DataFrame
    counts: dict[str, int]


def diff_sessions(
    a: str, b: str, root: str | Path | None = None, *, all: bool = False, quiet: bool = False
) -> SessionDiff:
    """Compare two stored sessions, as `frwo-sessions diff` does. No job is run.

    Runs are paired by their config, name, test split and trial. Two sessions of one config each
    are paired whatever it is called, and two sweeps by the runs of their winning trials.

    Parameters
    ----------
    a, b : str
        Each session's name, its id, or the start of its id.
    root : str or Path, optional
        See `run`.
    all : bool
        Print every file and every figure that differs, and not only the main ones.
    quiet : bool
        Print nothing.

    Returns
    -------
    SessionDiff
        The inputs that differ and the figures that moved, in full.

    Examples
    --------
    >>> import frwo
    >>> first = frwo.run("main", overrides={"N_TRIALS": 1}, quiet=True).attrs["session"]
    >>> second = frwo.run("main", overrides={"N_TRIALS": 2}, quiet=True).attrs["session"]
    >>> frwo.diff_sessions(first, second, quiet=True).changes
          kind      name before after
    0  setting  N_TRIALS      1     2
    """
    in_full, display = checks.flag("all", all), Display(quiet)
    with lookup.open_store(find_project(root)) as store:
        first, second = (
            lookup.find_session(store, None, lookup.identify(store, s)) for s in (a, b)
        )
        if first.is_sweep != second.is_sweep:
            sweep, run = (a, b) if first.is_sweep else (b, a)
            raise InputError(f"{sweep} is a sweep and {run} is a run. Compare two of one kind.")
        ours, theirs, finder = _sides(store, first), _sides(store, second), MoveFinder(store)
        pairs = finder.compare(ours, theirs)
        changes = _changes(first, second, pairs)
        if first.is_sweep:
            changes += setting_changes(*(_winning_values(store, each) for each in (first, second)))
    display.say(f"A: {first.name} ({first.id})\nB: {second.name} ({second.id})")
    counts = {name: finder.counts[name] for name in COUNTS}
    if not quiet:
        _show_changes(display, in_order(changes), in_full)
        _show_moves(display, finder, in_full)
        tally = ", ".join(f"{count} {name}" for name, count in counts.items() if count)
        display.say(f"Runs: {tally or 'none'}.")
    return SessionDiff(
        change_table(changes), pd.DataFrame(finder.moves, columns=Move._fields), counts
    )


def _sides(store: Store, session: Session) -> list[Side]:
    """Read each config's runs. Those of a sweep are the runs of its winning trial."""
    runs = list(store.runs(session.id))
    for notice in session_notices(session, None, len(runs)):
        warn(notice)
    if session.is_sweep:
        winner = winning_trial(store.trials(session.id))
        runs = [run for run in runs if winner and trial_number(run[0]) == winner.number]
    return [
        Side(session, e["name"], e["study"], [run for run in runs if run[0].config == e["name"]])
        for e in session.experiments
    ]


def _winning_values(store: Store, sweep: Session) -> dict[str, Any]:
    winner = winning_trial(store.trials(sweep.id))
    return {"winner": winner.parameters if winner else None}


def _changes(first: Session, second: Session, pairs: Sequence[tuple[Side, Side]]) -> list[Change]:
    changes = inputs.software_changes(first.environment, second.environment)
    changes += setting_changes(*({"configs": sorted(s.config_names)} for s in (first, second)))
    for pair in pairs:
        frozen = [inputs.frozen_settings(side.session, side.config) for side in pair]
        found = inputs.frozen_changes(*frozen)
        if len(pairs) > 1:
            found = [replace(change, name=f"{pair[0].config}: {change.name}") for change in found]
        before, after = ([result.settings for _, result in side.runs] for side in pair)
        changes += [*found, *inputs.data_changes(before, after, frozen[0])]
    return changes


def _show_changes(display: Display, changes: Sequence[Change], in_full: bool) -> None:
    if not changes:
        display.say("The settings, data, code and versions are the same.")
        return
    files = [change for change in changes if change.kind == "code"]
    # A file that only one session ran belongs to another technique, or to another release.
    edited = [change for change in files if ABSENT not in (change.before, change.after)]
    shown = [c for c in changes if c.kind != "code"] + (files if in_full else edited[:_MAX_FILES])
    rows = [[c.kind, c.name, *((c.before, c.after) if in_full else c.abridged())] for c in shown]
    notes = []
    if n_hidden := len(changes) - len(shown):
        notes.append(f"{n_hidden} more files differ, or ran in only one session. {_all_shows()}")
    display.summary("Inputs", Summary("what differs", ["Kind", "Name", "A", "B"], rows, notes))


def _show_moves(display: Display, finder: MoveFinder, in_full: bool) -> None:
    if not finder.moves:
        return
    # If there are too many, those that stand out from the noise go first.
    clear_first = sorted(
        finder.headline or finder.moves, key=lambda m: not (m.low > 0 or m.high < 0)
    )
    chosen = set(clear_first[:_MAX_MOVES])
    shown = [move for move in finder.moves if in_full or move in chosen]
    has_configs = len({move.config for move in shown}) > 1
    rows = [
        [
            f"{move.config}: {move.name}" if has_configs else move.name,
            move.figure,
            *(_number(value) for value in (move.a, move.b, move.difference)),
            f"[{_number(move.low)}, {_number(move.high)}]" if move.covers else "",
            f"{move.trials}",
        ]
        for move in shown
    ]
    notes = [_INTERVALS]
    if with_rows := sorted({move.figure for move in shown if "test rows" in move.covers}):
        notes.append(f"For {first_few(with_rows, 3)} it covers the luck of the test rows too.")
    if any(move.covers == "test sets" for move in shown):
        notes.append("Over several test sets, it allows for their overlap.")
    if n_hidden := len(finder.moves) - len(shown):
        notes.append(f"{n_hidden} more figures moved. {_all_shows()}")
    header = ["Runs", "Figure", "A", "B", "B - A", "95% interval", "Trials"]
    display.summary("Results", Summary("means over the trials that both have", header, rows, notes))


def _number(value: float) -> str:
    return "undefined" if math.isnan(value) else f"{value:.4g}"


def _all_shows() -> str:
    return f"{for_caller('--all', 'all=True')} shows them."
