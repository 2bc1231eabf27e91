"""The expert that aims at accuracy alone."""

from collections.abc import Mapping
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier

from frwo.core.arrays import Ints
from frwo.studies.imitation.models import fit_plain
from frwo.studies.imitation.trial import Decider, People


def booster(seed: int) -> Any:
    return HistGradientBoostingClassifier(random_state=seed)


def accurate(training: People, y: Ints, options: Mapping[str, Any], seed: int) -> Decider:
    return fit_plain(booster(seed), training, y)
