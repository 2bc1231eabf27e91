"""The applicants, their costs, and the noise in their scores."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from frwo.core.checks import check_choice, check_flags
from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.state import Params


@dataclass(frozen=True)
class BoundsParams:
    min: float = 0.0
    max: float = 1.0

    def __post_init__(self) -> None:
        low = checks.number("score_params.min", self.min)
        checks.settle(self, min=low, max=checks.number("score_params.max", self.max, low))


@dataclass(frozen=True)
class GMM:
    """Each group's share of the applicants, and the mean and deviation of its true scores."""

    mix_weight: checks.Vector = (0.6, 0.4)
    mu: checks.Vector = (0.8, 0.6)
    sigma: checks.Vector = (0.1, 0.3)

    def __post_init__(self) -> None:
        shares = checks.distribution("feature_params.mix_weight", self.mix_weight)
        mu = checks.vector("feature_params.mu", self.mu, len(shares))
        sigma = checks.vector("feature_params.sigma", self.sigma, len(shares), checks.not_negative)
        checks.settle(self, mix_weight=shares, mu=mu, sigma=sigma)


@dataclass(frozen=True)
class NoiseParams:
    """A normal that is clipped to [min, max], or Beta(sigma, mu) with a random sign."""

    mu: float = 0.1
    sigma: float = 0.01
    min: float = -0.3
    max: float = 0.3

    def __post_init__(self) -> None:
        checked = {k: checks.number(f"noise_params.{k}", v) for k, v in vars(self).items()}
        checks.settle(self, **checked)
        checks.number("noise_params.max", self.max, self.min)


def unit_costs(group_cost: Any, subsidize: bool, subsidy_beta: float) -> checks.Vector:
    """What each group pays for a point of score. The subsidy goes to group 1."""
    check_flags(subsidize=subsidize)
    costs = checks.vector("group_cost", group_cost, item=checks.positive)
    share = checks.positive("subsidy_beta", subsidy_beta) if subsidize else 1
    return tuple(cost * share if group == 1 else cost for group, cost in enumerate(costs))


def gaming_limit(gaming_control: Any) -> float:
    if gaming_control is None or gaming_control == math.inf:
        return math.inf
    return checks.probability("gaming_control", gaming_control)


@dataclass(frozen=True, kw_only=True)
class CollegeParams(Params):
    num_applicants: int = 20
    max_steps: int = 100_000
    score_params: BoundsParams = field(default_factory=BoundsParams)
    feature_params: GMM = field(default_factory=GMM)
    true_threshold_factor: float = 0.1
    group_cost: checks.Vector | Mapping[int, float] = (0.8, 1.2)
    subsidize: bool = False
    subsidy_beta: float = 0.8
    gaming: bool = True
    # The most that a score can be moved. None is no limit too.
    gaming_control: float = math.inf
    noisy_features: bool = False
    noisy_threshold: bool = False
    noise_dist: str = "gaussian"
    noise_params: NoiseParams = field(default_factory=NoiseParams)

    def __post_init__(self) -> None:
        check_flags(
            gaming=self.gaming,
            noisy_features=self.noisy_features,
            noisy_threshold=self.noisy_threshold,
        )
        checks.number("true_threshold_factor", self.true_threshold_factor)
        features = checks.record("feature_params", GMM, self.feature_params)
        noise = checks.record("noise_params", NoiseParams, self.noise_params)
        checks.settle(
            self,
            num_applicants=checks.whole("num_applicants", self.num_applicants, 1),
            max_steps=checks.whole("max_steps", self.max_steps),
            score_params=checks.record("score_params", BoundsParams, self.score_params),
            feature_params=features,
            noise_params=noise,
            group_cost=checks.vector("group_cost", self.group_cost, len(features.mu)),
            gaming_control=gaming_limit(self.gaming_control),
        )
        unit_costs(self.group_cost, self.subsidize, self.subsidy_beta)
        is_beta = check_choice("noise_dist", self.noise_dist, ("gaussian", "beta")) == "beta"
        if is_beta and noise.sigma > 0 >= noise.mu:
            raise InputError(f"noise_params.mu must be above 0 for beta noise, not {noise.mu}.")
