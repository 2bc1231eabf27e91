"""The study's tables. Each has a line for each variant, and none mixes two points of a grid."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from statistics import fmean

from frwo.measures.catalog import OBJECTIVES
from frwo.measures.verdict import Verdict
from frwo.report.tables import Cell, Column, Table, interval_cell, marked, number_cell, spread_cell
from frwo.report.verdict_text import verdict_rule
from frwo.studies.imitation.conditions import (
    HEADLINE,
    NEARLY_CONSTANT,
    Condition,
    nearly_constant,
    sharing,
    variant_names,
    variants_of,
)
from frwo.studies.imitation.inference import N_RESAMPLES
from frwo.studies.imitation.report.answer import Infer
from frwo.studies.imitation.report.styles import group_name, short_bias

_SPREAD = ("mean", "sd")
_MARKS = "Lower is better: the best is bold, and a value under the expert's 1 is underlined."
_ONE_SET = (
    f"With one test set, the intervals come from {N_RESAMPLES} paired resamples of its people, and "
    "are not corrected for the number of comparisons."
)
_SEVERAL_SETS = (
    "With several test sets, the intervals allow for their overlap (Nadeau and Bengio, 2003), and "
    "hold for all the entries of a column at once."
)


def _by_opponent(conditions: Sequence[Condition]) -> list[tuple[list[Condition], list[str]]]:
    """Gather the conditions that differ only in their dataset, with their variants' names."""
    return [(alike, variant_names(alike)) for alike in sharing(conditions, "expert", "bias")]


def _opponent_table(
    kind: str, title: str, how: str, alike: list[Condition], names: list[str], columns: list[Column]
) -> Table:
    """Make a table whose file and title name one expert and bias."""
    name = f"{kind}-{alike[0].stem('expert', 'bias')}"
    title = f"{title} against {alike[0].title('expert', 'bias')}"
    return _flagged(Table(name, title, how, "Technique", names, columns), alike)


def _flagged(table: Table, conditions: Sequence[Condition]) -> Table:
    """Flag the variants that decide nearly everyone alike in some run of these conditions."""
    return table.flagging(NEARLY_CONSTANT, nearly_constant(variants_of(conditions)))


def _spreads(condition: Condition, names: Sequence[str], column: str) -> list[Cell]:
    return [spread_cell(condition.values(name, column)) for name in names]


def _averages(columns: Sequence[Column], average: Callable[[list[float]], float]) -> list[Cell]:
    """Average each line's means, where the line is complete."""
    lines = zip(*(column.cells for column in columns), strict=True)
    means = ([cell.values[0] if cell.values else None for cell in line] for line in lines)
    return [number_cell(None if None in m else average([v or 0.0 for v in m])) for m in means]


def _geometric_mean(values: list[float]) -> float:
    return float(math.prod(values) ** (1 / len(values)))


def subdominance_tables(conditions: Sequence[Condition]) -> Iterator[Table]:
    """Tabulate test subdominance against each expert, by dataset."""
    for alike, names in _by_opponent(conditions):
        columns = [
            Column(each.dataset, marked(_spreads(each, names, HEADLINE), min, 1), _SPREAD)
            for each in alike
        ]
        if len(columns) > 1:
            means = _averages(columns, _geometric_mean)
            columns.append(Column("Geometric mean", marked(means, min, 1)))
        how = f"Mean ± standard deviation over runs. {_MARKS}"
        yield _opponent_table("subdominance", "Test subdominance", how, alike, names, columns)


def verdict_tables(conditions: Sequence[Condition], infer: Infer, margin: float) -> Iterator[Table]:
    """Tabulate the verdicts against each expert, by dataset."""
    for alike, names in _by_opponent(conditions):
        columns = []
        for each in alike:
            variants = map(each.variants.get, names)
            verdicts = (infer(each).verdict(v) if v else None for v in variants)
            columns.append(Column(each.dataset, list(map(_verdict_cell, verdicts)), ()))
        how = (
            f"{verdict_rule(margin)} In brackets are the measures on which a "
            "technique is worse. Each is judged by itself, on its mean losses over its runs."
        )
        yield _opponent_table("verdicts", "Verdicts", how, alike, names, columns)


def _verdict_cell(verdict: Verdict | None) -> Cell:
    if verdict is None:
        return Cell()
    worse = f" ({', '.join(verdict.worse)})" if verdict.worse else ""
    return Cell(verdict.outcome + worse, bold=verdict.outcome == "better")


def dominance_tables(conditions: Sequence[Condition]) -> Iterator[Table]:
    """Tabulate the dominance rate against each expert, by dataset."""
    for alike, names in _by_opponent(conditions):
        rate = "dominance_rate_test"
        biased = {"\nas imitated": rate, "\nunbiased expert": f"unbiased_{rate}"}
        columns = [
            Column(each.dataset + heading, marked(_spreads(each, names, column), max), _SPREAD)
            for each in alike
            for heading, column in (biased if each.is_biased else {"": rate}).items()
        ]
        how = (
            "The share of test demonstrations on which a technique is no worse than the expert on "
            "every measure at once: mean ± standard deviation over runs. The highest is bold."
        )
        yield _opponent_table("dominance", "Dominance rate", how, alike, names, columns)


def across_bias_tables(conditions: Sequence[Condition]) -> Iterator[Table]:
    """Tabulate subdominance and the dominance rate by bias, where an expert met several."""
    figures = [
        (HEADLINE, "Test subdominance", min, 1, _MARKS),
        ("dominance_rate_test", "Dominance rate", max, -math.inf, "The highest is bold."),
    ]
    experts = {"": "the expert as imitated", "unbiased_": "the unbiased expert"}
    for alike in sharing(conditions, "dataset", "expert"):
        if len(alike) == 1:
            continue
        names, first = variant_names(alike), alike[0]
        for (column, what, best, under, marks), prefix in product(figures, experts):
            columns = []
            for each in alike:
                means = [_mean_cell(each.values(name, prefix + column)) for name in names]
                columns.append(Column(short_bias(each.bias), marked(means, best, under)))
            columns.append(Column("Mean", marked(_averages(columns, fmean), best, under)))
            stem = f"across_biases-{prefix}{column}-{first.stem('dataset', 'expert')}"
            place = first.title("dataset", "expert")
            title = f"{what} across biases, against {experts[prefix]}: {place}"
            how = f"Means over runs. {marks}"
            yield _flagged(Table(stem, title, how, "Technique", names, columns), alike)


def _mean_cell(values: Sequence[float]) -> Cell:
    return number_cell(fmean(values) if values else None)


def measure_tables(conditions: Sequence[Condition]) -> Iterator[Table]:
    """Tabulate the expert and each variant on every reported measure, for each condition."""
    for condition in conditions:
        variants, run = condition.variants.values(), condition.any_run
        fullest, columns = max(variants, key=lambda variant: len(variant.runs)), []
        for measure in condition.reported_measures:
            losses = [fullest.loss(measure, "muE"), *(each.loss(measure) for each in variants)]
            if measure.definition == OBJECTIVES["Acc"].definition:
                cells = marked([number_cell(1 - loss, 3) for loss in losses], max)
                columns.append(Column("Accuracy", cells))
            else:
                cells = marked([number_cell(loss, 3) for loss in losses], min)
                columns.append(Column(f"{measure.name}:\n{measure.label}", cells))
        sizes = "; ".join(
            f"{group_name(run, group)} has {negatives + positives:,} rows, {positives:,} of them "
            "positive"
            for group, (negatives, positives) in enumerate(run["confusion_test"].sum(2).tolist())
        )
        table = Table(
            f"measures-{condition.stem()}",
            f"Accuracy and gaps between the groups: {condition.name}",
            "Means over runs on the test rows; the best is bold. All but accuracy are losses, so "
            "lower is better. One is undefined if a group lacks the rate in some run. In one "
            f"test set, {sizes}.",
            "Technique",
            ["The expert", *condition.variants],
            columns,
        )
        yield _flagged(table, [condition])


def difference_tables(conditions: Sequence[Condition], infer: Infer) -> Iterator[Table]:
    """Tabulate FRWO's subdominance minus each other variant's, with intervals, by dataset."""
    for alike, names in _by_opponent(conditions):
        pairs = [(each, frwo) for each in alike if (frwo := each.main_variant())]
        frwo_names = list(dict.fromkeys(frwo.name for _, frwo in pairs))
        others = [name for name in names if [name] != frwo_names]
        if not (pairs and others):
            continue
        columns = []
        for each, frwo in pairs:
            difference = infer(each).difference
            cells = [
                interval_cell(difference(frwo, other) if other and other is not frwo else None)
                for other in map(each.variants.get, others)
            ]
            heading = each.dataset if len(frwo_names) == 1 else f"{each.dataset}\n{frwo.name}"
            columns.append(Column(heading, cells, ("difference", "low", "high")))
        methods = dict.fromkeys(_SEVERAL_SETS if c.n_test_sets > 1 else _ONE_SET for c, _ in pairs)
        how = (
            "The difference in test subdominance, with its 95% interval. Below 0 favours FRWO, and "
            f"a difference is bold if its interval does not include 0. {' '.join(methods)}"
        )
        title = f"{' or '.join(frwo_names)} minus each other technique,"
        yield _opponent_table("differences", title, how, alike, others, columns)


def seconds_table(conditions: Sequence[Condition]) -> Table:
    """Tabulate the mean time of a run, by dataset."""
    names, columns = variant_names(conditions), []
    for alike in sharing(conditions, "dataset"):
        times = ([s for each in alike for s in each.values(name, "seconds")] for name in names)
        columns.append(Column(alike[0].title("dataset"), list(map(_mean_cell, times))))
    how = (
        "The mean time to fit and to decide, on one thread, with any nested tuning. Work that runs "
        "share, such as fitting a forest, is counted in full for each of them."
    )
    table = Table("seconds", "Seconds per run", how, "Technique", names, columns)
    return _flagged(table, conditions)
