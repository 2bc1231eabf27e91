"""A restart's features, which every variant and every expert can reuse."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from frwo.classifiers.base import TrainingRows
from frwo.classifiers.inputs.features import feature_table
from frwo.core.arrays import Bools, Floats, Ints, distinct_rows
from frwo.core.reuse import shared
from frwo.core.signatures import takes


@dataclass(frozen=True)
class Encoded:
    """The fitted encoder if there is one, the distinct features, and which of them each row has."""

    encoder: Any
    x: Floats
    x_of_row: Ints

    @classmethod
    def of(cls, encoder: Any, x: Floats) -> "Encoded":
        """Find the distinct rows of `x`."""
        first, x_of_row = distinct_rows(x)
        return cls(encoder, x[first], x_of_row)


@dataclass(frozen=True)
class _Table:
    """A table, with the columns and the hashes of its rows by which `shared` recognises it."""

    frame: pd.DataFrame = field(compare=False)
    columns: list[str]
    hashes: Ints


def encode(encoder: Any, train: TrainingRows, half: Bools) -> Encoded:
    """Fit a copy of the encoder on `half` of the rows, and encode all. None leaves them as is."""
    if encoder is None:
        return Encoded.of(None, train.x)
    frame = feature_table(train.raw)
    hashes = pd.util.hash_pandas_object(frame, index=False, categorize=False).to_numpy()
    table = _Table(frame, [repr(column) for column in frame.dtypes.items()], hashes)
    return _fit_and_encode(encoder, table, train.y, train.people, half)


@shared(keep=3)
def _fit_and_encode(
    encoder: Any, table: _Table, y: Ints, people: Ints | None, half: Bools
) -> Encoded:
    fitted = clone(encoder)
    ids = {"row_ids": people[half]} if people is not None and takes(fitted.fit, "row_ids") else {}
    fitted.fit(table.frame[half], y[half], **ids)
    return Encoded.of(fitted, np.asarray(fitted.transform(table.frame), dtype=float))
