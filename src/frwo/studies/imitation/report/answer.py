"""The two sentences that open the page and the terminal's summary."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from frwo.core.grouping import grouped
from frwo.core.intervals import Interval
from frwo.core.plurals import counted
from frwo.report.text import listed
from frwo.studies.imitation.aims import Aim, find_aims, outcome_of
from frwo.studies.imitation.conditions import Condition, Variant, share_nearly_constant
from frwo.studies.imitation.inference import Inference
from frwo.studies.imitation.standings import ALL_DATASETS, Entrant, Standings
from frwo.studies.trials import span_text

# Gives a condition's inference, and keeps it for the next call.
Infer = Callable[[Condition], Inference]

_AHEAD, _LEVEL, _BEHIND = "clearly ahead", "level within the noise", "clearly behind"
_SEARCH_VERBS = {
    "ahead": "beats",
    "cannot tell": "is not shown to beat",
    "behind": "loses to",
    "runs are missing": "lacks the runs to be compared with",
}
_SINGLE_VERDICTS = {
    "better": "is shown to be better than the expert",
    "not better": "is not better than the expert",
    "cannot tell": "may or may not be better than the expert: we cannot tell",
    None: "lacks runs, so it has no verdict",
}


def answer(points: Sequence[Standings], infer: Infer) -> list[str]:
    """Answer in two sentences. With a grid, each item holds the two of one point."""
    sentences = []
    for standings in points:
        found = list(_answer_at_point(standings, infer))
        sentences += [f"With {standings.point}: {' '.join(found)}"] if standings.point else found
    return sentences


def qualifications(points: Sequence[Standings]) -> list[str]:
    """Say what must be read with the answer: each half's own, and what the ranks or noise omit."""
    lines = []
    for standings in points:
        found = list(_qualifications_at_point(standings))
        lines += [f"With {standings.point}: {line}" for line in found] if standings.point else found
    if any(each.n_test_sets == 1 for standings in points for each in standings.conditions):
        lines.append(
            "All of a dataset's trials share its one test set, and another test set could put the "
            "techniques in another order. To draw more, raise N_TEST_SPLITS."
        )
    return lines


def count_test_sets(conditions: Iterable[Condition]) -> str:
    """Say how many test sets there are, as in "one test set for each dataset"."""
    counts = {(each.dataset, each.n_test_sets) for each in conditions}
    numbers = {number for _, number in counts}
    text = "one test set" if numbers == {1} else f"{span_text(numbers)} test sets"
    return f"{text} for each dataset" if len(dict(counts)) > 1 else text


def _answer_at_point(standings: Standings, infer: Infer) -> Iterator[str]:
    aims, conditions = find_aims(standings), standings.conditions
    on_test_sets = f"On {count_test_sets(conditions)}, "
    if standings.has_ranks:
        yield _on_ranks(standings, ALL_DATASETS)
        if aims:
            yield f"On these datasets, {_on_aims(aims, ALL_DATASETS)}"
            return
    judged = [(c, frwo) for c in conditions if (frwo := c.main_variant()) and frwo.runs]
    best = [(each, variant) for each in conditions for variant in each.ranked()[:1]]
    if judged:
        name = " or ".join(dict.fromkeys(frwo.short_name for _, frwo in judged))
        yield on_test_sets + _on_verdicts(name, judged, len(conditions), infer)
        if not standings.has_ranks and (on_rivals := _on_rivals(judged, infer)):
            yield on_rivals
    elif not best:
        yield "No technique has all of its runs, so none can be called the best."
    elif standings.has_ranks:
        yield on_test_sets + _on_verdicts("each condition's best", best, len(conditions), infer)
    else:
        yield on_test_sets + _on_lowest([variant for _, variant in best], len(conditions))
        name = "It" if len({variant.name for _, variant in best}) == 1 else "Each condition's best"
        yield _on_verdicts(name, best, len(conditions), infer)


def _qualifications_at_point(standings: Standings) -> Iterator[str]:
    aims = find_aims(standings)
    if not standings.has_ranks:
        if aims:
            yield f"Over all the conditions, {_on_aims(aims, ALL_DATASETS)}"
        return
    for half in list(standings.scopes)[1:]:
        on_aims = f" There, {_on_aims(aims, half)}" if aims else ""
        heading = f"{half.capitalize().replace(' ', '-')} datasets alone."
        yield f"{heading} {_on_ranks(standings, half)}{on_aims}"
    if lacking := [each.short_name for each in standings.entrants if standings.incomplete_on(each)]:
        yield (
            f"Some runs of {listed(lacking)} failed or are missing. A technique ranks last on a "
            "dataset where it lacks a run, so the others may rank higher than they would have."
        )


def _on_ranks(standings: Standings, scope: str) -> str:
    """Say who has the best mean rank, whether that is one of ours, and how sure it is."""
    ranks, entrants = standings.mean_ranks(scope), standings.entrants
    lowest = min(ranks.values())
    best = [each for each, rank in ranks.items() if rank == lowest]
    is_sole = len(best) == 1
    names = listed([_with_flag(each, standings.conditions_in(scope)) for each in best])
    figures = [f"{lowest:.1f} of {len(ranks)}"]
    figures += [f"{e.short_name} has {ranks[e]:.1f}" for e in standings.ours if e not in best]
    claim = (
        f"{names} {'has' if is_sole else 'share'} the best mean rank over "
        f"{counted(len(standings.scopes[scope]), 'dataset')} ({'; '.join(figures)})"
    )
    if standings.ours and not set(best) & set(standings.ours):
        return f"Our techniques do not win: {claim}."
    ranking, first = standings.ranking(scope), entrants.index(best[0])
    n_level = sum(not ranking.differ(first, k) for k, e in enumerate(entrants) if e not in best)
    if not n_level:
        return (
            f"{claim}, and every other rank is worse beyond the noise." if is_sole else f"{claim}."
        )
    others = "any other" if n_level == len(ranks) - len(best) else counted(n_level, "other")
    return f"{claim}, but the ranks cannot tell {'it' if is_sole else 'them'} from {others}."


def _with_flag(entrant: Entrant, conditions: Sequence[Condition]) -> str:
    if share := entrant.share_nearly_constant(conditions):
        return f"{entrant.short_name}, which decides nearly everyone alike in {share},"
    return entrant.short_name


def _on_aims(aims: Sequence[Aim], scope: str) -> str:
    """Say whether the search beats its alternatives, and which of ours lead their controls."""
    outcomes = {
        aim: outcome_of(aim.on_these(aim.standings.scopes[scope], len(aims))) for aim in aims
    }
    clauses = []
    if of_search := [aim for aim in aims if not aim.is_control]:
        parts = [
            f"{_SEARCH_VERBS[outcomes[alike[0]]]} {_either_or_both(alike, outcomes[alike[0]])}"
            for alike in grouped(of_search, outcomes.get)
        ]
        clauses.append(f"{of_search[0].ours.short_name}'s search {listed(parts)}")
    against_controls = grouped((aim for aim in aims if aim.is_control), lambda aim: aim.ours)
    leading, unproven, trailing = [], [], []
    for own in against_controls:
        name = own[0].ours.short_name
        if ahead := [aim.other_name for aim in own if outcomes[aim] == "behind"]:
            trailing.append(f"{name} is behind its like-for-like control {ahead[0]}")
        elif all(outcomes[aim] == "ahead" for aim in own):
            leading.append(name)
        else:
            unproven.append(name)
    if leading:
        verb = "lead their" if leading[1:] else "leads its"
        clauses.append(f"{listed(leading)} {verb} like-for-like controls beyond the noise")
    if unproven:
        subject = (
            f"neither {' nor '.join(unproven)} is" if unproven[1:] else f"{unproven[0]} is not"
        )
        clauses.append(f"{subject} shown to lead its like-for-like controls")
    return "; ".join([*clauses, *trailing]) + "."


def _either_or_both(aims: Sequence[Aim], outcome: str) -> str:
    return (" or " if outcome == "cannot tell" else " and ").join(aim.other_name for aim in aims)


def _share(count: int, n_conditions: int) -> str:
    return f"{count} of {counted(n_conditions, 'condition')}"


def _on_lowest(best: Sequence[Variant], total: int) -> str:
    counts = Counter(variant.short_name for variant in best).most_common()
    if total == 1:
        return f"{counts[0][0]} has the lowest subdominance."
    (first, count), others = counts[0], [f"{name} in {n}" for name, n in counts[1:]]
    return f"{listed([f'{first} has the lowest subdominance in {_share(count, total)}', *others])}."


def _on_verdicts(
    name: str, judged: Sequence[tuple[Condition, Variant]], total: int, infer: Infer
) -> str:
    """Count the verdicts on one variant of each condition, which the sentence calls `name`."""
    if share := share_nearly_constant([variant for _, variant in judged]):
        name += f" decides nearly everyone alike in {share}, and"
    verdicts = [infer(each).verdict(variant) for each, variant in judged]
    outcomes = Counter(verdict.outcome for verdict in verdicts if verdict)
    if total == 1:
        return f"{name} {_SINGLE_VERDICTS[next(iter(outcomes), None)]}."
    others = {
        "not better in": outcomes["not better"],
        "we cannot tell in": outcomes["cannot tell"],
        "it lacks runs in": total - outcomes.total(),
    }
    rest = "; ".join(f"{words} {count}" for words, count in others.items() if count)
    claim = f"{name} is shown to be better than the expert in {_share(outcomes['better'], total)}"
    return f"{claim} ({rest})." if rest else f"{claim}."


def _on_rivals(judged: Sequence[tuple[Condition, Variant]], infer: Infer) -> str:
    rivals = [(c, frwo, r) for c, frwo in judged if c.is_complete(frwo) and (r := c.best_rival())]
    differences = [d for c, frwo, rival in rivals if (d := infer(c).difference(frwo, rival))]
    if not differences:
        return ""
    counts = Counter(map(_standing, differences))
    n_lost = sum(each.estimate > 0 for each in differences)
    parts = [f"{s} in {counts[s]}" for s in (_AHEAD, _LEVEL, _BEHIND) if counts[s]]
    lost = f"; the rival has the better score in {n_lost}" if n_lost else ""
    return f"Against its best rival, it is {listed(parts)}{lost}."


def _standing(difference: Interval) -> str:
    if not difference.excludes_zero:
        return _LEVEL
    return _AHEAD if difference.estimate < 0 else _BEHIND
