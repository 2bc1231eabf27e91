"""Fairlearn's reduction for equalized odds (Agarwal et al., 2018), over the forest."""

from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient

from frwo.studies.imitation.models import fit_reduction
from frwo.studies.imitation.techniques.forest import forest
from frwo.studies.imitation.techniques.task import Fitted, Task


def fit(task: Task) -> Fitted:
    reduction = ExponentiatedGradient(forest(task), EqualizedOdds())
    return Fitted(fit_reduction(reduction, task.train.people, task.train.y, task.seed("reduction")))
