"""Experts that put one of fairlearn's constraints on the accurate one."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from fairlearn import reductions
from fairlearn.postprocessing import ThresholdOptimizer

from frwo.core.arrays import Ints
from frwo.core.seeds import derive_seed
from frwo.studies.imitation.experts.boosted import booster
from frwo.studies.imitation.models import as_indicators, mixture_decider
from frwo.studies.imitation.trial import Decider, People


def _hardt(
    constraint: str, training: People, y: Ints, options: Mapping[str, Any], seed: int
) -> Decider:
    view = as_indicators(training)
    model = ThresholdOptimizer(
        estimator=booster(training, seed), constraints=constraint, predict_method="predict_proba"
    ).fit(view(training), y, sensitive_features=training.z)
    return lambda people: np.asarray(
        model.predict(
            view(people), sensitive_features=people.z, random_state=derive_seed(seed, people.ids)
        )
    )


def _reduction(
    moment: Callable[[], Any], training: People, y: Ints, options: Mapping[str, Any], seed: int
) -> Decider:
    view, reduction = (
        as_indicators(training),
        reductions.ExponentiatedGradient(booster(training, seed), moment()),
    )
    reduction.fit(view(training), y, sensitive_features=training.z)
    return mixture_decider(reduction, view, seed)


def _parity(moment: Any) -> Any:
    return partial(_reduction, partial(moment, difference_bound=0.01))


hardt_dem_par = partial(_hardt, "demographic_parity")
hardt_eq_opp = partial(_hardt, "true_positive_rate_parity")
hardt_eq_odds = partial(_hardt, "equalized_odds")
hardt_tnr_par = partial(_hardt, "true_negative_rate_parity")
hardt_fpr_par = partial(_hardt, "false_positive_rate_parity")
hardt_fnr_par = partial(_hardt, "false_negative_rate_parity")
dem_par_reduction = _parity(reductions.DemographicParity)
eq_opp_reduction = _parity(reductions.TruePositiveRateParity)
eq_odds_reduction = _parity(reductions.EqualizedOdds)
bounded_group_loss = partial(
    _reduction, lambda: reductions.BoundedGroupLoss(reductions.ZeroOneLoss(), upper_bound=0.03)
)
