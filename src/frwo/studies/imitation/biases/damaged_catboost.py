"""CatBoost's leaf values, for a corruption bias."""

import numpy as np

from frwo.core.arrays import Bools, Floats, Ints
from frwo.studies.imitation.biases.corruption import Damageable
from frwo.studies.imitation.experts.catboost_expert import booster


def leaves(x: Floats, values: Ints, weights: Ints, seed: int) -> Damageable:
    model = booster(seed).fit(x, values, sample_weight=weights)

    def answer(inputs: Floats, offsets: Floats) -> Bools:
        damaged = model.copy()
        damaged.set_leaf_values(model.get_leaf_values() + offsets)
        return np.asarray(damaged.predict(inputs, "RawFormulaVal", thread_count=1) > 0)

    return Damageable(len(model.get_leaf_values()), answer)
