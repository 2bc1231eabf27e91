"""One simulation from its parts to its report: what a Gin config describes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from frwo.core.errors import InputError
from frwo.core.signatures import wanted_by
from frwo.dynamics import checks
from frwo.dynamics.agent import Agent, agent_for
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.loops import run_simulation


def default_report(env: FairnessEnv, agent: Agent, results: Any) -> dict[str, Any]:
    """In the shape of ML-fairness-gym's report. `to_json` writes it."""
    return {
        "agent": {"name": type(agent).__name__},
        "environment": {"name": type(env).__name__, "params": env.initial_params},
        "metrics": results,
    }


@dataclass
class Runner:
    """Builds an environment, an agent and metrics, simulates, and reports.

    The environment is `env_callable()`, or `env_class` given `env_params_class()` if there is one.
    `seed` seeds it, and also the agent unless there is an `agent_seed`. With neither, the
    simulation's own defaults hold.
    """

    agent_class: Any = None
    metric_classes: Mapping[str, Any] | None = None
    num_steps: int | None = None
    seed: int | None = None
    env_class: Any = None
    env_params_class: Any = None
    env_callable: Callable[[], FairnessEnv] | None = None
    simulation_fn: Callable[..., Any] = run_simulation
    report_fn: Callable[[Any, Any, Any], Any] = default_report
    agent_seed: int | None = None

    def __post_init__(self) -> None:
        for name in ("agent_class", "metric_classes", "num_steps"):
            if getattr(self, name) is None:
                raise InputError(f"Runner.{name} is not set.")
        if (self.env_class is None) == (self.env_callable is None):
            raise InputError("Set one of Runner.env_class and Runner.env_callable.")
        if self.env_callable and self.env_params_class:
            raise InputError("Runner.env_params_class goes with env_class, not with env_callable.")
        if not isinstance(self.metric_classes, Mapping):
            raise InputError("Runner.metric_classes must map names to metric classes.")
        parts = {k: v for k, v in vars(self).items() if k.endswith(("_class", "_callable", "_fn"))}
        parts |= {f"metric_classes[{name!r}]": kind for name, kind in self.metric_classes.items()}
        for name, part in parts.items():
            if part is not None and not callable(part):
                raise InputError(
                    f"Runner.{name} must be a class or a function, not {part!r}. In Gin, write "
                    "@Name, with no quotes and no brackets."
                )
        for name in ("num_steps", "seed", "agent_seed"):
            if getattr(self, name) is not None:
                setattr(self, name, checks.whole(f"Runner.{name}", getattr(self, name)))

    def build(self) -> tuple[FairnessEnv, Agent, dict[str, Any]]:
        params = [self.env_params_class()] if self.env_params_class else []
        env = self.env_callable() if self.env_callable else self.env_class(*params)
        if not isinstance(env, FairnessEnv):
            raise InputError(f"Runner's environment must be a FairnessEnv, not {env!r}.")
        metrics = {name: kind(env) for name, kind in (self.metric_classes or {}).items()}
        return env, agent_for(env, self.agent_class), metrics

    def run(self) -> Any:
        """What `report_fn` makes of the results."""
        return self.run_with(*self.build())

    def run_with(self, env: FairnessEnv, agent: Agent, metrics: dict[str, Any]) -> Any:
        agent_seed = self.seed if self.agent_seed is None else self.agent_seed
        seeds: dict[str, int] = {}
        for name, seed, owner in (("seed", self.seed, env), ("agent_seed", agent_seed, agent)):
            if seed is not None:
                # A user's own simulation_fn may take no seeds.
                owner.seed(seed)
                seeds |= wanted_by(self.simulation_fn, **{name: seed})
        results = self.simulation_fn(env, agent, metrics, self.num_steps, **seeds)
        return self.report_fn(env, agent, results)
