"""Ordinary values of Python, NumPy, SciPy and pandas, each stored under a tag as simpler values.

Only public constructors rebuild them, so they outlast those libraries' versions.
"""

import datetime as dt
import functools
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray, ExtensionDtype
from scipy import interpolate, sparse, stats

from frwo.core.errors import InputError


@dataclass(frozen=True)
class Form:
    """How one type is split into a list of simpler values, and joined again from them."""

    kind: Any
    split: Callable[[Any], Iterable[Any]]
    join: Callable[..., Any]
    # Otherwise a subclass is stored as an object of its own, since it may hold more.
    takes_subclasses: bool = False

    def fits(self, value: Any) -> bool:
        return isinstance(value, self.kind) if self.takes_subclasses else type(value) is self.kind


def _collection(kind: Any) -> Form:
    return Form(kind, list, lambda *items: kind(items))


def _as_text(kind: Any, parse: Callable[[str], Any] | None = None) -> Form:
    return Form(kind, lambda value: [str(value)], parse or kind)


def _as_bytes(kind: Any) -> Form:
    return Form(kind, lambda value: [np.frombuffer(value, np.uint8)], lambda a: kind(a.tobytes()))


def _attributes(kind: Any, *names: str) -> Form:
    return Form(kind, lambda value: [getattr(value, name) for name in names], kind)


def _zone_name(moment: dt.datetime) -> str | None:
    return getattr(moment.tzinfo, "key", None) or getattr(moment.tzinfo, "zone", None)


def _datetime(text: str, zone: str | None) -> dt.datetime:
    moment = dt.datetime.fromisoformat(text)
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


def _timestamp(text: str, zone: str | None, unit: Any) -> pd.Timestamp:
    moment = pd.Timestamp(text).as_unit(unit)
    return moment.tz_convert(zone) if zone else moment


def _object_array(shape: tuple[int, ...], *items: Any) -> NDArray[Any]:
    if len(items) != math.prod(shape):
        raise ValueError(f"{len(items)} items cannot fill an array of shape {shape}")
    return np.fromiter(items, dtype=object, count=len(items)).reshape(shape)


def _split_sparse(matrix: Any) -> list[Any]:
    entries = matrix.tocoo()
    is_matrix = isinstance(matrix, sparse.spmatrix)
    return [matrix.format, is_matrix, matrix.shape, entries.data, *entries.coords]


def _sparse(layout: str, is_matrix: bool, shape: Any, data: Any, *coordinates: Any) -> Any:
    kind = sparse.coo_matrix if is_matrix else sparse.coo_array
    return kind((data, coordinates), shape=shape).asformat(layout)


def _bit_generator(state: dict[str, Any]) -> Any:
    kinds = {kind.__name__: kind for kind in np.random.BitGenerator.__subclasses__()}
    bits = kinds[state["bit_generator"]](0)
    bits.state = state
    return bits


def _random_state(state: dict[str, Any]) -> np.random.RandomState:
    random_state = np.random.RandomState(_bit_generator(state))
    random_state.set_state(state)
    return random_state


def _distribution(name: str, arguments: Any, keywords: dict[str, Any]) -> Any:
    """By name, because restoring a distribution's own state would run source code held in it."""
    family = getattr(stats, name, None)
    if not isinstance(family, stats.rv_continuous | stats.rv_discrete):
        raise InputError(f"The distribution {name!r} is not one of scipy.stats.")
    return family(*arguments, **keywords)


def _frame(columns: pd.Index, index: pd.Index, *arrays: Any) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate(arrays)), index=index).set_axis(columns, axis=1)


def _values(column: Any) -> Any:
    return column.to_numpy() if isinstance(column.dtype, np.dtype) else column.array


# The first form that fits a value is used.
FORMS = {
    "list": _collection(list),
    "tuple": _collection(tuple),
    "set": _collection(set),
    "frozen set": _collection(frozenset),
    "dict": Form(
        dict,
        lambda mapping: [half for pair in mapping.items() for half in pair],
        lambda *halves: dict(zip(halves[::2], halves[1::2], strict=True)),
    ),
    "float": _as_text(float),
    "complex": _as_text(complex),
    "decimal": _as_text(Decimal),
    "fraction": _as_text(Fraction),
    "uuid": _as_text(UUID),
    "bytes": _as_bytes(bytes),
    "byte array": _as_bytes(bytearray),
    "slice": _attributes(slice, "start", "stop", "step"),
    "range": _attributes(range, "start", "stop", "step"),
    "date": _as_text(dt.date, dt.date.fromisoformat),
    "time": _as_text(dt.time, dt.time.fromisoformat),
    "date and time": Form(dt.datetime, lambda t: [t.isoformat(), _zone_name(t)], _datetime),
    "duration": _attributes(dt.timedelta, "days", "seconds", "microseconds"),
    "partial": Form(
        functools.partial,
        lambda call: [call.func, call.args, call.keywords],
        lambda function, arguments, keywords: functools.partial(function, *arguments, **keywords),
    ),
    "scalar": Form(np.generic, lambda value: [np.asarray(value)], lambda array: array[()], True),
    "masked array": Form(np.ma.MaskedArray, lambda a: [a.data, a.mask], np.ma.MaskedArray),
    "object array": Form(np.ndarray, lambda a: [a.shape, *a.ravel()], _object_array),
    "dtype": Form(np.dtype, lambda dtype: [np.empty(0, dtype)], lambda array: array.dtype, True),
    "random state": Form(
        np.random.RandomState, lambda rng: [rng.get_state(legacy=False)], _random_state
    ),
    "random generator": Form(
        np.random.Generator,
        lambda rng: [rng.bit_generator.state],
        lambda state: np.random.Generator(_bit_generator(state)),
    ),
    "sparse": Form((sparse.spmatrix, sparse.sparray), _split_sparse, _sparse, True),
    "spline": _attributes(interpolate.BSpline, "t", "c", "k", "extrapolate", "axis"),
    "distribution": Form(
        stats.distributions.rv_frozen, lambda d: [d.dist.name, d.args, d.kwds], _distribution, True
    ),
    "missing": Form(type(pd.NA), lambda _: [], lambda: pd.NA),
    "missing time": Form(type(pd.NaT), lambda _: [], lambda: pd.NaT),
    "timestamp": Form(pd.Timestamp, lambda t: [t.isoformat(), _zone_name(t), t.unit], _timestamp),
    "time span": Form(pd.Timedelta, lambda span: [span.to_numpy()], pd.Timedelta),
    "period": Form(
        pd.Period,
        lambda period: [period.ordinal, period.freqstr],
        lambda ordinal, frequency: pd.Period(ordinal=ordinal, freq=frequency),
    ),
    "interval": _attributes(pd.Interval, "left", "right", "closed"),
    "category dtype": _attributes(pd.CategoricalDtype, "categories", "ordered"),
    "pandas dtype": Form(ExtensionDtype, lambda d: [str(d)], pd.api.types.pandas_dtype, True),
    "pandas array": Form(
        ExtensionArray, lambda a: [a.dtype, *a], lambda dtype, *items: pd.array(items, dtype), True
    ),
    "multi-index": Form(
        pd.MultiIndex,
        lambda index: [list(index.names), *index],
        lambda names, *entries: pd.MultiIndex.from_tuples(entries, names=names),
    ),
    "index": Form(
        pd.Index,
        lambda index: [_values(index), index.name],
        lambda values, name: pd.Index(values, dtype=values.dtype, name=name),
        True,
    ),
    "series": Form(
        pd.Series,
        lambda series: [_values(series), series.index, series.name],
        lambda values, index, name: pd.Series(values, index, dtype=values.dtype, name=name),
    ),
    "frame": Form(
        pd.DataFrame, lambda t: [t.columns, t.index, *(_values(c) for _, c in t.items())], _frame
    ),
}
