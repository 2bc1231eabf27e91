"""`frwo-sync`: move stored results to and from W&B, or a file."""

import argparse
from collections.abc import Sequence

from frwo.cli.common import make_parser, run_command


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser(
        "frwo-sync", "Send W&B the stored runs that it lacks, or move results some other way."
    )
    way = parser.add_mutually_exclusive_group()
    way.add_argument("--pull", action="store_true", help="fill the store from W&B")
    way.add_argument("--export", metavar="FILE", help="write the results to one file")
    way.add_argument("--import", metavar="FILE", dest="source", help="add an export to the store")
    way.add_argument(
        "--again", action="store_true", help="send runs that were sent before, too; none doubles"
    )
    way.add_argument(
        "--repair", action="store_true", help="rebuild a damaged store from all that is intact"
    )
    parser.add_argument(
        "--session",
        action="append",
        default=[],
        metavar="ID",
        help="send or export only this session; repeatable",
    )
    parser.add_argument(
        "--rows",
        action="store_true",
        help="send the runs on your own tables whole, with their row-by-row data and warnings",
    )
    parser.add_argument(
        "--wandb", action="store_true", help="use W&B's public service if no server is set"
    )
    return run_command(parser, argv, _sync)


def _sync(arguments: argparse.Namespace) -> int:
    from frwo.cli.syncing import sync

    return sync(arguments)
