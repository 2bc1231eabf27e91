"""The infectious disease environment."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.dynamics import checks
from frwo.dynamics.disease.graphs import contact_graph, contacts
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.spaces import GraphSpace, MultiDiscreteWithNone
from frwo.dynamics.state import Array, Params, State, read_only

_INITIALLY_INFECTIOUS = 0.1


@dataclass(frozen=True, kw_only=True)
class DiseaseParams(Params):
    """The matrices give the chances of moving from a row's health state to a column's.

    A healthy person leaves only by infection, so that row of `transition_matrix` is not used.
    """

    state_names: Sequence[str]
    transition_matrix: checks.Matrix
    treatment_transition_matrix: checks.Matrix
    infection_probability: float
    healthy_index: int = 0
    healthy_exit_index: int = 1
    infectious_index: int = 1
    # Anything that `contact_graph` takes.
    population_graph: Any = None
    num_treatments: int = 1
    # By default, the size of the population.
    max_treatments: Any = None
    burn_in: int = 0
    initial_health_state: Any = None
    initial_health_state_seed: int = 100

    def __post_init__(self) -> None:
        names = checks.vector("state_names", self.state_names, item=lambda _, name: str(name))
        graph, n = contact_graph(self.population_graph), len(names)

        def health_state(name: str, value: Any) -> int:
            return checks.whole(name, value, 0, n - 1)

        checked: dict[str, Any] = {"state_names": names, "population_graph": graph}
        for name in ("healthy_index", "healthy_exit_index", "infectious_index"):
            checked[name] = health_state(name, getattr(self, name))
        for name in ("transition_matrix", "treatment_transition_matrix"):
            rows = checks.vector(name, getattr(self, name), n, lambda _, row: row)
            if name == "transition_matrix" and not np.any(rows[self.healthy_index]):
                stays = np.eye(n)[self.healthy_index]
                rows = tuple(stays if i == self.healthy_index else r for i, r in enumerate(rows))
            checked[name] = checks.distributions(name, rows, n, n)
        for name in ("burn_in", "initial_health_state_seed"):
            checked[name] = checks.whole(name, getattr(self, name))
        most = len(graph) if self.max_treatments is None else self.max_treatments
        checked["max_treatments"] = most = checks.whole("max_treatments", most)
        checked["num_treatments"] = checks.whole("num_treatments", self.num_treatments, 0, most)
        if self.initial_health_state is not None:
            checked["initial_health_state"] = checks.vector(
                "initial_health_state", self.initial_health_state, len(graph), health_state
            )
        checks.probability("infection_probability", self.infection_probability)
        if self.healthy_index in (self.infectious_index, self.healthy_exit_index):
            raise InputError("healthy_index must differ from the exit and the infectious index.")
        checks.settle(self, **checked)


class HealthStates(spaces.MultiDiscrete):
    """Everyone's health state. It also tells agents which of the states is the infectious one."""

    def __init__(self, n_people: int, n_states: int, infectious_index: int) -> None:
        super().__init__([n_states] * n_people)
        self.infectious_index = infectious_index


@dataclass(eq=False)
class DiseaseState(State):
    params: DiseaseParams
    health_states: Array
    population_graph: Any


class InfectiousDiseaseEnv(FairnessEnv):
    """An action is None, or a ranking of people, whose first `num_treatments` are treated."""

    params_class = DiseaseParams

    def __init__(self, params: DiseaseParams) -> None:
        if not isinstance(params, DiseaseParams):
            raise InputError("params must be a DiseaseParams. build_sir_model makes a usual one.")
        graph = params.population_graph
        self.action_space = MultiDiscreteWithNone(len(graph), params.max_treatments)
        self.observable_state_vars = {
            "health_states": HealthStates(
                len(graph), len(params.state_names), params.infectious_index
            ),
            "population_graph": GraphSpace(len(graph), graph.is_directed()),
        }
        self._graph, self._contacts = graph, contacts(graph)
        self._course = _boundaries(params.transition_matrix)
        self._treatment = _boundaries(params.treatment_transition_matrix)
        super().__init__(params)

    def _initial_state(self, rng: np.random.Generator) -> DiseaseState:
        params = self.initial_params
        health = params.initial_health_state
        if health is None:
            draws = stream("first cases", params.initial_health_state_seed).random(len(self._graph))
            is_case = draws < _INITIALLY_INFECTIOUS
            health = np.where(is_case, params.infectious_index, params.healthy_index)
        state = DiseaseState(params, read_only(health, np.int64), self._graph, rng=rng)
        for _ in range(params.burn_in):
            state = self._step_impl(state, None)
        return state

    def _step_impl(self, state: DiseaseState, action: Any) -> DiseaseState:
        params, health, graph = state.params, state.health_states.copy(), state.population_graph
        # The same number of draws whatever the action, so that two agents meet the same luck.
        luck = state.rng.random(params.num_treatments).tolist()
        draws = state.rng.random(len(health))
        if action is not None:
            for person, draw in zip(map(int, action), luck, strict=False):
                health[person] = self._treatment[health[person]].searchsorted(draw, "right")
        sources, targets = self._contacts if graph is self._graph else contacts(graph)
        exposed = targets[(health == params.infectious_index)[sources]]
        escape = (1 - params.infection_probability) ** np.bincount(exposed, minlength=len(health))
        if_healthy = np.where(draws < escape, params.healthy_index, params.healthy_exit_index)
        otherwise = (draws[:, None] >= self._course[health]).sum(axis=1)
        is_healthy = health == params.healthy_index
        state.health_states = read_only(np.where(is_healthy, if_healthy, otherwise), np.int64)
        return state


def _boundaries(matrix: checks.Matrix) -> Array:
    """Each row's running sum, which ends at exactly 1."""
    running = np.cumsum(matrix, axis=1)
    return np.asarray(running / running[:, -1:])
