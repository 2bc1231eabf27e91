"""A user's own estimator. It is passed whichever of frwo's extra arguments it names."""

from typing import Any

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
    extra = _wanted(model.fit, sensitive_features=training.z, **task.demonstrations)
    model.fit(view(training), task.train.y.copy(), **extra)

    def decide(people: People) -> Ints:
        offered = {"sensitive_features": people.z, "row_ids": people.ids, "random_state": seed}
        decisions: Ints = model.predict(view(people), **_wanted(model.predict, **offered))
        return decisions

    return Fitted(decide)
