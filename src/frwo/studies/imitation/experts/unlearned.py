"""Experts that learn nothing: a coin, and a real decision-maker's log."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from frwo.core.arrays import Ints
from frwo.core.seeds import keyed_uniforms
from frwo.studies.imitation.trial import Decider, People


def coin(training: People, y: Ints, options: Mapping[str, Any], seed: int) -> Decider:
    return lambda people: (keyed_uniforms(seed, people.ids) < 0.5).astype(np.int64)


def logged(training: People, y: Ints, options: Mapping[str, Any], seed: int) -> Decider:
    return lambda people: np.asarray(people.logged_decisions)
