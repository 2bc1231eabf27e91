"""A rule that an organisation can deploy, as an estimator: one score and one cut-off."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from frwo.classifiers.base import Rows, requested
from frwo.classifiers.base_models.scoring import check_base_model
from frwo.classifiers.inputs.features import feature_table
from frwo.classifiers.rule.doubts import other_doubts, unmet_limits
from frwo.classifiers.rule.fitting import Fit, HeldOut, fit_rule
from frwo.classifiers.rule.frontier import search_frontier, trace_frontier
from frwo.classifiers.rule.goal import Goal
from frwo.classifiers.rule.noise import Noise, losses
from frwo.classifiers.rule.reading import SampleReader
from frwo.classifiers.rule.reasons import NEGLIGIBLE, name_reasons
from frwo.classifiers.rule.sample import (
    Sample,
    read_groups,
)
from frwo.core import checks, columns
from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.errors import InputError, warn
from frwo.measures.catalog import find_measure
from frwo.measures.measure import Measure, MeasureLike

# Each column's importance is measured on about so many rows at most.
_ROWS_FOR_IMPORTANCE = 10_000


class RuleClassifier(SampleReader):
    """A fair decision rule that is one score of the features and one cut-off.

    It draws nothing at random, and by default it reads groups only while fitting. So the same
    person always gets the same decision, and `reasons` says why. It can still lean on features that
    go with the group. The positive label is the one that sorts last.

    What it aims for depends on what is given, and is always sought within `limits`:

    - with past decisions, the best worst margin over them on the `measures`, each margin counted in
      that measure's standard errors;
    - otherwise, with `limits` or `costs`, the lowest error or cost;
    - with none of these, the lowest sum of the losses on the `measures`.

    Parameters
    ----------
    estimator : classifier, optional
        The base model, which learns the chance of the positive label. The default is gradient
        boosting. It serves only in fitting: the saved score imitates it, with a linear function if
        its log odds are linear in the columns, and otherwise with a sum of small trees.
    group_use : {"training", "decision"}, default "training"
        With "decision", each group gets a cut-off of its own, and deciding needs the groups.
    limits : mapping from a name or a Measure to a number, optional
        The most that each loss may be. ``{"DemPar": 0.02, "ImpactRatio": 0.2}`` holds the gap in
        selection rates to 0.02, and their ratio to four fifths. ``{}`` asks for the lowest error.
    measures : list of names or of Measure, optional
        What the rule is judged on. The default is Acc, AccPar, DemPar, EqOpp and TNRPar.
    costs : mapping or pair, optional
        The costs of a false positive and of a false negative, as ``{"fp": 1, "fn": 5}`` or
        ``(1, 5)``. Against past decisions, the mean cost takes the place of the error rate.
    selection_rate : float or "past", optional
        The share of the rows to decide positive. "past" is the past decisions' own share.
    random_state : int, default 0
        The seed of the fit.

    Attributes
    ----------
    threshold_ : float or dict
        The cut-off on the score, which is 0 for the average training row. With "decision", it maps
        each group to its cut-off, and None to that of rows whose group is unknown.
    limits_met_ : bool
        Whether held-out rows show every limit to be met, each with 95% confidence. If they do not,
        `fit` warns, and the rule is the nearest that was found.
    held_out_losses_, upper_bounds_ : dict of str to float
        The loss on held-out rows for Acc and each measure and limit, and each limit's upper bound.
        With fewer than 60 people no rows are held out, and these describe the training rows.
    feature_importances_ : ndarray of shape (n_features,)
        Each column's share of the mean absolute contribution to the score.
    mean_reasons_ : ndarray of shape (2, n_features)
        The mean of `reasons` over the training rows that get each decision.
    groups_ : list
        The groups, in sorted order.

    References
    ----------
    Menon and Williamson, "The cost of fairness in binary classification", FAT* 2018, show that the
    best rule that does not read the group is a cut on the chances of the label and of the group.

    Examples
    --------
    >>> import frwo
    >>> adult = frwo.read_packaged("adult")
    >>> X, y, sex = adult.drop(columns=["over_50k", "sex"]), adult["over_50k"], adult["sex"]
    >>> rule = frwo.RuleClassifier(limits={"DemPar": 0.02}).fit(X, y, sensitive_features=sex)
    >>> rule.limits_met_
    True
    >>> scores = rule.reasons(X).sum(axis=1)
    >>> bool(((scores > rule.threshold_) == rule.predict(X)).all())
    True
    """

    __metadata_request__fit = requested("row_ids", "demonstrations")
    __metadata_request__decision_function = requested()

    def __init__(
        self,
        estimator: Any = None,
        *,
        group_use: Literal["training", "decision"] = "training",
        limits: Mapping[Any, float] | None = None,
        measures: Sequence[MeasureLike] | None = None,
        costs: Mapping[str, float] | Sequence[float] | None = None,
        selection_rate: float | Literal["past"] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.group_use = group_use
        self.limits = limits
        self.measures = measures
        self.costs = costs
        self.selection_rate = selection_rate
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        demonstrations: Any = None,
        sample_weight: Any = None,
        row_ids: Any = None,
    ) -> Self:
        """Learn the score, and set its cut-off on held-out rows.

        Parameters
        ----------
        X : table or array of shape (n_rows, n_features)
            The features, which may hold text and missing values.
        y : array-like of shape (n_rows,)
            The true outcomes, which take two values.
        sensitive_features : array-like or table, optional
            Each row's group. Several columns give their intersections. A row whose group is missing
            counts in the error, and in no gap.
        demonstrations : array-like of shape (n_rows,), optional
            Each row's past decision, as one of the labels.
        sample_weight : array-like of shape (n_rows,), optional
            How much each row counts. Only the proportions matter.
        row_ids : array-like of shape (n_rows,), optional
            Each row's person. Rows with equal ids stay on one side of every inner split, and count
            as one person in the noise.

        Returns
        -------
        RuleClassifier
            This model.
        """
        checks.choice("group_use", self.group_use, ("training", "decision"))
        if self.estimator is not None:
            check_base_model(self.estimator)
        sample = self._read_sample(X, y, sensitive_features, row_ids, demonstrations, sample_weight)
        if self.group_use == "training":
            self._blank_group_columns(sample)
        is_tiny = sample.outcomes.is_tiny
        if is_tiny:
            sample = sample.with_equal_rows_merged()
        goal = Goal.read(
            self.limits, self.measures, self.costs, self.selection_rate, sample.outcomes
        )

        fit = fit_rule(sample, self._learner(sample), goal, self.group_use == "decision")
        self._keep(fit, sample)

        unmet = unmet_limits(fit.held_out, self.groups_, is_tiny)
        self.limits_met_ = not unmet
        decisions = self._margins(Rows(sample.x, sample.outcomes.groups)) > 0
        for doubt in unmet + other_doubts(fit, sample.outcomes.counts(decisions), self.groups_):
            warn(doubt)
        return self

    def decision_function(self, X: Any, *, sensitive_features: Any = None) -> Floats:
        """Give each row's score less its cut-off. The decision is positive where that is above 0.

        Parameters
        ----------
        X : table or array of shape (n_rows, n_features)
            The rows to decide.
        sensitive_features : array-like, optional
            Each row's group. It is read only if the rule was fitted with ``group_use="decision"``.

        Returns
        -------
        ndarray of shape (n_rows,)
        """
        return self._margins(self._read_new_rows(X, sensitive_features))

    def reasons(self, X: Any) -> pd.DataFrame:
        """Split each row's score into the contribution of each column.

        Parameters
        ----------
        X : table or array of shape (n_rows, n_features)
            The rows to explain.

        Returns
        -------
        DataFrame of shape (n_rows, n_features)
            It has the columns and the index of X. A row adds up to its score, which is
            `decision_function` plus the cut-off. A negative entry pushes toward the first label.
        """
        contributions = self.score_.contributions(self._read_features(X))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(contributions, index, self._column_names())

    def main_reasons(self, X: Any, count: int = 3, *, toward: Any = None) -> pd.DataFrame:
        """Name the columns that most pushed each row toward the unfavourable decision.

        Parameters
        ----------
        X : table or array of shape (n_rows, n_features)
            The rows to explain.
        count : int, default 3
            The most reasons to give for a row.
        toward : label, optional
            The unfavourable decision. By default it is the label that sorts first.

        Returns
        -------
        DataFrame of shape (n_rows, count)
            Phrases such as "income = 1200" and "town is missing", strongest first, in the columns
            "reason_1" and on. A row with fewer such reasons ends in empty text. `pushes` says how
            they are ranked.
        """
        checks.count("count", count)
        pushes = self.pushes(X, toward=toward)
        return name_reasons(feature_table(X), pushes.to_numpy(), list(pushes.columns), count)

    def pushes(self, X: Any, *, toward: Any = None) -> pd.DataFrame:
        """Measure how far each column pushed each row toward the unfavourable decision.

        The pushes are the `reasons`, which set a row against the average training row. Where few
        are accepted, a row can be refused although no column is below that average. Such a row is
        set against the average row that got the favourable decision, so that every refusal has a
        reason.

        Parameters
        ----------
        X, toward
            As in `main_reasons`.

        Returns
        -------
        DataFrame of shape (n_rows, n_features)
            It has the columns and the index of X. A positive entry counts against the row.
        """
        contributions = self.reasons(X)
        labels = columns.plain_values(self.classes_)
        checks.require("toward", toward, toward is None or toward in labels, f"one of {labels}")
        sign, favoured = (1, 0) if toward == labels[1] else (-1, 1)
        pushes = sign * contributions.to_numpy()
        cuts = self.threshold_.values() if isinstance(self.threshold_, dict) else [self.threshold_]
        may_be_refused = pushes.sum(axis=1) >= min(sign * cut for cut in cuts)
        pushes[may_be_refused & (pushes <= NEGLIGIBLE).all(axis=1)] -= (
            sign * self.mean_reasons_[favoured]
        )
        return pd.DataFrame(pushes, contributions.index, contributions.columns)

    def frontier(self, measure: MeasureLike = "DemPar", n_points: int = 10) -> pd.DataFrame:
        """Trace the least error at each level of a disparity, on the fit's own held-out rows.

        No model is fitted again. The rules keep the `costs` and the `selection_rate`, and have no
        other limit. A saved rule holds no rows, so call this before saving.

        Parameters
        ----------
        measure : str or Measure, default "DemPar"
            The disparity, or any other measure.
        n_points : int, default 10
            How many limits to try, from the loss of the most accurate rule down to nearly 0.

        Returns
        -------
        DataFrame
            One line for each rule that no other beats on both, and one for this rule, by falling
            "loss" on the measure. The other columns are "error", "cost" (with the costs scaled to a
            mean of 1), "selection_rate", "changed" (the share of rows that are decided otherwise
            than by this rule) and "chosen" (whether it is this rule).
        """
        checks.whole("n_points", n_points, 2)
        return trace_frontier(*self._held_out_and_measure(measure), n_points, self.seed_)

    def predict_frontier(
        self,
        X: Any,
        measure: MeasureLike = "DemPar",
        n_points: int = 10,
        *,
        sensitive_features: Any = None,
    ) -> Bools:
        """Decide new rows by each rule that `frontier` tries, so that they can be judged fairly.

        Parameters
        ----------
        X, sensitive_features
            As in `decision_function`.
        measure, n_points
            As in `frontier`.

        Returns
        -------
        ndarray of shape (n_rows, n_points)
            Whether each rule selects each row. The first rule is fitted for accuracy alone, and
            each further one has a tighter limit on the measure.
        """
        held_out, found = self._held_out_and_measure(measure)
        choices = search_frontier(held_out, found, checks.count("n_points", n_points), self.seed_)
        rows = self._read_new_rows(X, sensitive_features)
        terms = held_out.family.terms(rows.x, rows.groups)
        return np.column_stack([held_out.for_new_rows(each).selects(terms) for each in choices])

    def _held_out_and_measure(self, measure: MeasureLike) -> tuple[HeldOut, Measure]:
        check_is_fitted(self)
        if not hasattr(self, "held_out_"):
            raise InputError("A saved rule holds no rows. Trace the frontier of one that you fit.")
        declared = {each.name: each for each in self.held_out_.goal.reported}
        return self.held_out_, find_measure(measure, declared)

    def _keep(self, fit: Fit, sample: Sample) -> None:
        """Set the fitted attributes. `held_out_` has a line for each row, and is never saved."""
        self.score_, self.held_out_ = fit.score, fit.held_out
        self.threshold_: float | dict[Any, float] = float(fit.cuts[0])
        if self.group_use == "decision":
            self.threshold_ = dict(zip([*self.groups_, None], fit.cuts.tolist(), strict=True))
        counts, measures = fit.held_out.counts, fit.held_out.goal.reported
        noise, values = Noise.of(fit.held_out.outcomes), losses(counts, measures, "nan")
        self.held_out_losses_ = dict(zip(map(str, measures), values.tolist(), strict=True))
        self.upper_bounds_ = {
            measure.name: float(np.maximum(value, noise.upper_bound(counts, measure)))
            for measure, value in zip(measures, values, strict=True)
            if measure.name in map(str, fit.held_out.goal.limits)
        }
        some = slice(None, None, 1 + len(sample.x) // _ROWS_FOR_IMPORTANCE)
        weights, reasons = sample.outcomes.weights[some], fit.score.contributions(sample.x[some])
        sizes = weights @ np.abs(reasons)
        self.feature_importances_ = sizes / (sizes.sum() or 1.0)
        is_selected = reasons.sum(axis=1) > fit.cuts[sample.outcomes.groups[some]]
        by_decision = weights * np.array([~is_selected, is_selected])
        totals = by_decision.sum(axis=1, keepdims=True)
        self.mean_reasons_ = by_decision @ reasons / np.where(totals > 0, totals, 1)

    def _read_features(self, X: Any) -> Floats:
        return super()._read_new_rows(X, None).x

    def _read_new_rows(self, X: Any, sensitive_features: Any) -> Rows:
        rows = super()._read_new_rows(X, sensitive_features)
        if not isinstance(self.threshold_, dict):
            return rows
        return replace(rows, groups=self._match_groups(sensitive_features, len(rows.x)))

    def _match_groups(self, sensitive_features: Any, n_rows: int) -> Ints:
        """Return each row's position in `groups_`, or the position after them if it is unknown."""
        if sensitive_features is None:
            return columns.match_groups(None, n_rows, self.groups_)
        groups, names = read_groups(sensitive_features, n_rows)
        is_known = groups < len(names)
        matched = np.full(n_rows, len(self.groups_))
        if names:
            known = columns.as_frame(sensitive_features).loc[is_known]
            matched[is_known] = columns.match_groups(known, len(known), self.groups_)
        return matched

    def _margins(self, rows: Rows) -> Floats:
        scores = self.score_.scores(rows.x)[:, 0]
        if isinstance(self.threshold_, dict):
            return np.asarray(scores - np.array(list(self.threshold_.values()))[rows.groups])
        return scores - self.threshold_

    def _positive_proba(self, rows: Rows) -> Floats:
        return (self._margins(rows) > 0).astype(float)
