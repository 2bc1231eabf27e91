"""The audit's answer and its limits, in plain sentences."""

import math
from collections.abc import Iterator

import numpy as np

from frwo.audit.comparison import FOREST, MODEL, OVERALL, PAST, Comparison
from frwo.audit.fitting import Fit
from frwo.audit.words import measure_words
from frwo.data.cases import Cases
from frwo.data.suspicions import filled_in_outcomes
from frwo.measures import find_measure
from frwo.report.text import counted, listed

_SMALL_GROUP = 30


def verdict(cases: Cases, compared: Comparison) -> list[str]:
    if not cases.seen.all():
        opening = [_unseen(cases, MODEL in compared.seen)]
    elif (assumed := filled_in_outcomes(cases)) is not None:
        opening = [f"No win is claimed. {assumed}"]
    elif PAST in compared.seen:
        opening = list(_against_past(cases, compared))
    else:
        opening = ["No past decisions were given, so there is nothing to beat."]
        opening += _changes(cases, compared, FOREST, compared.measures, "a plain forest")
    return [*opening, *_against_constant(cases, compared), *_favoured(cases, compared)]


def _unseen(cases: Cases, has_model: bool) -> str:
    count = int((~cases.seen).sum())
    model = (
        "The model learned from the other rows alone, and may be wrong about cases like these."
        if has_model
        else "No model was fitted; --labelled-only fits one on the other rows."
    )
    return (
        f"No win is claimed: the outcome was never seen for {count:,} of {len(cases):,} cases "
        f"({count / len(cases):.0%}), so measures that need it are known only within bounds. "
        + model
    )


def _against_constant(cases: Cases, compared: Comparison) -> Iterator[str]:
    """Where one outcome is rare, deciding everyone alike has few errors and no gaps."""
    if MODEL not in compared.seen or compared.n_unseen:
        return
    accuracy = next(name for name in compared.shown if find_measure(name).kind == "accuracy")
    if compared.loss(MODEL, accuracy).high >= compared.constant_error:
        counts = compared.seen[MODEL].sum(axis=0)
        rare = int(counts.sum(axis=1).argmin())
        yield (
            "Take care: the model makes about as many errors as deciding everyone alike, or more, "
            f"and such a rule leaves most gaps at zero. It finds {counts[rare, rare]:,.0f} of the "
            f"{counts[rare].sum():,.0f} cases with {cases.label.phrase(rare)}."
        )


def _against_past(cases: Cases, compared: Comparison) -> Iterator[str]:
    measures = compared.measures
    change = {name: compared.difference(MODEL, PAST, name).estimate for name in measures}
    worse = [name for name in measures if change[name] > 0]
    undefined = [name for name in measures if math.isnan(change[name])]
    rows = f"On {int(compared.group_sizes.sum()):,} held-out rows"
    if worse:
        lost = _named(cases, worse)
        yield f"{rows} the model does not beat the past decisions: it is worse on {lost}."
    elif undefined:
        yield f"{rows} no win can be claimed, since {_named(cases, undefined)} cannot be measured."
    else:
        lacking = list(_groups_left_out(cases, compared))
        but = f" No win is claimed for {listed(list(map(repr, lacking)))}." if lacking else ""
        how = "beats" if any(change.values()) else "matches"
        yield (
            f"{rows} the model {how} the past decisions: it is no worse on any of the "
            f"{counted(len(measures), 'measure')} that it was set.{but}"
        )
    yield from _changes(cases, compared, PAST, measures, "")
    others = [name for name in (*compared.shown, *OVERALL) if name not in measures]
    if given_up := [name for name in others if compared.difference(MODEL, PAST, name).low > 0]:
        yield f"Outside those measures, it is clearly worse on {_named(cases, given_up)}."


def _changes(
    cases: Cases, compared: Comparison, other: str, measures: list[str], called: str
) -> list[str]:
    found = {name: compared.difference(MODEL, other, name) for name in measures}
    clear = {
        "better": [name for name, change in found.items() if change.high < 0],
        "worse": [name for name, change in found.items() if change.low > 0],
    }
    parts = [f"clearly {how} on {_named(cases, names)}" for how, names in clear.items() if names]
    against = f"Against {called}, " if called else "Allowing for noise, "
    if not parts:
        return [f"{against}no difference is clear."]
    rest = "; the other differences are inside the noise" * (
        sum(map(len, clear.values())) < len(found)
    )
    return [f"{against}it is {', but '.join(parts)}{rest}."]


def _named(cases: Cases, measures: list[str]) -> str:
    return listed([f"the {measure_words(cases, name)}" for name in measures])


def _favoured(cases: Cases, compared: Comparison) -> Iterator[str]:
    sizes = compared.group_sizes
    present = np.flatnonzero(sizes)
    for decider, subject in ((PAST, "The past decisions were"), (MODEL, "The model's are")):
        if decider in compared.seen and len(present) > 1:
            decided = compared.seen[decider].sum(axis=1) + compared.unseen[decider]
            shares = decided[present, cases.favourable] / sizes[present]
            order = np.argsort(shares, kind="stable")
            most, least = (
                f"{shares[end]:.0%} of {cases.groups.names[present[end]]!r} "
                f"({int(sizes[present[end]]):,} rows)"
                for end in (order[-1], order[0])
            )
            subject = subject if PAST in compared.seen else "The model's decisions are"
            span = "between " * (len(present) > 2)
            yield f"{subject} favourable for {span}{least} and {most}."


def _groups_left_out(cases: Cases, compared: Comparison) -> dict[str, str]:
    """Each group that some gap cannot cover, with the reason."""
    totals, lacks = next(iter(compared.seen.values())).sum(axis=2), {}
    for name, own in zip(cases.groups.names, totals, strict=True):
        if not own.any():
            lacks[name] = "no row with a known outcome"
        elif not own.all():
            lacks[name] = f"no row with {cases.label.phrase(int(own.argmin()))}"
    return lacks


def limits(cases: Cases, compared: Comparison, fit: Fit | None) -> Iterator[str]:
    rows = "held-out rows" if fit else "rows"
    if lacks := _groups_left_out(cases, compared):
        which = "; ".join(f"{name!r} has {lack}" for name, lack in lacks.items())
        yield f"Gaps leave out a group whose rate is undefined. Among the {rows}, {which}."
    sizes = dict(zip(cases.groups.names, compared.group_sizes, strict=True))
    if small := [f"{name!r} ({size:.0f})" for name, size in sizes.items() if size < _SMALL_GROUP]:
        yield (
            f"With fewer than {_SMALL_GROUP} {rows}, a group's rates are mostly chance. It can set "
            f"every gap, and the intervals are too narrow for it: {listed(small)}."
        )
    if len(sizes) == 1:
        yield "There is one group, so every gap is 0. Name a protected attribute with --group."
    if cases.ids is not None and not cases.ids.is_unique:
        yield (
            "Some ids repeat. Their rows were held out together, but the intervals treat every "
            "row as independent, and so are too narrow."
        )


def use_in_practice(fit: Fit) -> list[str]:
    sentences = []
    if fit.model.layout.groups:
        columns = listed(list(dict.fromkeys(group.column for group in fit.model.layout.groups)))
        sentences.append(
            f"The model reads a person's group ({columns}) when it decides, which some laws forbid."
        )
    drawn = fit.model.is_random(fit.chance)
    if not drawn.any():
        return [*sentences, "None of its decisions on these rows is a random draw."]
    unlikelier = float((drawn * np.minimum(fit.chance, 1 - fit.chance)).mean())
    return [
        *sentences,
        f"{drawn.mean():.1%} of its decisions are random draws, and by that chance "
        f"{unlikelier:.1%} of people get the decision that was less likely for them. Two people "
        "who are alike in every column can so get different answers.",
    ]
