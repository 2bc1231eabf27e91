"""A table of people with a label and a group each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from frwo.core.arrays import Ints
from frwo.core.hashing import digest

GROUP_COLUMN = "z"


@dataclass(frozen=True)
class Dataset:
    """Group 0 is the disadvantaged one. Datasets with one name and checksum are equal."""

    name: str
    features: pd.DataFrame = field(compare=False, repr=False)
    y: Ints = field(compare=False, repr=False)
    z: Ints = field(compare=False, repr=False)
    favourable_label: int = field(compare=False)
    # Numeric columns that are replaced by indicators, with the quantiles to cut them at.
    cuts: Mapping[str, tuple[float, ...]] = field(compare=False, default_factory=dict)
    # What a real decision-maker decided, where that is known.
    logged_decisions: Ints | None = field(compare=False, repr=False, default=None)
    # For readers only, so not part of the checksum.
    group_names: tuple[str, ...] = field(compare=False, default=())
    # Each row's person, where some people have several rows. Splits keep a person together.
    people: Ints | None = field(compare=False, repr=False, default=None)
    checksum: str = field(init=False)

    def __post_init__(self) -> None:
        columns = [(name, _content(column)) for name, column in self.features.items()]
        content = (columns, self.y, self.z, self.favourable_label, self.cuts, self.logged_decisions)
        checksum = digest(content if self.people is None else (*content, self.people))
        object.__setattr__(self, "checksum", checksum)

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def n_groups(self) -> int:
        return int(self.z.max()) + 1

    def model_inputs(self, training_rows: Ints) -> pd.DataFrame:
        """Every row's features, with the cuts placed on the training rows alone."""
        columns = {}
        for name, column in self.features.items():
            if name in self.cuts:
                for q in self.cuts[str(name)]:
                    columns[f"{name}<=q{q}"] = column <= column.iloc[training_rows].quantile(q)
                if column.hasnans:
                    columns[f"{name} is missing"] = column.isna()
            else:
                columns[str(name)] = column
        return pd.DataFrame(columns)


def _content(column: pd.Series) -> object:
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(dtype=float)
    codes, levels = pd.factorize(column)
    return codes.astype(np.int64), [str(level) for level in levels]
