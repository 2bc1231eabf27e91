"""Reading and checking one entry under `parameters` in a sweep file."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NoReturn

from frwo.core.errors import InputError, first_few, warn
from frwo.pipeline.config.settings import Schema, check_value, list_of, number, one_of, whole
from frwo.pipeline.config.yaml_files import Document
from frwo.techniques.search import quantiles
from frwo.techniques.search.space import DISTRIBUTIONS, count_values, extremes

_FIELD_TYPES = {
    "distribution": one_of(DISTRIBUTIONS, "a distribution that frwo searches"),
    "value": Any,
    "values": list_of(Any, 1),
    "probabilities": list[number(ge=0)],  # type: ignore[misc]
    **dict.fromkeys(("min", "max", "mu"), number()),
    **dict.fromkeys(("q", "sigma", "a", "b"), number(gt=0)),
}
# W&B's values for the fields that may be left out.
_DEFAULTS = {"q": 1.0, "mu": 0.0, "sigma": 1.0, "a": 1.0, "b": 1.0}
# Without a `distribution`, the first of these fields that is there implies one.
_IMPLIED = {
    "value": "constant",
    "probabilities": "categorical_w_probabilities",
    "values": "categorical",
}
# Bounds that hardly anyone means as natural logarithms: those from 0 to 0.1, and beyond e ** 50.
_SMALL_VALUE, _MAX_EXPONENT = 0.1, 50
# A warning is given if a setting cannot take more than this share of its distribution.
_MAX_SHARE_CUT = 0.05
_SUM_TOLERANCE = 1e-5


@dataclass(frozen=True)
class _Entry:
    """One setting's entry in a sweep file, with the types of all the settings."""

    document: Document
    key: str
    schema: Schema

    @property
    def place(self) -> str:
        return f"{self.document.where('parameters', self.key)}: {self.key}"

    def refuse(self, fault: str) -> NoReturn:
        raise InputError(f"{self.place}: {fault}")

    def fields(self, types: Schema) -> dict[str, Any]:
        where = partial(self.document.where, "parameters", self.key)
        written = self.document.section("parameters", self.key).items()
        return {
            name: check_value(types, name, v, partial(where, name)).value for name, v in written
        }

    def as_setting(self, value: Any) -> Any:
        place = f"{self.document.where('parameters', self.key)}: a value that the sweep could try"
        return check_value(self.schema, self.key, value, lambda *_: place).value


def read_parameter(document: Document, key: str, schema: Schema) -> dict[str, Any]:
    """Return one entry of `parameters`, checked, and with its distribution spelled out.

    A normal or beta distribution gains a `min` and a `max`, which its setting can take.
    """
    entry, written = _Entry(document, key, schema), document.section("parameters", key)
    fields = entry.fields(_FIELD_TYPES)
    is_whole = all(type(written.get(end)) is int for end in ("min", "max"))
    implied = (kind for field, kind in _IMPLIED.items() if field in fields)
    kind = fields.pop("distribution", next(implied, "int_uniform" if is_whole else "uniform"))
    expected = DISTRIBUTIONS[kind].fields
    fields |= {name: _DEFAULTS[name] for name in expected if name in _DEFAULTS.keys() - fields}
    if set(fields) != set(expected):
        takes = f"the distribution {kind} takes {' and '.join(expected)}, and nothing else"
        entry.refuse(f"{takes}. Give values, value, or min and max.")
    if kind == "int_uniform":
        fields = entry.fields(_FIELD_TYPES | dict.fromkeys(expected, whole(-(2**62))))
    parameter = {"distribution": kind, **fields}
    if DISTRIBUTIONS[kind].is_unbounded:
        parameter = _with_bounds(entry, parameter)
    elif "min" in parameter:
        parameter = _checked_range(entry, parameter)
    if "min" not in parameter:
        return _checked_list(entry, parameter)
    for value in extremes(parameter):
        entry.as_setting(value)
    return parameter


def refuse_nested(document: Document, key: str) -> None:
    """Refuse an entry that has `parameters` of its own, and say what to write instead."""
    written = document.section("parameters")[key]
    if isinstance(written, dict) and "parameters" in written:
        names = first_few(list(_innermost(key, written)), 5)
        raise InputError(
            f"{document.where('parameters', key)}: {key} has nested parameters, but a technique's "
            f"settings are not nested. Write {names} directly under the top 'parameters:', each by "
            "the name of its setting. If one setting takes a mapping, list whole mappings, as in "
            "'values: [{depth: 2}, {depth: 4}]'."
        )


def _innermost(name: str, written: Any) -> Iterator[str]:
    inner = written.get("parameters") if isinstance(written, dict) else None
    if not (inner and isinstance(inner, dict)):
        yield str(name)
        return
    for key, entry in inner.items():
        yield from _innermost(key, entry)


def _checked_list(entry: _Entry, parameter: dict[str, Any]) -> dict[str, Any]:
    """Put listed values into the setting's form, and merge those that are then the same."""
    if "value" in parameter:
        return parameter | {"value": entry.as_setting(parameter["value"])}
    if any(isinstance(value, float) and math.isnan(value) for value in parameter["values"]):
        entry.refuse("a sweep cannot try .nan. For no value, write null.")
    values = list(map(entry.as_setting, parameter["values"]))
    distinct = [value for n, value in enumerate(values) if value not in values[:n]]
    if (shares := parameter.get("probabilities")) is None:
        return parameter | {"values": distinct}
    if len(shares) != len(values) or abs(sum(shares) - 1) > _SUM_TOLERANCE:
        entry.refuse(
            f"give one probability for each of the {len(values)} values, and let them add up to 1. "
            f"There are {len(shares)}, which add up to {sum(shares):g}."
        )
    pairs = list(zip(values, shares, strict=True))
    merged = [(each, sum(share for value, share in pairs if value == each)) for each in distinct]
    possible, shares = zip(*(pair for pair in merged if pair[1] > 0), strict=True)
    return parameter | {"values": list(possible), "probabilities": list(shares)}


def _checked_range(entry: _Entry, parameter: dict[str, Any]) -> dict[str, Any]:
    """Check a range, and give its bounds as values where the file has their logarithms."""
    kind, low, high = (parameter[field] for field in ("distribution", "min", "max"))
    if twin := DISTRIBUTIONS[kind].twin_in_values:
        low, high = map(math.exp, _checked_exponents(entry, kind, low, high))
        parameter = parameter | {"distribution": twin, "min": low, "max": high}
    if low == high and "q" not in parameter:
        return {"distribution": "constant", "value": low}
    if low > high or math.isclose(low, high) or (DISTRIBUTIONS[kind].is_logarithmic and low <= 0):
        entry.refuse("min must be below max, and above 0 on a log scale.")
    if count_values(parameter) == 0:
        fault = f"no multiple of q = {parameter['q']:g} lies between {low:g} and {high:g}"
        entry.refuse(f"{fault}. Give a smaller q, or list the values.")
    return parameter


def _checked_exponents(entry: _Entry, kind: str, low: float, high: float) -> tuple[float, float]:
    """Return the logarithms of a range's ends, and object if its bounds look like values."""
    # The bounds of inv_log_uniform are the logarithms of 1 / value.
    first, last = (-high, -low) if kind == "inv_log_uniform" else (low, high)
    meaning = (
        f"the bounds of {kind} are natural logarithms, so this searches from "
        f"e^{first:g} to e^{last:g}"
    )
    twin = DISTRIBUTIONS[kind].twin_in_values
    fix = f"Write 'distribution: {twin}', whose min and max are the values themselves."
    if 0 < low <= _SMALL_VALUE or max(low, high, first, last) > _MAX_EXPONENT:
        entry.refuse(f"{meaning}, but they look like values. {fix}")
    if 0 < first < last:
        warn(
            f"{entry.place}: {meaning}, which is {math.exp(low):.4g} to {math.exp(high):.4g}. "
            f"Did you mean {low:g} to {high:g}? {fix}"
        )
    return first, last


def _with_bounds(entry: _Entry, parameter: Mapping[str, Any]) -> dict[str, Any]:
    """Cut a normal or beta distribution to its likely values that the setting can take."""
    kind, likely, allowed = parameter["distribution"], quantiles.likely_values(parameter), []
    for value in likely:
        with suppress(InputError):
            allowed.append(entry.as_setting(value))
    if "q" not in parameter and allowed and isinstance(allowed[0], int):
        entry.refuse(f"it takes whole numbers. Write 'distribution: q_{kind}'.")
    if not allowed:
        for value in likely[len(likely) // 2 :]:
            entry.as_setting(value)  # This says what the setting needs.
        entry.refuse(f"this {kind} distribution has no finite values.")
    low, high = allowed[0], allowed[-1]
    if math.isclose(low, high):
        return {"distribution": "constant", "value": low}
    bounded = {**parameter, "min": float(low), "max": float(high)}
    kept = quantiles.as_uniform(bounded)
    if (share := 1 - (kept["max"] - kept["min"])) > _MAX_SHARE_CUT:
        warn(
            f"{entry.place}: the setting cannot take {share:.0%} of this {kind} distribution, so "
            f"the sweep draws from the part between {low:.4g} and {high:.4g}."
        )
    return bounded
