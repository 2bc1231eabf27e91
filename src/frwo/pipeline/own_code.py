"""Users' own classes and functions, which a config names as "module:name"."""

import sys
from typing import Any

from frwo.core.errors import InputError
from frwo.pipeline.jobs import load_function
from frwo.pipeline.project import Project


def allow_imports(project: Project) -> None:
    """Modules may lie in the project folder. It comes last, so that they shadow no library."""
    if str(project.root) not in sys.path:
        sys.path.append(str(project.root))


def load_own(target: str, project: Project, where: str = "") -> Any:
    allow_imports(project)
    place = f"{where}: " if where else ""
    try:
        found = load_function(target)
    except Exception as error:  # The module is the user's, and may raise anything.
        raise InputError(
            f"{place}{target} cannot be imported ({type(error).__name__}: {error}). "
            "Its module must be installed, or lie in the project folder."
        ) from None
    if not callable(found):
        raise InputError(f"{place}{target} must be a class or a function.")
    return found
