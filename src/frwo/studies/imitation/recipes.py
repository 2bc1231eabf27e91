"""What a job is told besides its technique. It is plain data, so planning loads no model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from frwo.techniques.recipe import Recipe

ExpertFit = Literal["per_split", "train", "full"]


@dataclass(frozen=True)
class BiasRecipe:
    """One entry of a config's lists of biases, as a job applies it.

    `arguments` has the entry's values, in its order, under the names that the function gives them.
    A bias that does not alter the labels alters the expert's decisions. `code` has the
    "module:name" of the function, under "bias", and of a "damaged_model" if it has one.
    """

    name: str
    arguments: Mapping[str, Any]
    alters_labels: bool
    code: Mapping[str, str]


@dataclass(frozen=True)
class ExpertRecipe:
    """One entry of `EXPERT_ALGOS`, as a job fits it.

    Attributes
    ----------
    name : str
        Its name in results, from which its seeds are derived.
    model : Recipe or None
        Its estimator, or None for the dataset's logged decisions.
    fit : {"per_split", "train", "full"}
        What decides the validation and test rows: models that are cross-fitted inside those splits,
        the models of the training folds, or one model that has learned from every training row.
    n_folds : int
        The folds of its cross-fitting.
    """

    name: str
    model: Recipe | None
    fit: ExpertFit
    n_folds: int


@dataclass(frozen=True)
class TuningRecipe:
    """The candidates among which a job chooses, under nested tuning.

    Attributes
    ----------
    metric : str
        The validation figure that the winner has lowest.
    candidates : tuple of (mapping, Recipe)
        The values of the tuned settings, each with the technique that they give.
    """

    metric: str
    candidates: tuple[tuple[Mapping[str, Any], Recipe], ...]
