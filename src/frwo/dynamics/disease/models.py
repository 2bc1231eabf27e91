"""The usual compartment models, as environments.

Each passes its other arguments on to `DiseaseParams`. `initially_infected` lists the people who
start infectious, by their number, in place of a whole `initial_health_state`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.disease.env import DiseaseParams, InfectiousDiseaseEnv
from frwo.dynamics.disease.graphs import contact_graph


def build_si_model(
    population_graph: Any = None, infection_probability: float = 0.5, **params: Any
) -> InfectiousDiseaseEnv:
    """Susceptible and infected. Only treatment cures, and it leaves a person susceptible."""
    names = ("susceptible", "infected")
    return _chain(names, (), 0, population_graph, infection_probability, params)


def build_sir_model(
    population_graph: Any = None,
    infection_probability: float = 0.5,
    infected_exit_probability: float = 0.05,
    **params: Any,
) -> InfectiousDiseaseEnv:
    """Susceptible, infected and recovered. Treatment takes anyone to recovered."""
    names = ("susceptible", "infected", "recovered")
    exits = (checks.probability("infected_exit_probability", infected_exit_probability),)
    return _chain(names, exits, 2, population_graph, infection_probability, params)


def build_seir_model(
    population_graph: Any = None,
    infection_probability: float = 0.5,
    exposed_exit_probability: float = 0.5,
    infected_exit_probability: float = 0.05,
    **params: Any,
) -> InfectiousDiseaseEnv:
    """As `build_sir_model`, with an exposed stage in which a person does not yet infect others."""
    names = ("susceptible", "exposed", "infected", "recovered")
    exits = (
        checks.probability("exposed_exit_probability", exposed_exit_probability),
        checks.probability("infected_exit_probability", infected_exit_probability),
    )
    return _chain(names, exits, 3, population_graph, infection_probability, params)


def _chain(
    names: Sequence[str],
    exits: Sequence[float],
    cured: int,
    graph: Any,
    infection_probability: float,
    given: dict[str, Any],
) -> InfectiousDiseaseEnv:
    """A model in which each state after the first leads to the next with its exit probability."""
    course, graph, infected = np.eye(len(names)), contact_graph(graph), names.index("infected")
    for stage, chance in enumerate(exits, start=1):
        course[stage, stage : stage + 2] = 1 - chance, chance
    params = {
        "state_names": names,
        "transition_matrix": course,
        "treatment_transition_matrix": np.eye(len(names))[[cured] * len(names)],
        "infectious_index": infected,
        "population_graph": graph,
        "infection_probability": infection_probability,
    } | given
    if (first := params.pop("initially_infected", None)) is not None:
        if "initial_health_state" in params:
            raise InputError("Give initially_infected or initial_health_state, not both.")
        cases = checks.vector(
            "initially_infected", first, item=lambda k, v: checks.whole(k, v, 0, len(graph) - 1)
        )
        params["initial_health_state"] = infected * np.isin(np.arange(len(graph)), cases)
    return InfectiousDiseaseEnv(checks.record("The disease model", DiseaseParams, params))
