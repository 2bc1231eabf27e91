"""`frwo-predict`: decisions for new rows, from a model that `frwo-fit` wrote."""

import argparse
import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from frwo.cli.common import DONE, run_command, say
from frwo.cli.reading import add_reading_options, check_output, read_options
from frwo.core.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="frwo-predict",
        description="Write a table's rows again, each with a decision and its probability.",
        allow_abbrev=False,
    )
    parser.add_argument("model", type=Path, metavar="MODEL", help="a file that frwo-fit wrote")
    parser.add_argument("table", type=Path, metavar="FILE", help="the rows to decide")
    parser.add_argument(
        "--out",
        type=Path,
        default=Path("decided.csv"),
        metavar="FILE",
        help="a .csv, .tsv, .xlsx or .parquet file, new or an earlier output "
        "(default: decided.csv)",
    )
    parser.add_argument(
        "--id",
        metavar="COLUMN",
        help="a person's identity, which fixes their random draw (default: as in fitting)",
    )
    add_reading_options(parser)
    return run_command(parser, argv, _predict)


def _predict(arguments: argparse.Namespace) -> int:
    from frwo.audit.model import TableModel
    from frwo.audit.output import SUFFIXES, write_decided
    from frwo.classifiers.saving import load_model

    out, source = arguments.out.expanduser(), arguments.model.expanduser()
    check_output(out, source, arguments.table.expanduser())
    if out.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out: {out} must end in one of {', '.join(SUFFIXES)}.")
    if arguments.table.suffix == ".frwo" != source.suffix:
        swapped = shlex.join(map(str, ["frwo-predict", arguments.table, arguments.model]))
        raise InputError(f"The model comes first: {swapped}")
    model = load_model(source)
    if not isinstance(model, TableModel):
        raise InputError(
            f"{source} was saved from Python, so it does not know a file's columns. Open it with "
            "frwo.load_model, or fit a model with frwo-fit."
        )
    if arguments.id is not None:
        model = replace(model, layout=replace(model.layout, id=arguments.id))
    sheet = model.read(arguments.table, read_options(arguments))
    added = model.predict_sheet(sheet)
    write_decided(sheet, added, out, model.layout.numeric)
    say(f"{sheet.name}: {len(sheet):,} rows, read as {sheet.form}.")
    for name in added.columns[:-1]:
        counts = added[name].value_counts()
        say(f"{name}: " + ", ".join(f"{word} ({count:,})" for word, count in counts.items()))
    drawn = int(model.is_random(added.iloc[:, -1].to_numpy()).sum())
    say(f"Random draws made {drawn:,} of the decisions.\nDecisions: {out}")
    return DONE
