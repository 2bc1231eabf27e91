"""What a technique is given, and what it hands back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from frwo.core.arrays import Floats, Ints
from frwo.studies.imitation.trial import Decider, Split


@dataclass(frozen=True)
class Task:
    """The training split and the expert's decisions on it, and no row of another split."""

    settings: Mapping[str, Any]
    functions: Mapping[str, str]
    train: Split
    expert_decisions: Ints
    measures: list[str]
    # A seed for a name. It varies with the trial, and never with expert, bias or adjustment.
    seed: Callable[[str], int]

    @property
    def demonstrations(self) -> dict[str, Any]:
        """As arguments of `fit`."""
        rows = self.train.demonstrations
        return {"demonstrations": self.expert_decisions, "demonstration_rows": rows}


@dataclass(frozen=True)
class Fitted:
    decide: Decider
    # Decisions from out-of-bag scores: a forest has all but memorised its training rows.
    training_decisions: Ints | None = None
    metrics: Mapping[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, Any] = field(default_factory=dict)


def restart_record(objectives: Floats, kept: int) -> dict[str, Any]:
    each = {f"restart/objective_{number}": value for number, value in enumerate(objectives)}
    return {**each, "restart/kept": kept}
