"""A verdict and its reasons in sentences, for the audit and the study alike."""

from collections.abc import Callable, Iterator, Sequence

from frwo.measures.verdict import Verdict
from frwo.report.text import listed


def verdict_sentences(
    verdict: Verdict, model: str, reference: str, words: Callable[[str], str] = str
) -> list[str]:
    """Give the verdict in one sentence, and then its reasons.

    `model` and `reference` name the two deciders, and `words` names a measure.
    """
    claim = {
        "better": f"{model} is better than {reference}.",
        "not better": f"{model} is not better than {reference}.",
        "cannot tell": f"we cannot tell whether {model} is better than {reference}.",
    }[verdict.outcome]

    def named(measures: Sequence[str]) -> str:
        return listed([words(name) for name in measures])

    return [claim[0].upper() + claim[1:], *_reasons(verdict, named)]


def _reasons(verdict: Verdict, named: Callable[[Sequence[str]], str]) -> Iterator[str]:
    margin = f"{verdict.margin:g}"
    if verdict.worse:
        though = f", though better on {named(verdict.better)}" if verdict.better else ""
        yield f"Beyond the noise, it is worse on {named(verdict.worse)}{though}."
        return
    if verdict.better:
        yield f"Beyond the noise, it is better on {named(verdict.better)}."
    else:
        yield "Beyond the noise, it is neither better nor worse on any measure."
    if verdict.unproven:
        yield (
            f"But it may be worse by more than the margin of {margin} on "
            f"{named(verdict.unproven)}. More rows would help to tell."
        )
    if verdict.undefined:
        yield f"For some group, {named(verdict.undefined)} cannot be measured."
    if not verdict.is_useful:
        yield "It is not shown to tell the outcomes apart better than deciding everyone alike."
    if verdict.outcome == "better" and len(verdict.better) < len(verdict.differences):
        yield f"On the other measures judged, it is shown to be no more than {margin} worse."


def verdict_rule(margin: float) -> str:
    """Explain what the three verdicts mean."""
    return (
        "Not better means clearly worse on some measure, where clearly means beyond the noise. "
        "Better means clearly better on at least one measure and clearly worse on none. The rows "
        f"must also rule out that any measure is worse by more than the margin of {margin:g}. "
        "Otherwise we cannot tell. A rule that is little better than deciding everyone alike is "
        "always judged on the balanced error rate (BalAcc) too."
    )
