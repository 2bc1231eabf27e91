"""The base model, fitted on each split of the training rows.

It does not depend on the goal or on the past decisions. So in a study, one fit of the default model
serves the rule under every expert, and the rule's controls too.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np

from frwo.classifiers.rule.chances import LabelModel, Learner
from frwo.classifiers.rule.sample import Sample, Split
from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.hashing import digest
from frwo.core.reuse import shared

# Where so many people have the same features, each has little say in their own score.
_MANY_EQUAL_PEOPLE = 20


@dataclass(frozen=True)
class DefaultFit:
    """The default base model of each split. `origin` is a hash of all that they were fitted on."""

    origin: str
    models: list[LabelModel] = field(compare=False)


@shared(keep=1)
def fit_default_models(sample: Sample, splits: list[Split], learner: Learner) -> DefaultFit:
    """Fit the default base model on each split of a sample that has no past decisions."""
    models = [learner.fit_label(sample.take(split.learn)) for split in splits]
    return DefaultFit(digest(sample, splits, learner), models)


def label_models(sample: Sample, splits: list[Split], learner: Learner) -> Iterable[LabelModel]:
    """Give each split's base model. A user's are fitted one at a time, since each may be large."""
    if learner.estimator is None:
        return fit_default_models(sample, splits, learner).models
    return (learner.fit_label(sample.take(split.learn)) for split in splits)


def pool_common_rows(
    held_out_scores: Floats, x: Floats, people: Ints, pooled: Callable[[Floats], Floats]
) -> None:
    """Give the rows that many people share their `pooled` score, in place of their own fold's.

    The mean of the folds' scores decides equal rows alike, so a cut-off must not be chosen as if
    it could part them.
    """
    first, kind = distinct_rows(x)
    n_people = np.bincount(kind[distinct_rows(kind, people)[0]])
    common = np.flatnonzero(n_people >= _MANY_EQUAL_PEOPLE)
    if len(common):
        is_common = n_people[kind] >= _MANY_EQUAL_PEOPLE
        held_out_scores[is_common] = pooled(x[first[common]])[common.searchsorted(kind[is_common])]
