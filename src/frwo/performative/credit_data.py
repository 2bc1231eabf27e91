"""Kaggle's "Give Me Some Credit". It may not be redistributed, so it is fetched or given."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from frwo.core.arrays import Bools, Ints
from frwo.core.errors import InputError, warn
from frwo.core.files import write_atomically
from frwo.data.download import cache_folder
from frwo.data.tables import ReadOptions, find_column, read_raw_table
from frwo.performative.settings import check_known

LABEL = "SeriousDlqin2yrs"
FEATURES = (
    "RevolvingUtilizationOfUnsecuredLines",
    "age",
    "NumberOfTime30-59DaysPastDueNotWorse",
    "DebtRatio",
    "MonthlyIncome",
    "NumberOfOpenCreditLinesAndLoans",
    "NumberOfTimes90DaysLate",
    "NumberRealEstateLoansOrLines",
    "NumberOfTime60-89DaysPastDueNotWorse",
    "NumberOfDependents",
)
INTERCEPT = "intercept"
OPENML_ID = 45577
# The published table's complete rows, and the defaults among them.
PUBLISHED = (120_269, 8_357)
PERDOMO_MUTABLE = (FEATURES[0], FEATURES[5], FEATURES[7])
PERDOMO_NEGATIVES = 10_000
AGE_GROUPS = ("age<40", "age>=40")

_RENAMED = {"FinancialDistressNextTwoYears": LABEL}
_ANSWERS = {"No": 0, "Yes": 1}

Source = pd.DataFrame | str | Path | None


def load_credit(data: Source = None, options: ReadOptions | None = None) -> pd.DataFrame:
    """Read the complete rows, with the label first. The label 1 is a default.

    `data` is a table, or the path of Kaggle's cs-training.csv. None fetches OpenML's copy, once,
    into the folder that FRWO_DATA_DIR names.
    """
    if isinstance(data, pd.DataFrame):
        return _complete(data.rename(columns=_RENAMED), "The credit table")
    path = _cached() if data is None else data
    sheet = read_raw_table(path, options, needed=FEATURES)
    label = next((name for name in _RENAMED if name in sheet.names), LABEL)
    columns = {name: sheet.numbers(sheet.find(name)) for name in FEATURES}
    table = _complete(pd.DataFrame({LABEL: sheet.column(sheet.find(label)), **columns}), str(path))
    if mismatch := _mismatch(table):
        warn(f"{path} {mismatch} Its results will differ from the published ones.")
    return table


def balanced_rows(table: pd.DataFrame, negatives: int | None = None) -> Ints:
    """Pick every default, and the first `negatives` of the other rows: by default, as many."""
    defaulted = table[LABEL].to_numpy() == 1
    wanted = defaulted.sum() if negatives is None else negatives
    return np.flatnonzero(defaulted | (np.cumsum(~defaulted) <= wanted))


def is_older(table: pd.DataFrame) -> Bools:
    """Tell which borrowers are in the second of `AGE_GROUPS`."""
    return np.asarray(table["age"] >= 40)


def moving_columns(mutable: Sequence[str | int] | None, model: str) -> list[str]:
    """Name the columns that `mutable` lists by name or position. None means all ten."""
    names = [*FEATURES, INTERCEPT] if model == "logistic" else list(FEATURES)
    by_position: dict[Any, str] = dict(enumerate(names))
    chosen = [by_position.get(c, str(c)) for c in (FEATURES if mutable is None else mutable)]
    for column in chosen:
        check_known(column, names, f"a column of the credit data's {model} model")
    return chosen


def perdomo_preset(data: Source = None) -> dict[str, Any]:
    """Give the arguments of `simulate_strategic` for the published credit experiment.

    It has no test rows. The groups, which that experiment lacks, are split at the age of 40.

    Parameters
    ----------
    data : DataFrame or path, optional
        Kaggle's cs-training.csv. By default OpenML's copy is fetched, once.

    Returns
    -------
    dict
        Keyword arguments, to which `epsilon` and others may be added.

    References
    ----------
    Perdomo, Zrnic, Mendler-Dünner and Hardt, "Performative Prediction", ICML 2020.

    Examples
    --------
    >>> made_up = pd.DataFrame({LABEL: [0, 1], **dict.fromkeys(FEATURES, [30, 50])})
    >>> perdomo_preset(made_up)["sensitive_features"].tolist()
    ['age<40', 'age>=40']
    """
    table = load_credit(data)
    rows = table.iloc[balanced_rows(table, PERDOMO_NEGATIVES)]
    return {
        "X": rows[list(FEATURES)],
        "y": rows[LABEL],
        "sensitive_features": np.array(AGE_GROUPS)[is_older(rows).astype(int)],
        "favourable_label": 0,
        "mutable": list(PERDOMO_MUTABLE),
        "scale_by": table[list(FEATURES)],
        "test": 0,
    }


def _complete(table: pd.DataFrame, place: str) -> pd.DataFrame:
    """Check the table's columns, and return its complete rows. Errors name it as `place`."""
    columns = {}
    for name in (LABEL, *FEATURES):
        column = spelled = table[find_column(table, name, place)]
        if name == LABEL and not pd.api.types.is_numeric_dtype(column):
            spelled = column.astype(object).map(lambda value: _ANSWERS.get(value, value))
        numbers = pd.to_numeric(spelled, errors="coerce").to_numpy(float, na_value=np.nan)
        allowed = (numbers == 0) | (numbers == 1) if name == LABEL else np.isfinite(numbers)
        if (odd := column[~allowed].dropna()).size:
            wanted = "0 or 1" if name == LABEL else "a number"
            raise InputError(
                f"{place}, row {odd.index[0]}, column {name!r}: {odd.tolist()[0]!r} is not "
                f"{wanted}. Correct it, or leave it empty."
            )
        columns[name] = numbers
    is_complete = ~np.any([np.isnan(numbers) for numbers in columns.values()], axis=0)
    complete = pd.DataFrame({name: numbers[is_complete] for name, numbers in columns.items()})
    complete[LABEL] = complete[LABEL].astype(int)
    if complete[LABEL].nunique() < 2:
        raise InputError(
            f"{place} needs complete rows of both labels. Of Kaggle's files, only "
            "cs-training.csv has labels."
        )
    return complete


def _mismatch(table: pd.DataFrame) -> str:
    """Say how the table's size differs from the published one, or return "" if it does not."""
    counts = (len(table), int(table[LABEL].sum()))
    text = "has {:,} complete rows with {:,} defaults, not the published {:,} with {:,}."
    return "" if counts == PUBLISHED else text.format(*counts, *PUBLISHED)


def _cached() -> Path:
    """Find a copy that was placed in the cache by hand, or else fetch OpenML's as Parquet."""
    by_hand, target = cache_folder() / "cs-training.csv", cache_folder() / "credit.parquet"
    for path in (by_hand, target):
        if path.is_file():
            return path
    from sklearn.datasets import fetch_openml

    try:
        # scikit-learn's own cache would keep a download that fails the check below.
        with tempfile.TemporaryDirectory() as folder:
            fetched = fetch_openml(data_id=OPENML_ID, data_home=folder, as_frame=True, n_retries=1)
        table = load_credit(fetched.frame)
        if mismatch := _mismatch(table):
            raise InputError(f"it {mismatch}")
    except Exception as error:  # The network, the server and the parser each have their own.
        raise InputError(
            f"The credit data could not be fetched from https://www.openml.org/d/{OPENML_ID}: "
            f"{str(error).rstrip('.')}. Download cs-training.csv from "
            f"https://www.kaggle.com/c/GiveMeSomeCredit/data, and give its path or save it as "
            f"{by_hand}."
        ) from None
    write_atomically(target, table.to_parquet(index=False))
    return target
