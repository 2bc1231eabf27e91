"""ACSIncome (Ding, Hardt, Miller and Schmidt, 2021), from the Census Bureau's 2018 person files."""

import os
import zipfile
import zlib
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pandas as pd

from frwo.core.errors import InputError
from frwo.data.dataset import Dataset
from frwo.data.download import cache_folder, fetch

_CENSUS = "https://www2.census.gov/programs-surveys/acs/data/pums/2018/1-Year"
# Each state's place in this list is its FIPS code, which names its file in the archive.
_BY_CODE = (
    "- AL AK - AZ AR CA - CO CT DE DC FL GA - HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE "
    "NV NH NJ NM NY NC ND OH OK OR PA - RI SC SD TN TX UT VT VA - WA WV WI WY"
)
FIPS = {state: code for code, state in enumerate(_BY_CODE.split()) if state != "-"} | {"PR": 72}
_PUBLISHED_FEATURES = ["AGEP", "SEX", "COW", "MAR", "POBP", "RAC1P"]
_ALL_FEATURES = ["AGEP", "COW", "SCHL", "MAR", "OCCP", "POBP", "RELP", "WKHP", "SEX", "RAC1P"]
# The other features are categories. The codes of SCHL rise with the level of schooling.
_NUMBERS = ["AGEP", "SCHL", "WKHP"]


def acs_income(state: str, *, all_features: bool = False) -> Dataset:
    """Load ACSIncome for a state, given by its two-letter code, and download it if need be.

    It has the published study's six features, or with `all_features` the ten of folktables.
    """
    features = _ALL_FEATURES if all_features else _PUBLISHED_FEATURES
    member = f"psam_p{FIPS[state]:02}.csv"
    path = cache_folder() / member
    if not path.is_file():
        archive = f"csv_p{state.lower()}.zip"
        url = f"{os.environ.get('FRWO_ACS_URL', _CENSUS).rstrip('/')}/{archive}"
        path = fetch(url, archive, lambda content: _workers(content, member, features))
    try:
        table = _workers(path, member, features)
    except ValueError as error:
        raise InputError(
            f"{path} cannot be used: {error}. Delete it, and it is downloaded again."
        ) from None
    categories = [name for name in features if name not in _NUMBERS]
    return Dataset(
        name=f"ACSIncome__{state}",
        # A missing code stays missing, and so is a category of its own.
        features=table[features].astype(dict.fromkeys(categories, "category")),
        y=(table["PINCP"] > 50_000).to_numpy().astype(np.int64),
        z=(table["RAC1P"] == 1).to_numpy().astype(np.int64),
        favourable_label=1,
        cuts={"AGEP": (0.05, 0.15, 0.5, 0.85, 0.95)},
        group_names=("not White", "White"),
    )


def _workers(path: Path | BinaryIO, member: str, features: list[str]) -> pd.DataFrame:
    """Read the working adults from a Census file. A ValueError says what is wrong with the file."""
    columns = sorted({"PINCP", "WKHP", "PWGTP", *features})
    try:
        if isinstance(path, Path) and path.suffix == ".csv":
            table = pd.read_csv(path, usecols=columns, dtype=float, skipinitialspace=True)
        else:
            # Reading a member to its end checks its CRC.
            with zipfile.ZipFile(path) as archive, archive.open(member) as file:
                table = pd.read_csv(file, usecols=columns, dtype=float, skipinitialspace=True)
    except KeyError:
        raise ValueError(f"the archive does not hold {member}") from None
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise ValueError(f"it is not a whole zip archive ({error})") from None
    kept = table.query("AGEP > 16 and PINCP > 100 and WKHP > 0 and PWGTP >= 1")
    if kept.empty:
        raise ValueError("it holds no working adult")
    if unknown := int(kept["RAC1P"].isna().sum()):
        raise ValueError(f"the group, RAC1P, is missing in {unknown} rows")
    return kept.reset_index(drop=True)
