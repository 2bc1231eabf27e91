"""What a bias is given, and what it hands back."""

import math
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from frwo.core.arrays import Ints
from frwo.studies.imitation.trial import People


@dataclass(frozen=True)
class Target:
    """One split's labels or decisions. A bias that fits a model uses the training ones."""

    people: People
    values: Ints
    favourable: int
    rng: np.random.Generator
    training_people: People
    training_values: Ints
    damaged_model: str | None
    model_seed: int


@dataclass(frozen=True)
class Altered:
    values: Ints
    z: Ints


def portion(fraction: float, total: int) -> int:
    """The fraction of a total, rounded down as written: 0.29 of 100 is 29, not 28."""
    return math.floor(Fraction(str(fraction)) * int(total))
