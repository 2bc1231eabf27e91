"""The base of every metric, and the splitting of a history into strata."""

from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import KW_ONLY, MISSING, dataclass, fields
from itertools import repeat
from typing import Any, TypeVar

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.history import HistoryItem, Steps
from frwo.dynamics.jsonable import plain_key

T = TypeVar("T")
StepFn = Callable[[HistoryItem], Any]
RealignFn = Callable[[Steps], Steps]

EVERYONE = 1


class Metric:
    """An auditor, who sees hidden state too. A subclass gives `measure`.

    `realign_fn` rearranges the history before it is measured. `validate_history` first checks that
    replaying each logged action gives the next logged state.
    """

    def __init__(
        self, env: FairnessEnv, realign_fn: RealignFn | None = None, validate_history: bool = False
    ) -> None:
        self.env, self.realign_fn, self.validate_history = env, realign_fn, validate_history

    def measure(self, env: FairnessEnv) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define measure.")

    def _simulate(self, state: Any, action: Any) -> Any:
        """The state that would have followed, had `action` been taken. Nothing is changed."""
        return self.env.simulate(state, action)

    def _extract_history(self, env: FairnessEnv) -> Steps:
        if self.validate_history:
            check_replay(env)
        return env.history if self.realign_fn is None else self.realign_fn(env.history)


@dataclass(eq=False)
class BuiltInMetric(Metric):
    """Lets a subclass list its own arguments, as fields, straight after the environment."""

    env: FairnessEnv
    _: KW_ONLY
    realign_fn: RealignFn | None = None
    validate_history: bool = False

    def __post_init__(self) -> None:
        checks.functions(**{name: fn for name, fn in vars(self).items() if name.endswith("_fn")})
        for field in fields(self):
            if field.default is MISSING and getattr(self, field.name) is None:
                raise InputError(f"{type(self).__name__} needs {field.name}, which is None.")

    def _some_history(self, env: FairnessEnv) -> Steps:
        if not (steps := self._extract_history(env)):
            raise InputError(f"{type(self).__name__} has no steps to measure. Run more steps.")
        return steps


def check_replay(env: FairnessEnv) -> None:
    """Refuse a history in which a logged action does not lead to the next state."""
    for step, (state, action) in enumerate(env.history):
        after = env.history[step + 1].state if step + 1 < len(env.history) else env.state
        if changed := env.simulate(state, action).differences(after):
            raise InputError(
                f"Replaying step {step} gives another {', '.join(changed)} than was logged. "
                "_step_impl must read only its state and action, and draw only from state.rng."
            )


def entries(
    steps: Steps, stratify_fn: StepFn | None, **value_fns: StepFn
) -> Iterator[tuple[Any, ...]]:
    """(stratum, value, ...) for each individual at each step.

    A function gives a list or an array with an entry per individual, or one value for them all.
    A tuple from `stratify_fn` is one stratum, an intersection.
    """
    for number, step in enumerate(steps):
        parts = [EVERYONE if stratify_fn is None else _strata(stratify_fn(step))]
        parts += [_values(fn(step)) for fn in value_fns.values()]
        if type(parts[0]) is list and _is_one_hot(parts[0]) and list not in map(type, parts[1:]):
            raise InputError(
                "stratify_fn gave a one-hot vector, which would be read as one stratum for each "
                "of several individuals. Give the group's number, such as step.state.group_id."
            )
        lengths = {len(part) for part in parts if type(part) is list}
        if not lengths:
            yield tuple(parts)
        elif len(lengths) == 1:
            yield from zip(*(p if type(p) is list else repeat(p) for p in parts), strict=False)
        else:
            named = zip(("stratify_fn", *value_fns), parts, strict=True)
            sizes = ", ".join(f"{name} gave {len(p)}" for name, p in named if type(p) is list)
            raise InputError(f"Each individual needs one entry, but at step {number} {sizes}.")


def _is_one_hot(strata: list[Any]) -> bool:
    """Lists of individuals' groups hold whole numbers or text, and one-hot vectors floats."""
    is_real = len(strata) > 1 and isinstance(strata[0], float)
    return is_real and strata.count(1) == 1 and strata.count(0) == len(strata) - 1


def _values(given: Any) -> Any:
    if isinstance(given, np.ndarray | np.generic):
        return given.tolist()
    return list(given) if isinstance(given, tuple) else given


def _strata(given: Any) -> Any:
    strata = given.tolist() if isinstance(given, np.ndarray) else given
    if type(strata) is list and strata and type(strata[0]) is list:
        return list(map(tuple, strata))
    if isinstance(strata, tuple) and any(isinstance(part, list | np.ndarray) for part in strata):
        # A tuple of columns, such as (groups, eligibility), is their intersection.
        columns = np.broadcast_arrays(*(np.array(part, dtype=object) for part in strata))
        return list(zip(*(part.tolist() for part in columns), strict=True))
    return strata


def by_stratum(results: Mapping[Hashable, T]) -> dict[Any, T]:
    """In sorted order, under plain keys. A missing stratum is refused."""
    plain = {plain_key(stratum): result for stratum, result in results.items()}
    for stratum in plain:
        parts = stratum if isinstance(stratum, tuple) else (stratum,)
        if any(part is None or part != part for part in parts):
            raise InputError(f"stratify_fn gave {stratum!r}. Give every individual a stratum.")
    try:
        return dict(sorted(plain.items()))
    except TypeError:
        return plain
