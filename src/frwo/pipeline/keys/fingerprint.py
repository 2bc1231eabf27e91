"""The code and the library versions behind a job, in two forms.

`fingerprint` lists them by name, so that a message can say what has changed. `code_digest` is one
hash for the job's key, which stays the same when one of frwo's modules merely moves.

Both start from *references*: "module", "module:name", or "package.*" for all of a package.
"""

import functools
import importlib
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec
from pathlib import Path
from typing import Any

from frwo.pipeline.changes import code_changes
from frwo.pipeline.keys import modules
from frwo.pipeline.keys.source_imports import imported_references, lazy_exports
from frwo.pipeline.keys.syntax import is_in_frwo, parse_module, short_hash

# Jobs import this for its types. It describes a job, and computes no part of the result.
_NEUTRAL = "frwo.pipeline.jobs"
# Code that has one of these words may read docstrings, comments or line numbers, of any module.
_READS_TEXT = {
    *("__doc__", "getdoc", "get_docstring", "doctest", "pydoc", "getcomments", "getsource"),
    *("getsourcelines", "findsource", "linecache", "f_lineno", "co_firstlineno"),
}
# Code that uses one of these variables may depend on where its module lies.
_READS_LOCATION = {"__name__", "__file__", "__package__", "__path__", "__spec__", "globals"}
# Libraries that are known not to act on their callers' docstrings. Any other may: some take
# a grammar, a schema or a language model's prompt from them.
_IGNORE_DOCSTRINGS = {
    *("catboost", "fairlearn", "gymnasium", "joblib", "lightgbm", "matplotlib", "networkx"),
    *("numpy", "optuna", "pandas", "pyarrow", "scipy", "sklearn", "torch", "xgboost"),
}


@dataclass(frozen=True)
class _Module:
    """What one module adds to a fingerprint. A name that is no module adds nothing."""

    # For an installed library, the versions of its distributions. The rest is then empty.
    versions: Mapping[str, str] = field(default_factory=dict)
    # Its path below the folder that it is imported from, such as "frwo/core/seeds.py".
    file: str = ""
    code_hash: str = ""
    docstring_hash: str = ""
    text_hash: str = ""
    reads_text: bool = False
    # Whether it would do the same under another name.
    is_movable: bool = False
    imports: tuple[str, ...] = ()
    lazy_exports: Mapping[str, str] = field(default_factory=dict)


# frwo's own plain modules, by name and content. Nothing else can change what they add, so a process
# that plans many sessions parses each only once.
_parsed_in_frwo: dict[tuple[str, bytes], _Module] = {}


@functools.cache
def fingerprint(references: tuple[str, ...]) -> Mapping[str, str]:
    """List the code and the libraries that some references lead to.

    Returns
    -------
    dict
        The version of Python and of each library, and a hash of each source file's code. Where a
        file's prose may matter too, that has an entry of its own.
    """
    found = _reachable(references).values()
    files = {m.file: short_hash(repr((m.code_hash, m.imports)).encode()) for m in found if m.file}
    return dict(sorted((files | _versions_and_prose(references)).items()))


@functools.cache
def code_digest(references: tuple[str, ...]) -> str:
    """Hash all that `fingerprint` lists, except the names of frwo's modules.

    Modules are numbered in the order in which the imports reach them, and each import is hashed as
    the numbers that it leads to. So a module may move, but an import may not lead to other code.
    """
    found = {name: module for name, module in _reachable(references).items() if module.file}
    numbers = {name: number for number, name in enumerate(found)}

    def targets(imports: tuple[str, ...]) -> list[list[int]]:
        return [[numbers[name] for name in _resolve(r) if name in numbers] for r in imports]

    graph = [(m.is_movable or m.file, m.code_hash, targets(m.imports)) for m in found.values()]
    others = sorted(_versions_and_prose(references).items())
    return short_hash(repr((targets(references), graph, others)).encode())


def differences(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    """Name each file that differs between two fingerprints, and each library with its versions."""
    return list(map(str, code_changes(before, after)))


def forget_code() -> None:
    """Make the next fingerprint read the files again.

    A process reads each file once, so that all the jobs of a session have the same code. One that
    outlives a session, as a notebook does, must call this before it plans the next.
    """
    importlib.invalidate_caches()
    modules.remembered_sources.clear()
    for cached in (fingerprint, code_digest, _reachable, _resolve, _inspect):
        cached.cache_clear()
    for lookup in (modules.locate, modules.is_installed_module, modules.library_versions):
        lookup.cache_clear()


def _versions_and_prose(references: tuple[str, ...]) -> dict[str, str]:
    """Return the versions of Python and the libraries, and hashes of any prose that may be read."""
    found = _reachable(references)
    entries = {"python": f"{sys.version_info.major}.{sys.version_info.minor}"}
    for module in found.values():
        entries |= module.versions
    if any(module.reads_text for module in found.values()):
        return entries | {f"the text of {m.file}": m.text_hash for m in found.values() if m.file}
    users = [module for name, module in found.items() if module.file and not is_in_frwo(name)]
    imported = {*references, *(reference for module in users for reference in module.imports)}
    libraries = (n for reference in imported for n in _resolve(reference) if found[n].versions)
    # Compiled code cannot be read, so it may do anything with a docstring.
    is_opaque = any(not module.file.endswith(".py") for module in users)
    if is_opaque or any(name.partition(".")[0] not in _IGNORE_DOCSTRINGS for name in libraries):
        parsed = (module for module in users if module.docstring_hash)
        entries |= {f"the docstrings of {module.file}": module.docstring_hash for module in parsed}
    return entries


@functools.cache
def _reachable(references: tuple[str, ...]) -> dict[str, _Module]:
    """Return every module that the references lead to, in the order in which each is reached."""
    found: dict[str, _Module] = {}
    queue = list(references)
    for reference in queue:
        for name in _resolve(reference):
            if name not in found:
                found[name] = _inspect(name)
                queue += found[name].imports
    return found


@functools.cache
def _resolve(reference: str) -> tuple[str, ...]:
    """Return the names that may be modules which a reference gives direct access to."""
    name, _, attribute = reference.partition(":")
    if name.endswith(".*"):
        package = name.removesuffix(".*")
        is_library = _inspect(package).versions or _is_standard(package)
        further = [] if is_library else list(modules.submodules(package))
        return package, *(found for inner in further for found in _resolve(inner))
    exports = _inspect(name).lazy_exports
    if attribute == "*" or (name, attribute) == ("frwo", ""):  # frwo loads subpackages lazily too.
        further = [f"{name}.*"]
    elif attribute:
        further = [f"{name}.{attribute}", *filter(None, [exports.get(attribute)])]
    else:
        further = [exports[export] for export in sorted(exports)]
    # Importing a module runs its packages' __init__.py files too. Those of frwo only export names,
    # and following them would put every technique's code into every key.
    parents = [] if is_in_frwo(name) else filter(None, [name.rpartition(".")[0]])
    return name, *(found for inner in (*further, *parents) for found in _resolve(inner))


def _is_standard(name: str) -> bool:
    top = name.partition(".")[0]
    return top in sys.stdlib_module_names or top == "__main__"


@functools.cache
def _inspect(name: str) -> _Module:
    if _is_standard(name) or name == _NEUTRAL:
        return _Module()
    is_library = not is_in_frwo(name) and modules.is_installed_module(name)
    if is_library and (versions := modules.library_versions(name.partition(".")[0])):
        return _Module(versions)
    spec = modules.locate(name)
    if spec is None or spec.origin is None or not hasattr(spec.loader, "get_data"):
        return _Module()
    loader: Any = spec.loader
    content, suffix = loader.get_data(spec.origin), Path(spec.origin).suffix
    if not is_in_frwo(name) or spec.submodule_search_locations:
        return _from_source(spec, content, suffix)
    if (name, content) not in _parsed_in_frwo:
        _parsed_in_frwo[name, content] = _from_source(spec, content, suffix)
    return _parsed_in_frwo[name, content]


def _from_source(spec: ModuleSpec, content: bytes, suffix: str) -> _Module:
    name, stem = spec.name, spec.name.replace(".", "/")
    file = f"{stem}/__init__{suffix}" if spec.submodule_search_locations else stem + suffix
    if suffix == ".py" and not is_in_frwo(name):
        modules.remembered_sources.setdefault(name, {})[str(spec.origin)] = content
    syntax = parse_module(content, hide_frwo_paths=is_in_frwo(name)) if suffix == ".py" else None
    if syntax is None:  # It is compiled, or else the job that imports it will fail with the reason.
        return _Module(file=file, code_hash=short_hash(content))
    if is_in_frwo(name) and not syntax.tree.body:  # A package that only has a docstring.
        return _Module()
    return _Module(
        file=file,
        code_hash=syntax.code_hash,
        docstring_hash=syntax.docstring_hash,
        text_hash=short_hash(content.replace(b"\r\n", b"\n")),
        reads_text=bool(syntax.words & _READS_TEXT),
        is_movable=is_in_frwo(name) and not syntax.variables & _READS_LOCATION,
        imports=tuple(imported_references(syntax, spec)),
        lazy_exports=lazy_exports(syntax, spec),
    )
