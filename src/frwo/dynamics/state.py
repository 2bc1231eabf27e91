"""An environment's variables, and cheap copies of them that later steps cannot change."""

import copy
import enum
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from frwo.core.errors import InputError, suggest

Array = NDArray[Any]

BOOKMARK_BYTES = 37
_GENERATOR_KEYS = ("rng", "_bookmark")
_unchanging = {int, float, bool, str, bytes, type(None), np.float64, np.int64, np.bool_}


class Params:
    """The base of an environment's parameters. As a frozen dataclass, it is never copied."""


@dataclass(eq=False, repr=False)
class State:
    """The base of an environment's variables, hidden and visible. Subclass it as a dataclass."""

    rng: np.random.Generator = field(default_factory=np.random.default_rng, kw_only=True)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            # Building a generator is slow, and few readers of a logged state want it.
            if name == "rng" and "_bookmark" in vars(self):
                self.rng = generator_at(vars(self).pop("_bookmark"))
                return self.rng
            raise AttributeError(
                f"{type(self).__name__} has no variable {name!r}. "
                f"Its variables are {', '.join(self.asdict())}."
            )

    def asdict(self) -> dict[str, Any]:
        """Every variable but the generator."""
        return {name: value for name, value in vars(self).items() if name not in _GENERATOR_KEYS}

    def replace(self, **changes: Any) -> Self:
        """A state that shares these variables, apart from `changes`."""
        for name in changes.keys() - vars(self).keys():
            raise InputError(f"The state has no variable {name!r}. {suggest(name, self.asdict())}")
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **changes)
        return twin

    def copy(self) -> Self:
        """A state that can be changed and drawn from without touching this one."""
        own = {k: v.copy() if type(v) is np.ndarray else kept(v) for k, v in self.asdict().items()}
        twin = object.__new__(type(self))
        vars(twin).update(rng=generator_at(bookmark(self.rng)), **own)
        return twin

    def differences(self, other: "State") -> list[str]:
        """The names of the variables that differ, the generator included."""
        mine, theirs = self.asdict(), other.asdict()
        names = [name for name in mine | theirs if not same(mine.get(name), theirs.get(name))]
        return names + ["rng"] * (bookmark(self.rng) != bookmark(other.rng))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, State) and not self.differences(other)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.asdict()})"


def read_only(values: Any, dtype: Any = None) -> Array:
    """An array that states, observations and the history can all share."""
    array = np.asarray(values, dtype)
    array.setflags(write=False)
    return array


def kept(value: Any) -> Any:
    """The value itself if it cannot change, and otherwise a copy."""
    kind = type(value)
    if kind in _unchanging:
        return value
    if kind is np.ndarray:
        # A read-only view can still change with the array that it looks into.
        return (
            value if value.base is None and not value.flags.writeable else read_only(value.copy())
        )
    if kind is tuple:
        try:
            hash(value)
        except TypeError:
            return tuple(map(kept, value))
        return value
    if kind is dict:
        return {key: kept(item) for key, item in value.items()}
    if kind is list:
        return [kept(item) for item in value]
    is_frozen = getattr(getattr(kind, "__dataclass_params__", None), "frozen", False)
    if is_frozen or issubclass(kind, np.generic | enum.Enum):
        _unchanging.add(kind)
        return value
    # networkx marks a frozen graph in this way.
    return value if getattr(value, "frozen", None) is True else copy.deepcopy(value)


def same(one: Any, other: Any) -> bool:
    """Equality that looks inside arrays, containers and objects. NaN equals NaN."""
    if one is other:
        return True
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return same(np.asarray(one).tolist(), np.asarray(other).tolist())
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(one[key], other[key]) for key in one)
    if isinstance(one, list | tuple) and isinstance(other, list | tuple):
        return len(one) == len(other) and all(map(same, one, other))
    if hasattr(one, "adj") and hasattr(other, "adj"):
        return bool(one.adj == other.adj)
    if type(one) is type(other) and hasattr(one, "__dict__") and not callable(one):
        return same(vars(one), vars(other))
    return bool(one == other or (one != one and other != other))


def bookmark(rng: Any) -> bytes:
    """A generator's position, in a few bytes."""
    try:
        saved = rng.bit_generator.state
        inner, is_default = saved["state"], saved["bit_generator"] == "PCG64"
    except AttributeError:
        is_default = False
    if not is_default:
        raise InputError(
            f"state.rng is {rng!r}. Keep the generator that the environment hands to "
            "_initial_state, or make one with numpy.random.default_rng()."
        )
    packed = inner["state"] << 161 | inner["inc"] << 33 | saved["has_uint32"] << 32
    return int.to_bytes(packed | saved["uinteger"], BOOKMARK_BYTES)


def generator_at(mark: bytes) -> np.random.Generator:
    packed, bits = int.from_bytes(mark), np.random.PCG64(0)
    bits.state = {
        "bit_generator": "PCG64",
        "state": {"state": packed >> 161, "inc": packed >> 33 & 2**128 - 1},
        "has_uint32": packed >> 32 & 1,
        "uinteger": packed & 2**32 - 1,
    }
    return np.random.Generator(bits)
