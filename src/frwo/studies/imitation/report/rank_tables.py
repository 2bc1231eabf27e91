"""The tables that pool the datasets: ranks, counts of verdicts, and the aims."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from typing import get_args

from frwo.core.intervals import Interval
from frwo.core.plurals import counted
from frwo.measures.verdict import Outcome
from frwo.report.tables import Cell, Column, Table, marked, number_cell, text_column
from frwo.studies.imitation.aims import Aim, find_aims, outcome_of
from frwo.studies.imitation.conditions import NEARLY_CONSTANT, Condition
from frwo.studies.imitation.report.answer import Infer
from frwo.studies.imitation.standings import ALL_DATASETS, SHIFT, Entrant, Standings

NO_VERDICT = "no verdict"
HOW_RANKED = (
    "On each dataset, the techniques are ranked by their geometric mean of test subdominance over "
    "its experts and test sets. 1 is the best, and a technique that lacks a run there is last."
)
_RATIO = (
    "Each figure is our technique's subdominance divided by the other's. Both are geometric means, "
    f"with {SHIFT:g} added to each score, so below 1 favours ours."
)
_RATIO_FIELDS = ("ratio", "low", "high")


def stem(kind: str, standings: Standings, scope: str = ALL_DATASETS) -> str:
    """Name the file of a table or a figure of some datasets."""
    return "-".join(filter(None, [kind, "" if scope == ALL_DATASETS else scope, standings.point]))


def place(standings: Standings, scope: str = ALL_DATASETS) -> str:
    """Name some datasets for a title, as in "4 held-out datasets"."""
    noun = "dataset" if scope == ALL_DATASETS else f"{scope.replace(' ', '-')} dataset"
    datasets = counted(len(standings.scopes[scope]), noun)
    return f"{datasets}, with {standings.point}" if standings.point else datasets


def verdict_counts(
    standings: Standings, scope: str, entrants: Sequence[Entrant], infer: Infer
) -> dict[str, list[int]]:
    """For each verdict, count the conditions in which each entrant gets it."""
    tallies = []
    for entrant in entrants:
        verdicts = (
            infer(each).verdict(entrant.variants[each]) if each in entrant.variants else None
            for each in standings.conditions_in(scope)
        )
        tallies.append(Counter(verdict.outcome if verdict else NO_VERDICT for verdict in verdicts))
    better, not_better, cannot_tell = get_args(Outcome)
    lacking = [NO_VERDICT] if any(NO_VERDICT in tally for tally in tallies) else []
    outcomes = [better, cannot_tell, not_better, *lacking]
    return {outcome: [tally[outcome] for tally in tallies] for outcome in outcomes}


def ranks_table(standings: Standings, scope: str, infer: Infer) -> Table:
    """Tabulate the mean ranks, best first, and how often each verdict was given."""
    entrants = list(standings.mean_ranks(scope))
    headings = {scope: "Mean rank"}
    if scope == ALL_DATASETS:
        headings |= {half: half.capitalize() for half in list(standings.scopes)[1:]}
    columns = [
        Column(heading, marked([number_cell(standings.mean_ranks(s)[e]) for e in entrants], min))
        for s, heading in headings.items()
    ]
    columns += [
        Column(outcome.capitalize(), [number_cell(count, 0) for count in counts])
        for outcome, counts in verdict_counts(standings, scope, entrants, infer).items()
    ]
    if any(lacking := [", ".join(standings.incomplete_on(each, scope)) for each in entrants]):
        columns.append(text_column("Lacks runs on", lacking))
    n_conditions = counted(len(standings.conditions_in(scope)), "condition")
    how = (
        f"{HOW_RANKED} {standings.rank_test(scope)} The counts are of verdicts against the expert, "
        f"in {n_conditions}."
    )
    title = f"Mean ranks over {place(standings, scope)}"
    return _of_entrants(
        stem("ranks", standings, scope), title, how, entrants, columns, standings, scope
    )


def ranks_by_dataset(standings: Standings) -> Table:
    """Tabulate each entrant's rank on each dataset."""
    entrants = list(standings.mean_ranks())
    ranks = standings.ranking().ranks[:, [standings.entrants.index(each) for each in entrants]]
    columns = [
        Column(dataset, marked([number_cell(rank, 1) for rank in own], min))
        for dataset, own in zip(standings.datasets, ranks.tolist(), strict=True)
    ]
    name, title = stem("ranks_by_dataset", standings), f"Ranks on each of {place(standings)}"
    how = "Techniques that tie share the mean of their ranks. The best is bold."
    return _of_entrants(name, title, how, entrants, columns, standings, ALL_DATASETS)


def _of_entrants(
    name: str,
    title: str,
    how: str,
    entrants: Sequence[Entrant],
    columns: Sequence[Column],
    standings: Standings,
    scope: str,
) -> Table:
    table = Table(name, title, how, "Technique", [each.name for each in entrants], columns)
    return table.flagging(NEARLY_CONSTANT, standings.nearly_constant(scope))


def aim_tables(standings: Standings) -> Iterator[Table]:
    """Tabulate the aims over all the datasets, over each half, and on each dataset."""
    if aims := find_aims(standings):
        yield from (_pooled_aims(standings, aims, scope) for scope in standings.scopes)
        if len(standings.datasets) > 1:
            yield _aims_by_dataset(standings, aims)


def _pooled_aims(standings: Standings, aims: Sequence[Aim], scope: str) -> Table:
    datasets, n_aims = standings.scopes[scope], len(aims)
    claims = {"These datasets": [aim.on_these(datasets, n_aims) for aim in aims]}
    how = (
        f"{_RATIO} The 95% intervals hold for all {n_aims} aims at once. The interval for these "
        "datasets applies to new people from the same sources."
    )
    if len(datasets) > 1:
        claims["Datasets in general"] = [aim.in_general(datasets, n_aims) for aim in aims]
        how += " The one for datasets in general treats these as a random sample of datasets."
    columns = []
    for heading, ratios in claims.items():
        columns.append(Column(heading, list(map(_ratio_cell, ratios)), _RATIO_FIELDS))
        columns.append(text_column(f"Ours, on\n{heading.lower()}", map(outcome_of, ratios)))
    name, title = stem("aims", standings, scope), f"The aims, over {place(standings, scope)}"
    table = Table(name, title, how, "Aim", [aim.name for aim in aims], columns)
    conditions = standings.conditions_in(scope)
    flags = {aim.name: _flag_text(_entrants_of([aim]), conditions) for aim in aims}
    return table.flagging(NEARLY_CONSTANT, flags, _shares(_entrants_of(aims), conditions))


def _aims_by_dataset(standings: Standings, aims: Sequence[Aim]) -> Table:
    names = list(standings.datasets)
    n_cells, columns = len(aims) * len(names), []
    for aim in aims:
        cells = [_on_two_lines(_ratio_cell(aim.on_these([name], n_cells))) for name in names]
        columns.append(Column(aim.name, cells, _RATIO_FIELDS))
    how = (
        f"{_RATIO} The 95% intervals hold for all {n_cells} cells at once, and the bold ones do "
        "not include 1. A cell is empty where runs are missing."
    )
    name, title = stem("aims_by_dataset", standings), f"The aims, on each of {place(standings)}"
    entrants = _entrants_of(aims)
    flags = {name: _flag_text(entrants, own) for name, own in standings.datasets.items()}
    table = Table(name, title, how, "Dataset", names, columns)
    return table.flagging(NEARLY_CONSTANT, flags, _shares(entrants, standings.conditions))


def _entrants_of(aims: Sequence[Aim]) -> list[Entrant]:
    return [each for aim in aims for each in (aim.ours, aim.other) if each]


def _shares(entrants: Sequence[Entrant], conditions: Sequence[Condition]) -> dict[str, str]:
    """Name those that decide nearly everyone alike in some run, and say in how many."""
    shares = {each.short_name: each.share_nearly_constant(conditions) for each in entrants}
    return {name: share for name, share in shares.items() if share}


def _flag_text(entrants: Sequence[Entrant], conditions: Sequence[Condition]) -> str:
    return "; ".join(f"{name} in {share}" for name, share in _shares(entrants, conditions).items())


def _ratio_cell(ratio: Interval | None) -> Cell:
    if ratio is None:
        return Cell()
    estimate, low, high = (f"{v:.2f}" if v < 100 else ">100" for v in astuple(ratio))
    is_clear = outcome_of(ratio) != "cannot tell"
    return Cell(f"{estimate} [{low}, {high}]", astuple(ratio), bold=is_clear)


def _on_two_lines(cell: Cell) -> Cell:
    return replace(cell, text=cell.text.replace(" [", "\n["))
