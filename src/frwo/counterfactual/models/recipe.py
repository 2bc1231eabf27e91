"""Which model to fit: "auto", "lm", "nn" or a scikit-learn regressor."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.checks import check_between, check_flags, check_whole
from frwo.core.errors import InputError
from frwo.core.seeds import seeded_copy
from frwo.counterfactual.convergence import Watch
from frwo.counterfactual.models.network import Training

NAMED_MODELS = ("auto", "lm", "nn")


@dataclass(frozen=True)
class Recipe:
    model: Any
    training: Training
    is_action_onehot: bool = True
    is_normalized: bool = False

    @property
    def name(self) -> str:
        return self.model if isinstance(self.model, str) else type(self.model).__name__

    @property
    def is_least_squares(self) -> bool:
        return self.name in ("auto", "lm")


def make_recipe(
    argument: str,
    model: Any,
    hidden_dims: Sequence[int],
    epochs: int,
    learning_rate: float,
    batch_size: int | None,
    watch: Watch,
    **flags: bool,
) -> Recipe:
    """`argument` is what the user calls the model."""
    is_estimator = all(hasattr(model, method) for method in ("fit", "predict", "get_params"))
    if isinstance(model, type) or not (is_estimator or model in NAMED_MODELS):
        raise InputError(
            f"{argument} must be 'auto', 'lm', 'nn' or a scikit-learn regressor such as Ridge(), "
            f"not {model!r}."
        )
    if np.ndim(hidden_dims) != 1:
        raise InputError(f"hidden_dims must be a list such as [32, 32], not {hidden_dims!r}.")
    check_whole(1, **{f"hidden_dims[{i}]": width for i, width in enumerate(hidden_dims)})
    check_whole(1, epochs=epochs, batch_size=1 if batch_size is None else batch_size)
    check_between(0, math.inf, ends=False, learning_rate=learning_rate)
    check_flags(**flags)
    training = Training(tuple(hidden_dims), epochs, float(learning_rate), batch_size, watch)
    return Recipe(model, training, **flags)


def fit_estimator(estimator: Any, x: Floats, y: Floats, seed: int) -> Any:
    copy = seeded_copy(estimator, lambda _: seed)
    copy.fit(x, y)
    return copy
