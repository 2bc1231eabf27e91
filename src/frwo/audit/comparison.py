"""Several deciders on the same rows: their counts, losses and paired intervals."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.core.intervals import Interval, bounded_interval, resample_counts
from frwo.core.seeds import stream
from frwo.data.roles import UNKNOWN
from frwo.measures import find_measure, losses_from_counts
from frwo.report.noise import error_bounds, loss_interval

PAST, MODEL, FOREST = "Past decisions", "Model", "Plain forest"
N_RESAMPLES = 1_000
# Each kind of error over everyone, as the measure that gives it for one pooled group.
OVERALL = {"FNR": "TPR_Z0", "FPR": "TNR_Z0"}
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
    # By decider, on the known outcomes: each loss, and the bounds on its error in each resample.
    losses: Mapping[str, Mapping[str, float]]
    errors: Mapping[str, Mapping[str, Floats]]

    @property
    def n_unseen(self) -> int:
        return int(next(iter(self.unseen.values())).sum())

    @property
    def group_sizes(self) -> Floats:
        name = next(iter(self.seen))
        return np.asarray(self.seen[name].sum(axis=(1, 2)) + self.unseen[name].sum(axis=1))

    @property
    def constant_error(self) -> float:
        """The error rate of the better rule that decides everyone alike."""
        labels = next(iter(self.seen.values())).sum(axis=(0, 2))
        return float(labels.min() / labels.sum())

    def loss(self, decider: str, measure: str) -> Interval:
        return loss_interval(self.losses[decider][measure], self.errors[decider][measure])

    def difference(self, first: str, second: str, measure: str) -> Interval:
        """Below 0 where the first is better. Rounding must not break a tie."""
        estimate = round(self.losses[first][measure] - self.losses[second][measure], 12)
        errors = self.errors[first][measure] - self.errors[second][measure][::-1]
        return bounded_interval(estimate, *errors.round(12))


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
    seen, unseen = {}, {}
    losses: dict[str, dict[str, float]] = {}
    errors: dict[str, dict[str, Floats]] = {}
    for name, decisions in deciders.items():
        places = groups[first] * 6 + outcome * 2 + decisions[first]
        counts = (drawn @ np.eye(n_groups * 6)[places]).reshape(-1, n_groups, 3, 2)
        seen[name], unseen[name] = counts[0, :, :2], counts[0, :, 2]
        known, losses[name], errors[name] = counts[:, :, :2], {}, {}
        pooled = known.sum(axis=1, keepdims=True)
        for own, keys, names in ((known, shown, shown), (pooled, OVERALL, [*OVERALL.values()])):
            losses[name] |= zip(
                keys, losses_from_counts(own[0], names, "skip").tolist(), strict=True
            )
            errors[name] |= zip(keys, np.moveaxis(error_bounds(own, names), 2, 0), strict=True)
    return Comparison(list(measures), shown, seen, unseen, losses, errors)
