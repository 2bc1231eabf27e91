"""Build the packaged COMPAS and Adult tables from their publishers' files.

    uv run python scripts/build_datasets.py FOLDER

FOLDER holds, at any depth, compas-scores-two-years.csv, adult.data and adult.test.
docs/data.md says where they come from.
"""

import argparse
import gzip
import hashlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from frwo.core.files import write_atomically
from frwo.core.seeds import keyed_uniforms

SHA256 = {
    "compas-scores-two-years.csv": (
        "c451db85908b2f7fef1d83203bedf6b71ecda0d5af468d82ae62178f91d0cc7d"
    ),
    "adult.data": "5b00264637dbfec36bdeaab5676b0b309ff9eb788d63554ca0a249491c86603d",
    "adult.test": "a2a9044bc167a35b2361efbabec64e89d69ce82d9790d2980119aac5fd7e9c05",
}
COMPAS_COLUMNS = [
    *("sex", "age", "age_cat", "race", "juv_fel_count", "juv_misd_count", "juv_other_count"),
    *("priors_count", "c_charge_degree", "decile_score", "is_recid", "two_year_recid"),
]
# Adult's files have no header.
ADULT_COLUMNS = {
    0: "age",
    1: "workclass",
    3: "education",
    5: "marital_status",
    7: "relationship",
    8: "race",
    9: "sex",
    10: "capital_gain",
    11: "capital_loss",
    13: "native_country",
    14: "income",
}
POSITIVES_PER_NEGATIVE = 0.42


def checked_file(folder: Path, name: str) -> Path:
    path = next(folder.rglob(name), None)
    if path is None:
        sys.exit(f"{folder} holds no {name}. docs/data.md says where to get it.")
    if hashlib.sha256(path.read_bytes()).hexdigest() != SHA256[name]:
        sys.exit(f"{path} is not the publisher's file: its SHA-256 should be {SHA256[name]}.")
    return path


def build_compas(folder: Path) -> pd.DataFrame:
    table = pd.read_csv(checked_file(folder, "compas-scores-two-years.csv"))
    # ProPublica's own filter, on which published figures are computed.
    screened = table["days_b_screening_arrest"].between(-30, 30)
    return table[COMPAS_COLUMNS].assign(screened_near_arrest=screened.astype(int))


def build_adult(folder: Path) -> pd.DataFrame:
    parts = [
        pd.read_csv(path, header=None, skipinitialspace=True, na_values="?", comment="|")
        for path in (checked_file(folder, "adult.data"), checked_file(folder, "adult.test"))
    ]
    table = pd.concat(parts, ignore_index=True)[list(ADULT_COLUMNS)].rename(columns=ADULT_COLUMNS)
    table["over_50k"] = table.pop("income").str.startswith(">").astype(int)
    negatives = np.flatnonzero(table["over_50k"] == 0)
    n_kept = round(table["over_50k"].sum() / POSITIVES_PER_NEGATIVE)
    # Ranking by a hash picks the same rows under any version of NumPy.
    return table.drop(index=negatives[np.argsort(keyed_uniforms(0, negatives))[n_kept:]])


def main() -> None:
    parser = argparse.ArgumentParser(description="Build the packaged COMPAS and Adult tables.")
    parser.add_argument("folder", type=Path, help="holds the publishers' files")
    parser.add_argument(
        "--out", type=Path, default=Path(__file__).parents[1] / "src" / "frwo" / "data" / "files"
    )
    arguments = parser.parse_args()
    tables = {"compas": build_compas(arguments.folder), "adult": build_adult(arguments.folder)}
    for name, table in tables.items():
        text = table.to_csv(index=False, lineterminator="\n")
        write_atomically(arguments.out / f"{name}.csv.gz", gzip.compress(text.encode(), mtime=0))
        print(f"{name}: {len(table)} rows")


if __name__ == "__main__":
    main()
