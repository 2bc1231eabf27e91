"""Decoding text, and writing files so that a crash leaves the old content or the new."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from frwo.core.errors import InputError


def decode_text(raw: bytes, what: str = "The file") -> str:
    """Decode the bytes of a file in UTF-8, UTF-16 or Windows-1252.

    Parameters
    ----------
    raw : bytes
        The file's content.
    what : str
        The file's name, for the error message.

    Returns
    -------
    str
        The text, without a byte-order mark. Line endings stay as they are.

    Raises
    ------
    InputError
        If the bytes are not text in one of the three encodings.
    """
    from charset_normalizer import from_bytes

    match = from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None:
        raise InputError(f"{what} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")
    return str(match)


@contextmanager
def atomic_file(path: Path) -> Iterator[BinaryIO]:
    """A file to write to, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_atomically(path: Path, content: str | bytes) -> None:
    with atomic_file(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)
