"""Making an optimizer from its name or its class."""

import functools
from collections.abc import Mapping
from typing import Any

from frwo.core.errors import InputError
from frwo.core.signatures import argument_names, takes_anything
from frwo.performative.optimizers.base import Optimizer
from frwo.performative.optimizers.known_shift import DFO, DPerfGD, PerfGDReparam
from frwo.performative.optimizers.reinforce import PerfGDReinforce
from frwo.performative.optimizers.retraining import RGD, RRM, RegRRM
from frwo.performative.settings import check_known

_CLASSES: dict[str, type[Optimizer]] = {
    kind.__name__: kind for kind in (RGD, RRM, RegRRM, PerfGDReinforce, PerfGDReparam, DPerfGD, DFO)
}


def find_optimizer(choice: str | type[Optimizer]) -> type[Optimizer]:
    if isinstance(choice, Optimizer):
        raise InputError(f"Give the class {type(choice).__name__} or its name, not an instance.")
    if isinstance(choice, type) and issubclass(choice, Optimizer):
        return choice
    check_known(choice, _CLASSES, "an optimizer")
    return _CLASSES[choice]


def make_optimizer(
    choice: str | type[Optimizer],
    *arguments: Any,
    options: Mapping[str, Any],
    offered: Mapping[str, Any],
) -> Optimizer:
    """It must take every one of `options`, and gets those of `offered` that it names."""
    kind = find_optimizer(choice)
    named = argument_names(functools.partial(kind, *arguments))
    if not takes_anything(kind):
        for name in options:
            check_known(name, named, f"an option of {kind.__name__}")
    return kind(*arguments, **{**{k: v for k, v in offered.items() if k in named}, **options})
