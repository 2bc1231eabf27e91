"""Holding rows out, and fitting the model and the plain forest on the others."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from frwo.audit import techniques
from frwo.audit.model import TableModel, named_groups, with_group
from frwo.classifiers.base import Pool, Rows
from frwo.classifiers.encoding import BaselineEncoder
from frwo.classifiers.features import FeatureCoder
from frwo.classifiers.scoring import fit_scorer
from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.errors import InputError
from frwo.core.reuse import Memo, reusing
from frwo.core.seeds import stream
from frwo.core.signatures import takes
from frwo.data.cases import Cases
from frwo.data.splits import draw_stratified

HELD_OUT_SHARE = 0.3
MIN_ROWS = 50
_MIN_OF_EACH_LABEL = 5


@dataclass(frozen=True)
class Fit:
    model: TableModel
    held_out: Bools
    # On the held-out rows.
    decisions: Ints
    chance: Floats
    forest_scores: Floats
    # The training rows, with the forest's out-of-bag scores for them.
    pool: Pool
    pool_scores: Floats
    imitates: bool


def hold_out(cases: Cases, seed: int) -> Bools:
    """A share of each group and outcome. Rows with one id stay together."""
    person = np.arange(len(cases)) if cases.ids is None else pd.factorize(cases.ids)[0]
    first_rows = np.unique(person, return_index=True)[1]
    strata = (cases.groups.of_row * 3 + cases.y + 1)[first_rows]
    size = round(HELD_OUT_SHARE * len(first_rows))
    chosen = draw_stratified(strata, size, stream(seed, "held out"))
    # The model can decide only groups that it has met.
    for group, name in enumerate(cases.groups.names):
        members = person[(cases.groups.of_row == group) & cases.seen]
        if len(members) == 0:
            raise InputError(
                f"No row of the group {name!r} has a known outcome, so no model can be fitted for "
                "it. Merge it with another group, or leave out --labelled-only."
            )
        if chosen[members].all():
            chosen[members[0]] = False
    return np.asarray(chosen[person])


def fit(cases: Cases, technique: str, measures: Sequence[str], seed: int) -> Fit:
    held_out = hold_out(cases, seed)
    training = ~held_out & cases.seen
    _check_enough(cases, training, held_out)
    groups, y = cases.groups.of_row, cases.y[training]
    table = with_group(cases.features, groups)
    coder = FeatureCoder.learn(table[training])
    encoder = None if techniques.takes_any_table(technique) else BaselineEncoder()
    classifier = techniques.make_classifier(technique, measures, seed)
    past = None if cases.decisions is None else cases.decisions[training]
    # Where only accepted cases have an outcome, the decisions on those teach nothing.
    imitates = (
        past is not None and len(np.unique(past)) == 2 and takes(classifier.fit, "demonstrations")
    )
    pool = Pool(coder.codes(table[training]), y, groups[training], cases.groups.names)
    with reusing(Memo()):  # The technique's forest is the plain one, and is grown once.
        classifier.fit(
            table[training] if encoder is None else encoder.fit_transform(table[training]),
            y,
            sensitive_features=named_groups(cases.groups.names, groups[training]),
            **({"demonstrations": past} if imitates else {}),
        )
        forest, pool_scores = fit_scorer(techniques.forest(seed), coder, pool, seed)
    model = TableModel.of(cases, technique, classifier, encoder, coder)
    ids = np.flatnonzero(held_out) if cases.ids is None else cases.ids[held_out]
    decisions, chance = model.decide(cases.features[held_out], groups[held_out], ids)
    scores = forest.scores(Rows(coder.codes(table[held_out]), groups[held_out]))
    return Fit(model, held_out, decisions, chance, scores, pool, pool_scores, imitates)


def _check_enough(cases: Cases, training: Bools, held_out: Bools) -> None:
    name, known = cases.sheet.name, int(cases.seen.sum())
    if cases.features.shape[1] == 0:
        raise InputError(f"{name} has no column left to serve as a feature. Add or keep some.")
    if known < MIN_ROWS:
        raise InputError(
            f"{name} has {known} rows with a known outcome, and fitting and judging a model needs "
            f"at least {MIN_ROWS}. A verdict that means much needs thousands."
        )
    counts = np.bincount(cases.y[training], minlength=2)
    if counts.min() < _MIN_OF_EACH_LABEL:
        raise InputError(
            f"{name}: only {counts.min()} rows with {cases.label.phrase(int(counts.argmin()))} are "
            f"left for fitting, and at least {_MIN_OF_EACH_LABEL} are needed. Add such rows."
        )
    if not (held_out & cases.seen).any():
        raise InputError(f"{name} has too few different ids to hold any out. Check --id.")
