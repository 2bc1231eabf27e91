"""The steps from training rows to one score and its cut-offs."""

from dataclasses import dataclass, replace

import numpy as np

from frwo.classifiers.rule.base_fit import label_models, pool_common_rows
from frwo.classifiers.rule.chances import Learner, components
from frwo.classifiers.rule.goal import Goal
from frwo.classifiers.rule.linear_score import LinearScore, log_odds
from frwo.classifiers.rule.sample import Outcomes, Sample, Split, draw_splits
from frwo.classifiers.rule.search import Choice, Search, cut_at_share
from frwo.classifiers.rule.tree_score import TreeScore
from frwo.core.arrays import Floats, Ints
from frwo.core.machine import one_openmp_thread
from frwo.core.reuse import shared
from frwo.core.seeds import derive_seed, stream

Score = TreeScore | LinearScore

# The search leaves out smaller groups, since their rates would steer it by luck.
FEWEST_IN_GROUP = 10
# So many rows, over all splits, are enough to imitate the models on, and to find the rough weights
# that guide the trees.
_MOST_TO_IMITATE, _MOST_FOR_ROUGH_SEARCH = 30_000, 9_000
_WIDEST_LINEAR = 2_000


@dataclass(frozen=True)
class Family:
    """All the rules that a fit could have chosen. A `Choice` picks one of them.

    Attributes
    ----------
    scores : TreeScore or LinearScore
        One score for each component.
    group_terms : ndarray of shape (n_groups + 1, n_terms)
        The further terms that each group has, if groups get cut-offs of their own.
    """

    scores: Score
    group_terms: Floats

    def terms(self, x: Floats, groups: Ints) -> Floats:
        """Return the terms that a choice's weights apply to, for any rows."""
        return np.hstack([self.scores.scores(x), self.group_terms[groups]])


@dataclass(frozen=True)
class HeldOut:
    """The rows on which a rule was chosen, each scored without its own person.

    Attributes
    ----------
    components : ndarray of shape (n_rows, n_components)
        The terms of their scores.
    outcomes, searched : Outcomes
        Their outcomes, and the same with the smallest groups counted as unknown.
    goal, choice
        What the rule was fitted for, and the weights and cut-off that it got.
    family : Family
        What would apply another choice to new rows.
    pooled_components : ndarray of shape (n_rows, n_components)
        The same rows' terms under `family`. They differ from `components` after cross-fitting.
    """

    components: Floats
    outcomes: Outcomes
    searched: Outcomes
    goal: Goal
    choice: Choice
    family: Family
    pooled_components: Floats

    def for_new_rows(self, choice: Choice) -> Choice:
        """Move a cut-off so that the mean of the folds' scores selects the goal's share too.

        That mean is spread a little differently from each of them.
        """
        if self.goal.selection_rate is None or self.pooled_components is self.components:
            return choice
        scores = self.pooled_components @ choice.weights
        return replace(
            choice, cut=cut_at_share(scores, self.outcomes.weights, self.goal.selection_rate)
        )

    @property
    def counts(self) -> Floats:
        """The rule's confusion counts on these rows."""
        return self.outcomes.counts(self.choice.selects(self.components))


@dataclass(frozen=True)
class Fit:
    """A fitted rule.

    Attributes
    ----------
    score : TreeScore or LinearScore
    cuts : ndarray of shape (n_groups + 1,)
        The cut-off of each group, and last of an unknown one. They differ only by request.
    held_out : HeldOut
    fidelity : float
        The share of the variance in the base model's chances that the kind of score can reproduce.
    """

    score: Score
    cuts: Floats
    held_out: HeldOut
    fidelity: float


@one_openmp_thread()
def fit_rule(sample: Sample, learner: Learner, goal: Goal, by_group: bool) -> Fit:
    """Fit a rule, with a cut-off for each group if `by_group`. A tiny table holds no rows out."""
    is_tiny = sample.outcomes.is_tiny
    splits = draw_splits(sample.outcomes, learner.seed, bool(goal.limits))
    held_rows = np.concatenate([split.held_out for split in splits])
    outcomes = sample.outcomes.take(held_rows)
    searched = outcomes if is_tiny else _without_small_groups(outcomes)
    contrasted = _contrasted_groups(searched)

    modelled = contrasted[:0] if by_group else contrasted
    scores, fidelity = _imitate_models(sample, splits, learner, goal, modelled, is_tiny)
    pooled = type(scores[0]).mean(scores)  # type: ignore[arg-type]
    terms = np.vstack(
        [
            score.scores(sample.x[split.held_out])
            for score, split in zip(scores, splits, strict=True)
        ]
    )
    if len(splits) > 1:
        pool_common_rows(terms, sample.x[held_rows], outcomes.people, pooled.scores)
    n_terms, belongs = terms.shape[1], np.zeros((outcomes.n_groups + 1, 0))
    if by_group:
        # A group's cut-off is a weight on belonging to it. Centring leaves the common cut-off for
        # the rows whose group is unknown.
        shares = np.bincount(searched.groups, minlength=searched.n_groups)[contrasted] / len(terms)
        belongs = np.eye(searched.n_groups + 1)[:, contrasted] - shares
        belongs[np.setdiff1d(np.arange(len(belongs)), searched.groups)] = belongs[-1] = 0
        terms = np.hstack([terms, belongs[outcomes.groups]])

    choice = Search(terms, searched, goal).run(derive_seed(learner.seed, "search"))
    family, pooled_terms = Family(pooled, belongs), terms
    if len(splits) > 1:
        pooled_terms = family.terms(sample.x[held_rows], outcomes.groups)
    held_out = HeldOut(terms, outcomes, searched, goal, choice, family, pooled_terms)
    cuts = held_out.for_new_rows(choice).cut - belongs @ choice.weights[n_terms:]
    return Fit(pooled.combined(choice.weights[:n_terms]), cuts, held_out, fidelity)


def _without_small_groups(outcomes: Outcomes) -> Outcomes:
    is_small = np.append(outcomes.people_by_group() < FEWEST_IN_GROUP, True)
    groups = np.where(is_small[outcomes.groups], outcomes.n_groups, outcomes.groups)
    return replace(outcomes, groups=groups)


def _contrasted_groups(outcomes: Outcomes) -> Ints:
    """List the groups that get weights of their own: all but the largest, which is the baseline."""
    sizes = np.bincount(outcomes.groups, minlength=outcomes.n_groups + 1)[:-1]
    return np.setdiff1d(np.flatnonzero(sizes), sizes.argmax())


@dataclass(frozen=True)
class _Components:
    """One split's components, on some rows that its models learned from and some held-out ones."""

    rows: Ints
    terms: Floats
    rough_rows: Ints
    rough_terms: Floats


def _fit_components(
    sample: Sample, splits: list[Split], learner: Learner, groups: Ints
) -> list[_Components]:
    """Fit each split's models of the label and of the group, and compute their components."""
    rng = stream(learner.seed, "subsamples")

    def at_most(size: int, rows: Ints) -> Ints:
        return rows if len(rows) <= size else np.sort(rng.choice(rows, size, replace=False))

    found = []
    for split, label_model in zip(splits, label_models(sample, splits, learner), strict=True):
        group_model = learner.fit_groups(sample.take(split.learn), groups)
        rows = at_most(_MOST_TO_IMITATE // len(splits), split.learn)
        rough_rows = at_most(_MOST_FOR_ROUGH_SEARCH // len(splits), split.held_out)
        both = sample.take(np.append(rows, rough_rows))
        terms = components(label_model, group_model, both, groups)
        found.append(_Components(rows, terms[: len(rows)], rough_rows, terms[len(rows) :]))
    return found


# Only for the default base model: a hash of a user's would miss what a frozen one has learned.
_shared_components = shared(keep=1)(_fit_components)


def _imitate_models(
    sample: Sample, splits: list[Split], learner: Learner, goal: Goal, groups: Ints, is_tiny: bool
) -> tuple[list[Score], float]:
    """Fit each split's models, and return scores that imitate them, with their fidelity."""
    fit_components = _shared_components if learner.estimator is None else _fit_components
    found = fit_components(sample.without_past(), splits, learner, groups)
    imitated = [sample.take(each.rows) for each in found]
    targets = [each.terms.copy() for each in found]

    scores: list[Score]
    if is_tiny or _is_linear(learner, imitated[0], targets[0][:, 0]):
        blank, scores = LinearScore.blank(learner.coder, sample), []
        for part, terms in zip(imitated, targets, strict=True):
            weights, chance = part.outcomes.weights, terms[:, 0].copy()
            if not is_tiny:
                # A line cannot fit the other components everywhere, so it favours rows in doubt.
                terms[:, 0], weights = log_odds(chance), weights * (chance * (1 - chance) + 1e-3)
            scores.append(blank.imitate(part.x, terms, weights))
        return scores, 1.0

    rough_weights: Floats = np.ones(1)
    if len(groups):
        rough_rows = np.concatenate([each.rough_rows for each in found])
        outcomes = _without_small_groups(sample.outcomes.take(rough_rows))
        rough_terms = np.vstack([each.rough_terms for each in found])
        search = Search(rough_terms, outcomes, goal, allow_for_noise=False)
        rough_weights = search.run(derive_seed(learner.seed, "rough search"), effort=0.4).weights
    seed = derive_seed(learner.seed, "trees")
    scores = [
        TreeScore.imitate(learner.bins, rows, terms, rough_weights, seed)
        for rows, terms in zip(imitated, targets, strict=True)
    ]
    imitation = scores[0].scores(sample.x[found[0].rough_rows]) @ rough_weights
    return scores, _explained_share(found[0].rough_terms @ rough_weights, imitation)


def _is_linear(learner: Learner, rows: Sample, chance: Floats) -> bool:
    """Tell whether a user's base model has log odds that are linear in the table's columns."""
    if learner.estimator is None or learner.coder.width > min(_WIDEST_LINEAR, len(chance) / 2):
        return False
    some = slice(None, None, 1 + len(chance) // (4 * _WIDEST_LINEAR))
    x, target, weights = rows.x[some], log_odds(chance[some]), (chance * (1 - chance))[some] + 1e-12
    line = LinearScore.blank(learner.coder, rows).imitate(x, target[:, None], weights)
    return _explained_share(target, line.scores(x)[:, 0], weights) > 0.999


def _explained_share(target: Floats, imitation: Floats, weights: Floats | None = None) -> float:
    total, missed = (
        np.cov(each, aweights=weights, bias=True) for each in (target, target - imitation)
    )
    return float(1 - missed / total) if total > 1e-12 else 1.0
