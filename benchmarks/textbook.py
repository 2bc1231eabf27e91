"""The textbook policy solver: the baseline for speed, and the oracle of the solver's tests.

It solves one linear program over all states for each sign of each gap, warm-started, and follows
each with a solve that breaks ties by accuracy. It shares no code with frwo.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations, product

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray

# An affine function of the policy: a coefficient for each state, and last a constant.
Form = NDArray[np.float64]

_GAP_RATES = {
    "AccPar": ["Acc"],
    "DemPar": ["PR"],
    "EqOpp": ["TPR"],
    "FNRPar": ["FNR"],
    "TNRPar": ["TNR"],
    "FPRPar": ["FPR"],
    "EqOdds": ["TPR", "FPR"],
    "error_rate_diff": ["balanced"],
}


def _rate(name: str, counts: NDArray[np.float64]) -> Form | None:
    negatives, positives = counts.T
    if name == "balanced":
        tpr, tnr = _rate("TPR", counts), _rate("TNR", counts)
        return None if tpr is None or tnr is None else (tpr + tnr) / 2
    slope, constant, total = {
        "Acc": (positives - negatives, negatives.sum(), counts.sum()),
        "PR": (positives + negatives, 0, counts.sum()),
        "NR": (-positives - negatives, counts.sum(), counts.sum()),
        "TPR": (positives, 0, positives.sum()),
        "FNR": (-positives, positives.sum(), positives.sum()),
        "FPR": (negatives, 0, negatives.sum()),
        "TNR": (-negatives, negatives.sum(), negatives.sum()),
    }[name]
    return np.append(slope, constant) / total if total else None


def _pieces(name: str, counts: NDArray[np.float64], groups: NDArray[np.int64]) -> list[Form]:
    """Affine functions whose minimum is the objective."""
    one = np.append(np.zeros(len(counts)), 1)
    if name == "Acc":
        return [_rate("Acc", counts)]
    if name == "BalAcc":
        form = _rate("balanced", counts)
        return [one if form is None else form]
    if "_Z" in name:
        rate, group = name.split("_Z")
        form = _rate(rate, counts * (groups == int(group))[:, None])
        return [one if form is None else form]
    pieces = []
    for rate in _GAP_RATES[name]:
        forms = [_rate(rate, counts * (groups == group)[:, None]) for group in np.unique(groups)]
        defined = [form for form in forms if form is not None]
        pieces += [one - (a - b) for a, b in permutations(defined, 2)]
    return pieces or [one]


class TextbookSolver:
    def __init__(self, counts: ArrayLike, groups: ArrayLike, objectives: Sequence[str]) -> None:
        table = np.asarray(counts, dtype=float)
        self._pieces = [_pieces(name, table, np.asarray(groups)) for name in objectives]
        self._accuracy = _rate("Acc", table)
        self._columns = np.arange(len(table), dtype=np.int32)
        self._cases = list(self._sign_cases())

    def reward(self, policy: ArrayLike, weights: ArrayLike) -> float:
        point = np.append(policy, 1)
        return float(np.dot(weights, [min(f @ point for f in own) for own in self._pieces]))

    def _sign_cases(self) -> Iterator[tuple[NDArray[np.float64], highspy.Highs]]:
        for choice in product(*(range(len(own)) for own in self._pieces)):
            active = [own[i] for own, i in zip(self._pieces, choice, strict=True)]
            # The chosen piece is the least one.
            rows = [
                own[j] - own[i]
                for own, i in zip(self._pieces, choice, strict=True)
                for j in range(len(own))
                if j != i
            ]
            model = highspy.Highs()
            model.setOptionValue("output_flag", False)
            model.setOptionValue("primal_feasibility_tolerance", 1e-9)
            model.setOptionValue("dual_feasibility_tolerance", 1e-9)
            size = len(self._columns)
            model.addVars(size, np.zeros(size), np.ones(size))
            model.changeObjectiveSense(highspy.ObjSense.kMaximize)
            for row in rows:
                model.addRow(-row[-1], np.inf, size, self._columns, row[:-1])
            yield np.array(active), model

    def solve(self, weights: ArrayLike) -> NDArray[np.float64]:
        policies = []
        for active, model in self._cases:
            reward = np.asarray(weights) @ active
            if (first := self._maximise(model, reward)) is None:
                continue
            floor = reward[:-1] @ first - 1e-9
            model.addRow(floor, np.inf, len(self._columns), self._columns, reward[:-1])
            second = self._maximise(model, self._accuracy)
            model.deleteRows(1, np.array([model.getNumRow() - 1], dtype=np.int32))
            policies.append(first if second is None else second)
        return max(policies, key=lambda policy: self.reward(policy, weights))

    def _maximise(self, model: highspy.Highs, form: Form) -> NDArray[np.float64] | None:
        model.changeColsCost(len(self._columns), self._columns, form[:-1])
        model.run()
        solved = model.getModelStatus() == highspy.HighsModelStatus.kOptimal
        return np.array(model.getSolution().col_value).clip(0, 1) if solved else None
