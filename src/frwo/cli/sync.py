"""`frwo-sync`: move stored results to and from W&B, or a file."""

from typing import Any

import frwo
from frwo.cli.common import DONE, FAILED, command
from frwo.cli.options import ROOT, at_most_one, flag, option, sessions_option
from frwo.core.errors import InputError
from frwo.core.plurals import counted
from frwo.pipeline.config.project import find_project, shown


@command(
    "frwo-sync",
    "Upload the stored runs that Weights & Biases (W&B) does not have yet. With an option, "
    "download, export, import or repair the results instead.",
    ROOT,
    at_most_one(
        flag("--pull", "download the results from W&B into the store"),
        option("--export", "FILE", "write the results to one file"),
        option("--import", "FILE", "add the results in a file that --export wrote", dest="source"),
        flag("--again", "also send the runs that were sent before, without making duplicates"),
        flag("--repair", "rebuild a damaged store from the parts that are intact"),
    ),
    sessions_option("send or export all"),
    flag("--rows", "for runs on your own tables, also send the row-by-row data and the warnings"),
    flag("--wandb", "use W&B's public service if no server is set"),
)
def main(pull: bool, export: str | None, source: str | None, repair: bool, **options: Any) -> int:
    """Move the results. The status is a failure if damaged ones had to stay behind."""
    root, receives = options["root"], pull or source or repair
    if options["session"] and receives:
        raise InputError("--session chooses what is sent or exported. Leave it out here.")
    if options["rows"] and (receives or export):
        raise InputError("--rows chooses what is sent to W&B. Leave it out here.")
    if repair:
        _repair(root)
    elif source:
        print(f"Imported {counted(frwo.import_results(source, root), 'new run')}.")
    elif pull:
        frwo.pull_results(root, wandb=options["wandb"])
    elif export:
        sent = frwo.export_results(export, options["session"], root)
        runs, sessions = counted(sent.n_runs, "run"), counted(sent.n_sessions, "session")
        print(f"Exported {runs} of {sessions} to {export}.")
    else:
        sent = frwo.push_results(**options)
    return FAILED if not receives and sent.met_damage else DONE


def _repair(root: str | None) -> None:
    kept = frwo.repair_store(root)
    if kept is None:
        print(f"Nothing in {shown(find_project(root).store_file)} is damaged.")
        return
    results, sessions = counted(kept.n_results, "result"), counted(kept.n_sessions, "session")
    print(f"The store is rebuilt, with {results} and {sessions}.")
    print("Run your configs again to compute what was lost, or add it with --import or --pull.")
    print(f"The damaged file is kept as {shown(kept.damaged_file)}.")
