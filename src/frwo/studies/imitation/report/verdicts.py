"""The answer in plain sentences."""

from collections import Counter
from collections.abc import Sequence

from frwo.core.intervals import Interval
from frwo.report.tables import figure_text
from frwo.report.text import counted, listed
from frwo.studies.imitation.cases import HEADLINE, Case, Row
from frwo.studies.imitation.catalog import TECHNIQUES
from frwo.studies.imitation.report.bootstrap import Resampled

Compared = Sequence[tuple[Case, Resampled]]


_AHEAD, _LEVEL, _BEHIND = "clearly ahead", "level within the noise", "clearly behind"


def overall(compared: Compared) -> list[str]:
    """How FRWO's own row fared, over all cases."""
    total = len(compared)
    own = [(case, resampled, row) for case, resampled in compared if (row := case.row_of())]
    if not own:
        lowest = Counter(row.name for case, _ in compared for row in case.ranked()[:1])
        return [
            f"{name} has the lowest subdominance in {_of(n, total)}."
            for name, n in lowest.most_common()
        ]
    name = " or ".join(dict.fromkeys(row.name for _, _, row in own))
    verdicts = [resampled.against_expert.verdict(row) for _, resampled, row in own]
    outcomes = Counter(verdict.outcome if verdict else "cannot tell" for verdict in verdicts)
    sentences = [
        f"{name} is better than the expert in {_of(outcomes['better'], total)} and not better in "
        f"{outcomes['not better']}, and in {outcomes['cannot tell']} we cannot tell."
    ]
    standings = Counter(
        _standing(difference)
        for case, resampled, row in own
        if (rival := case.best_rival()) and (difference := resampled.difference(row, rival))
    )
    if standings:
        parts = [
            f"{how} in {_of(standings[how], total)}"
            for how in (_AHEAD, _LEVEL, _BEHIND)
            if standings[how]
        ]
        sentences.append(f"Against its best rival, it is {listed(parts)}.")
    if len(own) < total:
        sentences.append(f"It has no result in {_of(total - len(own), total)}.")
    return sentences


def _standing(difference: Interval) -> str:
    return (
        _LEVEL if not difference.excludes_zero else _AHEAD if difference.estimate < 0 else _BEHIND
    )


def _is_control(row: Row) -> bool:
    return row.algorithm in TECHNIQUES and TECHNIQUES[row.algorithm].is_control


def case_sentences(case: Case, resampled: Resampled) -> list[str]:
    """The best technique and then FRWO: each against the expert and its closest rivals."""
    ranked, own, sentences = case.ranked(), case.row_of(), []
    for row in [*ranked[:1], *([own] if own and own not in ranked[:1] else [])]:
        is_best = row in ranked[:1]
        how = "came closest, at" if is_best else "scored"
        partial = "" if row in ranked else f", in only {len(row.runs)} of the trials"
        sentences += [
            f"{row.name} {how} {row.mean(HEADLINE):.2f}{partial}.",
            *resampled.against_expert.sentences(row),
        ]
        rival = case.best_rival() if row is own else None
        for other, called in _yardsticks(row, ranked, rival).items():
            if gap := resampled.difference(other, row):
                sentences.append(_compared(gap, called))
    if case.failed:
        sentences.append(f"{listed(case.failed)} failed in every trial, and could not be compared.")
    return sentences


def _yardsticks(row: Row, ranked: Sequence[Row], rival: Row | None) -> dict[Row, str]:
    """Whom a row is compared with. For FRWO that includes the rival of the headline."""
    others, called = [other for other in ranked if other is not row], {}
    if row not in ranked[:1] and others:
        called[others[0]] = others[0].name
    if rival:
        called[rival] = f"its best rival, {rival.name},"
    if control := next(filter(_is_control, others), None):
        which = "the next best" if _is_control(row) else "the best"
        called[control] = f"{which} control, {control.name},"
    return called


def _compared(lead: Interval, other: str) -> str:
    verb = "leads" if lead.estimate >= 0 else "trails"
    size = lead if lead.estimate >= 0 else Interval(-lead.estimate, -lead.high, -lead.low)
    estimate, low, high = (figure_text(value, 2) for value in vars(size).values())
    noise = "beyond the noise" if lead.excludes_zero else "inside the noise"
    return f"It {verb} {other} by {estimate} (95% interval {low} to {high}), which is {noise}."


def _of(count: int, total: int) -> str:
    return f"{count} of {counted(total, 'case')}"
