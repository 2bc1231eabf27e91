"""Fitted Q iteration (Ernst, Geurts and Wehenkel, 2005) on preprocessed trajectories."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.errors import InputError
from frwo.counterfactual.agents import Agent
from frwo.counterfactual.arguments import as_floats, check_instance
from frwo.counterfactual.coverage import action_counts, warn_of_rare_actions
from frwo.counterfactual.fitted_q import FittedQ, QFit
from frwo.counterfactual.logs import Log, check_finite, check_log, step_states
from frwo.counterfactual.preprocessor import Preprocessor

# On a small log, extrapolated values can feed on themselves. "auto" then shrinks its fit further.
_DAMPINGS = (0.0, 0.01, 0.1, 1.0, 10.0)


@dataclass(eq=False)
class FQI(FittedQ, Agent):
    """A greedy policy learned from a log. It sees only what its preprocessor gives it.

    After training, `chosen_model_` names its model and `q_changes_` holds the relative change in Q
    at each iteration.
    """

    num_actions: int
    model_type: Any = "auto"
    hidden_dims: Sequence[int] = (32,)
    preprocessor: Preprocessor | None = None
    gamma: float = 0.9
    learning_rate: float = 0.1
    epochs: int = 500
    _: KW_ONLY
    seed: int = 1

    def __post_init__(self) -> None:
        self._fit: QFit | None = None
        self._recipe()
        if self.preprocessor is not None:
            example = "a trained SequentialPreprocessor"
            check_instance("preprocessor", self.preprocessor, "preprocess_single_step", example)

    def train(
        self,
        zs: Any,
        xs: Any,
        actions: Any,
        rewards: Any,
        max_iter: int = 1000,
        preprocess: bool = True,
        *,
        terminals: Any = None,
    ) -> "FQI":
        """Pass `preprocess=False` with the arrays that `train_preprocessor` returned.

        `terminals` (N,) marks the individuals after whose last state there is no more reward.
        """
        log = check_log(zs, xs, actions, rewards, num_actions=self.num_actions, terminals=terminals)
        if preprocess and self.preprocessor is not None:
            log = _preprocessed(self.preprocessor, log)
        level = np.zeros(len(log), dtype=int)
        warn_of_rare_actions(action_counts(log, level, 1, self.num_actions)[0])
        for damping in _DAMPINGS if self._recipe().name == "auto" else _DAMPINGS[:1]:
            fit = self._iterate(log, level, np.zeros((1, 0)), max_iter, damping=damping)
            if not fit.diverged:
                break
        self._fit = fit
        self._width = log.states.shape[2]
        self.chosen_model_, self.q_changes_ = self._fit.function.name, np.array(self._fit.changes)
        self._fit.warn("FQI")
        return self

    def q_values(self, states: Any) -> Floats:
        """(N, K) for states that are already preprocessed. An action never logged gets -inf."""
        if self._fit is None:
            raise InputError("The agent is not trained. Call train first.")
        states = step_states("xt", states, None, None)
        if states.shape[1] != self._width:
            raise InputError(
                f"The agent was trained on {self._width} state variables, but is given "
                f"{states.shape[1]}. Check the states, and that preprocess=False goes only with "
                "states that are already preprocessed."
            )
        values = np.full((len(states), self.num_actions), -np.inf)
        values[:, self._fit.actions] = self._fit.function.values(
            states, np.zeros(len(states), int)
        ).T
        return values

    def act(
        self,
        z: Any,
        xt: Any,
        xtm1: Any = None,
        atm1: Any = None,
        uat: Any = None,
        is_return_probs: bool = False,
        preprocess: bool = True,
    ) -> Any:
        if preprocess and self.preprocessor is not None:
            xt = self.preprocessor.preprocess_single_step(z, xt, xtm1, atm1)
        best = self.q_values(xt).argmax(axis=1)
        return np.eye(self.num_actions)[best] if is_return_probs else best


def _preprocessed(preprocessor: Preprocessor, log: Log) -> Log:
    """A user's preprocessor is shown no padding: it need not know about short episodes."""
    output = preprocessor.preprocess_multiple_steps(log.zs, log.states, log.actions, log.rewards)
    if not isinstance(output, tuple | list) or len(output) != 2:
        raise InputError("Given rewards, preprocess_multiple_steps must return (states, rewards).")
    states, rewards = (as_floats(part, "The preprocessor's output") for part in output)
    if states.ndim != 3 or (states.shape[:2], rewards.shape) != (
        log.has_state.shape,
        log.rewards.shape,
    ):
        raise InputError(
            f"The preprocessor must give states of the shape (N, T + 1, width) and rewards of the "
            f"shape (N, T) = {log.rewards.shape}, not {states.shape} and {rewards.shape}."
        )
    check_finite("The preprocessed state", np.where(log.has_state[:, :, None], states, 0))
    check_finite("The preprocessed reward", np.where(log.has_action, rewards, 0))
    return replace(log, states=states, rewards=rewards)
