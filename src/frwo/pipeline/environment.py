"""A record of the software that a session ran on."""

import functools
import platform
import re
import subprocess
from importlib import metadata
from pathlib import Path
from typing import Any


@functools.cache
def describe_environment(root: Path) -> dict[str, Any]:
    """Return the versions of Python, the platform and every package, and the project's commit."""
    packages = filter(None, map(_name_and_version, metadata.distributions()))
    return {
        "python": platform.python_version(),
        "platform": platform.platform(),
        "packages": dict(sorted(packages)),
        "git_commit": _git_commit(root),
    }


def _name_and_version(distribution: metadata.Distribution) -> tuple[str, str] | None:
    """Read those two fields alone. Parsing every package's whole description takes 0.3 s."""
    # The last is for an .egg-info that is a file and not a folder.
    text = next(filter(None, map(distribution.read_text, ("METADATA", "PKG-INFO", ""))), "")
    name, version = (re.search(rf"(?m)^{field}: *(.+)", text) for field in ("Name", "Version"))
    return (name[1], version[1]) if name and version else None


def _git_commit(root: Path) -> str | None:
    command = "git --no-optional-locks describe --always --dirty --abbrev=40 --exclude=*"
    try:
        done = subprocess.run(command.split(), cwd=root, capture_output=True, text=True, timeout=10)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return done.stdout.strip() or None
