"""Describe a table in its own terms: its decisions, its measures, and how it was read.

Which outcome is good for a person is known only if the user says so. Until then the words are the
neutral ones: positive and negative. A measure words itself, and gets only its rate's name here.
"""

from collections.abc import Iterable

import numpy as np

from frwo.audit.evaluation.comparison import WRONG_DECISIONS
from frwo.data.labelled import LabelledTable
from frwo.data.labelled.values import BinaryColumn
from frwo.measures.measure import Measure
from frwo.measures.rates import FNR, FPR, NPV, PPV, SELECTION_RATE


def decision_word(table: LabelledTable, decision: int) -> str:
    """Call a decision of 0 or 1 favourable or unfavourable, or else positive or negative."""
    if table.named_favourable is not None:
        return "favourable" if decision == table.favourable else "unfavourable"
    return "positive" if decision else "negative"


def wrong_decision_words(table: LabelledTable) -> dict[int, str]:
    """Name each kind of wrong decision, by the label of the rows that get it.

    The harmful kind comes first, if it is known which that is.
    """
    first = table.named_favourable or 0
    return {label: f"wrongly {decision_word(table, 1 - label)}" for label in (first, 1 - first)}


def loss_name(table: LabelledTable, measure: Measure) -> str:
    """Name a measure's loss, in a phrase that can follow "the"."""
    wrong = wrong_decision_words(table)
    for label, overall in WRONG_DECISIONS.items():
        if measure == overall:
            return f"overall share of {wrong[label]} decisions"
    # A difference between groups is the same for either decision's share, but a ratio is not.
    counted = table.favourable if measure.structure.is_linear else 1
    rate_names = {
        SELECTION_RATE: f"{decision_word(table, counted)} decisions",
        FNR: f"{wrong[1]} decisions",
        FPR: f"{wrong[0]} decisions",
        PPV: f"precision when {decision_word(table, 1)}",
        NPV: f"precision when {decision_word(table, 0)}",
    }
    has_words = measure.compares_groups and set(measure.rates) <= set(rate_names)
    return measure.describe(rate_names if has_words else None, table.groups.names)


def capitalised(words: str) -> str:
    """Make the first letter a capital, and leave the others, which may be a user's."""
    return words[:1].upper() + words[1:]


def definitions(table: LabelledTable, judged: Iterable[Measure]) -> str:
    """Explain the page's terms with the table's own values, and any measure that needs more."""
    counted, other = (table.label.phrase(y) for y in (table.favourable, 1 - table.favourable))
    past = f", as {table.decision.phrase(table.favourable)} does" if table.decision else ""
    if table.named_favourable is not None:
        kinds = (
            f"A favourable decision predicts {counted}{past}. Wrongly unfavourable is the share of "
            f"the people with {counted} who were decided against, and wrongly favourable the share "
            f"of those with {other} who were decided for."
        )
    else:
        kinds = (
            f"A positive decision predicts {counted}{past}. That may be good or bad for the "
            f"person. Wrongly positive is the share of the people with {other} who got a positive "
            f"decision, and wrongly negative the share of those with {counted} who did not."
        )
    meanings = "".join(f" {measure.name}: {measure.meaning}" for measure in judged)
    return (
        f"{kinds} The balanced error rate is the mean of those two, and is 0.5 for a rule that "
        "decides everyone alike. Precision is the share of the decisions of one kind that were "
        f"right. A gap is the highest group's rate minus the lowest's.{meanings}"
    )


def describe_columns(table: LabelledTable) -> list[dict[str, str]]:
    """Give each column's `name`, `role`, `type` and number of `empty` cells, all as text."""
    schema, rows = table.schema, []
    columns_by_role = {
        "label": [table.label.column],
        "past decisions": [table.decision.column] if table.decision else [],
        "weight": [table.weights.column] if table.weights else [],
        "group": [group.column for group in schema.groups],
        "feature": [*schema.numeric, *schema.categorical],
    }
    for name in table.raw.names:
        kind = empty = ""
        if role := " and ".join(role for role, names in columns_by_role.items() if name in names):
            column = table.features[name] if name in table.features else table.raw.text(name)
            kind = "numbers" if name in schema.numeric else f"{column.nunique():,} values"
            if name in schema.numeric and column.notna().any():
                kind += f", {column.min():,.6g} to {column.max():,.6g}"
            empty = f"{column.isna().sum():,}" if column.hasnans else ""
        else:
            role = "id" if name == schema.id else f"not used: {table.left_out[name]}"
        rows.append({"name": name, "role": role, "type": kind, "empty": empty})
    return rows


def describe_coding(table: LabelledTable) -> dict[str, str]:
    """Say what 0 and 1 stand for, and what the groups are. The keys are headings for the lines."""
    unseen = int((~table.seen).sum())
    never_seen = f"; never seen in {unseen:,} rows" if unseen else ""
    lines = {"Outcome": f"{_zero_and_one(table.label)}{never_seen}."}
    if table.named_favourable is not None:
        lines["Good for the person"] = table.label.phrase(table.favourable) + "."
    if table.decision:
        meaning = f"A decision of 1 predicts {table.label.phrase(1)}"
        lines["Past decisions"] = f"{_zero_and_one(table.decision)}. {meaning}."
    sizes = zip(table.groups.names, np.bincount(table.groups.of_row), strict=True)
    lines["Groups"] = "; ".join(f"{name} ({size:,})" for name, size in sizes) + "."
    if weights := table.weights:
        meaning = "how many people a row stands for" if weights.are_counts else "a survey's weights"
        lines["Weights"] = f"{weights.column} holds {meaning}."
    return lines


def _zero_and_one(column: BinaryColumn) -> str:
    one, zero = (f"{column.phrase(value)} ({column.counts[value]:,} rows)" for value in (1, 0))
    return f"1 is {one}; 0 is {zero}"
