"""The model behind a stored run. It is not stored, so it is fitted again and checked."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from frwo.classifiers.draws import id_keys
from frwo.classifiers.inputs.features import as_numbers, is_numeric
from frwo.core.arrays import Ints
from frwo.core.columns import check_paired, match_groups, one_column
from frwo.core.errors import FrwoError, InputError
from frwo.data.dataset import GROUP_COLUMN, Dataset
from frwo.data.tables import across_formats, as_code, fold
from frwo.pipeline.jobs import Job, Run
from frwo.studies.imitation.demonstrations import demonstrate
from frwo.studies.imitation.models import FittedTechnique
from frwo.studies.imitation.recipes import TuningRecipe
from frwo.studies.imitation.run import fit_on_training_split
from frwo.studies.imitation.trial import People, trial_of
from frwo.techniques.recipe import Recipe


@dataclass(frozen=True)
class FittedModel:
    """The model of one run, which decides new rows in its dataset's own columns.

    `frwo.load_fitted` returns it, once it has made that run's stored test decisions again.

    Attributes
    ----------
    technique : str
        The technique's name.
    columns : list of str
        The features that `predict` needs.
    group_names : tuple of str
        The groups, in the order of their numbers.
    estimator : object
        The fitted estimator. It takes encoded features, so decide with `predict` and not with it.
    """

    technique: str
    columns: list[Any]
    group_names: tuple[str, ...]
    estimator: Any = field(repr=False)
    _fitted: FittedTechnique = field(repr=False)
    _dataset: Dataset = field(repr=False)

    def predict(
        self, X: pd.DataFrame, *, sensitive_features: Any = None, row_ids: Any = None
    ) -> Ints:
        """Decide new rows.

        Parameters
        ----------
        X : DataFrame
            The rows, with the features that `columns` names. Other columns are ignored, and
            so are the case and the spacing of text.
        sensitive_features : array-like, optional
            Each row's group, as one of `group_names` or as its position there. A technique that
            does not decide by group, such as Rule, needs none.
        row_ids : array-like, optional
            Each row's person, on whom a randomised decision depends; by default the index of `X`.
            The run itself used each row's position in the dataset, or its person's number.

        Returns
        -------
        ndarray of int
            1 for the positive label, and 0 for the other.
        """
        features = self._encoded(X)
        check_paired(X=X, sensitive_features=sensitive_features, row_ids=row_ids)
        groups = self._group_numbers(sensitive_features, len(X))
        ids = id_keys(X.index.to_numpy() if row_ids is None else row_ids)
        n_groups = self._dataset.n_groups
        return self._fitted.decide(People(features, groups, np.arange(len(X)), ids, n_groups, None))

    def _group_numbers(self, sensitive_features: Any, n_rows: int) -> Ints:
        if sensitive_features is None:
            if self._fitted.recipe.decides_by_group:
                raise InputError(f"{self.technique} decides by group. Pass sensitive_features.")
            return np.zeros(n_rows, dtype=np.int64)
        groups = one_column(sensitive_features, "sensitive_features")
        # Groups can be named by digits, as those of a column of codes are, and then names win.
        has_digit_names = any(name.isdecimal() for name in self.group_names)
        if groups.dtype.kind in "iu" and not has_digit_names:
            return match_groups(groups, n_rows, list(range(self._dataset.n_groups)))
        spelled = _spelled_as(self.group_names, pd.Series(groups))
        return match_groups(spelled, n_rows, list(self.group_names))

    def _encoded(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return the rows' features, with numbers cut where the training rows placed the cuts."""
        if not isinstance(X, pd.DataFrame) or X.empty:
            raise InputError(f"X must be a DataFrame with rows, and the columns {self.columns}.")
        # A dataset renames a feature that is called like its group column.
        if (renamed := f"{GROUP_COLUMN} (feature)") not in X:
            X = X.rename(columns={GROUP_COLUMN: renamed})
        if missing := [name for name in self.columns if name not in X]:
            raise InputError(f"X lacks the columns {missing}. The model reads {self.columns}.")
        dataset, training = self._dataset, self._fitted.training
        rows = X[self.columns].reset_index(drop=True)
        for name in self.columns:
            if not is_numeric(dataset.features[name]):
                rows[name] = _spelled_as(dataset.features[name].dropna().unique(), rows[name])
        if not dataset.cuts:
            return rows
        cut_columns = rows[list(dataset.cuts)].apply(as_numbers)
        both = pd.concat([dataset.features[list(dataset.cuts)], cut_columns], ignore_index=True)
        indicators = replace(dataset, features=both).model_inputs(training.rows)[len(dataset) :]
        if unknown := [name for name in indicators if name not in training.features]:
            raise InputError(
                f"In some rows {' and '.join(map(str, unknown))}, which never happens in "
                f"{dataset.name}. Fill those gaps."
            )
        return rows.join(indicators.reset_index(drop=True))[list(training.features)]


def _spelled_as(categories: Iterable[Any], column: pd.Series) -> pd.Series:
    """Respell values as the dataset's categories, which the table reader has put in lower case."""

    def normal_form(value: Any) -> str:
        return across_formats(fold(as_code(str(value))))

    known = {category: normal_form(category) for category in categories}
    by_form = {form: category for category, form in known.items()}
    spellings = {
        value: value if value in known else by_form.get(normal_form(value), value)
        for value in column.dropna().unique()
    }
    return column.astype(object).map(spellings).astype("category")


def _recipe_that_ran(job: Job, stored: Run) -> Recipe:
    """Find the recipe of a stored run. Under nested tuning, it is the candidate that won."""
    planned: Recipe = job.arguments["recipe"]
    tuning: TuningRecipe | None = job.arguments.get("tuning")
    for values, recipe in tuning.candidates if tuning else ():
        if values == stored.get("tuned_values"):
            return recipe
    # If the candidates have changed since, the check of the decisions says so.
    return planned


def refit(job: Job, stored: Run) -> FittedModel:
    """Fit a stored run's model again, and check that it makes the stored test decisions.

    Parameters
    ----------
    job : Job
        The run, as its session plans it today.
    stored : mapping
        Its row of results, with the arrays.

    Raises
    ------
    FrwoError
        If the data has changed since, or any test decision differs.
    """
    dataset = job.data
    assert isinstance(dataset, Dataset)
    if dataset.checksum != stored["DATA_CHECKSUM"]:
        raise FrwoError(
            f"{dataset.name} has changed since the run {job.name}, so its model cannot be fitted "
            "again. Restore the data, or run the config again and load a model of that session."
        )
    trial = trial_of(job.settings, dataset)
    splits = demonstrate(trial, job.arguments["expert"], job.arguments["bias"])
    fitted = fit_on_training_split(_recipe_that_ran(job, stored), trial, splits["train"])
    decisions = fitted.decide(splits["test"].people)
    stored_decisions = np.unpackbits(stored["test_decisions"], count=len(decisions))
    if n_different := int((decisions != stored_decisions).sum()):
        raise FrwoError(
            f"Fitted again, the model of {job.name} decides {n_different:,} of {len(decisions):,} "
            "test rows differently, so it is not the model behind those results. The code, a "
            "library or the processor has changed, or the technique draws random numbers that do "
            "not come from random_state. Run the config again, and load a model of that session."
        )
    technique, columns = job.settings["ALGORITHM"], list(dataset.features)
    return FittedModel(technique, columns, dataset.group_names, fitted.estimator, fitted, dataset)
