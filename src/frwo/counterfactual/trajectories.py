"""Trajectories with their names, and splitting them by individual."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.checks import check_between
from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.logs import NO_ACTION
from frwo.data.splits import number_people


@dataclass(frozen=True, eq=False)
class Trajectories:
    """Unpacks as (zs, states, actions, rewards, ids)."""

    zs: NDArray[Any]
    states: Floats
    actions: Ints
    rewards: Floats
    ids: NDArray[Any]
    # Whose last state is terminal.
    terminals: Bools
    # A text column has a state variable, "column=value", for each of its values.
    state_labels: tuple[str, ...] = ()
    # The values of each text column of states or actions, in the order of their codes.
    categories: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return iter((*self.arrays, self.ids))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    @property
    def arrays(self) -> tuple[NDArray[Any], Floats, Ints, Floats]:
        """(zs, states, actions, rewards), which is how every fit begins."""
        return self.zs, self.states, self.actions, self.rewards

    @property
    def lengths(self) -> Ints:
        return np.asarray((self.actions != NO_ACTION).sum(axis=1))

    @property
    def z_space(self) -> NDArray[Any]:
        """The levels that occur, in sorted order."""
        return Levels.of(self.zs).table()

    def take(self, people: Any) -> "Trajectories":
        names = ("zs", "states", "actions", "rewards", "ids", "terminals")
        return replace(self, **{name: getattr(self, name)[people] for name in names})

    def split(self, test_size: float = 0.2, seed: int = 1) -> tuple["Trajectories", "Trajectories"]:
        """Training and test individuals, with every level in both.

        Trajectories with equal ids are one individual, and stay on one side.
        """
        check_between(0, 1, ends=False, test_size=test_size)
        levels, rng = Levels.of(self.zs), stream(seed, "split")
        person = number_people(np.ravel(self.ids))
        person = np.arange(len(self.zs)) if person is None else person
        level = levels.numbers(self.zs)[np.unique(person, return_index=True)[1]]
        is_test = np.zeros(len(level), dtype=bool)
        for number in range(len(levels)):
            members = rng.permutation(np.flatnonzero(level == number))
            if len(members) < 3:
                raise InputError(
                    f"The level {levels.name(number)} has only {len(members)} of the 3 individuals "
                    "that a split needs. Merge it with another level, or leave it out."
                )
            is_test[members[: min(max(round(test_size * len(members)), 1), len(members) - 2)]] = (
                True
            )
        return self.take(~is_test[person]), self.take(is_test[person])
