"""Letting each call see users' modules as they are on disk, as a new process would.

A notebook outlives edits to the modules that its configs name, and may work in several projects
that have modules of the same name. Workers are new processes, but jobs are planned in this one.
"""

import importlib.util
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import ModuleType

import psutil

from frwo.core.caller import PROCESS_LOCK
from frwo.pipeline.config.project import Project
from frwo.pipeline.environment import describe_environment
from frwo.pipeline.keys.fingerprint import forget_code

# How many calls need each project folder that was added to sys.path.
_added_folders: Counter[str] = Counter()
# The modules that earlier calls imported, with their project and their file's time of change.
_imported: dict[ModuleType, tuple[Project, float]] = {}
# The clock from which a process's start is reckoned can be out by up to this many seconds.
_START_MARGIN = 2


@contextmanager
def importable(project: Project) -> Iterator[None]:
    """Keep the project folder on sys.path for the block, behind all but other project folders."""
    folder = str(project.root)
    with PROCESS_LOCK:
        is_added = folder in _added_folders or folder not in sys.path
        if is_added:
            others = [entry for entry in _added_folders if entry != folder]
            _added_folders[folder] += 1
            sys.path[:] = [*(e for e in sys.path if e not in _added_folders), folder, *others]
    try:
        yield
    finally:
        with PROCESS_LOCK:
            if is_added:
                _added_folders[folder] -= 1
                if not _added_folders[folder]:
                    del _added_folders[folder]
                    sys.path[:] = [entry for entry in sys.path if entry != folder]


@contextmanager
def current_code(project: Project) -> Iterator[None]:
    """Make the block import edited modules afresh. The caller's own imports return afterwards."""
    with PROCESS_LOCK:
        hidden = {name: sys.modules.pop(name) for name in _outdated(project)}
        callers = {name: module for name, module in hidden.items() if module not in _imported}
        for module in hidden.values():
            _imported.pop(module, None)
        forget_code()
        describe_environment.cache_clear()
        before = set(sys.modules)
        try:
            yield
        finally:
            sys.modules.update(callers)
            for name, file in _source_files().items():
                if name not in before and name not in callers:
                    _imported[sys.modules[name]] = project, _changed_at(file)


def _outdated(project: Project) -> list[str]:
    """Name the loaded modules that may differ from their files, and those that may depend on them.

    That is every module of an edited package, and every module in the project folder.
    """
    files, started = _source_files(), psutil.Process().create_time() - _START_MARGIN
    edited = set()
    for name, file in files.items():
        if imported := _imported.get(sys.modules[name]):
            is_edited = imported != (project, _changed_at(file))
        else:  # When the caller imported it is not known.
            is_edited = _changed_at(file) > started
        if is_edited:
            edited.add(name.partition(".")[0])
            _remove_outdated_bytecode(file)
    if not edited:
        return []
    packages = edited | {
        name
        for name, file in files.items()
        if file in (project.root / f"{name}.py", project.root / name / "__init__.py")
        or sys.modules[name] in _imported
    }
    return [name for name in list(sys.modules) if name.partition(".")[0] in packages]


def _source_files() -> dict[str, Path]:
    """Return the file of each loaded module that is neither installed, nor Python's, nor frwo's."""
    skipped = {*sys.stdlib_module_names, "frwo", "__main__", "__mp_main__"}
    files = {}
    for name, module in list(sys.modules.items()):
        # Reading an attribute in the usual way would make a lazy module load.
        file = vars(module).get("__file__") if type(module) is ModuleType else None
        if not isinstance(file, str) or "site-packages" in file or "dist-packages" in file:
            continue
        if file.endswith(".py") and name.partition(".")[0] not in skipped:
            files[name] = Path(file)
    return files


def _changed_at(file: Path) -> float:
    try:
        status = file.stat()
    except OSError:
        return float("inf")
    return max(status.st_mtime, status.st_ctime)


def _remove_outdated_bytecode(file: Path) -> None:
    """Python would trust it after an edit that keeps the file's size and its second."""
    cached = Path(importlib.util.cache_from_source(str(file)))
    with suppress(OSError):
        if _changed_at(cached) <= _changed_at(file):
            cached.unlink()
