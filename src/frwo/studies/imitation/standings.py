"""How the techniques stand over all the datasets at one point of the grid.

Subdominance is unbounded and skewed, and its scale differs by dataset. So what is pooled is its
logarithm: a mean of those is a geometric mean, and a difference of two is a ratio. A dataset counts
once, however many experts, biases and test sets it has.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.grouping import grouped
from frwo.measures.ranks import Ranking, rank_over_datasets
from frwo.studies.imitation.conditions import (
    HEADLINE,
    Condition,
    Variant,
    in_catalog_order,
    share_nearly_constant,
)
from frwo.techniques import Technique

# Subdominance can be 0, so this is added before its logarithm is taken. The expert scores 1.
SHIFT = 0.1
# With fewer datasets, a mean rank says little, and Friedman's test is not made.
MIN_DATASETS = 3
ALL_DATASETS = "all"


@dataclass(frozen=True, eq=False)
class Entrant:
    """One row of the ranks: a technique, or one of ours with equal weights.

    `variants` has its runs in each condition that has any.
    """

    variants: Mapping[Condition, Variant]

    @property
    def example(self) -> Variant:
        """One of its variants."""
        return next(iter(self.variants.values()))

    @property
    def name(self) -> str:
        """What tables call it."""
        return " or ".join(dict.fromkeys(each.name for each in self.variants.values()))

    @property
    def technique(self) -> Technique:
        """Its technique's declaration."""
        return self.example.technique

    @property
    def short_name(self) -> str:
        """What a sentence calls it."""
        return self.example.short_name

    def variants_in(self, conditions: Sequence[Condition]) -> list[Variant]:
        """List its variants in those of these conditions that have one."""
        return [self.variants[each] for each in conditions if each in self.variants]

    def share_nearly_constant(self, conditions: Sequence[Condition]) -> str:
        """Say in how many runs of these conditions it decides nearly everyone alike, if in any."""
        return share_nearly_constant(self.variants_in(conditions))

    def log_scores(self, conditions: Sequence[Condition]) -> Floats | None:
        """Average its log subdominance on each test set of one dataset. None if it lacks a run."""
        scores = []
        for condition in conditions:
            if condition not in self.variants or not condition.is_complete(
                self.variants[condition]
            ):
                return None
            for split, runs in self.variants[condition].by_split.items():
                scores.append((split, np.mean([np.log(run[HEADLINE] + SHIFT) for run in runs])))
        by_split = grouped(sorted(scores), lambda pair: pair[0])
        return np.array([np.mean([score for _, score in pairs]) for pairs in by_split])


class Standings:
    """The entrants of some conditions that share their point, and their ranks.

    Attributes
    ----------
    conditions : sequence of Condition
    datasets : dict
        The conditions of each dataset.
    scopes : dict
        The names of the datasets under `ALL_DATASETS`, and then under each `DATASET_ROLE`, if there
        are two.
    entrants : list of Entrant
    """

    def __init__(self, conditions: Sequence[Condition]) -> None:
        self.conditions, self.point = conditions, conditions[0].point
        self.datasets = {own[0].dataset: own for own in grouped(conditions, lambda c: c.dataset)}
        roles = {name: own[0].any_run.get("DATASET_ROLE") for name, own in self.datasets.items()}
        self.scopes = {ALL_DATASETS: list(self.datasets)}
        if len(halves := sorted(set(filter(None, roles.values())))) > 1:
            self.scopes |= {
                half: [name for name in roles if roles[name] == half] for half in halves
            }
        self.entrants = _entrants(conditions)
        self._rankings: dict[str, Ranking] = {}

    @property
    def has_ranks(self) -> bool:
        """Whether there are enough datasets and entrants to open with their ranks."""
        return len(self.datasets) >= MIN_DATASETS and len(self.entrants) > 1

    @cached_property
    def ours(self) -> list[Entrant]:
        """The entrants that stand for frwo's own techniques, which are those with controls."""
        own = [each for each in self.entrants if each.technique.controls]
        return [alike[-1] for alike in grouped(own, lambda each: each.technique.name)]

    def entrant(self, algorithm: str, has_equal_weights: bool = False) -> Entrant | None:
        """Find an entrant by its technique's name."""
        keys = [(each.technique.name, each.example.has_equal_weights) for each in self.entrants]
        return dict(zip(keys, self.entrants, strict=True)).get((algorithm, has_equal_weights))

    def conditions_in(self, scope: str) -> list[Condition]:
        """List the conditions of one of the `scopes`."""
        return [each for each in self.conditions if each.dataset in self.scopes[scope]]

    def incomplete_on(self, entrant: Entrant, scope: str = ALL_DATASETS) -> list[str]:
        """Name the datasets on which an entrant lacks a run, and so ranks last."""
        scores = self._scores[entrant]
        return [name for name in self.scopes[scope] if scores[name] == np.inf]

    def ranking(self, scope: str = ALL_DATASETS) -> Ranking:
        """Rank the `entrants`, of which there must be two, on the datasets of a scope."""
        if scope not in self._rankings:
            scores = [[self._scores[e][name] for e in self.entrants] for name in self.scopes[scope]]
            self._rankings[scope] = rank_over_datasets(np.array(scores))
        return self._rankings[scope]

    def mean_ranks(self, scope: str = ALL_DATASETS) -> dict[Entrant, float]:
        """Give each entrant's mean rank, best first."""
        pairs = zip(self.entrants, self.ranking(scope).mean_ranks.tolist(), strict=True)
        return dict(sorted(pairs, key=lambda pair: pair[1]))

    def rank_test(self, scope: str = ALL_DATASETS) -> str:
        """Say what Friedman's test and Nemenyi's distance make of a scope's ranks."""
        if len(self.scopes[scope]) < MIN_DATASETS:
            return "There are too few datasets to test whether the ranks differ."
        ranking = self.ranking(scope)
        p_value = "p < 0.001" if ranking.p_value < 0.001 else f"p = {ranking.p_value:.3f}"
        if not ranking.is_significant:
            return f"Friedman's test finds no difference between the techniques ({p_value})."
        return (
            f"The techniques differ (Friedman's test, {p_value}), and two mean ranks differ if "
            f"they are over {ranking.critical_difference:.1f} apart (Nemenyi's critical "
            "difference)."
        )

    def nearly_constant(self, scope: str = ALL_DATASETS) -> dict[str, str]:
        """Name the entrants that decide nearly everyone alike in some run, and say in how many."""
        conditions = self.conditions_in(scope)
        shares = {each.name: each.share_nearly_constant(conditions) for each in self.entrants}
        return {name: share for name, share in shares.items() if share}

    @cached_property
    def _scores(self) -> dict[Entrant, dict[str, float]]:
        def score(entrant: Entrant, conditions: Sequence[Condition]) -> float:
            logs = entrant.log_scores(conditions)
            return np.inf if logs is None else float(logs.mean())

        return {
            entrant: {name: score(entrant, own) for name, own in self.datasets.items()}
            for entrant in self.entrants
        }


def standings_by_point(conditions: Sequence[Condition]) -> list[Standings]:
    """Gather conditions by their point. Those in which every run failed are left out."""
    with_runs = [each for each in conditions if each.repetitions]
    return [Standings(alike) for alike in grouped(with_runs, lambda each: each.point)]


def _entrants(conditions: Sequence[Condition]) -> list[Entrant]:
    """Give each technique one row, and ours another with equal weights, which comes first."""
    found: dict[tuple[str, bool], dict[Condition, Variant]] = {}
    for condition in conditions:
        for variant in condition.unadjusted:
            own = found.setdefault((variant.algorithm, variant.has_equal_weights), {})
            own.setdefault(condition, variant)  # Of several searches, the first.
    entrants = []
    for algorithm in in_catalog_order(algorithm for algorithm, _ in found):
        rows = [
            Entrant(found[key]) for key in ((algorithm, True), (algorithm, False)) if key in found
        ]
        entrants += rows if rows[0].technique.controls else rows[-1:]
    return entrants
