"""What each measure's name means."""

import re
from dataclasses import dataclass
from typing import Literal

from frwo.core.errors import InputError, suggest

DEFAULT_MEASURES = ("Acc", "AccPar", "DemPar", "EqOpp", "TNRPar")
# How much worse than a decision-maker's a loss may be, and still count as no worse.
DEFAULT_MARGIN = 0.02

# These two divide by a count of decisions, so they are not linear in a policy.
PREDICTIVE_RATES = ("PPV", "NPV")
_GROUP_RATES = ("PR", "NR", "TPR", "TNR", "FPR", "FNR")


@dataclass(frozen=True)
class Measure:
    """A rate over everyone, the largest gap between groups in some rates, or one group's rate."""

    kind: Literal["overall", "gap", "rate"]
    rates: tuple[str, ...]
    group: int = 0

    @property
    def is_linear(self) -> bool:
        return not set(self.rates) & set(PREDICTIVE_RATES)


def _gap(*rates: str) -> Measure:
    return Measure("gap", rates)


OBJECTIVES = {
    "Acc": Measure("overall", ("accuracy",)),
    "BalAcc": Measure("overall", ("balanced accuracy",)),
    "AccPar": _gap("accuracy"),
    "DemPar": _gap("PR"),
    "EqOpp": _gap("FNR"),
    "FNRPar": _gap("FNR"),
    "TNRPar": _gap("FPR"),
    "FPRPar": _gap("FPR"),
    "EqOdds": _gap("TPR", "FPR"),
    "PredPar": _gap("PPV"),
    "NegPredPar": _gap("NPV"),
}

# The names of Memarrast et al. (2023), which stand for losses.
PAPER_LOSSES = {
    "inacc": OBJECTIVES["Acc"],
    "dp": _gap("PR"),
    "eqopp": _gap("FNR"),
    "fnr": _gap("FNR"),
    "fpr": _gap("FPR"),
    "eqodds": _gap("TPR", "FPR"),
    "ppv": _gap("PPV"),
    "npv": _gap("NPV"),
    "prp": _gap("PPV", "NPV"),
    "error_rate_diff": _gap("balanced accuracy"),
}

_NAMED = OBJECTIVES | PAPER_LOSSES


def find_measure(name: str) -> Measure:
    if name in _NAMED:
        return _NAMED[name]
    match = re.fullmatch(r"([A-Z]+)_Z(\d+)", str(name))
    if match and match[1] in _GROUP_RATES:
        return Measure("rate", (match[1],), int(match[2]))
    valid = [*PAPER_LOSSES, *OBJECTIVES, *(f"{r}_Z{z}" for r in _GROUP_RATES for z in (0, 1))]
    raise InputError(f"{name!r} is not a measure. {suggest(name, valid)}")


def find_reward(name: str) -> Measure:
    """A measure that FRWO can optimise."""
    measure = find_measure(name)
    if not measure.is_linear:
        raise InputError(
            f"{name!r} is not linear in the decisions, so it cannot be a reward. "
            "Name it among the subdominance measures instead, and the search will aim at it."
        )
    return measure


def check_margin(margin: float, name: str = "margin") -> None:
    """Refuse a verdict's margin that is no small share, such as 2 for two points."""
    if not 0 <= margin <= 0.25:
        raise InputError(f"{name} must be from 0 to 0.25, not {margin:g}. Two points are 0.02.")
