"""The one gate for trajectories as arrays.

An episode shorter than T is padded: its later actions are -1, and its later states and rewards NaN.
"""

from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.columns import check_paired
from frwo.core.errors import InputError
from frwo.counterfactual.arguments import as_floats
from frwo.counterfactual.levels import as_attributes

NO_ACTION = -1


@dataclass(frozen=True)
class Log:
    """Checked trajectories. Padding is filled with harmless values, which policies can be shown."""

    zs: NDArray[Any]
    states: Floats
    actions: Ints
    rewards: Floats
    lengths: Ints
    terminals: Bools

    def __len__(self) -> int:
        return len(self.zs)

    @property
    def horizon(self) -> int:
        return int(self.actions.shape[1])

    @property
    def has_state(self) -> Bools:
        return np.arange(self.horizon + 1) <= self.lengths[:, None]

    @property
    def has_action(self) -> Bools:
        return self.has_state[:, 1:]

    @property
    def is_live(self) -> Bools:
        """The states in which there is a decision to make: all but the terminal ones."""
        return np.arange(self.horizon + 1) <= (self.lengths - self.terminals)[:, None]

    def take(self, people: Ints | Bools) -> "Log":
        return Log(*(getattr(self, field.name)[people] for field in fields(self)))

    def padded(self, values: NDArray[Any]) -> NDArray[Any]:
        """A copy of something given for each state or each transition, with the padding back."""
        known = self.has_action if values.shape[1] == self.horizon else self.has_state
        blank = NO_ACTION if values.dtype.kind == "i" else np.nan
        return np.where(known[:, :, None] if values.ndim == 3 else known, values, blank)


def check_log(
    zs: Any,
    states: Any,
    actions: Any,
    rewards: Any = None,
    *,
    num_actions: int | None = None,
    state_dim: int | None = None,
    terminals: Any = None,
) -> Log:
    """Rewards that are not given are 0."""
    given = {"zs": zs, "actions": actions, "rewards": rewards, "terminals": terminals}
    check_paired(**{k: v for k, v in given.items() if isinstance(v, pd.Series | pd.DataFrame)})
    zs, states = as_attributes(zs), as_floats(states, "states")
    if states.ndim != 3 or len(states) != len(zs) or 0 in states.shape:
        raise InputError(
            f"states must have the shape (N, T + 1, d) with N = {len(zs)}, the rows of zs, but "
            f"it has {states.shape}. Give one state variable as states[:, :, None]."
        )
    _check_width("states", states, state_dim)
    shape = (len(zs), states.shape[1] - 1)
    actions = _per_transition("actions", actions, shape)
    rewards = np.zeros(shape) if rewards is None else _per_transition("rewards", rewards, shape)
    blank = np.isnan(states[:, 1:]).all(axis=2) & (np.isnan(actions) | (actions == NO_ACTION))
    padding = np.logical_and.accumulate(blank[:, ::-1], axis=1)[:, ::-1]
    lengths = shape[1] - padding.sum(axis=1)
    if padding.any():
        steps = np.minimum(np.arange(shape[1] + 1), lengths[:, None])
        states = np.take_along_axis(states, steps[:, :, None], axis=1)
        actions = np.where(padding, 0 if padding.all() else actions[~padding][0], actions)
        rewards = np.where(padding, 0.0, rewards)
    check_finite("states", states)
    check_finite("rewards", rewards)
    actions = check_actions("actions", actions, num_actions)
    return Log(zs, states, actions, rewards, lengths, _check_terminals(terminals, len(zs)))


def _per_transition(name: str, values: Any, shape: tuple[int, int]) -> Floats:
    array = as_floats(values, name)
    if array.shape not in (shape, (*shape, 1)):
        raise InputError(
            f"{name} must have the shape (N, T) = {shape}, one step fewer than the states, but "
            f"it has {array.shape}."
        )
    return array.reshape(shape)


def _check_terminals(terminals: Any, count: int) -> Bools:
    flags = np.zeros(count) if terminals is None else as_floats(terminals, "terminals")
    if flags.shape != (count,) or not np.isin(flags, (0, 1)).all():
        raise InputError(
            f"terminals must hold True or False for each of the {count} individuals: whether "
            "their last state ends the episode for good."
        )
    return flags.astype(bool)


def _check_width(name: str, states: Floats, state_dim: int | None) -> None:
    if state_dim not in (None, states.shape[-1]):
        raise InputError(f"{name} has {states.shape[-1]} state variables, but needs {state_dim}.")


def _first(name: str, values: Floats, bad: Bools) -> str:
    index = np.unravel_index(bad.argmax(), bad.shape)
    axes = ("individual", "step", "variable") if name in ("states", "actions", "rewards") else ()
    place = ", ".join(f"{axis} {i}" for axis, i in zip(axes or ("row",), index, strict=False))
    return f"{name} holds {values[index]:g} at {place} (counting from 0)"


def check_finite(name: str, values: Floats) -> None:
    if (bad := ~np.isfinite(values)).any():
        raise InputError(
            f"{_first(name, values, bad)}. Every entry must be a finite number: fill it in, or "
            "end the episode before it."
        )


def check_actions(name: str, actions: Floats, num_actions: int | None) -> Ints:
    top = np.iinfo(np.int32).max if num_actions is None else num_actions
    if (bad := ~((actions >= 0) & (actions < top) & (actions == np.floor(actions)))).any():
        limit = "up" if num_actions is None else f"to {num_actions - 1} (num_actions - 1)"
        raise InputError(f"{_first(name, actions, bad)}. Actions are whole numbers from 0 {limit}.")
    return actions.astype(np.int64)


def step_states(name: str, values: Any, count: int | None, state_dim: int | None) -> Floats:
    """One step's states, as (N, d)."""
    states = as_floats(values, name)
    states = states[:, None] if states.ndim == 1 else states
    if states.ndim != 2 or count not in (None, len(states)):
        raise InputError(f"{name} must have the shape ({count or 'N'}, d), not {np.shape(values)}.")
    _check_width(name, states, state_dim)
    check_finite(name, states)
    return states


def step_numbers(name: str, values: Any, count: int) -> Floats:
    """One number for each individual, as (N,)."""
    numbers = as_floats(values, name)
    if numbers.shape not in ((count,), (count, 1)):
        raise InputError(f"{name} must have the shape ({count},), not {numbers.shape}.")
    check_finite(name, numbers)
    return numbers.reshape(count)


def step_actions(name: str, values: Any, count: int, num_actions: int | None) -> Ints:
    return check_actions(name, step_numbers(name, values, count), num_actions)
