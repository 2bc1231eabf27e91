"""The audit's tables: losses, differences, groups, the lottery, reward weights and columns."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from frwo.audit.cases import survey_weights
from frwo.audit.disparity.impact import MIN_PEOPLE
from frwo.audit.evaluation.audit import Audit
from frwo.audit.evaluation.comparison import WRONG_DECISIONS, Comparison
from frwo.audit.models.fitting import learns_from_past
from frwo.audit.page.wording import (
    capitalised,
    decision_word,
    describe_columns,
    loss_name,
    wrong_decision_words,
)
from frwo.core.arrays import Floats
from frwo.core.intervals import Interval
from frwo.data.labelled import LabelledTable
from frwo.measures.bounds import rate_bounds
from frwo.measures.measure import Measure
from frwo.measures.rates import ACCURACY, FNR, FPR
from frwo.report.tables import Cell, Column, Table, figure_text, interval_text, number_cell

_Intervals = dict[str, dict[str, Interval]]
_DIGITS = 3
_UNDEFINED = Cell("undefined")
_ON_LOSSES = (
    "Lower is better. In brackets are 95% intervals, from a bootstrap of the people. "
    "The verdict does not use the measures marked \N{DAGGER}."
)
_ON_DIFFERENCES = (
    "Below zero the model is better. Both sides are measured on the same people. Bold marks "
    "a 95% interval that does not include zero. The verdict needs slightly stronger evidence of a "
    "gain, because it looks for one among several measures."
)
_ON_BOUNDS = (
    "Each range runs from the best case to the worst, over everything that the unseen "
    "outcomes could have been. It does not allow for the luck of the sample. Lower is better."
)


def loss_tables(audit: Audit) -> list[Table]:
    """Tabulate each decider's losses and the model's differences, or else the losses' bounds."""
    table, comparison = audit.table, audit.comparison
    measures = [*comparison.measures.values()]

    def columns(by_heading: _Intervals, cell: Callable[[Interval], Cell]) -> list[Column]:
        return [Column(h, [cell(own[m.name]) for m in measures]) for h, own in by_heading.items()]

    if comparison.n_unseen:
        names, title = [_row_name(table, m) for m in measures], "Error and gaps, within bounds"
        bounds = columns(comparison.ranges, lambda loss: _range_cell(loss.low, loss.high))
        return [Table("bounds", title, _ON_BOUNDS, "Measure", names, bounds)]
    measures += [WRONG_DECISIONS[label] for label in wrong_decision_words(table)]
    judged = audit.verdict.differences if audit.verdict else comparison.judged
    names = [_row_name(table, m) + ("" if m.name in judged else " \N{DAGGER}") for m in measures]
    changes = {f"Model minus {other.lower()}": own for other, own in comparison.differences.items()}
    losses, differences = columns(comparison.ranges, loss_cell), columns(changes, _difference_cell)
    return [
        Table("losses", "Error and gaps", _ON_LOSSES, "Measure", names, losses),
        Table("differences", "The differences", _ON_DIFFERENCES, "Measure", names, differences),
    ]


def group_table(table: LabelledTable, comparison: Comparison, decider: str) -> Table:
    """Tabulate one decider's shares of favourable, right and wrong decisions in each group."""
    seen, unseen = comparison.seen[decider], comparison.unseen[decider]
    decided, good = comparison.decided(decider), table.favourable
    favourable = list(map(share_cell, decided[:, good], decided))
    cells = {f"{decision_word(table, good)} decisions": favourable}
    cells["ratio to the highest"] = _ratio_cells(decided, good, comparison.n_compared)
    if comparison.n_unseen:
        cells["outcome unseen"] = [Cell(f"{count:,.0f}") for count in unseen.sum(axis=1)]
    # Each further column's rate, with the rows that it counts and those that it is a share of.
    shares = {"right": (ACCURACY, np.trace(seen, axis1=1, axis2=2), seen)}
    for label, words in wrong_decision_words(table).items():
        shares[words] = (FNR if label else FPR, seen[:, label, 1 - label], seen[:, label])
    for heading, (rate, counts, among) in shares.items():
        if comparison.n_unseen:
            bounds = zip(*rate_bounds(seen, unseen, rate), strict=True)
            cells[heading] = [_range_cell(low, high, ".1%") for low, high in bounds]
        else:
            cells[heading] = list(map(share_cell, counts, among))
    columns = [Column(heading.capitalize(), column) for heading, column in cells.items()]
    notes = (
        ["Each range covers everything that the unseen outcomes could have been."]
        if comparison.n_unseen
        else []
    )
    notes += [] if survey_weights(table) is None else ["Shares and counts are weighted."]
    return Table(decider, decider, " ".join(notes), "Group", table.groups.names, columns)


def without_small_groups(audit: Audit, by_group: Table) -> Table:
    """Withhold the figures of the smallest groups, in a table that has a line for each group."""
    if audit.is_shown.all():
        return by_group
    dash = Cell("\N{EN DASH}")
    columns = [
        replace(
            column,
            cells=[
                cell if shown else dash
                for cell, shown in zip(column.cells, audit.is_shown, strict=True)
            ],
        )
        for column in by_group.columns
    ]
    note = f"{by_group.how_to_read} A dash marks a group of fewer than {MIN_PEOPLE} people judged."
    return replace(by_group, columns=columns, how_to_read=note.strip())


def _ratio_cells(decided: Floats, decision: int, n_compared: int) -> list[Cell]:
    """Divide each group's share of a decision by the highest known group's."""
    with np.errstate(invalid="ignore", divide="ignore"):
        shares = (decided[:, decision] / decided.sum(axis=1))[:n_compared]
        ratios = shares / np.fmax.reduce(shares)
    cells = [_UNDEFINED if math.isnan(ratio) else Cell(f"{ratio:.2f}") for ratio in ratios]
    return cells + [Cell()] * (len(decided) - n_compared)


def lottery_table(audit: Audit) -> Table:
    """Tabulate who gets a random decision from the saved model."""
    groups = audit.lottery
    good = decision_word(audit.table, audit.table.favourable)
    chances = [
        Cell()
        if group.least is None or group.most is None
        else _range_cell(group.least, group.most, ".1%")
        for group in groups
    ]
    columns = [
        Column("In the lottery", [share_cell(group.drawn, group.rows) for group in groups]),
        Column(f"Their chance of a {good} decision", chances),
    ]
    how_to_read = (
        "The saved model decides these rows of the table by a random draw. With another id, such a "
        "person may get the other decision."
    )
    names = [group.group for group in groups]
    return Table("lottery", "Random decisions", how_to_read, "Group", names, columns)


def weights_table(audit: Audit) -> Table:
    """Tabulate the weights of FRWO's rewards, and say where they came from."""
    weights = audit.reward_weights
    origin = (
        "A search chose the weights, with the aim of beating the past decisions on the training "
        "rows. Where the model averages several rules, they are the mean of those rules' weights. "
        "A negative weight lets a gap widen, where that helps the others."
        if learns_from_past(audit.table, audit.training_rows)
        else "The weights are equal, since there were no past decisions to learn from."
    )
    how_to_read = f"The model tries to keep the weighted sum of these losses low. {origin}"
    title = "The weights of the model's aims"
    names = [f"{loss_name(audit.table, reward)} ({reward.name})" for reward in weights]
    column = Column("Weight", [number_cell(weight, _DIGITS) for weight in weights.values()])
    return Table("weights", title, how_to_read, "To keep low", names, [column])


def columns_table(table: LabelledTable) -> Table:
    """Tabulate how each column was read."""
    rows, keys = describe_columns(table), ("role", "type", "empty")
    columns = [Column(key.capitalize(), [Cell(row[key]) for row in rows]) for key in keys]
    form = f"Read as {table.raw.form}."
    return Table("columns", "Columns", form, "Column", table.raw.names, columns)


def _row_name(table: LabelledTable, measure: Measure) -> str:
    return f"{capitalised(loss_name(table, measure))} ({measure.name})"


def loss_cell(loss: Interval) -> Cell:
    """Write a loss with its interval."""
    estimate, low, high = (figure_text(value, _DIGITS) for value in vars(loss).values())
    return _UNDEFINED if math.isnan(loss.estimate) else Cell(f"{estimate} [{low}, {high}]")


def _difference_cell(difference: Interval) -> Cell:
    cell = Cell(interval_text(difference, _DIGITS), bold=difference.excludes_zero)
    return _UNDEFINED if math.isnan(difference.estimate) else cell


def _range_cell(low: float, high: float, style: str = f".{_DIGITS}f") -> Cell:
    ends = dict.fromkeys([format(low, style), format(high, style)])
    return _UNDEFINED if math.isnan(low) else Cell(" to ".join(ends))


def share_cell(count: float, among: Floats | float) -> Cell:
    """Write a count as a share of a total, or of the sum of some counts."""
    total = np.sum(among)
    share = f"{count / total:.1%}" if total else "undefined"
    return Cell(f"{share}\n({count:,.0f} of {total:,.0f})")
