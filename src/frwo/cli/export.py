"""`frwo-export`: the tables and policies that a counterfactual study made."""

from typing import Any

import frwo
from frwo.cli.common import command
from frwo.cli.options import ROOT, SESSION_HELP, option
from frwo.core.errors import InputError


@command(
    "frwo-export",
    "Write the tables and policies of a counterfactual study.",
    ROOT,
    option("config", "CONFIG", "the name of a config that ran the preprocess or learn workflow"),
    option("folder", "FOLDER", "where the files go"),
    option(
        "--session",
        "SESSION",
        f"{SESSION_HELP} (default: the latest that ran the config)",
        action="append",
    ),
)
def main(session: list[str] | None, **options: Any) -> None:
    """Write the files, and print their paths."""
    if session and session[1:]:
        raise InputError("frwo-export takes one session. Export each to a folder of its own.")
    for path in frwo.export_study(session=session[0] if session else None, **options):
        print(path)
