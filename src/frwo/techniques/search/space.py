"""The values that a sweep's parameters can take, and the points that it has not tried yet."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, product
from typing import Any, NamedTuple

import numpy as np

# A parameter as in a sweep file, with its `distribution` spelled out. Any that is not a list or a
# constant has a `min` and a `max`, even if the file could give none.
Parameter = Mapping[str, Any]
Space = Mapping[str, Parameter]
Point = dict[str, Any]

_DIGITS = 6


class Distribution(NamedTuple):
    """One of W&B's distributions: the fields that it takes, and how its bounds are meant."""

    fields: tuple[str, ...]
    is_logarithmic: bool = False
    # If its bounds are natural logarithms, its twin whose bounds are the values themselves.
    twin_in_values: str | None = None

    @property
    def is_unbounded(self) -> bool:
        """Whether a file gives its shape, and neither its bounds nor its values."""
        return not {"min", "value", "values"} & set(self.fields)


_RANGE, _STEPPED = ("min", "max"), ("min", "max", "q")
DISTRIBUTIONS = {
    "constant": Distribution(("value",)),
    "categorical": Distribution(("values",)),
    "categorical_w_probabilities": Distribution(("values", "probabilities")),
    "uniform": Distribution(_RANGE),
    "int_uniform": Distribution(_RANGE),
    "log_uniform_values": Distribution(_RANGE, True),
    "q_uniform": Distribution(_STEPPED),
    "q_log_uniform_values": Distribution(_STEPPED, True),
    "log_uniform": Distribution(_RANGE, True, "log_uniform_values"),
    "q_log_uniform": Distribution(_STEPPED, True, "q_log_uniform_values"),
    # If 1 / value is uniform on a log scale, so is the value.
    "inv_log_uniform_values": Distribution(_RANGE, True),
    "inv_log_uniform": Distribution(_RANGE, True, "inv_log_uniform_values"),
    "normal": Distribution(("mu", "sigma")),
    "q_normal": Distribution(("mu", "sigma", "q")),
    "log_normal": Distribution(("mu", "sigma"), True),
    "q_log_normal": Distribution(("mu", "sigma", "q"), True),
    "beta": Distribution(("a", "b")),
    "q_beta": Distribution(("a", "b", "q")),
}


def count_values(parameter: Parameter) -> float:
    """Count the values that a parameter can take. A continuous range has infinitely many."""
    if "min" not in parameter:
        return len(listed_values(parameter))
    if _is_continuous(parameter):
        return math.inf
    first, last = _multiples(parameter)
    return max(0, last - first + 1)


def count_points(space: Space) -> float:
    """Count the combinations of values, which may be infinitely many."""
    counts = [count_values(parameter) for parameter in space.values()]
    return math.prod(counts) if all(counts) else 0


def listed_values(parameter: Parameter) -> list[Any]:
    """Return the values of a categorical or constant parameter."""
    return list(parameter["values"]) if "values" in parameter else [parameter["value"]]


def grid_values(parameter: Parameter, start: int, count: int) -> list[Any]:
    """Return `count` of a discrete parameter's values, in a grid's order, from a position on."""
    return list(islice(_values(parameter, 0), start, start + count))


def extremes(parameter: Parameter) -> list[Any]:
    """Return a few values that stand for all that a parameter can take, so as to check them."""
    if "min" not in parameter:
        return listed_values(parameter)
    low, high = parameter["min"], parameter["max"]
    if _is_continuous(parameter):
        return [low, high, low + (high - low) / math.pi]
    first, last = _multiples(parameter)
    return [_value_at(parameter, multiple) for multiple in (first, min(first + 1, last), last)]


def nearest_value(value: Any, parameter: Parameter) -> Any:
    """Move a suggested value to the nearest one that the parameter can take."""
    value = value.item() if isinstance(value, np.generic) else value
    if "min" not in parameter:
        return value
    if not _is_continuous(parameter):
        first, last = _multiples(parameter)
        multiple = round(value / parameter["q"]) if "q" in parameter else round(value)
        return _value_at(parameter, min(max(multiple, first), last))
    # Six digits read well in a file, and hide differences in rounding. A narrow range needs more.
    low, high = parameter["min"], parameter["max"]
    narrowness = max(abs(low), abs(high)) / (high - low)
    digits = max(_DIGITS, 4 + math.ceil(math.log10(max(narrowness, 1))))
    return within_bounds(float(f"{value:.{digits}g}"), parameter)


def within_bounds(value: float, parameter: Parameter) -> Any:
    """Clip a value to the parameter's range."""
    return min(max(value, parameter["min"]), parameter["max"])


def untried_points(space: Space, tried: Sequence[Point]) -> Iterator[Point]:
    """Yield points that were not tried, in a grid's order. It yields none only if none is left.

    A grid goes through the names alphabetically, with the last one changing fastest, as W&B's does.
    """
    names = sorted(space)
    # One value more than there are tried points is enough, however many a parameter has.
    axes = [list(islice(_values(space[name], len(tried) + 1), len(tried) + 1)) for name in names]
    for values in product(*axes):
        by_name = dict(zip(names, values, strict=True))
        if by_name not in tried:
            yield {name: by_name[name] for name in space}


def count_untried(space: Space, tried: Sequence[Point]) -> float:
    """Count the points left. Tried points that repeat or lie outside the space use up none."""
    if (total := count_points(space)) in (0, math.inf):
        return total
    inside = (p for p in tried if all(nearest_value(p[key], space[key]) == p[key] for key in space))
    return total - len({repr([point[name] for name in space]) for point in inside})


def _is_continuous(parameter: Parameter) -> bool:
    return "q" not in parameter and parameter["distribution"] != "int_uniform"


def _multiples(parameter: Parameter) -> tuple[int, int]:
    """Return the first and the last multiple of the step that lie inside the bounds."""
    low, high = parameter["min"], parameter["max"]
    if "q" in parameter:
        low, high = _rounded(low / parameter["q"]), _rounded(high / parameter["q"])
    return math.ceil(low), math.floor(high)


def _value_at(parameter: Parameter, multiple: int) -> float:
    q = parameter.get("q", 1)
    return multiple * int(q) if q == int(q) else _rounded(multiple * q)


def _rounded(value: float) -> float:
    """Round away the error of binary fractions, by which 0.3 / 0.1 is less than 3."""
    return float(f"{value:.12g}")


def _values(parameter: Parameter, n_continuous: int) -> Iterator[Any]:
    if "min" not in parameter:
        return iter(listed_values(parameter))
    if _is_continuous(parameter):
        return map(float, np.linspace(parameter["min"], parameter["max"], n_continuous))
    first, last = _multiples(parameter)
    return (_value_at(parameter, multiple) for multiple in range(first, last + 1))
