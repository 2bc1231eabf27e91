"""The datasets known by name. `scripts/build_datasets.py` builds the packaged tables."""

import functools
from collections.abc import Callable
from dataclasses import replace
from importlib import resources
from typing import Literal

import numpy as np
import pandas as pd

from frwo.core.arrays import Ints
from frwo.core.errors import InputError, suggest
from frwo.data.acs import FIPS, acs_income
from frwo.data.dataset import Dataset

# The published study's quantiles. They also suit a column in which most rows have the least value.
_CUTS = (0.1, 0.75, 0.9)
_QUARTILES = (0.25, 0.5, 0.75)
# A number with no more values than this is a rating or a small count, and is left uncut.
_FEW_VALUES = 5
_PACKAGED = (
    *("compas", "adult", "adult_work", "german_credit", "taiwan_credit", "bank_marketing"),
    *("communities_crime", "portuguese_students", "support2"),
)
FEATURE_FORMS = ("published", "raw")


def read_packaged(name: str) -> pd.DataFrame:
    """Read one of the tables that come with frwo, with all of its columns.

    Parameters
    ----------
    name : str
        "compas", "adult", "german_credit", "taiwan_credit", "bank_marketing", "communities_crime",
        "portuguese_students" or "support2". The table "adult_work" has the occupation and the
        weekly hours of each row of "adult".

    Returns
    -------
    pandas.DataFrame
        Its rows, with text as categories and gaps as NaN.

    Examples
    --------
    >>> import frwo
    >>> "decile_score" in frwo.read_packaged("compas")
    True
    """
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


def _adult_with_work() -> Dataset:
    adult = _adult()
    return replace(adult, features=adult.features.join(read_packaged("adult_work")))


def _cuts(features: pd.DataFrame, skewed: tuple[str, ...] = ()) -> dict[str, tuple[float, ...]]:
    """Cut each number with many values at its quartiles, or at `_CUTS` if it is `skewed`."""
    return {
        str(name): _CUTS if name in skewed else _QUARTILES
        for name, column in features.select_dtypes("number").items()
        if column.nunique() > _FEW_VALUES
    }


def _german_credit() -> Dataset:
    table = read_packaged("german_credit")
    features = table.drop(columns="good_risk")
    return Dataset(
        name="GermanCredit",
        features=features,
        y=_binary(table["good_risk"]),
        z=_binary(table["age"] > 25),
        favourable_label=1,
        cuts=_cuts(features),
        group_names=("25 or under", "over 25"),
    )


def _taiwan_credit() -> Dataset:
    table = read_packaged("taiwan_credit")
    features = table.drop(columns=["SEX", "defaulted"])
    months_late = ("PAY_0", "PAY_2", "PAY_3", "PAY_4", "PAY_5", "PAY_6")
    return Dataset(
        name="TaiwanCredit",
        features=features,
        y=_binary(table["defaulted"]),
        z=_binary(table["SEX"] == "female"),
        favourable_label=0,
        cuts=_cuts(features, skewed=months_late),
        group_names=("male", "female"),
    )


def _bank_marketing() -> Dataset:
    table = read_packaged("bank_marketing")
    features = table.drop(columns=["marital", "subscribed"])
    return Dataset(
        name="BankMarketing",
        features=features,
        y=_binary(table["subscribed"]),
        z=_binary(table["marital"] == "single"),
        favourable_label=1,
        cuts=_cuts(features, skewed=("pdays", "previous")),
        group_names=("married", "single"),
    )


def _communities_crime() -> Dataset:
    table = read_packaged("communities_crime")
    features = table.drop(columns=["higher_black_share", "high_crime"])
    return Dataset(
        name="CommunitiesCrime",
        features=features,
        y=_binary(table["high_crime"]),
        z=_binary(table["higher_black_share"] == 0),
        favourable_label=0,
        cuts=_cuts(features, skewed=("NumInShelters", "NumStreet", "LemasPctOfficDrugUn")),
        group_names=("higher Black share", "lower Black share"),
    )


def _portuguese_students() -> Dataset:
    table = read_packaged("portuguese_students")
    features = table.drop(columns=["sex", "passed"])
    return Dataset(
        name="PortugueseStudents",
        features=features,
        y=_binary(table["passed"]),
        z=_binary(table["sex"] == "F"),
        favourable_label=1,
        cuts=_cuts(features),
        group_names=("male", "female"),
    )


def _support2() -> Dataset:
    table = read_packaged("support2")
    features = table.drop(columns=["race", "prg2m", "alive_at_2_months"])
    return Dataset(
        name="SUPPORT2",
        features=features,
        y=_binary(table["alive_at_2_months"]),
        z=_binary(table["race"] == "white"),
        favourable_label=1,
        cuts=_cuts(features, skewed=("scoma", "hday")),
        # The chance of living two more months that the patient's own doctor gave.
        logged_decisions=_binary(table["prg2m"] >= 0.5),
        group_names=("not White", "White"),
    )


# Each is a function that returns a Dataset, as the LOADER of a user's dataset may.
DATASETS: dict[str, Callable[[], Dataset]] = {
    "COMPAS": _compas,
    "Adult": _adult,
    "GermanCredit": _german_credit,
    "TaiwanCredit": _taiwan_credit,
    "BankMarketing": _bank_marketing,
    "CommunitiesCrime": _communities_crime,
    "PortugueseStudents": _portuguese_students,
    "SUPPORT2": _support2,
    **{f"ACSIncome__{state}": functools.partial(acs_income, state) for state in FIPS},
}
# A user's dataset may not take one of these names. Under any other name it takes the place of ours,
# so that a new dataset of ours never breaks a user's config.
RESERVED_DATASETS = frozenset(["COMPAS", "Adult", *(f"ACSIncome__{state}" for state in FIPS)])
# The datasets whose published form leaves out some features, each with a function that keeps them.
_WITH_ALL_FEATURES: dict[str, Callable[[], Dataset]] = {
    "Adult": _adult_with_work,
    **{
        f"ACSIncome__{state}": functools.partial(acs_income, state, all_features=True)
        for state in FIPS
    },
}


@functools.cache
def load_dataset(name: str, features: Literal["published", "raw"] = "published") -> Dataset:
    """Load a built-in dataset, with its labels and groups. Do not alter it: it is cached.

    Parameters
    ----------
    name : str
        "COMPAS", "Adult", "GermanCredit", "TaiwanCredit", "BankMarketing", "CommunitiesCrime",
        "PortugueseStudents", "SUPPORT2", or "ACSIncome__" and a state's two letters. A state's
        data is downloaded on first use.
    features : {"published", "raw"}, default "published"
        With "published", models see most numbers as indicators of a few quantiles. With "raw" they
        see the numbers themselves, and Adult and ACSIncome gain the features that the published
        study leaves out. The rows, labels and groups are the same.

    Returns
    -------
    Dataset
        The dataset, as the studies use it.

    Examples
    --------
    >>> from frwo.data.builtin import load_dataset
    >>> load_dataset("COMPAS").group_names
    ('not Caucasian', 'Caucasian')
    >>> "occupation" in load_dataset("Adult", features="raw").features
    True
    """
    if name not in DATASETS:
        raise InputError(f"{name!r} is not a dataset. {suggest(name, DATASETS)}")
    if features not in FEATURE_FORMS:
        raise InputError(f'features must be "published" or "raw", not {features!r}.')
    if features == "published":
        return DATASETS[name]()
    return _WITH_ALL_FEATURES.get(name, DATASETS[name])().without_cuts()
