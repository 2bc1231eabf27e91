"""Superhuman Fairness and its Fixed twin."""

from functools import partial
from typing import Any

from frwo.classifiers.superhuman.linear import SuperhumanClassifier
from frwo.studies.imitation.models import as_table, fit_fair, published_encoder
from frwo.studies.imitation.techniques.task import Fitted, Task, restart_record


def fit_variant(model: Any, prefix: str, task: Task) -> Fitted:
    """All four variants share a seed, so that a variant and its twin start from one model."""
    settings = task.settings
    model.set_params(
        encoder=published_encoder(),
        measures=settings["SH_FEATURES"] or task.measures,
        selection_measures=task.measures,
        n_iterations=settings[prefix + "ITERS"],
        learning_rate=settings[prefix + "LR_THETA"],
        lamda=settings[prefix + "LAMDA"],
        n_restarts=settings["N_RESTARTS"],
        n_training_demonstrations=settings["SH_NUM_DEMOS"],
        random_state=task.seed("superhuman"),
    )
    train = task.train
    decide = fit_fair(model, as_table, train.people, train.y, **task.demonstrations)
    return Fitted(
        decide,
        metrics=restart_record(model.restart_objectives_, model.best_restart_),
        arrays={f"curve/{name}": values for name, values in model.curve_.items()},
    )


def _fit(prefix: str, task: Task) -> Fitted:
    return fit_variant(SuperhumanClassifier(fixed="FIXED" in prefix), prefix, task)


published = partial(_fit, "SH_")
fixed = partial(_fit, "SH_FIXED_")
