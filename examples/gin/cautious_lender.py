"""An agent of one's own, for own_agent.gin."""

from typing import Any

import gin

from frwo.dynamics import Agent, ScalarDeltaReward


@gin.configurable
class CautiousLender(Agent):
    """Lends from a fixed score up, but refuses the next few applicants after each default."""

    def __init__(
        self,
        action_space: Any,
        reward_fn: Any,
        observation_space: Any,
        lowest_score: int = 4,
        pause: int = 0,
    ) -> None:
        profit = reward_fn or ScalarDeltaReward("bank_cash")
        super().__init__(action_space, profit, observation_space)
        self.lowest_score, self.pause, self.waiting = lowest_score, pause, 0

    def _act_impl(self, observation: Any, reward: float, done: bool) -> int:
        self.waiting = self.pause if reward < 0 else max(0, self.waiting - 1)
        score = observation["applicant_features"].argmax()
        return int(score >= self.lowest_score and not self.waiting)
