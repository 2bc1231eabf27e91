"""A bias with structure: the answers of a model whose parameters have been damaged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from frwo.core.arrays import Bools, Floats, Ints, distinct_rows
from frwo.core.reuse import shared
from frwo.core.seeds import stream
from frwo.pipeline.jobs import load_function
from frwo.studies.imitation.biases.target import Altered, Target, portion
from frwo.studies.imitation.models import as_indicators


@dataclass(frozen=True)
class Damageable:
    """A fitted model, as its answers for inputs when an offset is added to each parameter."""

    n_parameters: int
    answer: Callable[[Floats, Floats], Bools]


def corrupt(target: Target, model: str, fraction: float, noise: str, size: float) -> Altered:
    view = as_indicators(target.training_people)
    fitted = _fit(
        str(target.damaged_model),
        view(target.training_people),
        target.training_values,
        target.model_seed,
    )
    # Every split meets the same damaged model.
    offsets = damage(
        fitted.n_parameters, fraction, noise, size, stream(target.model_seed, "damage")
    )
    x = view(target.people)
    first, inverse = distinct_rows(x)
    intact, damaged = (fitted.answer(x[first], o)[inverse] for o in (0 * offsets, offsets))
    return Altered(np.where(intact == target.values, damaged, target.values), target.people.z)


def damage(
    count: int, fraction: float, noise: str, size: float, rng: np.random.Generator
) -> Floats:
    """Offsets for `count` parameters. The size is a standard deviation, or a uniform's bound."""
    offsets = np.zeros(count)
    hit = rng.choice(count, max(1, portion(fraction, count)), replace=False)
    is_gaussian = noise == "gaussian"
    offsets[hit] = (
        rng.normal(0, size, len(hit)) if is_gaussian else rng.uniform(-size, size, len(hit))
    )
    return offsets


@shared(keep=1)
def _fit(function: str, x: Floats, values: Ints, seed: int) -> Damageable:
    if values.min() == values.max():
        return Damageable(1, lambda inputs, _: np.full(len(inputs), values[0] == 1))
    first, cell = distinct_rows(values, x)
    fitted: Damageable = load_function(function)(x[first], values[first], np.bincount(cell), seed)
    return fitted
