"""`frwo-init`: start a project folder of your own."""

from pathlib import Path

import frwo
from frwo.cli.common import command
from frwo.cli.options import option
from frwo.core.plurals import counted
from frwo.pipeline.config.project import TUNED_FILE


@command(
    "frwo-init",
    "Write an editable copy of the configs and notebook. No file is overwritten.",
    option(
        "folder",
        "DIR",
        "the folder to write to (default: the current one)",
        nargs="?",
        default=".",
        type=Path,
    ),
    option("--preset", "NAME", "'paper' gives the published set-up"),
)
def main(folder: Path, preset: str | None) -> None:
    """Write the project's files, and say what to run first."""
    written = frwo.init_project(folder, preset)
    print(f"Wrote {counted(len(written), 'file')} to edit, in {folder / 'configs'} and beside it.")
    if any(path.name == TUNED_FILE for path in written):
        print("In that project folder, run: frwo --config main")
    else:
        print("It has no tuned values. In that folder run frwo-tune, or frwo --allow-untuned.")
