"""A record of the software that a session ran on."""

import functools
import platform
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any


@functools.cache
def describe_environment(root: Path) -> dict[str, Any]:
    """Return the versions of Python, the platform and every package, and the project's commit."""
    return {
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": installed_packages(),
        "git_commit": _git_commit(root),
    }


def installed_packages() -> dict[str, str]:
    """Return the version of every package, by its name."""
    headers = (distribution.metadata for distribution in metadata.distributions())
    return dict(sorted((h["Name"], h["Version"]) for h in headers if "Name" in h))


def _git_commit(root: Path) -> str | None:
    command = "git --no-optional-locks describe --always --dirty --abbrev=40 --exclude=*"
    try:
        done = subprocess.run(command.split(), cwd=root, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() or None
