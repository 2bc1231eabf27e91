"""`frwo-report`: tables, figures and one page from the store."""

from typing import Any

import frwo
from frwo.cli.common import command
from frwo.cli.options import ROOT, option, repeatable, sessions_option

_MARGIN = "how much worse than the expert a measure may be and still count as no worse"
_FORMAT = "write the figures only in this format; png alone is quickest (default: both)"


@command(
    "frwo-report",
    "Write tables, figures and one HTML page for each config in the store. "
    "If you name several sessions, the report shows them side by side.",
    ROOT,
    repeatable("--config", "NAME_OR_PATH", "only this config, or 'tuning' for the sweeps"),
    sessions_option("for each config, the latest session that ran it"),
    option("--margin", "LOSS", f"{_MARGIN} (default: 0.02)", type=float),
    option("--format", "png|pdf", _FORMAT, action="append", dest="formats"),
)
def main(**options: Any) -> None:
    """Write the reports, each of which prints its answer."""
    frwo.write_reports(**options)
