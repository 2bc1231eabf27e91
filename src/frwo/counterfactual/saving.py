"""Trained preprocessors, agents, evaluators and environments on disk, without pickle."""

from collections.abc import Iterable
from pathlib import Path
from types import FunctionType
from typing import Any

from frwo.core import saved
from frwo.core.errors import InputError
from frwo.counterfactual import scenarios, synthetic

_KIND = "counterfactual model"
_OWN_RULES = [f"{rule.__module__}.{rule.__name__}" for rule in (*synthetic.RULES, *scenarios.RULES)]


def save(model: Any, path: str | Path) -> None:
    """An agent is saved with its preprocessor, and can go on from the step that it had reached.

    That memory is the last batch's states, and a learned environment holds the log's residuals.
    """
    _refuse_nameless_rules(model)
    saved.save(model, path, _KIND)


def _refuse_nameless_rules(part: Any) -> None:
    """A function is saved by its name, so these would be written and then never load."""
    if isinstance(part, FunctionType):
        if "<" in part.__qualname__:
            raise InputError(
                f"The rule {part.__qualname__} cannot be saved: it is a lambda, or lies inside "
                "another function. Define it with def, at the top level of a module."
            )
    elif isinstance(part, tuple):
        for item in part:
            _refuse_nameless_rules(item)
    elif type(part).__module__.startswith("frwo."):
        _refuse_nameless_rules(tuple(vars(part).values()))


def load(path: str | Path, trusted: Iterable[Any] = ()) -> Any:
    """`trusted` lists your own classes and rule functions that the file may name."""
    return saved.load(path, _KIND, [*_OWN_RULES, *trusted])
