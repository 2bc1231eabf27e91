"""Any classifier, fair or not, as the lender."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.checks import check_choice
from frwo.core.errors import InputError, warn
from frwo.core.signatures import wanted_by
from frwo.dynamics import checks
from frwo.dynamics.lending.env import LEND
from frwo.dynamics.lending.logistic import Examples, fit_logistic, logistic
from frwo.dynamics.lending.scoring import ScoringAgent, ScoringAgentParams, ThresholdPolicy
from frwo.dynamics.rewards import RewardFn
from frwo.dynamics.state import Array
from frwo.dynamics.thresholds.single import single_threshold

_MAX_REMEMBERED = 4096


@dataclass(frozen=True, kw_only=True)
class FairClassifierAgentParams(ScoringAgentParams):
    """A fair classifier needs many examples, and is too slow to refit at every step."""

    burnin: int = 500
    refit_interval: int = 500


class FairClassifierAgent(ScoringAgent):
    """Lends as `estimator` decides, and refits a copy of it as the outcomes of loans arrive.

    The estimator is one of frwo's classifiers, or any other in scikit-learn's manner. It is given
    `sensitive_features` and `demonstrations` if its methods take them.

    Parameters
    ----------
    window : fit on this many of the latest examples; 0 means all.
    exploration : the chance of lending whatever the model says.
    learn_from : "loans" fits on every loan. A bank sees no outcome for those it refuses, so these
        drift away from the applicants on whom fairness is judged. "random_loans" fits only on the
        loans of the burn-in and of exploration, which are a fair sample.
    demonstrator : `(x, groups, y) -> decisions`, the rule that FRWO and Superhuman try to beat. By
        default the best single threshold, under `cost_matrix`, on a logistic regression.
    """

    params_class = FairClassifierAgentParams

    def __init__(
        self,
        action_space: Any,
        reward_fn: RewardFn | None,
        observation_space: Any,
        params: ScoringAgentParams | None = None,
        estimator: Any = None,
        window: int = 0,
        exploration: float = 0.0,
        learn_from: str = "loans",
        demonstrator: Callable[[Array, list[Hashable], Array], Any] | None = None,
    ) -> None:
        if isinstance(estimator, type) or not all(
            hasattr(estimator, method) for method in ("fit", "predict", "get_params")
        ):
            raise InputError(
                f"estimator must be a classifier, such as frwo.FRWOClassifier(), not {estimator!r}."
            )
        super().__init__(action_space, reward_fn, observation_space, params)
        if self.params.threshold_policy == ThresholdPolicy.EQUALIZE_OPPORTUNITY:
            raise InputError(
                "threshold_policy has no effect here, since the estimator decides. Use "
                "ClassifierAgent for equalize_opportunity."
            )
        checks.functions(demonstrator=demonstrator)
        self.estimator, self.demonstrator = estimator, demonstrator
        self.window = checks.whole("window", window)
        self.exploration = checks.probability("exploration", exploration)
        self.learn_from = check_choice("learn_from", learn_from, ("loans", "random_loans"))
        self.model: Any = None
        self._examples = Examples()
        self._was_random = True
        self._is_fitted_on_all = False
        self._known_groups: set[Hashable] = set()
        self._chances: dict[tuple[Any, ...], float] = {}

    def chance(self, features: list[float], group: Hashable) -> float:
        return self.exploration + (1 - self.exploration) * self.model_chance(features, group)

    def model_chance(self, features: list[float], group: Hashable) -> float:
        """Without exploration. A group that the model has not met gets the default action."""
        if group not in self._known_groups:
            return float(self.params.default_action_fn())
        key = (group, *features)
        if key not in self._chances:
            if len(self._chances) >= _MAX_REMEMBERED:
                self._chances.clear()
            # These classifiers' probabilities are the chances of their decisions.
            is_random = getattr(self.model, "randomized", False)
            method = self.model.predict_proba if is_random else self.model.predict
            answer = method(
                np.array([features]), **wanted_by(method, sensitive_features=[str(group)])
            )
            self._chances[key] = float(answer[0, 1] if is_random else answer[0])
        return self._chances[key]

    def _decide(self, features: list[float], group: Hashable, by_default: bool) -> Any:
        explores, draw = self.rng.random() < self.exploration, self.rng.random()
        self._was_random = by_default or explores or group not in self._known_groups
        if explores:
            return LEND
        if by_default:
            return self.params.default_action_fn()
        return int(draw < self.model_chance(features, group))

    def _learn(self, features: list[float], group: Hashable, label: int) -> None:
        if self._was_random or self.learn_from == "loans":
            self._examples.add(features, group, label)
            self._is_fitted_on_all = False

    def _fit(self) -> bool:
        if self._is_fitted_on_all or not self._examples:
            return False
        x, groups, y = self._examples.latest(self.window)
        if len(set(zip(groups, y.tolist(), strict=True))) < 2 * len(set(groups)):
            if self._calls >= self.params.burnin > 0:
                warn(
                    "A fit was put off, since a group had only repayments or only defaults. "
                    "Raise burnin, window or exploration."
                )
            return False
        model = self._fresh(self.estimator)
        extras = wanted_by(
            model.fit, sensitive_features=list(map(str, groups)), demonstrations=None
        )
        if "demonstrations" in extras:
            extras["demonstrations"] = (self.demonstrator or self._most_profitable)(x, groups, y)
        model.fit(x, y, **extras)
        self.model, self._known_groups, self._chances = model, set(groups), {}
        self._is_fitted_on_all = True
        return True

    def _most_profitable(self, x: Array, groups: list[Hashable], y: Array) -> Array:
        scores = logistic(x, fit_logistic(x, y))
        return (scores >= single_threshold(scores, y, None, self.params.cost_matrix)).astype(int)
