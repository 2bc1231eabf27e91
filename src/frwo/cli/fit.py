"""`frwo-fit`: a table of past cases in, a model and its audit out."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from frwo.cli.common import run_command
from frwo.cli.reading import add_reading_options


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="frwo-fit",
        description="Audit past decisions, and fit a rule that aims to be no worse on any measure.",
        epilog="example: frwo-fit cases.csv --label repaid --positive yes --group sex "
        "--decisions approved --decision-positive yes",
        allow_abbrev=False,
    )
    parser.add_argument("table", metavar="FILE", help="past cases, as CSV, Excel or Parquet")
    add = parser.add_argument_group("columns", "All the others are features.").add_argument
    add("--label", required=True, metavar="COLUMN", help="the outcome; empty where never seen")
    add(
        "--positive",
        required=True,
        metavar="VALUE",
        help="the outcome that a decision of 1 predicts, or a cut such as '>50000'",
    )
    add("--favourable", metavar="VALUE", help="the good one for the person; it words the audit")
    add(
        "--group",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a protected attribute, or a cut such as 'age>=40'; repeat it for intersections",
    )
    add("--decisions", metavar="COLUMN", help="the past decisions")
    add(
        "--decision-positive",
        action="append",
        metavar="VALUE",
        help="the past decision that predicted the positive outcome, or a cut such as '>=6'",
    )
    add(
        "--decision-negative",
        action="append",
        default=[],
        metavar="VALUE",
        help="where the decisions have more than two values, repeat these two to name them all",
    )
    add("--id", metavar="COLUMN", help="a person's identity, which fixes their random draw")
    for flag, meaning in (("--drop", "no feature"), ("--categorical", "codes, not amounts")):
        add(flag, action="append", default=[], metavar="COLUMN", help=f"{meaning}; repeatable")
    add = parser.add_argument_group("outcomes that were never seen").add_argument
    add("--unseen-if", metavar="VALUE", help="the past decision that hides the outcome")
    add("--labelled-only", action="store_true", help="fit a model on the other rows all the same")
    add = parser.add_argument_group("the model").add_argument
    add(
        "--measures",
        action="extend",
        nargs="+",
        metavar="NAME",
        help="what it must be no worse on (default: Acc BalAcc AccPar DemPar EqOpp TNRPar)",
    )
    add(
        "--margin",
        type=float,
        metavar="LOSS",
        help="how much worse a measure may be and still count as no worse (default: 0.02)",
    )
    add("--technique", default="frwo", metavar="NAME", help="such as forest-post-proc-eqodds")
    add("--seed", type=int, default=0, metavar="N", help="of the folds and every draw")
    add(
        "--out",
        type=Path,
        default=Path("model.frwo"),
        metavar="FILE",
        help="default: model.frwo; the audit goes beside it, as .html",
    )
    add("--json", type=Path, metavar="FILE", help="also write every figure of the audit here")
    add_reading_options(parser)
    return run_command(parser, argv, _fit)


def _fit(arguments: argparse.Namespace) -> int:
    from frwo.cli.fitting import fit_and_audit

    return fit_and_audit(arguments)
