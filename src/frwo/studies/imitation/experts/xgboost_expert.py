"""The accurate expert on XGBoost."""

from collections.abc import Mapping
from typing import Any

from xgboost import XGBClassifier

from frwo.core.arrays import Ints
from frwo.studies.imitation.models import fit_plain
from frwo.studies.imitation.trial import Decider, People


def booster(seed: int) -> Any:
    return XGBClassifier(random_state=seed, n_jobs=1)


def accurate(training: People, y: Ints, options: Mapping[str, Any], seed: int) -> Decider:
    return fit_plain(booster(seed), training, y)
