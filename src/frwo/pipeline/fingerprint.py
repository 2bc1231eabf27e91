"""The source files and library versions behind a job, found without importing them."""

import ast
import functools
import hashlib
import sys
from collections.abc import Iterator, Mapping
from importlib import metadata
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec, resolve_name
from pathlib import Path

# Libraries whose version counts, where it is not simply that of the imported name.
_DISTRIBUTIONS = {
    "fairlearn": ("fairlearn", "scikit-learn", "scipy"),
    "optuna": ("optuna", "cmaes"),
    "pybobyqa": ("Py-BOBYQA",),
    "sklearn": ("scikit-learn", "scipy"),
    "xgboost": ("xgboost", "xgboost-cpu"),
}
# Jobs import the pipeline for its types alone. It carries their results and computes none.
_NEUTRAL = "frwo.pipeline."


@functools.cache
def fingerprint(modules: tuple[str, ...]) -> Mapping[str, str]:
    """A hash of each source file that the modules import, and each library's version."""
    found = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    waiting, seen = list(modules), set[str]()
    while waiting:
        name = waiting.pop()
        if name in seen or name.startswith(_NEUTRAL):
            continue
        seen.add(name)
        own, imports = _inspect(name)
        found |= own
        waiting += imports
    return dict(sorted(found.items()))


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """What differs between two fingerprints, by name."""
    changed = sorted(name for name in {*before, *after} if before.get(name) != after.get(name))
    return [
        name
        if name.endswith(".py")
        else f"{name} ({before.get(name, 'absent')}, now {after.get(name, 'absent')})"
        for name in changed
    ]


@functools.cache
def _inspect(name: str) -> tuple[dict[str, str], list[str]]:
    top = name.partition(".")[0]
    if top in sys.stdlib_module_names:
        return {}, []
    if top != "frwo" and (versions := _library_versions(top)):
        return versions, []
    spec = _locate(name)
    if spec is None or not (spec.origin or "").endswith(".py"):
        return {}, []
    source = Path(str(spec.origin)).read_bytes().replace(b"\r\n", b"\n")
    label = name.replace(".", "/") + ("/__init__.py" if spec.submodule_search_locations else ".py")
    imports = _imports(ast.parse(source).body, spec.parent or "")
    return {label: hashlib.sha256(source).hexdigest()[:16]}, list(imports)


@functools.cache
def _library_versions(top: str) -> dict[str, str]:
    """Empty for code that is not an installed library, and may be edited at any time."""
    spec = _locate(top)
    place = (spec.origin or next(iter(spec.submodule_search_locations or []), "")) if spec else ""
    if not {"site-packages", "dist-packages"} & set(Path(place).parts):
        return {}
    return _versions(_DISTRIBUTIONS.get(top, (top,))) or _versions(
        tuple(metadata.packages_distributions().get(top, ()))
    )


def _versions(distributions: tuple[str, ...]) -> dict[str, str]:
    installed = (
        (name, next(iter(metadata.distributions(name=name)), None)) for name in distributions
    )
    return {name: found.version for name, found in installed if found}


def _locate(name: str) -> ModuleSpec | None:
    parent = name.rpartition(".")[0]
    if not parent:
        try:
            return find_spec(name)
        except ValueError:
            return None
    package = _locate(parent)
    if package is None or package.submodule_search_locations is None:
        return None
    try:
        return PathFinder.find_spec(name, list(package.submodule_search_locations))
    except KeyError:  # A folder with no __init__.py, inside a package that is not imported yet.
        folders = [
            Path(place, name.rpartition(".")[2]) for place in package.submodule_search_locations
        ]
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder) for folder in folders]
        return spec


def _imports(statements: list[ast.stmt], package: str) -> Iterator[str]:
    for statement in statements:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module = resolve_name("." * statement.level + (statement.module or ""), package)
            yield module
            yield from (f"{module}.{alias.name}" for alias in statement.names)
        else:
            for block in ("body", "orelse", "finalbody", "handlers", "cases"):
                yield from _imports(getattr(statement, block, []), package)
