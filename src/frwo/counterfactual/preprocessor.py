"""What a preprocessor is, and the part that the sequential one and the oracle share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.arrays import Bools, Floats
from frwo.core.errors import InputError
from frwo.counterfactual.coverage import refuse_unlogged
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.logs import Log, check_log, step_actions, step_numbers, step_states
from frwo.counterfactual.models.rows import Rows
from frwo.counterfactual.recursion import Dynamics, first_states, next_states, unroll


class Preprocessor(ABC):
    """Turns states and rewards into those that an agent learns from. Any output width will do."""

    @abstractmethod
    def preprocess_single_step(
        self, z: Any, xt: Any, xtm1: Any = None, atm1: Any = None, rtm1: Any = None
    ) -> Any:
        """The new states (N, width) or, given `rtm1`, those and the new rewards (N,).

        Without `xtm1` and `atm1` this is the first step, and any memory starts afresh.
        """

    def preprocess_multiple_steps(self, zs: Any, xs: Any, actions: Any, rewards: Any = None) -> Any:
        """The new states (N, T + 1, width) or, given `rewards`, those and the new ones (N, T)."""
        log = check_log(zs, xs, actions, rewards)
        states = [self.preprocess_single_step(log.zs, log.states[:, 0])]
        new_rewards = np.empty(log.rewards.shape)
        for t in range(log.horizon):
            step = log.zs, log.states[:, t + 1], log.states[:, t], log.actions[:, t]
            if rewards is None:
                state = self.preprocess_single_step(*step)
            else:
                state, reward = self.preprocess_single_step(*step, log.rewards[:, t])
                new_rewards[:, t] = step_numbers("The preprocessed reward", reward, len(log))
            states.append(state)
        new_states = log.padded(np.stack(states, axis=1).astype(float))
        return new_states if rewards is None else (new_states, log.padded(new_rewards))


@dataclass(frozen=True)
class Worlds:
    """All that the recursion needs."""

    levels: Levels
    shares: Floats
    models: tuple[Dynamics, ...]
    # Which actions the models know.
    logged: Bools

    @property
    def state_dim(self) -> int:
        return int(self.models[0].starts.shape[1])

    def output(self, log: Log, states: Floats, rewards: Floats) -> tuple[Floats, Floats]:
        """The levels' states side by side, and their rewards weighted by the levels' shares."""
        return log.padded(states.reshape(*states.shape[:2], -1)), log.padded(rewards @ self.shares)


class RecursivePreprocessor(Preprocessor):
    """Gives each individual's state at every level. Single steps must come in time order."""

    _memory: Floats | None = None

    @abstractmethod
    def _worlds(self) -> Worlds: ...

    def preprocess_single_step(
        self, z: Any, xt: Any, xtm1: Any = None, atm1: Any = None, rtm1: Any = None
    ) -> Any:
        worlds = self._worlds()
        level = worlds.levels.numbers(z, "z")
        count = len(level)
        observed = step_states("xt", xt, count, worlds.state_dim)
        reward = None if rtm1 is None else step_numbers("rtm1", rtm1, count)
        if (xtm1 is None) != (atm1 is None):
            raise InputError("Give both xtm1 and atm1, or at the first step neither.")
        if xtm1 is None:
            states = first_states(worlds.models, level, observed)
        else:
            factual = Rows(
                step_states("xtm1", xtm1, count, worlds.state_dim),
                level,
                step_actions("atm1", atm1, count, len(worlds.logged)),
            )
            refuse_unlogged(factual.action, worlds.logged)
            states, shifts = next_states(worlds.models, factual, observed, self._recall(factual))
            reward = None if reward is None else reward + shifts @ worlds.shares
        self._memory = states
        flat = states.reshape(count, -1).copy()
        return flat if reward is None else (flat, reward)

    def _recall(self, factual: Rows) -> Floats:
        """The last step's states, which must be those of these individuals at that step."""
        memory = self._memory
        if memory is None or len(memory) != len(factual):
            fault = "no first step was given for this batch"
        elif not np.allclose(memory[np.arange(len(memory)), factual.level], factual.x):
            fault = "z and xtm1 are not the z and xt of the last call"
        else:
            return memory
        raise InputError(
            f"The preprocessor remembers one batch's last step, but {fault}. Start without xtm1 "
            "and atm1, then give the same individuals in the same order, one step at a time."
        )

    def preprocess_multiple_steps(self, zs: Any, xs: Any, actions: Any, rewards: Any = None) -> Any:
        worlds = self._worlds()
        log = check_log(
            zs, xs, actions, rewards, num_actions=len(worlds.logged), state_dim=worlds.state_dim
        )
        refuse_unlogged(log.actions[log.has_action], worlds.logged)
        output = worlds.output(log, *unroll(worlds.models, log, worlds.levels.numbers(log.zs)))
        return output[0] if rewards is None else output
