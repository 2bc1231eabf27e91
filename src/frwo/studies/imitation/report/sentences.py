"""What happened in each condition, in plain sentences."""

from collections.abc import Sequence

from frwo.core.intervals import Interval
from frwo.report.tables import figure_text
from frwo.report.text import listed
from frwo.studies.imitation.conditions import HEADLINE, Variant
from frwo.studies.imitation.inference import Inference


def condition_details(inference: Inference) -> list[str]:
    """Set the best technique, and then FRWO, against the expert and their closest rivals."""
    condition, sentences = inference.condition.without_failures(), []
    ranked, frwo = condition.ranked(), condition.main_variant()
    for variant in dict.fromkeys(filter(None, [*ranked[:1], frwo])):
        verb = "came closest, at" if variant in ranked[:1] else "scored"
        runs = f"{len(variant.runs)} of {len(condition.repetitions)} runs"
        trials = "" if variant in ranked else f", in only {runs}"
        sentences.append(f"{variant.name} {verb} {variant.mean(HEADLINE):.2f}{trials}.")
        sentences += inference.verdict_sentences(variant)
        rival = condition.best_rival() if variant is frwo else None
        for other, phrase in _comparators(variant, ranked, rival).items():
            if lead := inference.difference(other, variant):
                sentences.append(_lead_sentence(lead, phrase))
    if failed := condition.failed:
        sentences.append(f"{listed(failed)} failed in every run, and could not be compared.")
    return sentences


def _comparators(
    variant: Variant, ranked: Sequence[Variant], rival: Variant | None
) -> dict[Variant, str]:
    """Choose whom a variant is compared with, and what to call each in a sentence."""
    others, phrases = [other for other in ranked if other is not variant], {}
    if variant not in ranked[:1] and others:
        phrases[others[0]] = others[0].name
    if rival:
        phrases[rival] = f"its best rival, {rival.name},"
    if control := next((other for other in others if other.technique.is_control), None):
        which = "the next best" if variant.technique.is_control else "the best"
        phrases[control] = f"{which} control, {control.name},"
    return phrases


def _lead_sentence(lead: Interval, other: str) -> str:
    verb, size = "leads", (lead.estimate, lead.low, lead.high)
    if not lead.estimate >= 0:
        verb, size = "trails", (-lead.estimate, -lead.high, -lead.low)
    estimate, low, high = (figure_text(value, 2) for value in size)
    noise = "beyond the noise" if lead.excludes_zero else "inside the noise"
    return f"It {verb} {other} by {estimate} (95% interval {low} to {high}), which is {noise}."
