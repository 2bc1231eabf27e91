"""The one rule behind every claim that a model is better than a decision-maker.

- *not better*: it is worse on some measure, beyond the noise.
- *better*: it is not, each measure is shown to be within the margin or better, and one is better
  beyond the noise.
- *cannot tell*: anything else.

This is a test of non-inferiority on every measure and of superiority on one (Tamhane and Logan,
2004). A win must hold on all measures at once, so the first part needs no correction for their
number. The second picks the best of them, and is corrected by Bonferroni's rule.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, TypeVar

from frwo.core.arrays import Floats
from frwo.core.intervals import Interval
from frwo.measures.across_splits import SplitEstimate
from frwo.measures.bootstrap import Estimate
from frwo.measures.catalog import DEFAULT_MARGIN
from frwo.measures.measure import MeasureLike

Outcome = Literal["better", "not better", "cannot tell"]

# Any rule that ignores the person, such as one that decides everyone alike, loses one half on it.
USEFULNESS = "BalAcc"
_BLIND_LOSS = 0.5
# A rule is nearly constant if it gives one decision this much less often than that label occurs.
_NEARLY_NEVER = 0.1

_AnyEstimate = TypeVar("_AnyEstimate", Estimate, SplitEstimate)


@dataclass(frozen=True)
class Verdict:
    """The outcome of `judge`, with its reasons.

    Attributes
    ----------
    margin : float
        How much worse a loss may be and still count as no worse.
    differences : mapping of str to Interval
        For each measure, the model's loss minus the decision-maker's.
    worse, better : list of str
        The measures on which the model is so, beyond the noise.
    unproven : list of str
        Those that are not shown to be within the margin, though not shown to be worse.
    undefined : list of str
        Those that cannot be measured for some group.
    is_useful : bool
        Whether the model is shown to tell the two outcomes apart at all.
    """

    margin: float
    differences: Mapping[str, Interval]
    worse: list[str]
    better: list[str]
    unproven: list[str]
    undefined: list[str]
    is_useful: bool

    @property
    def outcome(self) -> Outcome:
        """The verdict itself."""
        if self.worse:
            return "not better"
        is_shown = self.better and self.is_useful and not (self.unproven or self.undefined)
        return "better" if is_shown else "cannot tell"


def judge(
    model: Mapping[str, _AnyEstimate],
    reference: Mapping[str, _AnyEstimate],
    measures: Sequence[MeasureLike],
    margin: float = DEFAULT_MARGIN,
) -> Verdict:
    """Decide whether a model is better than a decision-maker.

    Where one outcome is rare, deciding everyone alike has few errors and no gaps. So a model whose
    balanced accuracy is nearer to such a rule's than to the decision-maker's is judged on balanced
    accuracy too, whatever the `measures`.

    Parameters
    ----------
    model, reference : mapping of str to Estimate or SplitEstimate
        The two deciders' losses, for the `measures` and `USEFULNESS`. Both come from one
        `PairedBootstrap`, or from the same splits.
    measures : sequence of str or Measure
        What the model must be no worse on.
    margin : float
        How much worse a loss may be and still count as no worse.

    Returns
    -------
    Verdict
    """
    names = list(map(str, measures))
    is_nearly_blind = model[USEFULNESS].value > (reference[USEFULNESS].value + _BLIND_LOSS) / 2
    if is_nearly_blind and USEFULNESS not in names:
        names.append(USEFULNESS)
    changes = {name: model[name] - reference[name] for name in names}
    intervals = {name: change.interval() for name, change in changes.items()}
    worse = [name for name in names if intervals[name].low > 0]
    undefined = [name for name in names if not changes[name].is_complete and name not in worse]
    measured = [name for name in names if name not in worse + undefined]
    return Verdict(
        margin,
        intervals,
        worse,
        better=[name for name in measured if changes[name].interval(len(names)).high < 0],
        unproven=[name for name in measured if not intervals[name].high <= margin],
        undefined=undefined,
        is_useful=model[USEFULNESS].interval().high < _BLIND_LOSS,
    )


def is_nearly_constant(counts: Floats) -> bool:
    """Tell whether a rule decides nearly everyone alike.

    It does if it gives one decision less than a tenth as often as that label occurs. So where 12%
    are positive, a rule that selects 3% does not, and one that selects 1% does.

    Parameters
    ----------
    counts : ndarray of shape (groups, 2, 2)
        Confusion counts, by label and then by decision.

    Returns
    -------
    bool

    Examples
    --------
    >>> import numpy as np
    >>> is_nearly_constant(np.array([[[87, 1], [10, 2]]]))
    False
    >>> is_nearly_constant(np.array([[[88, 0], [11, 1]]]))
    True
    """
    return bool((counts.sum(axis=(0, 1)) < _NEARLY_NEVER * counts.sum(axis=(0, 2))).any())
