"""The declaration of a technique."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, get_args

from frwo.core import checks
from frwo.measures.measure import MeasureLike
from frwo.techniques.base_models import BASE_MODELS
from frwo.techniques.parameters import Parameter
from frwo.techniques.recipe import Features, Recipe


@dataclass(frozen=True)
class Technique:
    """Everything that frwo needs to know of an estimator to run, tune and report it.

    The estimator needs `fit(X, y)` and `predict(X)`. If they name them, both also get
    `sensitive_features` and `row_ids`, `fit` gets `demonstrations` and `demonstration_rows`, and
    `predict` and the constructor get `random_state`.

    Parameters
    ----------
    estimator : class or str
        A class with `fit` and `predict`, or its place as "module:Class".
    parameters : sequence of Parameter, optional
        Its settings.
    name : str, optional
        Its name in `ALGORITHMS` and in results. Under `TECHNIQUES`, the entry's key is the name.
    arguments : mapping, optional
        Arguments of the constructor that no setting changes.
    features : {"indicators", "table", "baseline"}, default "indicators"
        The form of `X`: complete numbers with a 0/1 column for each category, the DataFrame as it
        is, or the numbers of `BaselineEncoder`. With "baseline", a constructor that names `encoder`
        gets that encoder, and `X` is the DataFrame.
    decides_by_group : bool, default True
        Whether it may know the group when it decides. If so, the group is one of the columns of
        `X`. If not, only `fit` is given the groups, as `sensitive_features`.
    base_model : {"forest"}, optional
        A shared base model. It is passed as `estimator`, and brings its own settings.
    measure_arguments : sequence of str, optional
        Arguments that get the measures on which the run is judged, unless a setting gives others.
    needs_demonstrations : bool, default False
        Whether it cannot run without a decision-maker's decisions.
    two_groups_only : bool, default False
        Whether to skip it on a dataset with more than two groups.
    tuned_as : str, optional
        Another technique, whose tuned values it takes in place of a sweep of its own.
    cost : float, default 5
        Its rough time per row, where Post Proc takes 1. It orders the jobs and estimates the wait.

    Other Parameters
    ----------------
    pinned : mapping, optional
        Values for some of `parameters`, by key, that no config can change.
    out_of_bag : bool, default False
        Whether its training rows are scored on `decide(training_proba_, row_ids)` and not on
        `predict`, as they should be for a model that has all but memorised them.
    equal_weights_run : bool, default True
        For one that searches weights, whether it also gets a run with equal ones.
    record : str, optional
        A function, as "module:name", from the fitted estimator to a dict of further results.
    seed_name : str, optional
        The name of its random stream; by default `name`. Techniques with one name share a seed.
    sweep_name : str, optional
        The stem of its sweep file; by default `name` in lower case, with underscores.
    label, family, marker : str, optional
        For the report: a short name, the family whose colour it shares, and a matplotlib marker.
    is_control : bool, default False
        Whether the report treats it as a control rather than a rival.
    controls : sequence of str, optional
        The techniques that post-process its own base model. The report tests whether it leads them.

    Attributes
    ----------
    keys : tuple of str
        The settings that reach it. No other setting of a technique can change its results.
    defaults, space : dict
        The declared default and the search range of each setting that has one.

    Examples
    --------
    >>> tree = Technique(
    ...     "sklearn.tree:DecisionTreeClassifier",
    ...     [Parameter("TREE_DEPTH", "max_depth", "int", 5, minimum=1, search={"values": [3, 5]})],
    ... )
    >>> tree.defaults, tree.space
    ({'TREE_DEPTH': 5}, {'TREE_DEPTH': {'values': [3, 5]}})
    """

    estimator: Any
    parameters: Sequence[Parameter] = ()
    _: KW_ONLY
    name: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    features: Features = "indicators"
    decides_by_group: bool = True
    base_model: str | None = None
    measure_arguments: Sequence[str] = ()
    needs_demonstrations: bool = False
    two_groups_only: bool = False
    tuned_as: str | None = None
    cost: float = 5
    pinned: Mapping[str, Any] = field(default_factory=dict)
    out_of_bag: bool = False
    equal_weights_run: bool = True
    record: str | None = None
    seed_name: str = ""
    sweep_name: str = ""
    label: str = ""
    family: str = ""
    marker: str = ""
    is_control: bool = False
    controls: Sequence[str] = ()

    def __post_init__(self) -> None:
        checks.choice("features", self.features, get_args(Features))
        checks.positive("cost", self.cost)
        if self.base_model is not None:
            checks.choice("base_model", self.base_model, BASE_MODELS)

    @property
    def settings(self) -> dict[str, Parameter]:
        """The parameters that a config can set, by key: its own, then its base model's."""
        inherited = BASE_MODELS[self.base_model].parameters if self.base_model else ()
        return {p.key: p for p in (*self.parameters, *inherited) if p.key not in self.pinned}

    @property
    def keys(self) -> tuple[str, ...]:
        """The names of `settings`."""
        return tuple(self.settings)

    @property
    def defaults(self) -> dict[str, Any]:
        """The declared default of each setting that has one."""
        return {key: p.default for key, p in self.settings.items() if p.has_default}

    @property
    def space(self) -> dict[str, Any]:
        """The search range of each setting that has one. It is empty if `tuned_as` is set."""
        ranges = {key: p.search for key, p in self.settings.items() if p.search}
        return {} if self.tuned_as else ranges

    @property
    def sweep(self) -> str | None:
        """The stem of its sweep file, or None if it has nothing of its own to tune."""
        if self.tuned_as or not self.keys:
            return None
        return self.sweep_name or as_identifier(self.name).lower()

    @property
    def searches_weights(self) -> bool:
        """Whether it takes FRWO's weight searches and adjustments, each as a run of its own."""
        return any(parameter.kind == "searches" for parameter in self.parameters)

    def keys_of_kind(self, *kinds: str) -> list[str]:
        """List the settings of some kinds.

        Parameters
        ----------
        *kinds : str
            Values of `Parameter.kind`.

        Returns
        -------
        list of str
        """
        return [key for key, parameter in self.settings.items() if parameter.kind in kinds]

    def recipe(self, settings: Mapping[str, Any], measures: Sequence[MeasureLike]) -> Recipe:
        """Fill the declaration in for one fit.

        Parameters
        ----------
        settings : mapping
            Values by key. For a key that it lacks, the estimator's own default holds.
        measures : sequence
            The measures on which the fit is judged.

        Returns
        -------
        Recipe
            Plain data, whose `build` method gives the unfitted estimator.
        """
        arguments = {**self.arguments, **_arguments(self.parameters, {**settings, **self.pinned})}
        for argument in self.measure_arguments:
            arguments[argument] = arguments.get(argument) or list(measures)
        base_model = None
        if self.base_model:
            base = BASE_MODELS[self.base_model]
            values = _arguments(base.parameters, settings)
            base_model = Recipe(base.estimator, values, seed_name=self.base_model)
        return Recipe(
            estimator=self.estimator,
            arguments=arguments,
            seed_name=self.seed_name or self.name,
            base_model=base_model,
            features=self.features,
            decides_by_group=self.decides_by_group,
            out_of_bag=self.out_of_bag,
            record=self.record,
        )


def as_identifier(name: str) -> str:
    """Return a name with an underscore for each run of spaces and punctuation."""
    return re.sub(r"\W+", "_", name).strip("_")


def _arguments(parameters: Sequence[Parameter], settings: Mapping[str, Any]) -> dict[str, Any]:
    return {p.argument: settings[p.key] for p in parameters if p.argument and p.key in settings}
