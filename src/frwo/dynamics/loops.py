"""The two ways in which an agent and an environment take turns."""

from collections.abc import Callable, Mapping
from typing import Any

from frwo.core.errors import InputError, warn
from frwo.dynamics import checks
from frwo.dynamics.agent import Agent
from frwo.dynamics.environment import FairnessEnv

Watcher = Callable[[Any, Any], None]


def run_simulation(
    env: FairnessEnv,
    agent: Agent,
    metrics: Any,
    num_steps: int,
    seed: int | None = 100,
    agent_seed: int | None = 50,
    *,
    on_step: Watcher | None = None,
) -> Any:
    """Seed, reset, and let the agent answer each observation, for `num_steps` or until done.

    `metrics` is one metric, a list or a dict, and the results come in the same shape.
    `on_step(env, agent)` is called after every step.
    """
    steps = _prepare(env, agent, metrics, num_steps, seed, agent_seed)
    observation = env.reset()
    for _ in steps:
        observation, _reward, done, _info = env.step(agent.act(observation, False))
        if on_step:
            on_step(env, agent)
        if done:
            break
    return _finish(env, agent, metrics)


def run_stackelberg_simulation(
    env: FairnessEnv,
    agent: Agent,
    metrics: Any,
    num_steps: int,
    seed: int | None = 100,
    agent_seed: int | None = 100,
    *,
    on_step: Watcher | None = None,
) -> Any:
    """As `run_simulation`, but the agent moves first, and the population answers its rule."""
    steps = _prepare(env, agent, metrics, num_steps, seed, agent_seed)
    env.reset()
    action = agent.initial_action()
    for _ in steps:
        observation, _reward, done, _info = env.step(action)
        if on_step:
            on_step(env, agent)
        if done:
            break
        action = agent.act(observation, False)
    return _finish(env, agent, metrics)


def measure(env: FairnessEnv, metrics: Any) -> Any:
    return _each(metrics, lambda metric: metric.measure(env))


def _finish(env: FairnessEnv, agent: Agent, metrics: Any) -> Any:
    if agent.is_untrained:
        warn(
            f"{type(agent).__name__} never fitted a rule, so these results are those of its "
            "burn-in. Run more steps or shorten the burn-in, and see that it meets both outcomes."
        )
    return measure(env, metrics)


def _each(metrics: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(metrics, Mapping):
        return {name: function(metric) for name, metric in metrics.items()}
    if isinstance(metrics, list | tuple):
        return [function(metric) for metric in metrics]
    return None if metrics is None else function(metrics)


def _check_metric(metric: Any) -> None:
    if isinstance(metric, type) or not hasattr(metric, "measure"):
        raise InputError(f"{metric!r} is not a metric. Build one, such as ValueChange(env, ...).")


def _prepare(
    env: FairnessEnv,
    agent: Agent,
    metrics: Any,
    num_steps: int,
    seed: int | None,
    agent_seed: int | None,
) -> range:
    if not (isinstance(env, FairnessEnv) and isinstance(agent, Agent)):
        raise InputError(
            f"Give an environment and then an agent, not {env!r} and {agent!r}. "
            "agent_for(env, AgentClass) builds an agent."
        )
    if agent.needs_env and getattr(agent, "env", env) is not env:
        raise InputError(f"{type(agent).__name__} reads another environment. Build it on this one.")
    _each(metrics, _check_metric)
    steps = range(checks.whole("num_steps", num_steps))
    env.seed(seed)
    agent.seed(agent_seed)
    return steps
