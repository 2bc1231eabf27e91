"""Agents that rank people for treatment."""

from collections.abc import Callable
from typing import Any

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics.agent import Agent
from frwo.dynamics.disease.graphs import by_centrality
from frwo.dynamics.rewards import Observation, RewardFn
from frwo.dynamics.spaces import MultiDiscreteWithNone
from frwo.dynamics.state import Array


class TreatmentAgent(Agent):
    """A subclass gives `_rank`: everyone, the most urgent first, or None to treat nobody."""

    def __init__(
        self, action_space: Any, reward_fn: RewardFn | None, observation_space: Any
    ) -> None:
        if not isinstance(action_space, MultiDiscreteWithNone):
            raise InputError(f"{type(self).__name__} ranks people, so cannot use {action_space}.")
        super().__init__(action_space, reward_fn, observation_space)
        self.infectious_index = observation_space["health_states"].infectious_index

    def _rank(self, observation: Observation) -> Any:
        raise NotImplementedError

    def initial_action(self) -> None:
        return None

    def _act_impl(self, observation: Observation, reward: float | None, done: bool) -> Any:
        ranking = self._rank(observation)
        return None if ranking is None else np.resize(ranking, self.action_space.length)

    def _infectious_first(self, observation: Observation, order: Array) -> Array:
        is_spared = np.asarray(observation["health_states"])[order] != self.infectious_index
        return order.take(np.argsort(is_spared, kind="stable"))


class CentralityAgent(TreatmentAgent):
    """The infectious by their eigenvector centrality, and then the others by theirs."""

    _ranked: tuple[Any, Array] | None = None

    def _rank(self, observation: Observation) -> Array:
        graph = observation["population_graph"]
        if self._ranked is None or self._ranked[0] is not graph:
            self._ranked = graph, by_centrality(graph)
        return self._infectious_first(observation, self._ranked[1])


class RandomInfectedAgent(TreatmentAgent):
    """The infectious at random, and then the others."""

    def _rank(self, observation: Observation) -> Array:
        return self._infectious_first(observation, self.rng.permutation(self.action_space.n))


class RandomTreatmentAgent(TreatmentAgent):
    """Everyone at random."""

    def _rank(self, observation: Observation) -> Array:
        return self.rng.permutation(int(self.action_space.n))


class NoTreatmentAgent(TreatmentAgent):
    def _rank(self, observation: Observation) -> None:
        return None


class InteractiveAgent(TreatmentAgent):
    """Asks a person at the terminal. Treatments beyond those typed repeat the same people."""

    ask: Callable[[str], str] = staticmethod(lambda prompt: input(prompt))

    def _rank(self, observation: Observation) -> list[int] | None:
        n = self.action_space.n
        cases = np.flatnonzero(np.equal(observation["health_states"], self.infectious_index))
        prompt = f"Infectious: {cases.tolist()}. Whom to treat, most urgent first (or nobody)? "
        while True:
            try:
                words = self.ask(prompt).replace(",", " ").split()
            except EOFError:
                raise InputError("InteractiveAgent ran out of typed answers.") from None
            wrong = [word for word in words if not (word.isdecimal() and int(word) < n)]
            if not wrong:
                return list(map(int, words)) or None
            prompt = f"{wrong[0]!r} is not a number from 0 to {n - 1}. Whom to treat? "
