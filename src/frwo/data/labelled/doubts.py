"""Find signs that a table, though it can be read, does not mean what its roles say."""

import re
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from frwo.core.arrays import Ints
from frwo.data.labelled.decided import DecidedTable
from frwo.data.labelled.table import LabelledTable
from frwo.data.labelled.values import UNKNOWN
from frwo.data.tables import fold

_ID_NAME = re.compile(r"(^|[^a-z])(id|key|nr|nbr|no|index|row)\.?$|^id[^a-z]", re.IGNORECASE)
# A feature that removes this share of a blind guess's errors is nearly a copy of its target.
_COPY = 0.85
_ROWS_PER_BIN, _MAX_BINS = 10, 200
# People's ids have at least so many values, and at most so many rows for each.
_MANY_IDS = 50


def find_doubts(table: LabelledTable) -> Iterator[str]:
    """Yield a warning for each such sign, with the option that would mend it.

    The signs are ids or codes among the features, features that leak the outcome or the past
    decision, groups that are spelled in two ways, copied rows, and outcomes or decisions that look
    filled in or reversed.
    """
    spell, seen = table.raw.options.spell, table.seen
    for heading, column in table.features.items():
        name = str(heading)
        drop, as_codes = (spell(option, name, listed=True) for option in ("drop", "categorical"))
        if _looks_like_id(name, column):
            yield (
                f"The feature {name!r} looks like an id: nearly every row has a value of its own. "
                f"If so, use {spell('id', name)} or {drop}."
            )
        elif table.ids is None and _looks_like_repeated_id(name, column):
            yield (
                f"The feature {name!r} may be the id of people with several rows. If so, use "
                f"{spell('id', name)}: a model that is judged on people whom it has seen looks far "
                "too good."
            )
        elif _nearly_determines(column[seen], table.y[seen]):
            yield (
                f"The feature {name!r} is nearly a copy of the outcome. If it was not known when "
                f"the decision was made, every model looks far too good: use {drop}."
            )
        elif table.decisions is not None and _nearly_determines(column, table.decisions):
            yield (
                f"The feature {name!r} is nearly a copy of the past decisions. If it comes from "
                f"the old system, a new model needs that system too: use {drop}."
            )
        elif name in table.schema.numeric and table.raw.has_leading_zeros(name):
            yield (
                f"The feature {name!r} is read as amounts, but has leading zeros, as codes do. If "
                f"it holds codes, use {as_codes}."
            )
        elif name in table.schema.numeric and table.raw.named[name].has_category_type:
            yield (
                f"The feature {name!r} has the type 'category', but its numbers are read as "
                f"amounts. If they are codes, use {as_codes}."
            )
    yield from _doubts_about_groups(table.groups.keys, table.groups.names)
    if table.ids is None and table.person_ids is not None:
        yield (
            f"{table.person_ids.duplicated().sum():,} rows are exact copies of others, and are "
            "taken for the same people, so that no model is judged on a row that it has seen. "
            f"Delete them, or tell people apart with {spell('id')}."
        )
    yield from _doubts_about_decisions(table)


def doubts_about_audit(table: DecidedTable) -> Iterator[str]:
    """Yield those of the warnings of `find_doubts` that are not about features."""
    for attribute in table.attributes:
        keys = [(fold(value),) for value in attribute.values]
        yield from _doubts_about_groups(keys, attribute.values)
    yield from _doubts_about_decisions(table)


def _doubts_about_decisions(table: LabelledTable | DecidedTable) -> Iterator[str]:
    if filled_in := filled_in_outcomes(table):
        yield filled_in
    elif table.decision and table.label:
        counts = _confusion_counts(table)
        if _disagree_beyond_chance(counts):
            negatives, positives = counts[:, 1] / counts.sum(axis=1)
            yield (
                f"The past decisions look backwards: {table.decision.phrase(1)} is taken to "
                f"predict {table.label.phrase(1)}, but goes with {positives:.0%} of those cases "
                f"and {negatives:.0%} of the others. Check "
                f"{table.raw.options.spell('decision_positive')}."
            )


def _disagree_beyond_chance(counts: Ints) -> bool:
    """Tell whether decisions and outcomes are correlated negatively, by two standard errors."""
    (tn, fp), (fn, tp) = cells = counts.astype(float)
    margins = cells.sum(axis=0).prod() * cells.sum(axis=1).prod()
    return bool((fp * fn - tn * tp) * np.sqrt(cells.sum()) > 2 * np.sqrt(margins))


def _confusion_counts(table: LabelledTable | DecidedTable) -> Ints:
    """Count the cases that have both, by outcome and decision. A count stands for so many."""
    assert table.y is not None and table.decisions is not None
    known = (table.y != UNKNOWN) & (table.decisions != UNKNOWN)
    sizes = table.weights.values[known] if table.weights and table.weights.are_counts else None
    counts = np.bincount((table.y * 2 + table.decisions)[known], sizes, minlength=4)
    return counts.astype(np.int64).reshape(2, 2)


def filled_in_outcomes(table: LabelledTable | DecidedTable) -> str | None:
    """Return a warning if one past decision is nearly always followed by the same outcome.

    That suggests that the decision hid the outcome, and that someone filled it in.
    """
    if table.label is None or table.decision is None:
        return None
    counts = _confusion_counts(table)
    for decision, label in product((0, 1), repeat=2):
        cases, exceptions = int(counts[:, decision].sum()), int(counts[1 - label, decision])
        expected = cases * (counts[1 - label].sum() / max(counts.sum(), 1))
        if expected >= _ROWS_PER_BIN and exceptions <= min(0.002 * cases, 0.05 * expected):
            fix = table.raw.options.spell("unseen_if", table.decision.words[decision])
            return (
                f"Of {cases:,} cases with {table.decision.phrase(decision)}, "
                f"{cases - exceptions:,} have {table.label.phrase(label)}. If that "
                "decision hides the outcome, these were filled in, and every figure that needs "
                f"them is wrong: add {fix}."
            )
    return None


def _doubts_about_groups(keys: Sequence[tuple[str, ...]], names: list[str]) -> Iterator[str]:
    first: dict[tuple[str, ...], str] = {}
    for key, name in zip(keys, names, strict=True):
        letters = tuple(re.sub(r"[\s.,;:'_/-]", "", v) if v[:1].isalpha() else v for v in key)
        if (other := first.setdefault(letters, name)) != name:
            yield (
                f"The groups {other!r} and {name!r} differ only in punctuation. If they are one "
                "group, spell them alike."
            )


def _looks_like_id(name: str, column: pd.Series) -> bool:
    values = column.dropna()
    if len(values) < _ROWS_PER_BIN or values.nunique() < 0.9 * len(values):
        return False
    if not pd.api.types.is_numeric_dtype(values) or _ID_NAME.search(name):
        return True
    is_dense = values.max() - values.min() < 1.5 * len(values)
    return bool((values % 1 == 0).all() and (is_dense or values.is_monotonic_increasing))


def _looks_like_repeated_id(name: str, column: pd.Series) -> bool:
    n_values = column.nunique()
    return bool(_ID_NAME.search(name)) and n_values >= max(_MANY_IDS, len(column) / _MANY_IDS)


def _nearly_determines(column: pd.Series, target: Ints) -> bool:
    """Tell whether this one column, in bins, predicts a 0/1 target almost without error."""
    n_bins = min(len(column) // _ROWS_PER_BIN, _MAX_BINS)
    if column.nunique() > max(n_bins, 2):
        if not pd.api.types.is_numeric_dtype(column):
            return False
        column = (column.rank(pct=True) * n_bins) // 1
    cells, levels = pd.factorize(column, use_na_sentinel=False)
    counts = np.bincount(cells * 2 + target, minlength=2 * len(levels)).reshape(-1, 2)
    blind = counts.sum(axis=0).min()
    return bool(blind and counts.min(axis=1).sum() <= (1 - _COPY) * blind)
