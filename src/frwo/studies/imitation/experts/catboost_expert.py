"""The accurate expert on CatBoost."""

from collections.abc import Mapping
from typing import Any

from catboost import CatBoostClassifier

from frwo.core.arrays import Ints
from frwo.studies.imitation.models import fit_plain
from frwo.studies.imitation.trial import Decider, People


def booster(seed: int) -> Any:
    return CatBoostClassifier(
        iterations=100, random_seed=seed, thread_count=1, verbose=False, allow_writing_files=False
    )


def accurate(training: People, y: Ints, options: Mapping[str, Any], seed: int) -> Decider:
    return fit_plain(booster(seed), training, y)
