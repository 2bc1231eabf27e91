"""Demonstrations: a decision-maker's decisions on subsets of the rows, which a model must beat."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from frwo.classifiers.base import FairClassifier, TrainingRows, requested
from frwo.core import checks
from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.columns import positives
from frwo.core.errors import InputError, warn
from frwo.core.seeds import stream
from frwo.data.splits import random_halves
from frwo.measures.catalog import DEFAULT_MEASURES
from frwo.measures.counts import confusion_counts, losses_from_counts
from frwo.measures.measure import MeasureLike


@dataclass(frozen=True)
class Demonstrations:
    """A decision-maker's record on several subsets of the training rows.

    Attributes
    ----------
    rows : ndarray of bool, of shape (n_demonstrations, n_rows)
        The rows in each demonstration.
    counts : ndarray of shape (n_demonstrations, n_groups, 2, 2)
        The decision-maker's confusion counts on them.
    decisions : ndarray of shape (n_rows,)
        Its 0/1 decision on each row.
    """

    rows: Bools
    counts: Floats
    decisions: Ints

    def losses(self, measures: Sequence[MeasureLike]) -> Floats:
        """Return the decision-maker's loss on each demonstration and measure."""
        losses = losses_from_counts(self.counts, measures, "skip")
        dropped = [str(m) for m, d in zip(measures, losses.T, strict=True) if np.isnan(d).any()]
        if dropped:
            warn(f"Subdominance leaves out {', '.join(dropped)} where a group lacks the rate.")
        return losses


@dataclass(eq=False, repr=False, kw_only=True)
class ImitatingClassifier(FairClassifier):
    """The base class of the classifiers that try to beat past decisions.

    A subclass writes `_fit`. `FRWOClassifier` describes the parameters.
    """

    measures: Sequence[MeasureLike] = DEFAULT_MEASURES
    lamda: float = 1e-3
    n_restarts: int = 3
    n_demonstrations: int = 50

    __metadata_request__fit = requested("row_ids", "demonstrations")

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        demonstrations: Any = None,
        demonstration_rows: Any = None,
        row_ids: Any = None,
    ) -> Self:
        """Learn from the outcomes, and from the past decisions that the model should beat.

        Parameters
        ----------
        X : table or array of shape (n_rows, n_features)
            The features. The class says whether they may hold text and missing values.
        y : array-like of shape (n_rows,)
            The true outcomes, which take two values.
        sensitive_features : array-like or table, optional
            Each row's group. Several columns give their intersections.
        demonstrations : array-like of shape (n_rows,), optional
            Each row's past decision. Without them, FRWO uses its `weights` and does not search,
            and Superhuman Fairness warns and keeps its supervised start.
        demonstration_rows : array-like of bool, of shape (n_demonstrations, n_rows), optional
            The rows in each demonstration. By default they are random halves.
        row_ids : array-like of shape (n_rows,), optional
            Each row's person. Rows with equal ids stay on one side of every inner split.

        Returns
        -------
        estimator
            This model.
        """
        checks.attributes(self, n_restarts=checks.count, lamda=checks.non_negative)
        past = demonstrations
        train = self._read_training_rows(X, y, sensitive_features, row_ids, demonstrations=past)
        self._fit(train, None if past is None else self._read_past(train, past, demonstration_rows))
        return self

    def _fit(self, train: TrainingRows, demos: Demonstrations | None) -> None:
        raise NotImplementedError

    def _read_past(self, train: TrainingRows, decisions: Any, rows: Any) -> Demonstrations:
        """Check the past decisions, and count them on each of `rows`, or on random halves."""
        decided = positives(decisions, "demonstrations", self.classes_, self.pos_label_).astype(int)
        if rows is None:
            count = checks.count("n_demonstrations", self.n_demonstrations)
            rng = stream(self.seed_, "demonstrations")
            rows = random_halves(len(decided), count, rng, train.people)
        rows = np.asarray(rows)
        well_formed = rows.dtype == bool and rows.ndim == 2 and rows.shape[1] == len(decided)
        if not (well_formed and len(rows) and rows.any(axis=1).all()):
            raise InputError(
                f"demonstration_rows must be a boolean mask over the {len(decided)} rows for each "
                f"demonstration, none empty; it is {rows.dtype} of shape {rows.shape}."
            )
        counts = confusion_counts(train.y, decided, train.groups, train.n_groups, rows)
        return Demonstrations(rows, counts, decided)
