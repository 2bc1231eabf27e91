"""Finding a module's file or its library's version, and importing the very file that was found."""

import functools
import pkgutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, ModuleType

from frwo.pipeline.keys.syntax import short_hash

CODE_SUFFIXES = (".py", ".so", ".pyd")
# Libraries whose version counts, where it is not simply that of the imported name.
_DISTRIBUTIONS = {
    "fairlearn": ("fairlearn", "scikit-learn", "scipy"),
    "optuna": ("optuna", "cmaes"),
    "pybobyqa": ("Py-BOBYQA",),
    "sklearn": ("scikit-learn", "scipy"),
    "xgboost": ("xgboost", "xgboost-cpu"),
    "yaml": ("PyYAML",),
}
# The content of each hashed source file, by its module's name and its path.
remembered_sources: dict[str, dict[str, bytes]] = {}


def submodules(package: str) -> Iterator[str]:
    """Yield the names of a package's modules, and "name.*" for each package inside it."""
    spec = locate(package)
    folders = list(spec.submodule_search_locations or []) if spec else []
    for module in pkgutil.iter_modules(folders, f"{package}."):
        yield f"{module.name}.*" if module.ispkg else module.name
    # pkgutil passes over a folder with no __init__.py, although Python can import from it.
    for inner in (path for folder in folders for path in sorted(Path(folder).glob("*/"))):
        if inner.name.isidentifier() and any(inner.glob("*.py")):
            yield f"{package}.{inner.name}.*"


@functools.cache
def is_installed_module(name: str) -> bool:
    """Return whether a module belongs to an installed library, not to code that is being edited."""
    parent = name.rpartition(".")[0]
    if parent and is_installed_module(parent):
        return True
    # A folder with no __init__.py has no origin. A library and the project may each add to it.
    spec = locate(name)
    origin = Path(spec.origin if spec and spec.origin else "")
    return bool({"site-packages", "dist-packages"} & set(origin.parts))


@functools.cache
def library_versions(top: str) -> dict[str, str]:
    """Return the versions of the distributions that provide a top-level name."""
    versions = _versions(_DISTRIBUTIONS.get(top, [top]))
    return versions or _versions(metadata.packages_distributions().get(top, []))


def _versions(names: Iterable[str]) -> dict[str, str]:
    installed = {name: next(iter(metadata.distributions(name=name)), None) for name in names}
    return {name: _version(found) for name, found in installed.items() if found}


def _version(distribution: metadata.Distribution) -> str:
    """Return a version number, with a hash of the code unless it came from a package index.

    A package from a folder, a repository or a file can change and keep its number.
    """
    if distribution.read_text("direct_url.json") is None:
        return distribution.version
    # Each line of the record has a file's name and its hash.
    record = (distribution.read_text("RECORD") or "").splitlines()
    code = sorted(line for line in record if line.partition(",")[0].endswith(CODE_SUFFIXES))
    return f"{distribution.version} build {short_hash(' '.join(code).encode())}"


@functools.cache
def locate(name: str) -> ModuleSpec | None:
    """Find a module's file. Unlike `importlib.util.find_spec`, this imports none of its parents."""
    parent = name.rpartition(".")[0]
    if not parent:
        try:
            return find_spec(name)
        except ValueError:
            return None
    package = locate(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    places = list(package.submodule_search_locations)
    try:
        return PathFinder.find_spec(name, places)
    except (KeyError, ModuleNotFoundError):
        # A folder with no __init__.py, inside a package that is not imported yet. Which of the two
        # errors that raises depends on the version of Python.
        spec, folder = ModuleSpec(name, None, is_package=True), name.rpartition(".")[2]
        spec.submodule_search_locations = [str(Path(place, folder)) for place in places]
        return spec


def import_as_hashed() -> None:
    """Make this process import each remembered module from its remembered content.

    A plain import could run other code. Python trusts cached bytecode after an edit that keeps the
    file's size and the second of its timestamp, and a module that is imported inside a function is
    read only when that function runs, perhaps after an edit.
    """
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)


class _Loader(SourceFileLoader):
    """Compiles a module from its remembered content, and never from cached bytecode."""

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(remembered_sources[self.name][self.path], self.path)


class _Finder:
    """Finds a remembered module as Python would, and swaps in `_Loader`."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in remembered_sources:
            return None
        others = (finder for finder in sys.meta_path if finder is not self)
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if (
            spec
            and type(spec.loader) is SourceFileLoader
            and spec.origin in remembered_sources[name]
        ):
            spec.loader = _Loader(name, spec.origin)
        return spec


_FINDER = _Finder()
