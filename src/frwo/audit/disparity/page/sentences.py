"""What an audit found, in sentences that use the table's own words."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from frwo.audit.disparity.audit import DisparityAudit
from frwo.audit.disparity.impact import FOUR_FIFTHS, GroupImpact, Impact, is_under
from frwo.audit.disparity.page.numbers import crossed, decimal, p_value, percent, ratio, span
from frwo.audit.disparity.saved_model import RateChange
from frwo.audit.disparity.strata import PooledGroup, Stratified
from frwo.core.plurals import counted
from frwo.data.labelled.values import UNKNOWN
from frwo.data.tables.cells.text import number_text
from frwo.report.text import listed

_MOST_NAMED = 5
NO_ADVICE = (
    "Four fifths is a rule of thumb from the US Uniform Guidelines on Employee Selection "
    "Procedures. A ratio under it does not prove discrimination, and one above it does not rule "
    "that out. This page measures differences, not their causes, and is not legal advice."
)


def quoted(group: GroupImpact | PooledGroup | RateChange | None) -> str:
    """Put a group's name in quotation marks."""
    return f"\N{LEFT DOUBLE QUOTATION MARK}{group and group.name}\N{RIGHT DOUBLE QUOTATION MARK}"


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{more:,} more"] if more > 1 else names)


def _worst(impacts: Iterable[Impact]) -> tuple[Impact, GroupImpact] | None:
    """Find the group that is most surely under four fifths or, if none is under, the lowest.

    The lowest ratio of all is often that of a few people, and would distract from a sure one.
    """
    pairs = [(impact, group) for impact in impacts for group in impact.compared]
    return min(pairs, key=lambda pair: _rank(pair[1]), default=None)


def _worst_pooled(audit: DisparityAudit) -> tuple[Stratified, PooledGroup] | None:
    pairs = [(each, group) for each in audit.stratified for group in each.compared]
    return min(pairs, key=lambda pair: _rank(pair[1]), default=None)


def _rank(group: GroupImpact | PooledGroup) -> tuple[bool, float]:
    interval = group.impact_ratio
    at_most = float(np.fmax(interval.estimate, interval.high))
    return not group.is_flagged, at_most if group.is_flagged else interval.estimate


def _contrast(impact: Impact, group: GroupImpact, words: str) -> str:
    assert impact.reference
    own, best = (percent(g.selection_rate.estimate) for g in (group, impact.reference))
    return (
        f"{own} of {quoted(group)} had {words}, against {best} of {quoted(impact.reference)}, an "
        f"impact ratio of {ratio(group.impact_ratio.estimate)}"
    )


def _evidence(group: GroupImpact | PooledGroup, difference: str = "The difference") -> str:
    p_text = p_value(group.p_corrected)
    test = f"(p {p_text if p_text.startswith('<') else f'= {p_text}'})"
    if group.is_significant:
        return f"{difference} is more than chance would explain {test}."
    return f"{difference} could be chance {test}."


def finding(audit: DisparityAudit) -> str:
    """State the finding in one sentence."""
    words = audit.selection.phrase(1)
    if (worst := _worst(audit.impacts.values())) is None:
        if any(sum(g.is_shown for g in i.groups) > 1 for i in audit.impacts.values()):
            return f"No groups can be compared, because nobody in those that are shown had {words}."
        return (
            f"No groups can be compared, because fewer than two have {audit.min_people:,} or more "
            "people with a decision."
        )
    impact, group = worst
    overall = "Over the whole table, the" if audit.table.strata else "The"
    if group.is_flagged:
        doubt = "" if group.is_significant else ", though chance could explain it"
        verdict = f"is not met{doubt}:"
    else:
        who = "" if all(g.is_shown for g in _all_groups(audit)) else " by every group that is shown"
        gap = ", though a gap is more than chance would explain" if group.is_significant else ""
        verdict = f"is met{who}{gap}: at the lowest,"
    pooled, within = _worst_pooled(audit), ""
    if pooled and pooled[1].is_flagged != group.is_flagged:
        met = "not met" if pooled[1].is_flagged else "met"
        within = f"; but it is {met} once {crossed(audit.strata.by)} is allowed for"
    return f"{overall} four-fifths rule {verdict} {_contrast(impact, group, words)}{within}."


def _all_groups(audit: DisparityAudit) -> list[GroupImpact]:
    return [group for impact in audit.impacts.values() for group in impact.groups]


def support(audit: DisparityAudit) -> list[str]:
    """Say how sure the finding is, how large, and what else must be read with it."""
    if (worst := _worst(audit.impacts.values())) is None:
        return []
    impact, group = worst
    low, high = group.impact_ratio.low, group.impact_ratio.high
    is_open = is_under(low) and high >= FOUR_FIFTHS
    doubt = ", so more cases could put it on either side of four fifths" if is_open else ""
    assert impact.reference
    gap = abs(impact.reference.selection_rate.estimate - group.selection_rate.estimate)
    lines = [
        _evidence(group, f"The gap of {decimal(100 * gap, 1)} percentage points"),
        f"The ratio's 95% interval is {span(low, high, ratio)}{doubt}.",
    ]
    if round(group.shortfall):
        weighted = ", by the survey's weights" if audit.sample.is_survey else ""
        lines.append(
            f"If {quoted(group)} had the same rate as {quoted(impact.reference)}, "
            f"{decimal(group.shortfall, 0)} more of them would have had "
            f"{audit.selection.phrase(1)}{weighted}."
        )
    others = [g for each in audit.impacts.values() for g in each.compared if g is not group]
    if flagged := [g for g in others if g.is_flagged]:
        flagged.sort(key=lambda g: g.impact_ratio.estimate)
        names = [f"{quoted(g)} ({ratio(g.impact_ratio.estimate)})" for g in flagged]
        lines.append(f"Also under four fifths: {_some(names)}.")
    if real := [quoted(g) for g in others if g.is_significant and not g.is_flagged and g.shortfall]:
        lines.append(
            f"These pass four fifths, but trail the reference by more than chance: {_some(real)}."
        )
    return lines


def details(audit: DisparityAudit) -> dict[str, list[str]]:
    """Give the further findings, under headings."""
    found = {
        f"Within each {crossed(audit.strata.by)}": list(_of_strata(audit)),
        "The score": list(_of_scores(audit)),
        "Errors": list(_of_outcomes(audit)),
        "Since fitting": list(_of_model(audit)),
    }
    return {heading: lines for heading, lines in found.items() if lines}


def _of_strata(audit: DisparityAudit) -> Iterator[str]:
    if not audit.stratified:
        return
    stratum = crossed(audit.strata.by)
    if (pooled := _worst_pooled(audit)) is None:
        yield f"No {stratum} has two groups to compare, so there is no pooled ratio."
        return
    each, group = pooled
    side = "under" if group.is_flagged else "not under"
    yield (
        f"Comparing like with like, {quoted(group)} has a pooled impact ratio of "
        f"{ratio(group.impact_ratio.estimate)} against "
        f"{quoted(each.reference)}, which is {side} four fifths. {_evidence(group)}"
    )
    for each in filter(is_reversed, audit.stratified):
        yield (
            f"The order reverses: {quoted(each.overall.reference)} leads over the whole table, and "
            f"{quoted(each.reference)} once {stratum} is allowed for. That can happen because the "
            f"groups are not spread alike over the values of {stratum}."
        )
    flagged = [
        f"{quoted(group)} in {name} ({ratio(group.impact_ratio.estimate)})"
        for name, group in audit.within_strata
        if group.is_flagged and group.is_significant
    ]
    if flagged:
        yield (
            f"Taking each {stratum} by itself, these groups have a ratio under four fifths, with "
            f"a gap that chance would not explain: {_some(flagged)}."
        )


def is_reversed(stratified: Stratified) -> bool:
    """Tell whether the group that clearly leads another overall trails it within the strata."""
    leader = stratified.reference
    overall = [g for g in stratified.overall.compared if leader and g.group == leader.group]
    return any(group.is_significant and group.shortfall > 0 for group in overall)


def _of_scores(audit: DisparityAudit) -> Iterator[str]:
    if (scores := audit.scores) is None:
        return
    better = "higher" if scores.higher_is_better else "lower"
    yield (
        f"The median of {scores.column} is {number_text(scores.median)}, and a {better} score is "
        "taken to be better for the person."
    )
    if audit.table.decisions is not None and (worst := _worst(audit.scoring.values())):
        yield (
            "With the cut-off at the median, "
            f"{_contrast(*worst, scores.beyond_median()[1].phrase(1))}."
        )
    if audit.ties > 1:
        yield f"The {audit.ties:,} cases at the median count as being on its worse side."
    if worst := _worst(audit.scoring_with_ties.values()):
        words = scores.beyond_median(with_ties=True)[1].phrase(1)
        yield f"If they count as being on its better side, {_contrast(*worst, words)}."


def _of_outcomes(audit: DisparityAudit) -> Iterator[str]:
    if (label := audit.table.label) is None:
        return
    good = audit.table.favourable
    for grouping in audit.single_attributes:
        pairs = zip(audit.impacts[grouping].groups, audit.outcomes[grouping], strict=True)
        rates = [(g, o.rates["fnr" if good else "fpr"]) for g, o in pairs if not g.is_small]
        rates = [(group, rate) for group, rate in rates if not np.isnan(rate.estimate)]
        if len(rates) > 1:
            rates.sort(key=lambda pair: pair[1].estimate)
            (least, low), (most, high) = rates[0], rates[-1]
            overlap = " Their intervals overlap." if high.low <= low.high else ""
            yield (
                f"Of the people with {label.phrase(good)}, {percent(high.estimate)} of "
                f"{quoted(most)} had {audit.selection.phrase(0)}, against "
                f"{percent(low.estimate)} of {quoted(least)}.{overlap}"
            )
    if unseen := audit.sample.count(np.asarray(audit.table.y == UNKNOWN)):
        yield (
            f"The outcome was never seen in {counted(unseen, 'row')}, so rates that depend on "
            "those are given as the least and the most that they can be."
        )


def _of_model(audit: DisparityAudit) -> Iterator[str]:
    if audit.changes is None:
        return
    if rates := [rate for rate in audit.changes.rates if not np.isnan(rate.at_fitting)]:
        most = max(rates, key=lambda rate: abs(rate.selection_rate.estimate - rate.at_fitting))
        yield (
            f"The selection rate that moved most is that of {quoted(most)}, from "
            f"{percent(most.at_fitting)} to {percent(most.selection_rate.estimate)}."
        )
    if any(rate.in_lottery for rate in audit.changes.rates):
        shares = [f"{percent(rate.in_lottery)} of {quoted(rate)}" for rate in audit.changes.rates]
        yield f"The model decides some people by lottery: {listed(shares)}."
    for loss in audit.changes.losses:
        if loss.measure == "Acc":
            now = " to ".join(dict.fromkeys(map(percent, (loss.low, loss.high))))
            yield f"The error rate was {percent(loss.at_fitting)} at fitting, and is {now} here."
    if (drift := audit.changes.drift) is None:
        yield "Drift is unknown, because the model holds no summary of its features. Fit it again."
    elif drifted := [each.feature for each in drift if each.has_drifted]:
        yield f"Drift was found in {len(drifted)} of the model's features: {_some(drifted)}."
    else:
        yield f"No drift was found in the model's {counted(len(drift), 'feature')}."


def limits(audit: DisparityAudit) -> list[str]:
    """Say what the finding assumes, and whom it leaves out."""
    table, spell, words = audit.table, audit.table.raw.options.spell, audit.selection.phrase
    lines = []
    if table.decision is None:
        if not audit.better_score and table.named_favourable is None:
            lines.append(
                "A high score is taken to be good for the person. If it is bad, as a risk score "
                f"is, the ratios are the wrong way round: add {spell('better_score', 'low')}."
            )
    elif table.named_favourable is None:
        other = (table.label or table.decision).words[0]
        lines.append(
            f"This audit takes {words(1)} to be good for the person. If it is bad, the ratios are "
            f"the wrong way round: add {spell('favourable', other)}."
        )
    if table.weights is None and not any(group.is_shown for group in _all_groups(audit)):
        lines.append(
            f"If a row stands for several people, name the column of counts with {spell('weight')}."
        )
    return lines + left_out(audit)


def left_out(audit: DisparityAudit) -> list[str]:
    """Say which rows are unknown, and which groups are too small."""
    table, lines = audit.table, []
    gaps = {name: unknown.rows for name, unknown in audit.unknown.items()}
    gaps |= {s.name: audit.sample.count(s.of_row == UNKNOWN) for s in table.strata}
    if table.decision:
        gaps[table.decision.column] = audit.sample.count(audit.selected == UNKNOWN)
    if audit.scores:
        gaps[audit.scores.column] = audit.sample.count(~audit.scores.known)
    if unknown := [f"{name} in {counted(n, 'row')}" for name, n in gaps.items() if n]:
        lines.append(
            f"Some values are unknown: {listed(unknown)}. Such a row is left out only of the "
            "figures that need the unknown value."
        )
    groups = _all_groups(audit)
    if hidden := [quoted(group) for group in groups if not group.is_shown]:
        lines.append(
            f"No rates are shown for groups of fewer than {audit.min_people:,} people: "
            f"{_some(hidden)}."
        )
    if audit.reveals_small_groups:
        lines.append(
            "Do not publish this copy: every figure is exact, so a reader could work out the rates "
            "of such a group by subtraction. frwo-audit --for-publication prevents that."
        )
    if blended := _blended(audit):
        lines.append(
            f"The figures of {_some(blended)} are approximate, so that nobody can work out by "
            f"subtraction the rates of a group of fewer than {audit.min_people:,} people. Each is "
            "measured with a few people more or fewer, and its interval allows for that."
        )
    if small := [quoted(group) for group in groups if group.is_reference and group.is_small]:
        lines.append(
            f"No group with at least {audit.min_share * 100:g}% of the rows could be the "
            f"reference, so a smaller group is used: {_some(small)}."
        )
    return lines


def _blended(audit: DisparityAudit) -> list[str]:
    impacts = [*audit.impacts.values(), *audit.scoring.values()]
    names = [quoted(group) for impact in impacts for group in impact.groups if group.blended_with]
    names += [f"{quoted(g)} in {stratum}" for stratum, g in audit.within_strata if g.blended_with]
    return list(dict.fromkeys(names))


def how_counted(audit: DisparityAudit) -> str:
    """Say how many cases there are, and what a row stands for."""
    cases, weights = counted(audit.rows, "case"), audit.table.weights
    if weights and weights.are_counts:
        return f"{cases}, from the counts in {weights.column}"
    if (people := audit.table.people) is not None:
        cases += f" of {people.max() + 1:,} people"
    return f"{cases}, with the survey weights in {weights.column}" if weights else cases


def definitions(audit: DisparityAudit) -> list[str]:
    """Explain the page's terms."""
    test = "Fisher's exact test"
    if not audit.sample.is_plain:
        test = (
            "a chi-squared test on effective sample sizes, since an exact test needs counts of "
            "independent people. It allows for weights and for a person's several rows, but not "
            "for a survey's clusters or strata"
        )
    return [
        f"A group's selection rate is the share of it that had {audit.selection.phrase(1)}.",
        "Its impact ratio is that rate divided by the rate of the reference, which is the most "
        f"selected group that has at least {audit.min_share * 100:g}% of the rows. A smaller group "
        "is listed, and its ratio can be above 1.",
        "Its shortfall is how many more of its people would have been selected at the reference's "
        "rate.",
        "The ranges in brackets are 95% intervals, each taken by itself. A ratio's interval allows "
        "for the reference having come out highest by luck.",
        "A p-value is the chance of so large a difference if both groups had the same odds. Each "
        "is corrected for all the groups that might have been compared, so it is more cautious "
        "than an interval. One under 0.05 is called more than chance would explain. It comes "
        f"from {test}.",
        NO_ADVICE,
    ]
