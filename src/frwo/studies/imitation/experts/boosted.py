"""The expert that aims at accuracy alone."""

from collections.abc import Mapping
from typing import Any

from sklearn.ensemble import HistGradientBoostingClassifier

from frwo.core.arrays import Ints
from frwo.studies.imitation.models import fit_plain
from frwo.studies.imitation.trial import Decider, People


def booster(training: People, seed: int) -> Any:
    """Early stopping draws its validation rows singly, so it is off where a person has several."""
    early_stopping = "auto" if training.persons is None else False
    return HistGradientBoostingClassifier(early_stopping=early_stopping, random_state=seed)


def accurate(training: People, y: Ints, options: Mapping[str, Any], seed: int) -> Decider:
    return fit_plain(booster(training, seed), training, y)
