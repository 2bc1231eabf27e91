"""What a job knows of its technique: how to build the estimator, and what to feed it."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

from frwo.core.signatures import wanted_by
from frwo.pipeline.jobs import load_function

Features = Literal["indicators", "table", "baseline"]
# Gives the seed of the random stream with this name.
SeedOf = Callable[[str], int]


@dataclass(frozen=True)
class Recipe:
    """A declaration with its settings filled in, reduced to what can change a result.

    `arguments` go to the estimator's constructor, and `sees_demonstrations` says whether its `fit`
    is offered the expert's decisions. With `raw_features`, "baseline" features come from
    `RawEncoder`. The other fields are described in `Technique`.
    """

    estimator: str
    arguments: Mapping[str, Any]
    seed_name: str
    base_model: "Recipe | None" = None
    features: Features = "indicators"
    decides_by_group: bool = True
    out_of_bag: bool = False
    record: str | None = None
    sees_demonstrations: bool = True
    raw_features: bool = False

    @property
    def code(self) -> dict[str, str]:
        """Each piece of code that it loads, as "module:name", for a job's `functions`."""
        base_model = self.base_model.estimator if self.base_model else None
        named = {"estimator": self.estimator, "base_model": base_model, "record": self.record}
        return {role: name for role, name in named.items() if name}

    def build(self, seed_of: SeedOf, **extra_arguments: Any) -> Any:
        """Return the unfitted estimator, seeded if its constructor names `random_state`."""
        estimator = load_function(self.estimator)
        arguments = wanted_by(estimator, random_state=seed_of(self.seed_name))
        if self.base_model:
            arguments["estimator"] = self.base_model.build(seed_of)
        # Runs share the recipe, so an estimator that alters an argument must get its own copy.
        return estimator(**(arguments | copy.deepcopy(dict(self.arguments)) | extra_arguments))
