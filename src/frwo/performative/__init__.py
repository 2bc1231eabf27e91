"""Performative prediction: learning when the data respond to the deployed model."""

import importlib
from typing import TYPE_CHECKING, Any

from frwo.core.errors import require_extra

if TYPE_CHECKING:
    from frwo.performative.credit_data import load_credit, perdomo_preset
    from frwo.performative.landscapes import Landscape, landscape
    from frwo.performative.optimizers.base import Optimizer
    from frwo.performative.optimizers.known_shift import DFO, DPerfGD, PerfGDReparam
    from frwo.performative.optimizers.reinforce import PerfGDReinforce
    from frwo.performative.optimizers.retraining import RGD, RRM, RegRRM
    from frwo.performative.params import ball, box, initialize_params
    from frwo.performative.risk import NotDifferentiableError
    from frwo.performative.rounds import Trajectory, simulate
    from frwo.performative.scenario import Scenario
    from frwo.performative.scenarios.credit import credit
    from frwo.performative.scenarios.synthetic import cosine, linear, mixture, nonlinear, pricing
    from frwo.performative.strategic.optimized import OptimizedClassifier
    from frwo.performative.strategic.rounds import StrategicRun, simulate_strategic
    from frwo.performative.verdict import DivergenceError, Verdict, judge

# Names load on first use, since torch is optional and slow to import.
_NAMES = {
    "credit_data": ("load_credit", "perdomo_preset"),
    "landscapes": ("Landscape", "landscape"),
    "optimizers.base": ("Optimizer",),
    "optimizers.known_shift": ("DFO", "DPerfGD", "PerfGDReparam"),
    "optimizers.reinforce": ("PerfGDReinforce",),
    "optimizers.retraining": ("RGD", "RRM", "RegRRM"),
    "params": ("ball", "box", "initialize_params"),
    "risk": ("NotDifferentiableError",),
    "rounds": ("Trajectory", "simulate"),
    "scenario": ("Scenario",),
    "scenarios.credit": ("credit",),
    "scenarios.synthetic": ("cosine", "linear", "mixture", "nonlinear", "pricing"),
    "strategic.optimized": ("OptimizedClassifier",),
    "strategic.rounds": ("StrategicRun", "simulate_strategic"),
    "verdict": ("DivergenceError", "Verdict", "judge"),
}
_WITHOUT_TORCH = ("credit_data", "strategic.rounds", "verdict")

__all__ = [
    "DFO",
    "RGD",
    "RRM",
    "DPerfGD",
    "DivergenceError",
    "Landscape",
    "NotDifferentiableError",
    "OptimizedClassifier",
    "Optimizer",
    "PerfGDReinforce",
    "PerfGDReparam",
    "RegRRM",
    "Scenario",
    "StrategicRun",
    "Trajectory",
    "Verdict",
    "ball",
    "box",
    "cosine",
    "credit",
    "initialize_params",
    "judge",
    "landscape",
    "linear",
    "load_credit",
    "mixture",
    "nonlinear",
    "perdomo_preset",
    "pricing",
    "simulate",
    "simulate_strategic",
]


def __getattr__(name: str) -> Any:
    for module, names in _NAMES.items():
        if name in names:
            if module not in _WITHOUT_TORCH:
                require_extra("torch", "nn", f"frwo.performative.{name}")
            return getattr(importlib.import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return list(__all__)
