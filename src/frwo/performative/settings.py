"""Every setting of the scenarios and optimizers, and its range. It needs no torch."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.checks import is_number, is_whole
from frwo.core.errors import InputError, suggest


@dataclass(frozen=True)
class Kind:
    wanted: str
    accepts: Callable[[Any], bool]


def _is_list(value: Any, accepts: Callable[[Any], bool] = is_number) -> bool:
    listed = isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim == 1)
    return listed and len(value) > 0 and all(map(accepts, value))


def _choice(*choices: str) -> Kind:
    return Kind(f"one of {', '.join(choices)}", lambda v: isinstance(v, str) and v in choices)


def _optional(kind: Kind) -> Kind:
    return Kind(kind.wanted, lambda value: value is None or kind.accepts(value))


_NUMBER = Kind("a number", is_number)
_POSITIVE = Kind("a number above 0", lambda v: is_number(v) and v > 0)
_SIZE = Kind("a number from 0 up", lambda v: is_number(v) and v >= 0)
_SHARE = Kind("a number from 0 to 1", lambda v: is_number(v) and 0 <= v <= 1)
_COUNT = Kind("a whole number from 1 up", lambda v: is_whole(v) and v >= 1)
_SWITCH = Kind("true or false", lambda v: isinstance(v, bool | np.bool_))
_POINT = Kind("a number or a list of numbers", lambda v: is_number(v) or _is_list(v))
_RANGE = Kind("[low, high] with low < high", lambda v: _is_list(v) and len(v) == 2 and v[0] < v[1])
_COLUMNS = Kind(
    "a list of column names or positions",
    lambda v: _is_list(v, lambda column: isinstance(column, str) or is_whole(column)),
)
_SPREAD = Kind(
    "a number above 0, or 'batch'",
    lambda v: v == "batch" if isinstance(v, str) else _POSITIVE.accepts(v),
)

SETTINGS: dict[str, tuple[Kind, str]] = {
    "rounds": (_COUNT, "how often the model is deployed and updated"),
    "lr": (_POSITIVE, "the learning rate"),
    "seed": (Kind("a whole number", is_whole), "fixes the start and every draw"),
    "n": (_COUNT, "the number of rows"),
    "theta0": (_optional(_POINT), "the first parameters, in place of a random start"),
    "domain": (_RANGE, "the range of each parameter"),
    "a0": (_NUMBER, "the offset of the mean"),
    "a1": (_NUMBER, "how strongly the mean follows the deployed parameter"),
    "b0": (_NUMBER, "the offset of the second component's mean"),
    "b1": (_NUMBER, "how strongly the second component follows the deployed parameter"),
    "std": (_SIZE, "the noise's standard deviation"),
    "std_a": (_SIZE, "the first component's standard deviation"),
    "std_b": (_SIZE, "the second component's standard deviation"),
    "gamma": (_SHARE, "the first component's share of the rows"),
    "d": (_COUNT, "the number of goods"),
    "mu": (_optional(_POINT), "each good's demand at price 0, in place of draws from 6 to 7"),
    "epsilon": (_SIZE, "how strongly people respond"),
    "model": (_choice("NN", "logistic"), "the classifier"),
    "hidden": (_COUNT, "the network's hidden units"),
    "l2": (_optional(_SIZE), "the weight of half the squared parameters in the loss"),
    "radius": (_optional(_POSITIVE), "the largest norm of each tensor"),
    "mutable": (_optional(_COLUMNS), "the columns that people can change"),
    "base_optimizer": (_choice("GD", "adam", "adamw", "adagrad"), "the rule that takes a step"),
    "momentum": (_SHARE, "the momentum of GD"),
    "tol": (_POSITIVE, "the inner search stops at a step this small"),
    "max_iterations": (_COUNT, "the inner search stops, with a warning, after this many steps"),
    "reg": (_SIZE, "the weight of the penalty on distance"),
    "H": (_COUNT, "the warm-up rounds, and the window that estimates the response"),
    "whole_history": (_SWITCH, "estimate the response from every earlier round"),
    "jitter": (_SIZE, "the standard deviation of noise on the parameters in warm-up"),
    "density_std": (_SPREAD, "the standard deviation of the assumed Gaussian"),
    "rho": (_SIZE, "the radius of the sharpness-aware step"),
    "penalty": (_choice("l1", "barrier"), "what ties the two sets of parameters together"),
    "barrier_radius": (_POSITIVE, "how far apart the barrier lets them be"),
    "samples": (_COUNT, "the directions tried in each round"),
    "delta": (_POSITIVE, "how far each direction is tried"),
    "one_point": (_SWITCH, "try each direction on one side only"),
    "gain": (_POSITIVE, "what acceptance is worth"),
}

_SAMPLE, _RULE = ("n", "theta0", "domain"), ("base_optimizer", "momentum")
# Each scenario's default optimizer, and its settings.
SCENARIOS = {
    "linear": ("PerfGDReinforce", ("a0", "a1", "std", *_SAMPLE)),
    "nonlinear": ("RGD", ("a0", "a1", "std", *_SAMPLE)),
    "mixture": ("RRM", ("gamma", "a0", "a1", "std_a", "b0", "b1", "std_b", *_SAMPLE)),
    "pricing": ("RGD", ("d", "mu", "epsilon", "std", *_SAMPLE)),
    "cosine": ("PerfGDReparam", ("a1", "std", *_SAMPLE)),
    "credit": ("DPerfGD", ("model", "hidden", "epsilon", "l2", "radius", "mutable", "n", "theta0")),
}
OPTIMIZERS = {
    "RGD": _RULE,
    "RRM": ("tol", "max_iterations"),
    "RegRRM": ("reg", "tol", "max_iterations"),
    "PerfGDReinforce": ("H", "whole_history", "jitter", "density_std", *_RULE),
    "PerfGDReparam": _RULE,
    "DPerfGD": ("rho", "reg", "penalty", "barrier_radius", *_RULE),
    "DFO": ("samples", "delta", "one_point", *_RULE),
}
RESPONSES = ("gradient", "threshold", "search")


def check(**values: Any) -> None:
    for name, value in values.items():
        kind, _ = SETTINGS[name]
        if not kind.accepts(value):
            raise InputError(f"{name} must be {kind.wanted}, not {value!r}.")
    if values.get("momentum") and values.get("base_optimizer", "GD") != "GD":
        raise InputError(
            f"momentum is for GD, and {values['base_optimizer']} has its own. Drop it."
        )


def check_start(theta0: Any, size: int) -> None:
    if np.ndim(theta0) and len(theta0) != size:
        raise InputError(f"theta0 has {len(theta0)} numbers, and the model takes {size}.")


def check_known(name: Any, known: Collection[str], what: str) -> None:
    if not isinstance(name, str) or name not in known:
        raise InputError(f"{name!r} is not {what}. {suggest(name, known)}")
