"""From a run's settings to its environment and agent."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from frwo import dynamics
from frwo.core.errors import InputError, suggest
from frwo.core.hashing import digest
from frwo.core.signatures import argument_names, takes, takes_anything
from frwo.dynamics import checks
from frwo.pipeline.jobs import Settings, load_function

_GIVEN_BY_THE_STUDY = ("action_space", "reward_fn", "observation_space", "env", "estimator")
_KNOWN_TO_A_ROBUST_JURY = ("group_cost", "subsidize", "subsidy_beta", "gaming_control")


@dataclass(frozen=True)
class Contacts:
    """A user's contact graph."""

    pairs: tuple[tuple[str, str], ...]

    @cached_property
    def checksum(self) -> str:
        return digest(self.pairs)


def build_env(settings: Settings, code: Mapping[str, str], contacts: Contacts | None) -> Any:
    kind, params = load_function(code["ENV"]), dict(settings["ENV_PARAMS"])
    if contacts:
        params["population_graph"] = contacts.pairs
    if hasattr(kind, "params_class"):
        env = kind(checks.record("ENV_PARAMS", kind.params_class, params))
    else:
        env = kind(**_accepted(kind, params))
    if not isinstance(env, dynamics.FairnessEnv):
        raise InputError(f"{settings['ENV']} must give a FairnessEnv, not {env!r}.")
    return env


def build_classifier(settings: Settings, code: Mapping[str, str]) -> Any:
    kind = load_function(code["CLASSIFIER"])
    return kind(**_accepted(kind, settings["CLASSIFIER_PARAMS"]))


def build_agent(settings: Settings, code: Mapping[str, str], env: Any) -> Any:
    """AGENT_PARAMS holds the agent's arguments and the fields of its `params`, side by side."""
    kind = load_function(code["AGENT"])
    if dynamics.Agent not in getattr(kind, "__mro__", ()):
        raise InputError(f"{settings['AGENT']} must be a subclass of frwo.dynamics.Agent.")
    given = {
        name: load_function(code[name]) if name.endswith("_fn") and name in code else value
        for name, value in settings["AGENT_PARAMS"].items()
    }
    if kind is dynamics.RobustJury and isinstance(env, dynamics.CollegeAdmissionsEnv):
        given = {k: getattr(env.initial_params, k) for k in _KNOWN_TO_A_ROBUST_JURY} | given
    has_params = hasattr(kind, "params_class") and takes(kind, "params")
    fields = argument_names(kind.params_class) if has_params else []
    given = _accepted(kind, given, fields)
    options = {name: value for name, value in given.items() if name not in fields}
    if fields:
        options["params"] = {name: value for name, value in given.items() if name in fields}
    if "CLASSIFIER" in code:
        options["estimator"] = build_classifier(settings, code)
    return dynamics.agent_for(env, kind, **options)


def _accepted(kind: Any, given: Settings, also: list[str] | None = None) -> dict[str, Any]:
    hidden = (*_GIVEN_BY_THE_STUDY, *["params"] * bool(also))
    names = [*(name for name in argument_names(kind) if name not in hidden), *(also or [])]
    for name in given:
        if name not in names and not takes_anything(kind):
            raise InputError(f"{kind.__name__} has no setting {name!r}. {suggest(name, names)}")
    return dict(given)
