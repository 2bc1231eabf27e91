"""Checking a fitted rule on its held-out rows, and saying where it falls short."""

from typing import Any

import numpy as np

from frwo.classifiers.rule.fitting import FEWEST_IN_GROUP, Fit, HeldOut
from frwo.classifiers.rule.goal import BALANCED_ERROR, SELECTION_TOLERANCE, selected_share
from frwo.classifiers.rule.noise import Noise, losses
from frwo.classifiers.rule.sample import FEWEST_TO_HOLD_OUT
from frwo.core.arrays import Floats
from frwo.measures.counts import undefined_rates
from frwo.measures.verdict import is_nearly_constant

# A rule that ignores the person has a balanced error of one half.
_NEARLY_BLIND = 0.49
_LEAST_FIDELITY = 0.5


def unmet_limits(held_out: HeldOut, group_names: list[Any], is_tiny: bool) -> list[str]:
    """Say, for each limit that the rule is not shown to meet, why that is."""
    counts, noise, sentences = held_out.counts, Noise.of(held_out.outcomes), []
    for measure, limit in held_out.goal.limits.items():
        loss, bound = losses(counts, [measure], "nan")[0], noise.upper_bound(counts, measure)
        start = f"The limit of {limit:g} on {measure.name}"
        if is_tiny:
            sentences.append(
                f"{start} cannot be checked, since no rows are held out of a table with fewer than "
                f"{FEWEST_TO_HOLD_OUT} people."
            )
        elif np.isnan(loss):
            causes = "; ".join(undefined_rates(counts[:-1], [measure], group_names))
            sentences.append(f"{start} cannot be checked on the held-out rows: {causes}.")
        elif loss > limit:
            sentences.append(
                f"{start} is not met: the best rule that was found has a loss of {loss:.4f} on "
                "held-out rows. Loosen the limits, or merge small groups."
            )
        elif bound > limit:
            sentences.append(
                f"{start} is not shown to be met: the loss on held-out rows is {loss:.4f}, but "
                f"within their noise it could be {bound:.4f}. Loosen the limit, merge small "
                "groups, or fit on more rows."
            )
    return sentences


def other_doubts(fit: Fit, counts: Floats, group_names: list[Any]) -> list[str]:
    """Say what else a user must know, given the saved rule's `counts` on all its training rows."""
    held_out, sentences = fit.held_out, []
    share, aim = float(selected_share(counts)), held_out.goal.selection_rate
    if aim is not None and abs(share - aim) > 2 * SELECTION_TOLERANCE:
        sentences.append(
            f"The rule selects {share:.1%} of the rows, and not {aim:.1%}. Rows with equal scores "
            "get the same decision, so a nearer share needs features that tell them apart."
        )
    if share in (0, 1) or (is_nearly_constant(counts) and aim is None):
        sentences.append(
            f"The rule decides {'' if share in (0, 1) else 'nearly '}everyone alike: it selects "
            f"{share:.1%} of the rows. Set a selection rate or costs, or loosen the limits."
        )
    elif aim is None and losses(held_out.counts, [BALANCED_ERROR])[0] > _NEARLY_BLIND:
        sentences.append(
            "On held-out rows the rule tells the labels apart no better than chance. Add features "
            "that predict the label, or loosen the limits."
        )
    if left_out := np.setdiff1d(held_out.outcomes.groups, held_out.searched.groups).tolist():
        sentences.append(
            f"The search for the rule left out the groups {[group_names[g] for g in left_out]}, "
            f"which have fewer than {FEWEST_IN_GROUP} held-out people each. Merge them with others."
        )
    if fit.fidelity < _LEAST_FIDELITY:
        sentences.append(
            f"The rule's score reproduces only {max(fit.fidelity, 0):.0%} of the variance in its "
            "base model's. It reads numbers and categories, so turn free text into such columns, "
            "or use a smoother base model."
        )
    return sentences
