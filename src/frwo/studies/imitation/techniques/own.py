"""A user's own estimator. It is passed whichever of frwo's extra arguments it names."""

import reprlib
from numbers import Real
from typing import Any

import numpy as np

from frwo.core.arrays import Ints
from frwo.core.signatures import wanted_by
from frwo.pipeline.jobs import load_function
from frwo.studies.imitation.models import as_indicators
from frwo.studies.imitation.techniques.own_names import setting_names
from frwo.studies.imitation.techniques.task import Fitted, Task
from frwo.studies.imitation.trial import People


def _wanted(function: Any, **offered: Any) -> dict[str, Any]:
    # Copies, since the arrays are shared with other runs and the code is not ours.
    return {
        name: value.copy() if hasattr(value, "copy") else value
        for name, value in wanted_by(function, **offered).items()
    }


def fit(task: Task) -> Fitted:
    name, estimator = task.settings["ALGORITHM"], load_function(task.functions["estimator"])
    names = setting_names(name, estimator)
    arguments = {names[key]: value for key, value in task.settings.items() if key in names}
    seed = task.seed(name)
    model = estimator(**arguments, **_wanted(estimator, random_state=seed))
    training = task.train.people
    view = as_indicators(training)
    offered = {"sensitive_features": training.z, "row_ids": training.ids, **task.demonstrations}
    model.fit(view(training), task.train.y.copy(), **_wanted(model.fit, **offered))

    def decide(people: People) -> Ints:
        offered = {"sensitive_features": people.z, "row_ids": people.ids, "random_state": seed}
        predicted = model.predict(view(people), **_wanted(model.predict, **offered))
        return _checked_decisions(predicted, len(people.z))

    return Fitted(decide)


def _checked_decisions(predicted: Any, n_rows: int) -> Ints:
    """The predictions as integers, or an error that shows what is wrong with them."""
    values = np.asarray(predicted, dtype=object)
    if values.ndim == 0:
        fault = f"it gave {reprlib.repr(predicted)}"
    elif values.shape != (n_rows,):
        fault = f"it gave shape {values.shape}"
    elif wrong := [row for row, value in enumerate(values) if not _is_decision(value)]:
        value = values[wrong[0]]
        shown = reprlib.repr(value.item() if isinstance(value, np.generic) else value)
        fault = f"it gave {shown} at position {wrong[0]} (wrong values in all: {len(wrong)})"
    else:
        return values.astype(np.int64)
    raise ValueError(f"predict must return a 0 or a 1 for each of the {n_rows} rows, but {fault}.")


def _is_decision(value: Any) -> bool:
    return isinstance(value, Real | np.bool_) and value in (0, 1)
