"""Accuracy, and the metrics that follow from a confusion matrix."""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from frwo.core.errors import InputError, warn
from frwo.dynamics import checks
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.metrics.base import BuiltInMetric, StepFn, by_stratum, entries
from frwo.dynamics.thresholds.costs import CostMatrix


@dataclass(frozen=True)
class ConfusionMatrix:
    tp: int = 0
    fp: int = 0
    fn: int = 0
    tn: int = 0


def _pair_counts(
    metric: BuiltInMetric, env: FairnessEnv, stratify_fn: StepFn | None, **pair: StepFn
) -> dict[Any, Counter[tuple[int, int]]]:
    """How often each pair of 0/1 values occurs in each stratum."""
    counts: dict[Any, Counter[tuple[int, int]]] = defaultdict(Counter)
    found = Counter(entries(metric._extract_history(env), stratify_fn, **pair))
    for (stratum, first, second), count in found.items():
        counts[stratum][first, second] += count
    return by_stratum(counts)


def _check_binary(name: str, value: Any) -> None:
    if value not in (0, 1):
        raise InputError(f"{name} must give 0 or 1, but gave {value!r}.")


@dataclass(eq=False)
class AccuracyMetric(BuiltInMetric):
    """Per stratum, the mean of a 0/1 numerator over the entries that the denominator keeps."""

    numerator_fn: StepFn
    denominator_fn: StepFn | None = None
    stratify_fn: StepFn | None = None

    def measure(self, env: FairnessEnv) -> dict[Any, float]:
        pair = {
            "numerator_fn": self.numerator_fn,
            "denominator_fn": self.denominator_fn or (lambda _: 1),
        }
        means = {}
        for stratum, counts in _pair_counts(self, env, self.stratify_fn, **pair).items():
            for value, is_kept in counts:
                _check_binary("denominator_fn", is_kept)
                if is_kept:
                    _check_binary("numerator_fn", value)
            total = counts[1, 1] + counts[0, 1]
            if not total:
                warn(f"denominator_fn keeps nothing of stratum {stratum!r}, so its mean is NaN.")
            means[stratum] = counts[1, 1] / total if total else math.nan
        return means


@dataclass(eq=False)
class ConfusionMetric(BuiltInMetric):
    """A `ConfusionMatrix` per stratum."""

    prediction_fn: StepFn
    ground_truth_fn: StepFn
    stratify_fn: StepFn | None = None

    def measure(self, env: FairnessEnv) -> dict[Any, Any]:
        pair = {"prediction_fn": self.prediction_fn, "ground_truth_fn": self.ground_truth_fn}
        results = {}
        for stratum, counts in _pair_counts(self, env, self.stratify_fn, **pair).items():
            for prediction, truth in counts:
                _check_binary("prediction_fn", prediction)
                _check_binary("ground_truth_fn", truth)
            matrix = ConfusionMatrix(counts[1, 1], counts[1, 0], counts[0, 1], counts[0, 0])
            results[stratum] = self._from_matrix(matrix, stratum)
        return results

    def _from_matrix(self, matrix: ConfusionMatrix, stratum: Any) -> Any:
        return matrix


def _rate(hits: int, total: int, otherwise: str) -> float:
    if not total:
        warn(f"{otherwise} is undefined. It is given as 0, as in ML-fairness-gym.")
    return hits / total if total else 0.0


class RecallMetric(ConfusionMetric):
    """Per stratum, the share of positives that were accepted; 0, with a warning, if none."""

    def _from_matrix(self, matrix: ConfusionMatrix, stratum: Any) -> float:
        lack = f"Stratum {stratum!r} has no positives, so its recall"
        return _rate(matrix.tp, matrix.tp + matrix.fn, lack)


class PrecisionMetric(ConfusionMetric):
    """Per stratum, the share of the accepted that were positive; 0, with a warning, if none."""

    def _from_matrix(self, matrix: ConfusionMatrix, stratum: Any) -> float:
        lack = f"Nobody in stratum {stratum!r} was accepted, so its precision"
        return _rate(matrix.tp, matrix.tp + matrix.fp, lack)


@dataclass(eq=False)
class CostedConfusionMetric(ConfusionMetric):
    """Per stratum, the total payoff."""

    cost_matrix: CostMatrix | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._payoffs = checks.record("cost_matrix", CostMatrix, self.cost_matrix)

    def _from_matrix(self, matrix: ConfusionMatrix, stratum: Any) -> float:
        return float(sum(getattr(self._payoffs, cell) * n for cell, n in vars(matrix).items()))
