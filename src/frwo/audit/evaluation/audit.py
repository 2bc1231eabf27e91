"""An audit: its findings, and the fits that lead to them."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from frwo.audit.cases import Holdout, survey_weights
from frwo.audit.disparity.audit import DisparityAudit
from frwo.audit.disparity.impact import MIN_PEOPLE
from frwo.audit.evaluation.comparison import (
    ACCURACY_ONLY,
    COST_ONLY,
    FOREST,
    MODEL,
    PAST,
    Comparison,
)
from frwo.audit.evaluation.folds import N_FOLDS, Fold, check_enough_rows, draw_folds, fit_fold
from frwo.audit.evaluation.rule_facts import RuleFacts, study_rule
from frwo.audit.models.fitting import FitOptions, TableFitter
from frwo.audit.models.table_model import TableModel
from frwo.classifiers.reward_weights.classifier import FRWOClassifier
from frwo.core.arrays import Bools, Floats, Ints, distinct_rows
from frwo.core.errors import FrwoWarning, InputError, warn
from frwo.core.warning_log import recorded_warnings, repeat_warnings, warning_lines
from frwo.data.labelled import LabelledTable
from frwo.data.labelled.doubts import filled_in_outcomes
from frwo.measures.catalog import find_measures
from frwo.measures.measure import Measure
from frwo.measures.verdict import Outcome, Verdict, judge

# From so many people on, one fold may settle the verdict, and the other fits are then spared.
LARGE_TABLE = 100_000


@dataclass(frozen=True)
class GroupLottery:
    """How many of a group's rows a draw decides, and the range of their favourable chance."""

    group: str
    rows: int
    drawn: int
    least: float | None
    most: float | None


@dataclass(frozen=True)
class Audit:
    """A table's past decisions, and perhaps a model, measured on the same rows.

    Each figure is computed when it is first asked for.

    Attributes
    ----------
    table : LabelledTable
    options : FitOptions
    people : numpy.ndarray
        Each row's person, numbered from 0.
    model : TableModel or None
        The model to save. Without one, the past decisions are judged alone.
    folds : sequence of Fold
        The rows that were judged, each with the decision of a fit that never saw it.
    chances : numpy.ndarray or None
        Each row's chance of a 1 under the model to save.
    holdout : Holdout or None
        The test rows, if the user named them.
    rule_facts : RuleFacts or None
        What the model rests on, if it is a rule.
    past : DisparityAudit or None
        What `frwo-audit` finds in the table's past decisions, if it has those and groups.
    """

    table: LabelledTable
    options: FitOptions
    people: Ints
    model: TableModel | None = None
    folds: Sequence[Fold] = ()
    chances: Floats | None = None
    holdout: Holdout | None = None
    rule_facts: RuleFacts | None = None
    past: DisparityAudit | None = None

    @cached_property
    def rows(self) -> Bools:
        """A mask of the rows that every figure is on."""
        masks = [fold.rows for fold in self.folds] or [np.ones(len(self.table), dtype=bool)]
        return np.asarray(np.any(masks, axis=0))

    @property
    def is_cross_fitted(self) -> bool:
        """Whether the saved model learned from every row, rather than all but one fold."""
        return len(self.folds) > 1

    @property
    def training_rows(self) -> Bools:
        """A mask of the rows that the saved model learned from."""
        return self.table.seen if self.is_cross_fitted else self.table.seen & ~self.rows

    @property
    def plain(self) -> str:
        """The decider that shows what a fit with no regard to fairness does."""
        if not (self.model and self.model.rule):
            return FOREST
        return COST_ONLY if self.options.rule.costs else ACCURACY_ONLY

    @cached_property
    def weights(self) -> Floats | None:
        """The weights of the rows that were judged, scaled to a mean of 1."""
        weights = survey_weights(self.table)
        return None if weights is None else weights[self.rows] / weights[self.rows].mean()

    @property
    def limits(self) -> dict[Measure, float]:
        """The most that the rule's loss may be on each measure that has a limit."""
        limits = (self.model and self.model.rule and self.model.rule.limits) or {}
        return dict(zip(find_measures(limits), limits.values(), strict=True))

    @cached_property
    def group_rows(self) -> Ints:
        """How many rows of each group were judged."""
        groups = self.table.groups
        return np.bincount(groups.of_row[self.rows], minlength=len(groups.names))

    @cached_property
    def group_people(self) -> Ints:
        """How many people of each group were judged."""
        groups = self.table.groups.of_row[self.rows]
        first, _ = distinct_rows(groups, self.people[self.rows])
        return np.bincount(groups[first], minlength=len(self.table.groups.names))

    @property
    def is_shown(self) -> Bools:
        """A mask of the groups that have enough people judged for their own rates to be shown."""
        return np.asarray(self.group_people >= MIN_PEOPLE)

    @property
    def reward_weights(self) -> dict[Measure, float]:
        """The weight of each of FRWO's rewards. It is empty for any other technique."""
        classifier = self.model.classifier if self.model else None
        if not isinstance(classifier, FRWOClassifier):
            return {}
        rewards = find_measures(classifier.objectives)
        return dict(zip(rewards, classifier.weights_.tolist(), strict=True))

    @cached_property
    def lottery(self) -> list[GroupLottery]:
        """Who gets a random decision from the saved model, by group. It is empty if nobody does."""
        if self.model is None or self.chances is None:
            return []
        is_drawn, groups, found = self.model.is_random(self.chances), self.table.groups, []
        chances = self.chances if self.table.favourable else 1 - self.chances
        for number, name in enumerate(groups.names if is_drawn.any() else ()):
            rows = groups.of_row == number
            own = chances[rows & is_drawn].tolist()
            ends = min(own, default=None), max(own, default=None)
            found.append(GroupLottery(name, int(rows.sum()), len(own), *ends))
        return found

    @cached_property
    def decisions(self) -> dict[str, Ints]:
        """By decider, the decisions on those rows, in the order of the table."""
        past, folds = self.table.decisions, self.folds
        found = {} if past is None else {PAST: past[self.rows]}
        if folds:
            order = np.argsort(np.concatenate([np.flatnonzero(fold.rows) for fold in folds]))
            found[MODEL] = np.concatenate([fold.decisions for fold in folds])[order].astype(int)
            found[self.plain] = np.concatenate([fold.plain_decisions for fold in folds])[order]
        return found

    @cached_property
    def comparison(self) -> Comparison:
        """The counts and losses of the past decisions, the model and the plain one."""
        groups, rows, options = self.table.groups, self.rows, self.options
        refits = np.array([fold.whole_table_counts for fold in self.folds]) if self.folds else None
        cases = (self.table.y[rows], groups.of_row[rows], len(groups.names), self.decisions)
        return Comparison(
            *cases,
            options.measures,
            options.seed,
            self.people[rows],
            refits,
            weights=self.weights,
            has_unknown=groups.unknown is not None,
            also=[*self.limits],
        )

    @cached_property
    def frontier_counts(self) -> dict[str, Floats]:
        """By gap, the confusion counts of each rule that trades that gap against errors."""
        gaps = self.folds[0].frontier_counts if self.folds else {}
        totals = {
            gap: np.sum([fold.frontier_counts[gap] for fold in self.folds], 0) for gap in gaps
        }
        # The folds weigh a row against the whole table, and the page against the rows judged.
        return {gap: self.rows.sum() * counts / counts[0].sum() for gap, counts in totals.items()}

    @cached_property
    def frontiers(self) -> dict[str, Floats]:
        """By gap, the losses of those rules, as an array of (gap, error)."""
        loss_of, measures = self.comparison.loss_of, self.comparison.measures
        return {
            gap: np.column_stack([loss_of(counts, measures[gap]), loss_of(counts, "Acc")])
            for gap, counts in self.frontier_counts.items()
        }

    @cached_property
    def verdict(self) -> Verdict | None:
        """The model against the past decisions, if there are both and every outcome is known."""
        table = self.table
        if self.model is None or table.decisions is None:
            return None
        if not table.seen.all() or filled_in_outcomes(table):
            return None
        losses = self.comparison.losses
        return judge(losses[MODEL], losses[PAST], self.options.measures, self.options.margin)

    @property
    def outcome(self) -> Outcome:
        """The verdict in a word or two. It is "cannot tell" where there is no verdict."""
        return self.verdict.outcome if self.verdict else "cannot tell"


def run_audit(
    table: LabelledTable,
    options: FitOptions,
    say: Callable[[str], None] = lambda line: None,
    holdout: Holdout | None = None,
) -> Audit:
    """Fit a model, and judge it on the rows of the `holdout`, or else by cross-fitting.

    Where outcomes are unseen, nothing is fitted unless the options ask for it. `say` is called with
    a line of progress before each fit.
    """
    fitter = TableFitter(table, options)
    if not table.seen.all() and not options.labelled_only:
        return Audit(table, options, fitter.people)
    audit = _cross_fit(fitter, say) if holdout is None else _fit_without(fitter, holdout, say)
    if not (audit.model and audit.model.rule and audit.chances is not None):
        return audit
    say("Fitting it with another seed, and looking for proxies...")
    facts = study_rule(fitter, audit.model.rule, audit.training_rows, audit.chances)
    return replace(audit, rule_facts=facts)


def _fit_without(fitter: TableFitter, holdout: Holdout, say: Callable[[str], None]) -> Audit:
    """Fit once, so that the model that is judged is the very one that is saved."""
    table, rows = fitter.table, holdout.rows
    check_enough_rows(table, [rows])
    if len(np.unique(table.y[rows & table.seen])) < 2:
        raise InputError(f"The rows {holdout.origin} must have both outcomes to judge a model.")
    fitted_groups = table.groups.of_row[table.seen & ~rows]
    if len(absent := np.setdiff1d(np.arange(table.groups.n_known), fitted_groups)):
        raise InputError(
            f"The group {table.groups.names[absent[0]]!r} has outcomes only in the rows "
            f"{holdout.origin}, so no model can be fitted for it. Merge it with another group."
        )
    if n_shared := len(np.intersect1d(fitter.people[rows], fitter.people[~rows])):
        warn(
            f"{n_shared:,} people of the test rows are also in the rows that the model learned "
            "from. It may look better on them than it will on strangers."
        )
    say(f"Fitting {fitter.options.technique.name} without the rows {holdout.origin}...")
    fold, model, chances = fit_fold(fitter, rows)
    return Audit(table, fitter.options, fitter.people, model, [fold], chances, holdout)


def _cross_fit(fitter: TableFitter, say: Callable[[str], None]) -> Audit:
    """Cross-fit the model to judge it, and then fit it on every row.

    On a large table where the first fold settles the verdict, that fold's fit is the model.
    """
    table, options, folds = fitter.table, fitter.options, []
    fold_of_row = draw_folds(table, fitter.people, options.seed)
    is_large = len(np.unique(fitter.people[table.seen])) >= LARGE_TABLE
    fold_warnings: list[warnings.WarningMessage] = []
    for number in range(N_FOLDS):
        say(f"Fitting {options.technique.name} for test {number + 1} of {N_FOLDS}...")
        with warnings.catch_warnings(record=True, action="always") as caught:
            fold, model, chances = fit_fold(fitter, fold_of_row == number)
        folds.append(fold)
        fold_warnings += caught
        if number == 0 and is_large:
            audit = Audit(table, options, fitter.people, model, [fold], chances)
            if _is_settled(audit):
                repeat_warnings(caught)
                return audit
    say(f"Fitting {options.technique.name} on every row...")
    with recorded_warnings() as caught:
        model = fitter.fit(table.seen)
        _, chances = fitter.decide(model)
    if model.rule:
        # A rule warns of its own losses, and the page gives those of all the folds together.
        fold_warnings = [each for each in fold_warnings if each.category is not FrwoWarning]
    for line in warning_lines(fold_warnings):
        if line not in warning_lines(caught):
            warn(f"In a fit that served only to judge the model: {line}")
    return Audit(table, options, fitter.people, model, folds, chances)


def _is_settled(audit: Audit) -> bool:
    """Tell whether there is a verdict, or intervals so narrow that more rows would add little."""
    if audit.outcome != "cannot tell":
        return True
    losses = [audit.comparison.loss(MODEL, name) for name in audit.comparison.judged]
    if audit.verdict:
        losses = list(audit.verdict.differences.values())
    return all(loss.high - loss.low <= 2 * audit.options.margin for loss in losses)
