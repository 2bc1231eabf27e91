"""The datasets known by name. `scripts/build_datasets.py` packaged COMPAS and Adult."""

import functools
from collections.abc import Callable
from importlib import resources

import numpy as np
import pandas as pd

from frwo.core.arrays import Ints
from frwo.core.errors import InputError, suggest
from frwo.data.acs import FIPS, acs_income
from frwo.data.dataset import Dataset

_CUTS = (0.1, 0.75, 0.9)
_PACKAGED = ("compas", "adult")


def read_packaged(name: str) -> pd.DataFrame:
    """The packaged table "compas" or "adult", with text as categories and gaps as NaN."""
    if name not in _PACKAGED:
        raise InputError(f"{name!r} is not a packaged table. {suggest(name, _PACKAGED)}")
    with (resources.files("frwo.data") / "files" / f"{name}.csv.gz").open("rb") as file:
        table = pd.read_csv(file, compression="gzip")
    text = table.select_dtypes(exclude="number").columns
    return table.astype(dict.fromkeys(text, "category"))


def _binary(condition: pd.Series) -> Ints:
    return condition.to_numpy(dtype=np.int64)


def _compas() -> Dataset:
    table = read_packaged("compas")
    numeric = ["age", "juv_fel_count", "juv_misd_count", "juv_other_count", "priors_count"]
    return Dataset(
        name="COMPAS",
        features=table[[*numeric, "age_cat", "c_charge_degree", "sex"]],
        y=_binary(table["is_recid"]),
        z=_binary(table["race"] == "Caucasian"),
        favourable_label=0,
        cuts=dict.fromkeys(numeric, _CUTS),
        logged_decisions=_binary(table["decile_score"] >= 6),
        group_names=("not Caucasian", "Caucasian"),
    )


def _adult() -> Dataset:
    table = read_packaged("adult")
    return Dataset(
        name="Adult",
        features=table.drop(columns=["race", "over_50k"]),
        y=_binary(table["over_50k"]),
        z=_binary(table["race"] == "White"),
        favourable_label=1,
        cuts=dict.fromkeys(["age", "capital_gain", "capital_loss"], _CUTS),
        group_names=("not White", "White"),
    )


DATASETS: dict[str, Callable[[], Dataset]] = {
    "COMPAS": _compas,
    "Adult": _adult,
    **{f"ACSIncome__{state}": functools.partial(acs_income, state) for state in FIPS},
}


@functools.cache
def load_dataset(name: str) -> Dataset:
    if name not in DATASETS:
        raise InputError(f"{name!r} is not a dataset. {suggest(name, DATASETS)}")
    return DATASETS[name]()
