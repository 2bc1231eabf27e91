"""`frwo-export`: the tables and policies that a counterfactual study made."""

import argparse
from collections.abc import Sequence

from frwo.cli.common import DONE, make_parser, run_command, say


def main(argv: Sequence[str] | None = None) -> int:
    parser = make_parser("frwo-export", "Write the tables and policies of a counterfactual study.")
    parser.add_argument("config", metavar="CONFIG", help="of the preprocess or learn workflow")
    parser.add_argument("folder", metavar="FOLDER", help="where the files go")
    parser.add_argument("--session", metavar="ID", help="default: the latest that ran the config")
    return run_command(parser, argv, _export)


def _export(arguments: argparse.Namespace) -> int:
    from frwo.studies.counterfactual.export import export

    for path in export(arguments.config, arguments.folder, arguments.root, arguments.session):
        say(str(path))
    return DONE
