"""Intervals and verdicts for one condition.

With one test set, they come from bootstraps of the people in it. The trials share those people, so
the spread between trials says nothing of that sample's luck. Each draw of a bootstrap gives the
same people the same weights in every trial and for every technique.

With several test sets, they come from the spread between those, corrected for their overlap.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from frwo.core.arrays import Floats, Ints
from frwo.core.bootstrap import Resamples, normal_interval
from frwo.core.grouping import grouped
from frwo.core.intervals import Interval
from frwo.core.overlapping import Mean
from frwo.core.seeds import stream
from frwo.measures.across_splits import SplitEstimate, losses_across_splits
from frwo.measures.bootstrap import Estimate, PairedBootstrap
from frwo.measures.catalog import DEFAULT_MARGIN, PAPER_LOSSES, find_measure
from frwo.measures.counts import losses_from_counts
from frwo.measures.resampled_dominance import ResampledSubdominance
from frwo.measures.verdict import USEFULNESS, Verdict, judge
from frwo.pipeline.jobs import Run
from frwo.report.verdict_text import verdict_sentences
from frwo.studies.imitation.conditions import (
    HEADLINE,
    Condition,
    Variant,
    find_conditions,
    repetition,
    size_ratio,
    split_of,
)

N_RESAMPLES = 200


class Inference(ABC):
    """What the test rows show about a condition's variants. `make_inference` makes one."""

    def __init__(self, condition: Condition, margin: float, variants: Sequence[Variant]) -> None:
        self.condition, self.margin = condition, margin
        self._variants = variants or [each for each in condition.variants.values() if each.runs]
        self._measures = [*condition.measures, find_measure(USEFULNESS)]

    @abstractmethod
    def loss_intervals(self, variant: Variant) -> list[Interval]:
        """Get a variant's mean loss over its runs, on each of the condition's measures."""

    @abstractmethod
    def verdict(self, variant: Variant) -> Verdict | None:
        """Get a variant's verdict. One that lacks runs has none: the rest may be its luckiest."""

    @abstractmethod
    def difference(self, first: Variant, second: Variant) -> Interval | None:
        """Estimate one variant's subdominance minus another's, over the runs that both have."""

    def verdict_sentences(self, variant: Variant) -> list[str]:
        """Give a variant's verdict and its reasons in words."""
        if verdict := self.verdict(variant):
            return verdict_sentences(verdict, "it", "the expert")
        return ["Some of its runs failed or are missing, so it gets no verdict."]


def make_inference(
    condition: Condition, margin: float = DEFAULT_MARGIN, variants: Sequence[Variant] = ()
) -> Inference:
    """Choose the method that suits a condition's number of test sets.

    `margin` is how much worse than the expert's a loss may be, and still count as no worse.
    `variants` are those that will be asked about, and by default all.
    """
    method = SeveralTestSets if condition.n_test_sets > 1 else OneTestSet
    return method(condition, margin, variants)


class SeveralTestSets(Inference):
    """Intervals from the spread between test sets. The trials on each are averaged first."""

    def loss_intervals(self, variant: Variant) -> list[Interval]:
        """See `Inference`. A variant with one test set gets intervals of no known width."""
        if len(variant.by_split) < 2:
            return [Interval(variant.loss(m), np.nan, np.nan) for m in self.condition.measures]
        losses = self._losses(variant.runs, "confusion_test")
        return [losses[measure.name].interval() for measure in self.condition.measures]

    def verdict(self, variant: Variant) -> Verdict | None:
        """See `Inference`."""
        return self._verdicts.get(variant.name)

    def difference(self, first: Variant, second: Variant) -> Interval | None:
        """See `Inference`. It is corrected for comparing one variant with all the others."""
        theirs = {repetition(run): run[HEADLINE] for run in second.runs}
        by_split = [
            [run[HEADLINE] - theirs[repetition(run)] for run in runs if repetition(run) in theirs]
            for runs in first.by_split.values()
        ]
        means = [np.mean(differences) for differences in by_split if differences]
        if len(means) < 2:
            return None
        mean = Mean.over_splits(means, size_ratio(first.first))
        return mean.interval(comparisons=len(self.condition.variants) - 1)

    @cached_property
    def _verdicts(self) -> dict[str, Verdict]:
        condition = self.condition
        expert = self._losses(condition.repetitions, "expert_confusion_test")
        return {
            each.name: judge(
                self._losses(each.runs, "confusion_test"), expert, condition.measures, self.margin
            )
            for each in self._variants
            if condition.is_complete(each)
        }

    def _losses(self, runs: Sequence[Run], column: str) -> dict[str, SplitEstimate]:
        splits = grouped(sorted(runs, key=repetition), split_of)
        counts = [np.array([run[column] for run in trials]) for trials in splits]
        return losses_across_splits(counts, self._measures, size_ratio(runs[0]), self._n_people)

    @cached_property
    def _n_people(self) -> float:
        """Count the people who were tested. Someone who is in several test sets counts once."""
        runs = self.condition.repetitions
        n_rows = len(np.unique(np.concatenate([run["test_row_ids"] for run in runs])))
        if "test_people" not in runs[0]:
            return n_rows
        # As in the bootstrap, each has as many rows as a row's person has on average.
        people = runs[0]["test_people"]
        return float(n_rows / np.bincount(people)[people].mean())


class OneTestSet(Inference):
    """Intervals from bootstraps of the people in the one test set."""

    def __init__(
        self, condition: Condition, margin: float = DEFAULT_MARGIN, variants: Sequence[Variant] = ()
    ) -> None:
        super().__init__(condition, margin, variants)
        run = condition.any_run
        # A run stores its test rows' people only if someone has two rows.
        self._people = np.asarray(run.get("test_people", np.arange(len(run["test_labels"]))))
        # Its weights are many, so it is used at once and not kept.
        bootstrap = PairedBootstrap(
            self._people, len(run["confusion_test"]), self._stream("paired bootstrap")
        )
        expert = self._mean_losses(bootstrap, condition.repetitions, is_expert=True)
        self._intervals: dict[str, list[Interval]] = {}
        self._verdicts: dict[str, Verdict] = {}
        for variant in self._variants:
            losses = self._mean_losses(bootstrap, variant.runs)
            self._intervals[variant.name] = [losses[m.name].interval() for m in condition.measures]
            if condition.is_complete(variant):
                self._verdicts[variant.name] = judge(losses, expert, condition.measures, margin)

    def loss_intervals(self, variant: Variant) -> list[Interval]:
        """See `Inference`."""
        return self._intervals[variant.name]

    def verdict(self, variant: Variant) -> Verdict | None:
        """See `Inference`."""
        return self._verdicts.get(variant.name)

    def difference(self, first: Variant, second: Variant) -> Interval | None:
        """See `Inference`. It is not corrected for the number of comparisons."""
        ours, theirs = (self.subdominance.get(each.name, {}) for each in (first, second))
        paired = [ours[trial] - theirs[trial] for trial in ours if trial in theirs]
        return normal_interval(np.mean(paired, axis=0)) if paired else None

    @cached_property
    def subdominance(self) -> dict[str, dict[int, Floats]]:
        """By variant and trial: the subdominance on the test rows, and then in each resample."""
        runs = [(each.name, run) for each in self._variants for run in each.runs]
        measures = self.condition.measures
        found: dict[str, dict[int, Floats]] = {}
        for trial in grouped(runs, lambda named: named[1]["TRIAL"]):
            _, first = trial[0]
            demonstrations = _unpacked(first, "test_demonstrations").astype(bool)
            rows = first["test_labels"], first["test_groups"], first["test_expert_decisions"]
            subdominance = ResampledSubdominance(self._resamples, demonstrations, *rows, measures)
            for name, run in trial:
                found.setdefault(name, {})[run["TRIAL"]] = subdominance.of(_unpacked(run))
        return found

    def resampled_measures(self, variant: Variant) -> dict[str, Floats]:
        """By column: a variant's mean test measure, and then the same in each resample."""
        measures, n_groups = self.condition.reported_measures, len(variant.first["confusion_test"])
        by_trial = []
        for run in variant.runs:
            cells = 4 * run["test_groups"].astype(int) + 2 * run["test_labels"] + _unpacked(run)
            counts = self._resamples.tally(cells, 4 * n_groups).reshape(-1, n_groups, 2, 2)
            by_trial.append(losses_from_counts(counts, measures))
        return {
            f"muL_test_{measure.name}": loss if measure.name in PAPER_LOSSES else 1 - loss
            for measure, loss in zip(measures, np.mean(by_trial, axis=0).T, strict=True)
        }

    @cached_property
    def _resamples(self) -> Resamples:
        return Resamples.with_replacement(self._people, N_RESAMPLES, self._stream("bootstrap"))

    def _stream(self, purpose: str) -> np.random.Generator:
        return stream(self.condition.any_run["RANDOM_SEED"], purpose, self.condition.dataset)

    def _mean_losses(
        self, bootstrap: PairedBootstrap, runs: Sequence[Run], is_expert: bool = False
    ) -> dict[str, Estimate]:
        by_trial = []
        for run in runs:
            decisions = run["test_expert_decisions"] if is_expert else _unpacked(run)
            rows = run["test_labels"], decisions, run["test_groups"]
            by_trial.append(bootstrap.losses(*rows, self._measures, is_reference=is_expert))
        return {name: Estimate.mean([trial[name] for trial in by_trial]) for name in by_trial[0]}


def resampled_figures(runs: Sequence[Run]) -> dict[str, Floats]:
    """Resample the test subdominance and the test measures of one variant. See `Study.resample`."""
    (condition,) = find_conditions(runs)
    (variant,) = condition.variants.values()
    inference = OneTestSet(condition)
    subdominance = np.mean(list(inference.subdominance[variant.name].values()), axis=0)
    return {HEADLINE: subdominance, **inference.resampled_measures(variant)}


def _unpacked(run: Run, column: str = "test_decisions") -> Ints:
    return np.unpackbits(run[column], axis=-1, count=len(run["test_labels"]))
