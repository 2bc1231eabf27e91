"""The audit's tables."""

import math
from collections.abc import Iterator

import numpy as np

from frwo.audit.bounds import loss_bounds, rate_bounds
from frwo.audit.comparison import FOREST, MODEL, N_RESAMPLES, PAST, Comparison
from frwo.audit.fitting import Fit
from frwo.audit.reading import column_roles
from frwo.audit.words import measure_words, wrong_rates
from frwo.core.intervals import Interval
from frwo.data.cases import Cases
from frwo.measures import RATE
from frwo.report.tables import Cell, Column, Table, figure_text, interval_text, number_cell

_DIGITS = 3
_UNDEFINED = Cell("undefined")


def _measure_names(cases: Cases, compared: Comparison, names: list[str]) -> list[str]:
    unset = {name: " \N{DAGGER}" * (name not in compared.measures) for name in names}
    return [f"{measure_words(cases, name).capitalize()} ({name}){unset[name]}" for name in names]


def _loss_cell(loss: Interval) -> Cell:
    if math.isnan(loss.estimate):
        return _UNDEFINED
    estimate, low, high = (figure_text(value, _DIGITS) for value in vars(loss).values())
    return Cell(f"{estimate} [{low}, {high}]")


def _change_cell(change: Interval) -> Cell:
    if math.isnan(change.estimate):
        return _UNDEFINED
    return Cell(interval_text(change, _DIGITS), bold=change.excludes_zero)


def _range_cell(low: float, high: float, style: str = f".{_DIGITS}f") -> Cell:
    if math.isnan(low):
        return _UNDEFINED
    return Cell(" to ".join(dict.fromkeys([format(low, style), format(high, style)])))


def loss_tables(cases: Cases, compared: Comparison) -> Iterator[Table]:
    shown = [*compared.shown, *(() if compared.n_unseen else wrong_rates(cases))]
    names = _measure_names(cases, compared, shown)
    dagger = " The verdict leaves out those with a \N{DAGGER}."
    if compared.n_unseen:
        columns = []
        for decider, seen in compared.seen.items():
            bounds = loss_bounds(seen, compared.unseen[decider], shown)
            columns.append(Column(decider, [_range_cell(*pair) for pair in bounds]))
        how = (
            "Each range runs from the best case to the worst, over everything that the unseen "
            "outcomes could have been. It does not allow for the luck of the sample. "
            "Lower is better."
        )
        names = [name.removesuffix(" \N{DAGGER}") for name in names]
        yield Table("bounds", "Error and gaps, within bounds", how, "Measure", names, columns)
        return
    columns = [
        Column(decider, [_loss_cell(compared.loss(decider, name)) for name in shown])
        for decider in compared.seen
    ]
    how = f"Lower is better. In brackets are 95% intervals, from {N_RESAMPLES:,} resamples."
    yield Table("losses", "Error and gaps", how + dagger, "Measure", names, columns)
    columns = [
        Column(
            f"Model minus {other.lower()}",
            [_change_cell(compared.difference(MODEL, other, name)) for name in shown],
        )
        for other in (PAST, FOREST)
        if other in compared.seen
    ]
    how = (
        "Below zero the model is better. Each resample uses the same rows for both sides. Bold "
        "marks a 95% interval that leaves out zero."
    )
    yield Table("differences", "The differences", how, "Measure", names, columns)


def _share_cell(count: float, total: float) -> Cell:
    share = f"{count / total:.1%}" if total else "undefined"
    return Cell(f"{share} ({count:,.0f} of {total:,.0f})")


def group_table(cases: Cases, compared: Comparison, decider: str) -> Table:
    seen, unseen = compared.seen[decider], compared.unseen[decider]
    favoured = (seen.sum(axis=1) + unseen)[:, cases.favourable]
    columns = [
        Column("Favourable decisions", list(map(_share_cell, favoured, compared.group_sizes)))
    ]
    rates = {"accuracy": "right", **wrong_rates(cases)}
    if compared.n_unseen:
        low, high = rate_bounds(seen, unseen)
        columns.append(Column("Outcome unseen", [Cell(f"{n:,.0f}") for n in unseen.sum(axis=1)]))
        for rate, words in rates.items():
            pairs = zip(low[RATE[rate]], high[RATE[rate]], strict=True)
            columns.append(Column(words.capitalize(), [_range_cell(*p, ".1%") for p in pairs]))
    else:
        fractions = {
            "accuracy": (np.trace(seen, axis1=1, axis2=2), seen.sum(axis=(1, 2))),
            "FNR": (seen[:, 1, 0], seen[:, 1].sum(axis=1)),
            "FPR": (seen[:, 0, 1], seen[:, 0].sum(axis=1)),
        }
        for rate, words in rates.items():
            columns.append(Column(words.capitalize(), list(map(_share_cell, *fractions[rate]))))
    how = "Ranges run over the unseen outcomes." if compared.n_unseen else ""
    return Table(decider, decider, how, "Group", cases.groups.names, columns)


def weights_table(cases: Cases, fit: Fit) -> Table:
    model = fit.model.classifier
    how = (
        "They were searched for, to beat the past decisions on the training rows. A negative "
        "weight lets a gap widen, where that helps the others."
        if fit.imitates
        else "They are equal, since there were no past decisions to learn from."
    )
    return Table(
        "weights",
        "The weights of the model's aims",
        f"The rule is the best for this weighted sum. {how}",
        "To keep low",
        [f"{measure_words(cases, name)} ({name})" for name in model.objectives],
        [Column("Weight", [number_cell(weight, _DIGITS) for weight in model.weights_])],
    )


def columns_table(cases: Cases) -> Table:
    names, *parts = zip(*column_roles(cases), strict=True)
    headed = zip(("Role", "Type", "Empty"), parts, strict=True)
    columns = [Column(heading, list(map(Cell, texts))) for heading, texts in headed]
    return Table("columns", "Columns", f"Read as {cases.sheet.form}.", "Column", names, columns)
