"""Trained preprocessors, agents, evaluators and environments on disk, without pickle.

Our own objects become JSON records, under the names in `stored_parts`. Beside those lie the leaves,
which `core.saved` stores: arrays, scikit-learn's models and the names of a user's own code.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from types import FunctionType
from typing import Any

from frwo.core.errors import InputError
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.stored_parts import PARTS, RULES

RECORDS_VERSION = 1
_KIND = "counterfactual model"
_CONTAINERS: dict[str, type] = {"list": list, "tuple": tuple, "dict": dict}
_PART_NAMES = {part.kind: name for name, part in PARTS.items()}
_RULE_NAMES = {rule: name for name, rule in RULES.items()}


def save(model: Any, path: str | Path, *, keep_memory: bool = False) -> None:
    """An agent is saved with its preprocessor, but without the states of the last batch it saw.

    With `keep_memory` those are stored too, and it can go on from the step that it had reached.
    A learned environment always holds the log's residuals.
    """
    if isinstance(model, str | Path):
        raise InputError("save takes the model first, and then the path.")
    leaves: list[Any] = []
    records = json.dumps(_record(model, leaves, keep_memory))
    from frwo.core import saved  # It loads pandas and SciPy, which most uses do not need.

    saved.save({"version": RECORDS_VERSION, "records": records, "leaves": leaves}, path, _KIND)


def load(path: str | Path, trusted: Iterable[Any] = ()) -> Any:
    """`trusted` lists your own classes and rule functions that the file may name."""
    from frwo.core import saved

    content = saved.load(path, _KIND, trusted)
    try:
        if content["version"] <= RECORDS_VERSION:
            return _rebuilt(json.loads(content["records"]), content["leaves"])
    except (KeyError, TypeError):  # A part or an argument that this release does not know.
        pass
    raise InputError(f"{path} was saved by another release of frwo. Upgrade frwo to open it.")


def _record(value: Any, leaves: list[Any], keep_memory: bool) -> Any:
    """A plain value, or a dict whose "part" says what it stands for. Adds to `leaves`."""
    kind = type(value)
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in _CONTAINERS.values():
        items = value.items() if kind is dict else value
        return {"part": kind.__name__, "items": [_record(i, leaves, keep_memory) for i in items]}
    if kind is FunctionType and value in _RULE_NAMES:
        return {"part": "rule", "name": _RULE_NAMES[value]}
    if "<" in (name := (value if kind is FunctionType else kind).__qualname__):
        raise InputError(
            f"{name} cannot be saved: it is a lambda, or lies inside a function, so it could not "
            "be found again. Define it with def or class, at the top level of a module."
        )
    if kind in _PART_NAMES or _is_plain_own(value):
        return _object_record(value, leaves, keep_memory)
    if kind.__module__.startswith("frwo.counterfactual.") and not isinstance(value, float):
        raise InputError(
            f"{name} cannot be saved. Save an agent, a preprocessor, an FQE, a "
            "SyntheticEnvironment or a SimulatedEnvironment. For a log, use "
            "export_trajectory_to_csv."
        )
    return _leaf(value, leaves)


def _leaf(value: Any, leaves: list[Any]) -> dict[str, Any]:
    leaves.append(value)
    return {"part": "leaf", "index": len(leaves) - 1}


def _is_plain_own(value: Any) -> bool:
    """A user's model, which may hold ours, and which has no way of its own to be stored."""
    is_model = hasattr(value, "act") or hasattr(value, "preprocess_single_step")
    has_own_way = any("__getstate__" in vars(kind) for kind in type(value).__mro__[:-1])
    is_plain = hasattr(value, "__dict__") and not has_own_way
    return is_plain and (is_model or isinstance(value, tuple(_PART_NAMES)))


def _object_record(value: Any, leaves: list[Any], keep_memory: bool) -> dict[str, Any]:
    def recorded(named: dict[str, Any]) -> dict[str, Any]:
        return {name: _record(item, leaves, keep_memory) for name, item in named.items()}

    held, record = dict(vars(value)), dict[str, Any](part="own")
    if base := next((_PART_NAMES[k] for k in type(value).__mro__ if k in _PART_NAMES), None):
        part = PARTS[base]
        arguments = {name: getattr(value, name) for name in part.arguments}
        if "z_space" in arguments:  # It may have been given as everyone's zs, or as a DataFrame.
            arguments["z_space"] = Levels.of(value.z_space).values
        wanted = {**part.state, **(part.memory if keep_memory else {})}
        state = {name: held[attribute] for name, attribute in wanted.items() if attribute in held}
        record = {"part": base, "arguments": recorded(arguments), "state": recorded(state)}
        if type(value) is part.kind:
            return record
        inherited = {*vars(part.kind(**arguments)), *part.state.values(), *part.memory.values()}
        held = {name: item for name, item in held.items() if name not in inherited}
    # An empty instance names the user's class, which is loaded only if it is trusted.
    instance = _leaf(object.__new__(type(value)), leaves)
    return record | {"instance": instance, "attributes": recorded(held)}


def _rebuilt(record: Any, leaves: list[Any]) -> Any:
    if not isinstance(record, dict):
        return record
    if record["part"] in _CONTAINERS:
        return _CONTAINERS[record["part"]](_rebuilt(item, leaves) for item in record["items"])
    if record["part"] == "leaf":
        return leaves[record["index"]]
    if record["part"] == "rule":
        return RULES[record["name"]]
    arguments, state, attributes = (
        {name: _rebuilt(item, leaves) for name, item in record.get(key, {}).items()}
        for key in ("arguments", "state", "attributes")
    )
    if record["part"] != "own":
        part = PARTS[record["part"]]
        model, places = part.kind(**arguments), {**part.state, **part.memory}
        vars(model).update({places[name]: item for name, item in state.items()})
        if "instance" not in record:
            return model
        attributes |= vars(model)
    instance = _rebuilt(record["instance"], leaves)
    vars(instance).update(attributes)
    return instance
