"""`frwo-pause` and `frwo-resume`."""

from typing import Any

import frwo
from frwo.cli.common import DONE, command, exit_status
from frwo.cli.options import FOR_PAUSING, FOR_RESUMING, ROOT, sessions_option
from frwo.cli.status import tell_of_pause

_SESSION = sessions_option("the current one, unless it was started with --no-pause")
_OUTCOMES = {
    "withdrawn": "goes on.",
    "running": "has no request to withdraw.",
    "paused": "is already paused. {resume} continues it.",
    "interrupted": "is already interrupted. {resume} continues it.",
}


@command(
    "frwo-pause",
    "Ask a session to finish its running jobs, save and exit.",
    ROOT,
    _SESSION,
    FOR_PAUSING,
)
def pause(session: list[str] | None, root: str | None, cancel: bool, now: bool) -> None:
    """Ask for the pause or withdraw the request, and say what came of it."""
    for name, outcome in frwo.pause(session, root, tuning=False, cancel=cancel, now=now).items():
        resume = f"frwo-resume --session {name}" if session else "frwo-resume"
        if outcome == "requested":
            when = "now" if now else "when its running jobs end"
            print(f"Session {name} will pause {when}. {resume} continues it.")
            tell_of_pause([name], root, now, f"frwo-pause --session {name}")
        else:
            print(f"Session {name} {_OUTCOMES[outcome].format(resume=resume)}")


@command(
    "frwo-resume",
    "Continue a paused or interrupted session, with the settings it began with.",
    ROOT,
    _SESSION,
    *FOR_RESUMING,
)
def resume(session: list[str] | None, root: str | None, discard: bool, **options: Any) -> int:
    """Resume the session, or discard it."""
    if not discard:
        return exit_status(frwo.resume(session, root, tuning=False, **options))
    for name in frwo.discard(session, root, tuning=False):
        print(f"Session {name} is discarded. Its finished runs stay in the store.")
    return DONE
