"""`frwo`: run experiment configs."""

import argparse
from collections.abc import Sequence

from frwo.cli.common import add_worker_options, make_parser, run_command


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser(
        "frwo", "Run experiment configs: main and then all others, or those named with --config."
    )
    parser.add_argument(
        "--config",
        action="append",
        default=[],
        metavar="NAME_OR_PATH",
        help="a config in configs/experiments/ or configs/studies/, or a file; repeatable",
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override a setting; the value is JSON, or else text; repeatable",
    )
    parser.add_argument(
        "--annotate",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="record a note with each run; it changes no result; repeatable",
    )
    parser.add_argument("--dry-run", action="store_true", help="list the jobs, and run none")
    parser.add_argument("--fresh", action="store_true", help="ignore stored results")
    parser.add_argument(
        "--allow-untuned",
        action="store_true",
        help="use the base's values for techniques that have no tuned ones",
    )
    parser.add_argument(
        "--no-pause",
        action="store_true",
        help="answer frwo-pause and frwo-resume only when they name this session",
    )
    add_worker_options(parser)
    return run_command(parser, argv, _start)


def _start(arguments: argparse.Namespace) -> int:
    from frwo.pipeline.signals import pause_signals

    with pause_signals() as signalled:
        from frwo.cli.session import start

        return start(arguments, signalled)
