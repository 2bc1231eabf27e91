"""The options of the commands that read a user's table."""

import argparse
import os
from pathlib import Path
from typing import TYPE_CHECKING

from frwo.core.errors import InputError

if TYPE_CHECKING:
    from frwo.data.tables import ReadOptions


def add_reading_options(parser: argparse.ArgumentParser) -> "argparse._ArgumentGroup":
    group = parser.add_argument_group("reading", "Needed only where a message asks for them.")
    group.add_argument("--separator", metavar="CHAR", help="between cells, or 'tab'")
    group.add_argument("--decimal", metavar="CHAR", help="the decimal mark: . or ,")
    group.add_argument("--encoding", metavar="NAME", help="such as cp1250")
    group.add_argument("--sheet", metavar="NAME", help="a workbook's sheet, or a zip's file")
    group.add_argument("--header-row", type=int, metavar="N", help="counted from 1")
    for flag, meaning in (
        ("--missing", "a word that means no value, besides NA, null and the like"),
        ("--not-missing", "one of those that is a real value"),
    ):
        group.add_argument(
            flag, action="append", default=[], metavar="WORD", help=f"{meaning}; repeatable"
        )
    return group


def read_options(arguments: argparse.Namespace) -> "ReadOptions":
    from frwo.data.tables import ReadOptions

    return ReadOptions(
        arguments.separator,
        arguments.decimal,
        arguments.encoding,
        arguments.sheet,
        arguments.header_row,
        tuple(arguments.missing),
        tuple(getattr(arguments, "categorical", ())),
        tuple(arguments.not_missing),
        given_as="flag",
    )


def check_output(path: Path, *inputs: Path) -> None:
    """Before any work, refuse a place that cannot be written or would lose an input."""
    if path.is_dir():
        raise InputError(f"--out: {path} is a folder. Give a file's name.")
    if path.exists() and any(own.exists() and path.samefile(own) for own in inputs):
        raise InputError(f"--out: writing {path} would overwrite an input. Choose another name.")
    nearest = next(folder for folder in path.resolve().parents if folder.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"--out: {nearest} is not a folder that can be written to.")
