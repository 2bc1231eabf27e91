"""Fitted objects on disk: a zip of a skops archive and a note of its version, kind and checksum.

skops rebuilds only the types that it is told to trust, and runs no code from the file.
"""

import hashlib
import json
import pkgutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np

from frwo.core.errors import InputError, warn
from frwo.core.files import atomic_file

FORMAT_VERSION = 1
_NOTE, _CONTENT = "frwo.json", "content.skops"
_MAX_BYTES = 4 * 10**9
# The packages whose plain classes may be rebuilt. Functions never are, unless the caller says so.
_OWN = ("frwo.classifiers.", "frwo.audit.", "frwo.data.", "frwo.counterfactual.", "sklearn.")
_ALSO_TRUSTED = ("numpy.dtype",)


def save(obj: Any, path: str | Path, kind: str) -> None:
    """Write `obj` atomically. `kind` is a noun for it, which `load` checks and puts in messages."""
    import skops.io
    from skops.io.exceptions import UnsupportedTypeException

    try:
        content = skops.io.dumps(obj)
    except (UnsupportedTypeException, TypeError) as error:
        raise InputError(f"The {kind} holds something that cannot be saved: {error}") from None
    note = {
        "format_version": FORMAT_VERSION,
        "kind": kind,
        "sha256": hashlib.sha256(content).hexdigest(),
        "versions": {name: metadata.version(name) for name in ("frwo", "scikit-learn", "skops")},
    }
    with (
        atomic_file(Path(path)) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped,
    ):
        zipped.writestr(_NOTE, json.dumps(note, indent=1))
        zipped.writestr(_CONTENT, content, compresslevel=1)


def load(path: str | Path, kind: str, trusted: Iterable[str | type] = ()) -> Any:
    """What `save` wrote. `trusted` lists the caller's own classes, or their dotted names."""
    import skops.io

    note, content = _read(Path(path))
    if note["kind"] != kind:
        raise InputError(f"{path} holds a {note['kind']}, and a {kind} is needed here.")
    allowed = {t if isinstance(t, str) else f"{t.__module__}.{t.__name__}" for t in trusted}
    try:
        named = skops.io.get_untrusted_types(data=content)
        if foreign := [name for name in named if name not in allowed and not _is_safe(name)]:
            raise InputError(
                f"{path} holds code that is not frwo's or scikit-learn's: {', '.join(foreign)}. "
                f"If you know where the file is from, load it in Python with trusted={foreign}."
            )
        loaded = skops.io.loads(content, trusted=named)
        if not all(map(_is_sound, _parts(loaded))):
            raise _damaged(Path(path))
    except InputError:
        raise
    except Exception as error:  # skops passes on whatever rebuilding an object raises.
        raise InputError(
            f"{path} cannot be loaded ({type(error).__name__}: {error}). It was saved with "
            f"{note['versions']}: install those versions, or fit it again."
        ) from None
    then, now = note["versions"].get("scikit-learn"), metadata.version("scikit-learn")
    # skops does not compress, so the names of what it holds can be read as they are.
    if b'"sklearn.' in content and str(then).split(".")[:2] != now.split(".")[:2]:
        warn(f"{path} was saved with scikit-learn {then}, and this is {now}. Check its decisions.")
    return loaded


def _is_safe(name: str) -> bool:
    if name in _ALSO_TRUSTED:
        return True
    if not name.startswith(_OWN) or ".tests." in name:
        return False
    try:
        found = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError):
        return False
    # A class that the module merely imports is not its own.
    return isinstance(found, type) and f"{found.__module__}.{found.__name__}" == name


def _parts(root: Any) -> Iterator[Any]:
    waiting, seen = [root], set[int]()
    while waiting:
        part = waiting.pop()
        if id(part) in seen or isinstance(part, type):
            continue
        seen.add(id(part))
        yield part
        if isinstance(part, np.ndarray):
            waiting += part.ravel().tolist() if part.dtype == object else []
        elif isinstance(part, list | tuple):
            waiting += part
        else:
            waiting += (part if isinstance(part, dict) else getattr(part, "__dict__", {})).values()


def _is_sound(part: Any) -> bool:
    """scikit-learn follows a tree's links in C, with no check that they stay inside it."""
    if type(part).__name__ == "Tree":
        left, right, inner = part.children_left, part.children_right, part.children_left != -1
        if ((part.feature < 0) | (part.feature >= part.n_features))[inner].any():
            return False
    elif type(part).__name__ == "TreePredictor":
        left, right, inner = part.nodes["left"], part.nodes["right"], part.nodes["is_leaf"] == 0
    else:
        return True
    links = np.array([left, right])[:, inner]
    return bool(len(left) and ((links > np.flatnonzero(inner)) & (links < len(left))).all())


def _damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged, or was not saved by frwo. Copy it again from its source, or fit anew."
    )


def _read(path: Path) -> tuple[dict[str, Any], bytes]:
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check its name and folder.")
    try:
        with zipfile.ZipFile(path) as zipped:
            if sum(member.file_size for member in zipped.infolist()) > _MAX_BYTES:
                raise _damaged(path)
            note = json.loads(zipped.read(_NOTE))
            if note["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {note['format_version']}, and this frwo reads up "
                    f"to {FORMAT_VERSION}. Upgrade frwo."
                )
            content = zipped.read(_CONTENT)
        intact = hashlib.sha256(content).hexdigest() == note["sha256"]
        if not (intact and note["kind"] and isinstance(note["versions"], dict)):
            raise _damaged(path)
    except (InputError, PermissionError):
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError),
        *(KeyError, TypeError, ValueError),
    ):
        raise _damaged(path) from None
    return note, content
