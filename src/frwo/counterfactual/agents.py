"""What an agent is, the agents that learn nothing, and asking any agent for its decisions."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.checks import check_whole
from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.core.signatures import takes
from frwo.counterfactual.arguments import as_floats, check_instance, check_shares
from frwo.counterfactual.levels import as_attributes
from frwo.counterfactual.logs import Log, step_actions, step_numbers
from frwo.counterfactual.noise import Maker, action_noise


class Agent(ABC):
    """A policy. It may keep a memory of one batch, and is copied for each counterfactual world."""

    @abstractmethod
    def act(
        self,
        z: Any,
        xt: Any,
        xtm1: Any = None,
        atm1: Any = None,
        uat: Any = None,
        is_return_probs: bool = False,
    ) -> Any:
        """Actions (N,), or their probabilities (N, K). No `xtm1` and `atm1` means the first step.

        All randomness must come from the uniforms `uat` (N,), which the worlds share.
        """


class _DrawingAgent(Agent):
    """Draws from probabilities that depend on the level at most. The seed stands in for `uat`."""

    def __init__(self, num_actions: int, seed: int) -> None:
        check_whole(1, num_actions=num_actions)
        self.num_actions, self.seed, self._draws = num_actions, seed, 0

    @abstractmethod
    def _probabilities(self, z: Any) -> Floats: ...

    def act(
        self,
        z: Any,
        xt: Any,
        xtm1: Any = None,
        atm1: Any = None,
        uat: Any = None,
        is_return_probs: bool = False,
    ) -> Any:
        chances = self._probabilities(as_attributes(z, "z"))
        if is_return_probs:
            return chances
        if uat is None:
            self._draws += 1
            uat = stream(self.seed, self._draws).random(len(chances))
        draws = step_numbers("uat", uat, len(chances))
        if draws.min() < 0 or draws.max() > 1:
            raise InputError("uat must be uniform on [0, 1]. If f_ua makes it, check that.")
        # Small draws give the high actions: with two, a = 1 where u < P(a = 1).
        at_least = chances[:, :0:-1].cumsum(axis=1)
        return (draws[:, None] < at_least).sum(axis=1)


class RandomAgent(_DrawingAgent):
    """Ignores the individual. `probs` defaults to uniform; [0, 1] always takes action 1."""

    def __init__(self, num_actions: int, probs: Any = None, *, seed: int = 1) -> None:
        super().__init__(num_actions, seed)
        self.probs = check_shares("probs", probs, num_actions)

    def _probabilities(self, z: Any) -> Floats:
        return np.tile(self.probs, (len(z), 1))


class BehaviourAgent(_DrawingAgent):
    """The published experiment's logging policy: action 1 for 20% at z = 0, and 80% at z = 1."""

    def __init__(self, intercept: float = -1.39, slope: float = 2.77, *, seed: int = 1) -> None:
        super().__init__(2, seed)
        self.intercept, self.slope = intercept, slope

    def _probabilities(self, z: Any) -> Floats:
        chance = 0.5 + 0.5 * np.tanh((self.intercept + self.slope * as_floats(z[:, 0], "z")) / 2)
        return np.column_stack([1 - chance, chance])


def decide(policy: Agent, z: Any, *step: Any) -> Ints:
    """The policy's checked actions. `step` is xt, xtm1, atm1 and uat."""
    check_instance("policy", policy, "act", "a trained FQI")
    return step_actions("The policy's answer", policy.act(z, *step), len(z), None)


def history(
    states: Floats, actions: Ints, f_ua: Maker | None, seed: int
) -> Iterator[tuple[Any, ...]]:
    """What a policy is shown at each of the T + 1 logged steps."""
    for t in range(states.shape[1]):
        before = (states[:, t - 1], actions[:, t - 1]) if t else (None, None)
        yield states[:, t], *before, action_noise(f_ua, len(states), seed, t)


def replay(
    policy: Agent, log: Log, num_actions: int | None, f_ua: Maker | None, seed: int
) -> Floats:
    """The policy's probabilities (N, T + 1, K) along the logged histories."""
    check_instance("policy", policy, "act", "a trained FQI")
    asked = {"is_return_probs": True} if takes(policy.act, "is_return_probs") else {}
    steps = history(log.states, log.actions, f_ua, seed)
    answers = [as_floats(policy.act(log.zs, *s, **asked), "The policy's answer") for s in steps]
    if answers[0].size == len(log) and num_actions != 1:  # It gave actions, not probabilities.
        actions = np.column_stack(
            [step_actions("The policy's answer", a, len(log), num_actions) for a in answers]
        )
        return np.asarray(np.eye(num_actions or max(actions.max(), log.actions.max()) + 1)[actions])
    chances = np.stack(answers, axis=1)
    shape = (len(log), log.horizon + 1, num_actions or chances.shape[-1])
    if chances.shape != shape or (chances < 0).any() or not np.allclose(chances.sum(axis=2), 1):
        raise InputError(
            f"With is_return_probs=True, the policy must give probabilities of the shape "
            f"{shape[::2]} whose rows add up to 1. It gave {answers[0].shape}, starting with "
            f"{answers[0][0]}."
        )
    return chances
