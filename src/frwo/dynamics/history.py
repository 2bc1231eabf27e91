"""The log of (state, action) pairs, packed so that a step costs a few dozen bytes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

from frwo.core.errors import InputError, suggest
from frwo.dynamics.state import BOOKMARK_BYTES, State, bookmark, kept, same


class HistoryItem(NamedTuple):
    """An action, and the state just before it."""

    state: Any
    action: Any


Steps = Sequence[HistoryItem]


class History(Sequence[HistoryItem]):
    """Each read builds a fresh item, whose arrays are read-only."""

    def __init__(self) -> None:
        self._kind: type[State] = State
        self._names: tuple[str, ...] = ()
        # Step after step: the variables in the order of their names, then the action.
        self._values: list[Any] = []
        self._bookmarks = bytearray()

    def log(self, state: State, action: Any) -> None:
        mark = bookmark(state.rng)
        variables = vars(state).copy()
        del variables["rng"]
        if not self._bookmarks:
            self._kind, self._names = type(state), tuple(variables)
        elif tuple(variables) != self._names:
            if changed := variables.keys() ^ set(self._names):
                raise InputError(
                    f"The state gained or lost {', '.join(sorted(changed))} during the run. "
                    "Give every variable a value in the first state."
                )
            variables = {name: variables[name] for name in self._names}
        self._values += [*map(kept, variables.values()), kept(action)]
        self._bookmarks += mark

    def column(self, name: str) -> list[Any]:
        """One state variable at every step, without building the states."""
        if self._bookmarks and name not in self._names:
            raise InputError(f"The state has no variable {name!r}. {suggest(name, self._names)}")
        return self._values[self._names.index(name) :: len(self._names) + 1] if self else []

    def actions(self) -> list[Any]:
        return self._values[len(self._names) :: len(self._names) + 1]

    def __len__(self) -> int:
        return len(self._bookmarks) // BOOKMARK_BYTES

    @overload
    def __getitem__(self, index: int) -> HistoryItem: ...
    @overload
    def __getitem__(self, index: slice) -> list[HistoryItem]: ...
    def __getitem__(self, index: int | slice) -> HistoryItem | list[HistoryItem]:
        steps = range(len(self))
        if isinstance(index, slice):
            return list(self._items(steps[index]))
        if not -len(steps) <= index < len(steps):
            raise IndexError(f"there is no step {index} in a history of {len(steps)}")
        return next(self._items(range(steps[index], len(steps))))

    def __iter__(self) -> Iterator[HistoryItem]:
        return self._items(range(len(self)))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, History):
            return isinstance(other, list) and same(list(self), other)
        return self._bookmarks == other._bookmarks and same(self._values, other._values)

    def _items(self, steps: range) -> Iterator[HistoryItem]:
        kind, values, marks = self._kind, self._values, self._bookmarks
        keys, width = (*self._names, "_bookmark"), len(self._names) + 1
        for step in steps:
            row, mark = values[step * width : (step + 1) * width], step * BOOKMARK_BYTES
            action, row[-1] = row[-1], marks[mark : mark + BOOKMARK_BYTES]
            state = object.__new__(kind)
            # Even strict=False would slow every metric down.
            state.__dict__ = dict(zip(keys, row))  # noqa: B905
            yield tuple.__new__(HistoryItem, (state, action))


def variable(state: State, name: str) -> Any:
    try:
        return getattr(state, name)
    except AttributeError:
        hint = suggest(name, state.asdict())
        raise InputError(f"The state has no variable {name!r}. {hint}") from None


def column(steps: Steps, name: str) -> list[Any]:
    """One state variable at every step of a history, or of a realigned one."""
    if isinstance(steps, History):
        return steps.column(name)
    return [variable(step.state, name) for step in steps]


def actions(steps: Steps) -> list[Any]:
    return steps.actions() if isinstance(steps, History) else [step.action for step in steps]
