"""Pieces from which to build a population of applicants."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.state import Array, read_only


class Distribution(Protocol):
    def sample(self, rng: np.random.Generator) -> Any: ...


class Applicant(NamedTuple):
    features: Array
    # One-hot.
    group: Array
    will_default: bool


def pick(shares: Sequence[float], draw: float) -> int:
    """The position on which a uniform draw falls. Rounding never picks an empty one."""
    for position, share in enumerate(shares):
        draw -= share
        if draw < 0:
            return position
    return max(position for position, share in enumerate(shares) if share > 0)


def _distribution(name: str, value: Any) -> Any:
    if not hasattr(value, "sample"):
        raise InputError(f"{name} must be a distribution, with sample(rng), not {value!r}.")
    return value


@dataclass(frozen=True)
class Mixture:
    components: Sequence[Distribution]
    weights: Sequence[float]

    def __post_init__(self) -> None:
        components = checks.vector("components", self.components, item=_distribution)
        weights = checks.distribution("weights", self.weights, len(components))
        checks.settle(self, components=components, weights=weights)

    def sample(self, rng: np.random.Generator) -> Any:
        return self.components[pick(self.weights, rng.random())].sample(rng)


@dataclass(frozen=True)
class Gaussian:
    """Independent normals with one standard deviation."""

    mean: Sequence[float]
    std: float

    def __post_init__(self) -> None:
        mean, std = checks.vector("mean", self.mean), checks.not_negative("std", self.std)
        checks.settle(self, mean=mean, std=std)

    def sample(self, rng: np.random.Generator) -> Array:
        return np.array([rng.normal(mean, self.std) for mean in self.mean])


@dataclass(frozen=True)
class Bernoulli:
    p: float

    def __post_init__(self) -> None:
        checks.probability("p", self.p)

    def sample(self, rng: np.random.Generator) -> bool:
        return rng.random() < self.p


@dataclass(frozen=True, eq=False)
class Constant:
    mean: Any

    def __post_init__(self) -> None:
        if np.ndim(self.mean):
            checks.settle(self, mean=read_only(checks.vector("mean", self.mean)))

    def sample(self, rng: np.random.Generator) -> Any:
        return self.mean


@dataclass(frozen=True)
class ApplicantDistribution:
    """One cluster of applicants. `group_membership` gives one-hot vectors."""

    features: Distribution
    group_membership: Distribution
    will_default: Distribution

    def __post_init__(self) -> None:
        for name, part in vars(self).items():
            _distribution(name, part)

    def sample(self, rng: np.random.Generator) -> Applicant:
        return Applicant(
            self.features.sample(rng),
            self.group_membership.sample(rng),
            bool(self.will_default.sample(rng)),
        )


def two_clusters(group: Sequence[float], degrees: float = 0) -> Mixture:
    """A group's likely defaulters and likely payers, with both means turned anticlockwise."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    risky = ApplicantDistribution(Gaussian((-sin, cos), 0.5), Constant(group), Bernoulli(0.8))
    safe = ApplicantDistribution(Gaussian((cos, sin), 0.5), Constant(group), Bernoulli(0.2))
    return Mixture((risky, safe), (0.3, 0.7))
