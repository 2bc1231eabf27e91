"""`frwo-predict`: the command line of `frwo.predict_table`."""

from pathlib import Path
from typing import Any

import frwo
from frwo.cli.common import command
from frwo.cli.options import option, repeatable
from frwo.cli.table_options import READING

_OUT = (
    "the .csv, .tsv, .xlsx or .parquet file to write, which may replace only an earlier output "
    "(default: decided.csv)"
)


@command(
    "frwo-predict",
    "Decide each row of a table with a saved model, and write a copy of the table with the "
    "decisions and their reasons.",
    option("model", "MODEL", "a file that frwo-fit wrote"),
    option("table", "FILE", "the rows to decide"),
    option("--out", "FILE", _OUT, type=Path, default=Path("decided.csv")),
    option("--reasons", "N", "how many reasons a rule gives for each row (default: 3)", type=int),
    option(
        "--id",
        "COLUMN",
        "the column that identifies a person, so that a model that decides at random gives them "
        "the same draw each time (default: the one used in fitting)",
    ),
    repeatable("--trusted", "NAME", "a class of your own that the model holds, as module.Class"),
    READING,
)
def main(out: Path, **options: Any) -> None:
    """Decide the rows, and say where they were written."""
    frwo.predict_table(out=out, **options)
    print(f"Decisions: {out.expanduser()}")
