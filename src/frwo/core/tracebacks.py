"""Reading the text of a stored traceback."""

from itertools import dropwhile

_MAX_LENGTH = 500


def failure_cause(traceback: str) -> str:
    """The last exception's type and message, on one line."""
    lines = traceback.strip().splitlines()
    frames = [number for number, line in enumerate(lines) if line.startswith('  File "')]
    # A frame's own lines are indented, and the exception follows the last frame.
    rest = dropwhile(lambda line: line.startswith(" "), lines[frames[-1] :] if frames else lines)
    cause = " ".join(" ".join(rest).split())
    return cause if len(cause) <= _MAX_LENGTH else f"{cause[:_MAX_LENGTH]}..."
