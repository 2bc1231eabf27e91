"""Measures of a user's own labels and decisions."""

from collections.abc import Sequence
from typing import Any

from frwo.core.arrays import Floats
from frwo.core.columns import check_paired, find_groups, one_column, positive_label, sorted_values
from frwo.core.errors import warn
from frwo.measures._counts import Undefined, confusion_counts, losses_from_counts, undefined_rates
from frwo.measures._definitions import DEFAULT_MEASURES


def losses(
    y: Any,
    decisions: Any,
    *,
    sensitive_features: Any = None,
    names: Sequence[str] = DEFAULT_MEASURES,
    pos_label: Any = None,
    undefined: Undefined = "nan",
) -> Floats:
    """The losses of hard decisions, in the order of `names`. Lower is better.

    Labels may be any two values; `pos_label` defaults to the one that sorts last. Several sensitive
    columns give their intersections. A gap that needs a rate with an empty denominator is NaN, with
    a warning; `losses_from_counts` describes the other choices of `undefined`.

    >>> losses([0, 1, 1, 0], [0, 1, 1, 1], sensitive_features=list("aabb"), names=["Acc", "dp"])
    array([0.25, 0.5 ])
    """
    names = [names] if isinstance(names, str) else list(names)
    check_paired(y=y, decisions=decisions, sensitive_features=sensitive_features)
    labels, decided = one_column(y, "y"), one_column(decisions, "decisions")
    positive = positive_label(sorted_values(labels, decided), pos_label, "y and decisions")
    groups, levels = find_groups(sensitive_features, len(labels))
    counts = confusion_counts(labels == positive, decided == positive, groups, len(levels))
    result = losses_from_counts(counts, names, undefined)
    if undefined != "zero":
        for lack in undefined_rates(counts, names, levels):
            warn(f"A rate is undefined: {lack}.")
    return result


def objectives(y: Any, decisions: Any, **options: Any) -> Floats:
    """One minus `losses`, with the same arguments. Higher is better."""
    return 1 - losses(y, decisions, **options)
