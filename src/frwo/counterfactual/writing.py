"""Trajectories as a long table, or as the flat transitions that offline RL libraries take."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frwo.core.errors import InputError
from frwo.core.files import atomic_file
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.logs import check_log

TRANSITIONS_VERSION = 1
# A spreadsheet would run text that starts like this, unless an apostrophe comes first.
_FORMULA = r"('*\s*[=+\-@])"


def guarded(column: Any) -> Any:
    is_text = not pd.api.types.is_numeric_dtype(column)
    return column.replace(f"^{_FORMULA}", r"'\1", regex=True) if is_text else column


def unguarded(column: Any) -> Any:
    is_text = not pd.api.types.is_numeric_dtype(column)
    return column.replace(f"^'{_FORMULA}", r"\1", regex=True) if is_text else column


def convert_trajectory_to_dataframe(
    zs: Any,
    states: Any,
    actions: Any,
    rewards: Any,
    ids: Any = None,
    z_labels: Sequence[str] | None = None,
    state_labels: Sequence[str] | None = None,
    action_label: str | None = None,
    reward_label: str | None = None,
    id_label: str | None = None,
    T_label: str | None = None,
    *,
    terminals: Any = None,
    terminal_label: str = "terminal",
) -> pd.DataFrame:
    """The columns default to ID, timestamp, z1, ..., action, reward, state1, ..."""
    log = check_log(zs, states, actions, rewards, terminals=terminals)
    ids = np.arange(1, len(log) + 1) if ids is None else np.asarray(ids).ravel()
    if len(ids) != len(log) or not pd.Index(ids).is_unique:
        raise InputError(f"ids must hold a different id for each of the {len(log)} individuals.")
    person, step = np.nonzero(log.has_state)
    action = pd.arrays.IntegerArray(log.actions[person, step - 1], step == 0)
    z_names = _labels("z", z_labels, log.zs.shape[1])
    state_names = _labels("state", state_labels, log.states.shape[2])
    columns: list[tuple[str, Any]] = [
        (id_label or "ID", ids[person]),
        (T_label or "timestamp", step + 1),
        *zip(z_names, log.zs[person].T, strict=True),
        (action_label or "action", action),
        (reward_label or "reward", np.where(step == 0, np.nan, log.rewards[person, step - 1])),
        *zip(state_names, log.states[person, step].T, strict=True),
        *([] if terminals is None else [(terminal_label, ~log.is_live[person, step])]),
    ]
    names = [name for name, _ in columns]
    if len(set(names)) < len(names):
        raise InputError(
            f"Two columns would be called {max(names, key=names.count)!r}. Rename one."
        )
    return pd.DataFrame(dict(columns)).infer_objects()


def _labels(stem: str, given: Sequence[str] | None, count: int) -> list[str]:
    if given is None:
        return [f"{stem}{number + 1}" for number in range(count)]
    labels = [given] if isinstance(given, str) else list(given)
    if len(labels) != count:
        raise InputError(f"{stem}_labels has {len(labels)} names for {count} columns.")
    return labels


def write_table(path: str | Path, table: pd.DataFrame, **to_csv_kwargs: Any) -> None:
    """Atomically, and with no cell that a spreadsheet would take for a formula."""
    safe = table.apply(guarded).set_axis(guarded(pd.Series(table.columns)), axis=1)
    packing = {".gz": "gzip", ".zip": {"method": "zip", "archive_name": Path(path).stem}}
    options: dict[str, Any] = {"compression": packing.get(Path(path).suffix), **to_csv_kwargs}
    if "a" in options.get("mode", ""):
        safe.to_csv(path, **options)
        return
    with atomic_file(Path(path)) as file:
        safe.to_csv(file, **options)


def export_trajectory_to_csv(
    path: str | Path,
    zs: Any,
    states: Any,
    actions: Any,
    rewards: Any,
    ids: Any = None,
    z_labels: Sequence[str] | None = None,
    state_labels: Sequence[str] | None = None,
    action_label: str | None = None,
    reward_label: str | None = None,
    id_label: str | None = None,
    T_label: str | None = None,
    *,
    terminals: Any = None,
    terminal_label: str = "terminal",
    **to_csv_kwargs: Any,
) -> None:
    """`convert_trajectory_to_dataframe`, written with pandas' `to_csv` and its arguments."""
    labels = z_labels, state_labels, action_label, reward_label, id_label, T_label
    table = convert_trajectory_to_dataframe(
        zs,
        states,
        actions,
        rewards,
        ids,
        *labels,
        terminals=terminals,
        terminal_label=terminal_label,
    )
    write_table(path, table, **to_csv_kwargs)


def convert_trajectory_to_transitions(
    zs: Any, states: Any, actions: Any, rewards: Any, *, terminals: Any = None
) -> dict[str, NDArray[Any]]:
    """One entry per transition, episode after episode, under D4RL's names.

    `terminals` and `timeouts` mark each episode's last one. `individuals` and `levels` say whose
    it is, as positions in `zs` and among the sorted levels.
    """
    log = check_log(zs, states, actions, rewards, terminals=terminals)
    person, step = np.nonzero(log.has_action)
    is_last = step + 1 == log.lengths[person]
    return {
        "observations": log.states[person, step],
        "actions": log.actions[person, step],
        "rewards": log.rewards[person, step],
        "next_observations": log.states[person, step + 1],
        "terminals": is_last & log.terminals[person],
        "timeouts": is_last & ~log.terminals[person],
        "individuals": person,
        "levels": Levels.of(log.zs).numbers(log.zs)[person],
    }


def export_trajectory_to_npz(
    path: str | Path, zs: Any, states: Any, actions: Any, rewards: Any, *, terminals: Any = None
) -> None:
    """`convert_trajectory_to_transitions` as a file that `numpy.load` reads without pickle."""
    arrays: dict[str, Any] = convert_trajectory_to_transitions(
        zs, states, actions, rewards, terminals=terminals
    )
    with atomic_file(Path(path)) as file:
        np.savez_compressed(file, format_version=TRANSITIONS_VERSION, **arrays)
