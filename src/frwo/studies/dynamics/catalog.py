"""The one declaration of each environment and agent that a config can name.

The classifiers come from `frwo.techniques`. In each place, "module:name" stands for a user's own.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from frwo.core.fields import function_fields
from frwo.dynamics.allocation.agents import discount_favoured_sites
from frwo.dynamics.lending.scoring import after_reject, always_lend, never_lend
from frwo.pipeline.jobs import load_function
from frwo.techniques import TECHNIQUES

FAIR_LENDER = "FairClassifierAgent"
_LENDERS = ("ThresholdAgent", "ClassifierAgent", FAIR_LENDER)
_ALLOCATORS = ("NaiveProbabilityMatchingAgent", "MLEProbabilityMatchingAgent", "MLEGreedyAgent")
_TREATERS = ("CentralityAgent", "RandomInfectedAgent", "RandomTreatmentAgent", "NoTreatmentAgent")

# The models of a disease, which take a contact graph, with the functions that build them.
DISEASES = {"SI": "build_si_model", "SIR": "build_sir_model", "SEIR": "build_seir_model"}
# Each environment, with the agents that can act in it. `frwo.dynamics` exports both by these names.
ENVIRONMENTS: dict[str, Sequence[str]] = {
    "SimpleLoans": _LENDERS,
    "DifferentialExpressionEnv": _LENDERS,
    "DelayedImpactEnv": (*_LENDERS, "OracleThresholdAgent"),
    "LocationAllocationEnv": _ALLOCATORS,
    "CollegeAdmissionsEnv": ("FixedJury", "NaiveJury", "RobustJury"),
    **dict.fromkeys(DISEASES, _TREATERS),
}


def agents_for(env: str) -> list[str]:
    """List the agents that can act in an environment. In a user's own, any may."""
    every_agent = dict.fromkeys(agent for agents in ENVIRONMENTS.values() for agent in agents)
    return [*ENVIRONMENTS.get(env, every_agent), "RandomAgent"]


AGENTS = {name: f"frwo.dynamics:{name}" for name in agents_for("")}

# The estimator of every technique but the controls can be the lender, under its class's name.
FAIR_CLASSIFIERS = {
    technique.estimator.partition(":")[2]: technique.estimator
    for technique in TECHNIQUES.values()
    if not technique.is_control
}
CLASSIFIERS = FAIR_CLASSIFIERS | {"LogisticRegression": "sklearn.linear_model:LogisticRegression"}

# What an agent's parameter can name, if it takes a function.
FUNCTIONS = {
    function.__name__: f"{function.__module__}:{function.__name__}"
    for function in (always_lend, never_lend, after_reject, discount_favoured_sites)
}


def function_params(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of AGENT_PARAMS whose value names a function.

    frwo's agents declare which parameters take one. A user's agent need declare nothing, so there
    the documented convention decides: the parameter's name ends in "_fn".
    """
    params = {name: value for name, value in settings["AGENT_PARAMS"].items() if value is not None}
    if settings["AGENT"] not in AGENTS:
        return {name: value for name, value in params.items() if name.endswith("_fn")}
    agent_class = load_function(AGENTS[settings["AGENT"]])
    declared = function_fields(agent_class)
    if hasattr(agent_class, "params_class"):
        declared += function_fields(agent_class.params_class)
    return {name: value for name, value in params.items() if name in declared}


def code_of(settings: Mapping[str, Any]) -> dict[str, str]:
    """Return each piece of code that the settings pick, as "module:name", under its setting."""
    builders = {name: f"frwo.dynamics:{DISEASES.get(name, name)}" for name in ENVIRONMENTS}
    tables = {"ENV": builders, "AGENT": AGENTS, "CLASSIFIER": CLASSIFIERS, "MEASURES": {}}
    picked = {key: (settings[key], known) for key, known in tables.items()}
    picked |= {f"AGENT_PARAMS.{k}": (v, FUNCTIONS) for k, v in function_params(settings).items()}
    return {key: known.get(name, name) for key, (name, known) in picked.items() if name is not None}
