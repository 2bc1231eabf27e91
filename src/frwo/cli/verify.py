"""`frwo-verify`: the command line of `frwo.verify_export`."""

from typing import Any

import frwo
from frwo.cli.common import DONE, FAILED, command
from frwo.cli.options import JOBS, option, repeatable

_ROOT = (
    "the folder with the tables and modules that the export needs (default: the project folder, or "
    "else the current one)"
)
_TOLERANCE = "how much a figure may change and still count as close (default: 1e-6)"


@command(
    "frwo-verify",
    "Repeat the runs in an export with the settings that it recorded, and say whether the results "
    "are identical, close or different. The exit status is 1 if they are different.",
    option("file", "FILE", "a file that frwo-sync --export wrote"),
    repeatable("--session", "SESSION", "only this session, by its name or the start of its id"),
    repeatable("--config", "NAME", "only this config or sweep"),
    option("--sample", "N", "run only N jobs, drawn from each technique in turn", type=int),
    option("--seed", "N", "the seed of the sample (default: 0)", type=int, default=0),
    option("--tolerance", "GAP", _TOLERANCE, type=float, default=1e-6),
    repeatable("--trusted", "MODULE:NAME", "allow this code, which the export names, to run"),
    option("--root", "DIR", _ROOT),
    JOBS,
)
def main(**options: Any) -> int:
    """Verify the export."""
    return FAILED if frwo.verify_export(**options).verdict == "different" else DONE
