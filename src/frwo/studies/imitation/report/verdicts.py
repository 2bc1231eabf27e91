"""The answer in plain sentences."""

from collections import Counter
from collections.abc import Sequence

from frwo.core.intervals import Interval
from frwo.report.tables import figure_text
from frwo.studies.imitation.cases import HEADLINE, Case, Row
from frwo.studies.imitation.catalog import TECHNIQUES
from frwo.studies.imitation.report.bootstrap import Resampled
from frwo.studies.imitation.trial import subdominance_measures

Compared = Sequence[tuple[Case, Resampled]]


def overall(compared: Compared) -> list[str]:
    """How FRWO's own row fared, over all cases."""
    total = len(compared)
    own = [(case, r, row) for case, r in compared if (row := case.row_of()) and row.runs]
    if not own:
        winners = Counter(case.ranked()[0].name for case, _ in compared).most_common()
        return [
            f"{name} came closest to beating the expert in {_of(n, total)}." for name, n in winners
        ]
    beats = sum(not row.shortfall() for _, _, row in own)
    sentences = [
        f"On average FRWO is no worse than the expert on any measure in {_of(beats, len(own))}."
    ]
    standings = Counter(
        _standing(resampled.difference(row, rival))
        for case, resampled, row in own
        if (rival := case.best_rival())
    )
    if standings:
        parts = [
            f"{how} in {_of(standings[how], standings.total())}"
            for how in _STANDINGS
            if standings[how]
        ]
        sentences.append(f"Against its best rival, it is {_listed(parts)}.")
    return sentences


_STANDINGS = ("clearly ahead", "level within the noise", "clearly behind")


def _standing(difference: Interval | None) -> str:
    if difference is None or not difference.excludes_zero:
        return _STANDINGS[1]
    return _STANDINGS[0 if difference.estimate < 0 else 2]


def _is_control(row: Row) -> bool:
    return row.algorithm in TECHNIQUES and TECHNIQUES[row.algorithm].is_control


def case_sentences(case: Case, resampled: Resampled) -> list[str]:
    best, own = case.ranked()[0], case.row_of()
    sentences = [f"{best.name} came closest, at {best.mean(HEADLINE):.2f}.", _against_expert(best)]
    controls = (
        row for row in case.ranked() if row.algorithm != best.algorithm and _is_control(row)
    )
    if (control := next(controls, None)) and (gap := resampled.difference(control, best)):
        which = "next best" if _is_control(best) else "best"
        sentences.append(f"Its lead over the {which} control, {control.name}, is {_judged(gap)}.")
    if own and own is not best and (gap := resampled.difference(own, best)):
        sentences.append(f"{own.name}, at {own.mean(HEADLINE):.2f}, trails by {_judged(gap)}.")
    return sentences


def _against_expert(row: Row) -> str:
    better = [name for name in subdominance_measures(row.runs[0]) if row.lead(name) > 0]
    if row.n_beating() == len(row.runs):
        return "It beats the expert: in every trial it is no worse on any measure."
    if not (shortfall := row.shortfall()):
        return (
            "On average it is no worse than the expert on any measure, but its fitted model does "
            f"that in only {row.n_beating()} of {len(row.runs)} trials."
        )
    ahead = f"better on {', '.join(better)}, but " if better else ""
    return f"It does not beat the expert: it is {ahead}{shortfall}."


def _judged(gap: Interval) -> str:
    estimate, low, high = (figure_text(value, 2) for value in vars(gap).values())
    noise = "beyond the noise" if gap.excludes_zero else "inside the noise"
    return f"{estimate} (95% interval {low} to {high}), which is {noise}"


def _of(count: int, total: int) -> str:
    return f"{count} of {total} case{'s' * (total != 1)}"


def _listed(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), parts[-1]]))
