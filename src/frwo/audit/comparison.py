"""Several deciders on the same rows: their counts, losses and paired intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.intervals import Interval, interval, resample_counts
from frwo.core.seeds import stream
from frwo.data.roles import UNKNOWN
from frwo.measures import find_measure, losses_from_counts

PAST, MODEL, FOREST = "Past decisions", "Model", "Plain forest"
N_RESAMPLES = 1_000
_ALWAYS_SHOWN = (
    *("Acc", "DemPar", "EqOpp", "TNRPar", "EqOdds"),
    *("AccPar", "PredPar", "NegPredPar"),
)


@dataclass(frozen=True)
class Comparison:
    # Those that the verdict is on, and those with every other gap.
    measures: list[str]
    shown: list[str]
    # By decider: (group, label, decision) for known outcomes, and (group, decision) for the rest.
    seen: Mapping[str, Floats]
    unseen: Mapping[str, Floats]
    # By decider: the shown losses on the known outcomes, and then on each resample of them.
    losses: Mapping[str, Floats]

    @property
    def n_unseen(self) -> int:
        return int(next(iter(self.unseen.values())).sum())

    @property
    def group_sizes(self) -> Floats:
        name = next(iter(self.seen))
        return np.asarray(self.seen[name].sum(axis=(1, 2)) + self.unseen[name].sum(axis=1))

    def loss(self, decider: str, measure: str) -> Interval:
        found = interval(self.losses[decider][:, self.shown.index(measure)])
        return Interval(found.estimate, *np.clip([found.low, found.high], 0, 1).tolist())

    def difference(self, first: str, second: str, measure: str) -> Interval:
        """Below 0 where the first is better. Rounding must not break a tie."""
        paired = self.losses[first] - self.losses[second]
        return interval(paired[:, self.shown.index(measure)].round(12))


def compare(
    y: Ints,
    groups: Ints,
    n_groups: int,
    deciders: Mapping[str, Ints],
    measures: Sequence[str],
    seed: int,
) -> Comparison:
    chosen = set(map(find_measure, measures))
    shown = [*measures, *(name for name in _ALWAYS_SHOWN if find_measure(name) not in chosen)]
    # Rows that agree in group, outcome and every decision are alike to the bootstrap.
    first, cell = distinct_rows(groups, y, *deciders.values())
    drawn = resample_counts(np.bincount(cell).astype(float), N_RESAMPLES, stream(seed, "bootstrap"))
    outcome = np.where(y == UNKNOWN, 2, y)[first]
    seen, unseen, losses = {}, {}, {}
    for name, decisions in deciders.items():
        places = groups[first] * 6 + outcome * 2 + decisions[first]
        counts = (drawn @ np.eye(n_groups * 6)[places]).reshape(-1, n_groups, 3, 2)
        seen[name], unseen[name] = counts[0, :, :2], counts[0, :, 2]
        losses[name] = losses_from_counts(counts[:, :, :2], shown, "skip")
    return Comparison(list(measures), shown, seen, unseen, losses)
