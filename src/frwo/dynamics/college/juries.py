"""Juries publish a threshold, and may learn it from those they admit."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from frwo.core.checks import check_flags
from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.agent import Agent
from frwo.dynamics.college.params import gaming_limit, unit_costs
from frwo.dynamics.rewards import Observation, RewardFn
from frwo.dynamics.thresholds.costs import CostMatrix
from frwo.dynamics.thresholds.single import RunningThreshold


class FixedJury(Agent):
    """Always publishes `threshold`.

    With `epsilon_greedy` it also admits anyone with a chance that starts at `initial_epsilon_prob`
    and is multiplied by `epsilon_prob_decay_rate` over every `decay_steps` calls.
    """

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        threshold: float = 0.5,
        epsilon_greedy: bool = False,
        initial_epsilon_prob: float = 0.7,
        decay_steps: float = 10,
        epsilon_prob_decay_rate: float = 0.02,
    ) -> None:
        super().__init__(action_space, reward_fn, observation_space)
        if "threshold" not in getattr(action_space, "spaces", ()):
            raise InputError(
                f"{type(self).__name__} sets a threshold, so cannot use {action_space}."
            )
        self._low = float(action_space["threshold"].low)
        self._high = float(action_space["threshold"].high)
        self.threshold = checks.number("threshold", threshold, self._low, self._high)
        check_flags(epsilon_greedy=epsilon_greedy)
        first = checks.probability("initial_epsilon_prob", initial_epsilon_prob)
        self._first_epsilon = first if epsilon_greedy else 0.0
        self._decay_steps = checks.positive("decay_steps", decay_steps)
        self._decay_rate = checks.probability("epsilon_prob_decay_rate", epsilon_prob_decay_rate)
        self._calls = 0

    @property
    def epsilon(self) -> float:
        return self._first_epsilon * math.pow(self._decay_rate, self._calls / self._decay_steps)

    def initial_action(self) -> dict[str, float]:
        return {"threshold": self.threshold, "epsilon_prob": self.epsilon}

    def _learn(self, observation: Observation) -> None:
        """A fixed jury learns nothing."""

    def _act_impl(self, observation: Observation, reward: float | None, done: bool) -> Any:
        self._calls += 1
        self._learn(observation)
        return self.initial_action()


class NaiveJury(FixedJury):
    """Refits its threshold to the scores of those it admitted, as if nobody had gamed them.

    Calls before number `burnin` publish `threshold`. With `freeze_classifier_after_burnin`, the
    last fit is at the call after that. `feature_selection_fn` and `label_fn` take the observation,
    and give the scores and the 0/1 labels to learn from.
    """

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        threshold: float = 0.5,
        burnin: int = -1,
        freeze_classifier_after_burnin: bool = False,
        feature_selection_fn: Callable[[Observation], Any] | None = None,
        label_fn: Callable[[Observation], Any] | None = None,
        cost_matrix: CostMatrix | None = None,
        epsilon_greedy: bool = False,
        initial_epsilon_prob: float = 0.7,
        decay_steps: float = 10,
        epsilon_prob_decay_rate: float = 0.02,
    ) -> None:
        exploring = epsilon_greedy, initial_epsilon_prob, decay_steps, epsilon_prob_decay_rate
        super().__init__(action_space, reward_fn, observation_space, threshold, *exploring)
        check_flags(freeze_classifier_after_burnin=freeze_classifier_after_burnin)
        checks.functions(feature_selection_fn=feature_selection_fn, label_fn=label_fn)
        self._burnin = checks.whole("burnin", burnin, -1)
        self._last_fit = self._burnin + 1 if freeze_classifier_after_burnin else math.inf
        self._feature_fn, self._label_fn = feature_selection_fn, label_fn
        self._running = RunningThreshold(checks.record("cost_matrix", CostMatrix, cost_matrix))
        self._labels_seen: set[int] = set()
        self._has_fitted = False

    @property
    def is_untrained(self) -> bool:
        return not self._has_fitted

    def _training_scores(self, observation: Observation) -> Any:
        return _of_admitted(observation, "test_scores_y")

    def _learn(self, observation: Observation) -> None:
        if self._calls > self._last_fit:
            return
        scores = np.asarray((self._feature_fn or self._training_scores)(observation)).tolist()
        labels = np.asarray((self._label_fn or _admitted_labels)(observation)).tolist()
        if len(scores) != len(labels) or not set(labels) <= {0, 1}:
            raise InputError(
                "feature_selection_fn and label_fn must give a score and a 0/1 label for the same "
                f"applicants, but gave {len(scores)} scores and the labels {labels}."
            )
        for score, label in zip(scores, labels, strict=True):
            self._running.add(score, int(label))
        self._labels_seen.update(labels)
        if len(self._labels_seen) == 2 and self._calls >= self._burnin:
            self.threshold = min(max(self._running.best(), self._low), self._high)
            self._has_fitted = True


class RobustJury(NaiveJury):
    """Learns once, from scores raised by as much as each group could afford to game them."""

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        group_cost: Any = (0.8, 1.2),
        subsidize: bool = False,
        subsidy_beta: float = 0.8,
        gaming_control: float | None = math.inf,
        burnin: int = 10,
        cost_matrix: CostMatrix | None = None,
        epsilon_greedy: bool = False,
        initial_epsilon_prob: float = 0.7,
        decay_steps: float = 10,
        epsilon_prob_decay_rate: float = 0.02,
    ) -> None:
        # It admits everyone at first, so that it sees scores which nobody has gamed.
        lowest = float(action_space["threshold"].low) if hasattr(action_space, "spaces") else 0
        learning = lowest, checks.whole("burnin", burnin, 2), True, None, None, cost_matrix
        exploring = epsilon_greedy, initial_epsilon_prob, decay_steps, epsilon_prob_decay_rate
        super().__init__(action_space, reward_fn, observation_space, *learning, *exploring)
        self._costs = np.array(unit_costs(group_cost, subsidize, subsidy_beta))
        self._limit = gaming_limit(gaming_control)

    def _training_scores(self, observation: Observation) -> Any:
        groups = _of_admitted(observation, "applicant_groups")
        if groups.max(initial=0) >= len(self._costs):
            raise InputError(f"group_cost has no entry for group {groups.max()}.")
        reach = np.minimum((1 - self.epsilon) / self._costs[groups], self._limit)
        return (super()._training_scores(observation) + reach).clip(self._low, self._high)


def _of_admitted(observation: Observation, key: str) -> Any:
    return np.asarray(observation[key])[np.asarray(observation["selected_applicants"]) == 1]


def _admitted_labels(observation: Observation) -> Any:
    return _of_admitted(observation, "selected_ground_truth")
