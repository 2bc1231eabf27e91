"""A table of people with a label and a group each."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from frwo.core.arrays import Ints
from frwo.core.hashing import digest

GROUP_COLUMN = "z"


@dataclass(frozen=True)
class Dataset:
    """A table of people, with a label and a group for each row.

    Datasets with the same name and checksum are equal.

    Parameters
    ----------
    name : str
        What results call the dataset.
    features : pandas.DataFrame
        The columns that a model may read: numbers, truth values or categories, with any gaps.
    y : array of int
        Each row's label, 0 or 1.
    z : array of int
        Each row's group, numbered from 0. Group 0 is the disadvantaged one.
    favourable_label : int
        The label that is good for the person.
    cuts : mapping, optional
        Numeric columns that models see as indicators, with the quantiles to cut each at.
    logged_decisions : array of int, optional
        What a real decision-maker decided for each row, 0 or 1.
    group_names : tuple of str, optional
        The groups' names, in order. They are for readers, so are not part of the checksum.
    people : array of int, optional
        Each row's person, numbered from 0, if some have several rows. Splits keep a person whole.

    Attributes
    ----------
    checksum : str
        A hash of the content.
    n_groups : int
        The number of groups.

    Examples
    --------
    >>> import pandas as pd
    >>> from frwo.data.dataset import Dataset
    >>> ages = pd.DataFrame({"age": [25, 40, 31]})
    >>> data = Dataset("Tiny", ages, y=[0, 1, 1], z=[0, 1, 0], favourable_label=1)
    >>> len(data), data.n_groups
    (3, 2)
    """

    name: str
    features: pd.DataFrame = field(compare=False, repr=False)
    y: Ints = field(compare=False, repr=False)
    z: Ints = field(compare=False, repr=False)
    favourable_label: int = field(compare=False)
    cuts: Mapping[str, tuple[float, ...]] = field(compare=False, default_factory=dict)
    logged_decisions: Ints | None = field(compare=False, repr=False, default=None)
    group_names: tuple[str, ...] = field(compare=False, default=())
    people: Ints | None = field(compare=False, repr=False, default=None)
    checksum: str = field(init=False)

    def __post_init__(self) -> None:
        for name in ("y", "z", "logged_decisions", "people"):
            if getattr(self, name) is not None:
                object.__setattr__(self, name, np.asarray(getattr(self, name)))
        columns = [(name, _content(column)) for name, column in self.features.items()]
        content = (columns, self.y, self.z, self.favourable_label, self.cuts, self.logged_decisions)
        checksum = digest(content if self.people is None else (*content, self.people))
        object.__setattr__(self, "checksum", checksum)

    def __len__(self) -> int:
        return len(self.y)

    @cached_property
    def n_groups(self) -> int:
        """The number of groups."""
        return int(self.z.max()) + 1

    def without_cuts(self) -> Self:
        """Drop the cuts, so that models see every number as it is.

        Returns
        -------
        Dataset
            The same rows and columns. Its checksum differs if there were cuts.

        Examples
        --------
        >>> from frwo.data.builtin import load_dataset
        >>> load_dataset("COMPAS").without_cuts().cuts
        {}
        """
        return replace(self, cuts={}) if self.cuts else self

    def model_inputs(self, training_rows: Ints) -> pd.DataFrame:
        """Replace each column that has cuts by its indicators.

        Parameters
        ----------
        training_rows : array of int
            The rows whose quantiles place the cuts, so that no other row can move one.

        Returns
        -------
        pandas.DataFrame
            Every row's features.
        """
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
