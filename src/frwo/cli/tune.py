"""`frwo-tune`, `frwo-tune-pause` and `frwo-tune-resume`."""

from typing import Any

import frwo
from frwo.cli.common import DONE, command, exit_status
from frwo.cli.options import (
    FOR_PAUSING,
    FOR_RESUMING,
    FOR_RUNNING,
    FRESH,
    ROOT,
    SET,
    repeatable,
    sessions_option,
)
from frwo.cli.status import tell_of_pause


@command(
    "frwo-tune",
    "Search for each technique's best hyperparameters on each dataset. By default, the techniques "
    "and datasets are those of the config 'main'.",
    ROOT,
    repeatable("--algorithm", "NAME", "only this technique"),
    repeatable("--dataset", "NAME", "only this dataset"),
    SET,
    FRESH,
    *FOR_RUNNING,
)
def tune(**options: Any) -> int:
    """Run the sweeps."""
    from frwo.pipeline.config.settings import parse_assignments

    overrides = parse_assignments("--set", options.pop("set") or ())
    return exit_status(frwo.tune(overrides=overrides, **options))


@command(
    "frwo-tune-pause",
    "Ask every frwo-tune to finish its running trials and exit.",
    ROOT,
    FOR_PAUSING,
)
def pause(root: str | None, cancel: bool, now: bool) -> None:
    """Ask for the pause or withdraw the request, and say what came of it."""
    outcomes = frwo.pause(root=root, tuning=True, cancel=cancel, now=now)
    if not cancel:
        when = "now" if now else "when its running trials end"
        print(f"Tuning will pause {when}. frwo-tune-resume continues it.")
        tell_of_pause(list(outcomes), root, now, "frwo-tune-pause")
    else:
        is_withdrawn = "withdrawn" in outcomes.values()
        print("Tuning goes on." if is_withdrawn else "There is no request to withdraw.")


@command(
    "frwo-tune-resume",
    "Continue all paused and interrupted sweeps, with the settings that they began with.",
    ROOT,
    sessions_option("every stopped sweep"),
    *FOR_RESUMING,
)
def resume(session: list[str] | None, root: str | None, discard: bool, **options: Any) -> int:
    """Resume the sweeps, or discard them."""
    if not discard:
        return exit_status(frwo.resume(session, root, tuning=True, **options))
    print(f"Discarded: {', '.join(frwo.discard(session, root, tuning=True))}.")
    return DONE
