"""Group thresholds with one true-positive rate (Hardt, Price and Srebro, 2016), found exactly."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.jsonable import plain_key
from frwo.dynamics.thresholds.costs import TIE, CostMatrix
from frwo.dynamics.thresholds.single import read_examples

# For each score, the weight of its negatives and of its positives.
Tally = Mapping[float, Sequence[float]]


class RandomizedThreshold(NamedTuple):
    """`lenient` with probability `lenient_chance`, drawn for each decision, and else `strict`."""

    strict: float
    lenient: float
    lenient_chance: float

    def chance(self, score: float) -> float:
        """The probability that this score is accepted."""
        return 1.0 if score >= self.strict else self.lenient_chance * (score >= self.lenient)

    def sample(self, rng: np.random.Generator) -> float:
        return self.lenient if rng.random() < self.lenient_chance else self.strict


class EqualOpportunity(NamedTuple):
    """A group with no positives has no true-positive rate, and so no entry in `thresholds`."""

    target_recall: float
    thresholds: dict[Hashable, RandomizedThreshold]


class _Hull(NamedTuple):
    """The vertices of the upper convex ROC hull, from accepting nobody to every positive."""

    recalls: list[float]
    gains: list[float]
    thresholds: list[float]

    def locate(self, recall: float) -> tuple[int, float]:
        """The vertex that ends this recall's edge, and how far along the edge it lies."""
        end = bisect_left(self.recalls, recall, 1)
        low, high = self.recalls[end - 1], self.recalls[end]
        return end, (recall - low) / (high - low)

    def gain(self, recall: float) -> float:
        end, along = self.locate(recall)
        return self.gains[end - 1] + along * (self.gains[end] - self.gains[end - 1])

    def threshold(self, recall: float) -> RandomizedThreshold:
        end, along = self.locate(recall)
        return RandomizedThreshold(self.thresholds[end - 1], self.thresholds[end], along)


def equality_of_opportunity_thresholds(
    scores: Any,
    labels: Any,
    groups: Iterable[Hashable],
    weights: Any = None,
    cost_matrix: CostMatrix | None = None,
) -> EqualOpportunity:
    """The common true-positive rate with the best total payoff, and each group's threshold."""
    columns, groups = read_examples(scores, labels, weights), list(groups)
    if len(groups) != len(columns[0]):
        raise InputError(f"There are {len(columns[0])} scores, but {len(groups)} groups.")
    tallies: dict[Hashable, dict[float, list[float]]] = defaultdict(dict)
    for group, score, label, weight in zip(groups, *(c.tolist() for c in columns), strict=True):
        tallies[group].setdefault(score, [0.0, 0.0])[label] += weight
    plain = {plain_key(group): tally for group, tally in tallies.items()}
    return equalize(plain, checks.record("cost_matrix", CostMatrix, cost_matrix))


def equalize(tallies: Mapping[Any, Tally], cost_matrix: CostMatrix) -> EqualOpportunity:
    """The same, from running counts."""
    nobody = max(map(max, tallies.values())) + 1
    found = {group: _hull(tally, nobody, *cost_matrix.gains) for group, tally in tallies.items()}
    hulls = {group: hull for group, hull in found.items() if hull}
    if not hulls:
        return EqualOpportunity(np.nan, {})
    # The payoff is linear between the vertices, so one of them is best.
    recalls = sorted({recall for hull in hulls.values() for recall in hull.recalls})
    payoffs = [sum([hull.gain(recall) for hull in hulls.values()]) for recall in recalls]
    limit = max(payoffs) - TIE * max(map(abs, payoffs))
    best = [recall for recall, payoff in zip(recalls, payoffs, strict=True) if payoff >= limit]
    target = (best[0] + best[-1]) / 2
    return EqualOpportunity(target, {g: hull.threshold(target) for g, hull in hulls.items()})


def _hull(tally: Tally, nobody: float, per_negative: float, per_positive: float) -> _Hull | None:
    vertices = [(0.0, 0.0, nobody)]
    negatives = positives = 0.0
    for score in sorted(tally, reverse=True):
        more_negatives, more_positives = tally[score]
        negatives += more_negatives
        if positives + more_positives == positives:
            continue
        positives += more_positives
        while len(vertices) > 1:
            (x0, y0, _), (x1, y1, _) = vertices[-2:]
            if (x1 - x0) * (positives - y0) <= (y1 - y0) * (negatives - x0):
                break
            vertices.pop()
        vertices.append((negatives, positives, score))
    if not positives:
        return None
    return _Hull(
        [y / positives for _, y, _ in vertices],
        [x * per_negative + y * per_positive for x, y, _ in vertices],
        [threshold for _, _, threshold in vertices],
    )
