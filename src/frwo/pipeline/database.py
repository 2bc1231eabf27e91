"""The store's SQLite file: its tables, its version, its transactions and its faults."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from frwo.core.errors import FrwoError, InputError
from frwo.pipeline.project import shown

FORMAT_VERSION = 1
# SQLite's application id tells a store from an export, which may be overwritten.
STORE_MARK, EXPORT_MARK = b"frwo", b"frwx"
_BUSY_SECONDS = 120

_TABLES = (
    """CREATE TABLE sessions (
        id TEXT PRIMARY KEY, kind TEXT NOT NULL, started REAL NOT NULL, command TEXT NOT NULL,
        experiments TEXT NOT NULL, annotations TEXT NOT NULL, fresh INTEGER NOT NULL,
        environment TEXT NOT NULL)""",
    """CREATE TABLE results (
        id TEXT PRIMARY KEY, key TEXT NOT NULL, attempt INTEGER NOT NULL, created REAL NOT NULL,
        converged INTEGER NOT NULL, shared_digest TEXT, settings TEXT NOT NULL,
        metrics TEXT NOT NULL, arrays BLOB NOT NULL, UNIQUE (key, attempt))""",
    "CREATE TABLE shared (digest TEXT PRIMARY KEY, arrays BLOB NOT NULL)",
    """CREATE TABLE links (
        session TEXT NOT NULL, config TEXT NOT NULL, name TEXT NOT NULL, key TEXT NOT NULL,
        position INTEGER NOT NULL, result TEXT, UNIQUE (session, config, name))""",
    "CREATE INDEX links_by_key ON links (session, key)",
    """CREATE TABLE trials (
        session TEXT NOT NULL, number INTEGER NOT NULL, parameters TEXT NOT NULL,
        state TEXT NOT NULL, objective REAL, PRIMARY KEY (session, number))""",
    """CREATE TABLE mirrored (
        destination TEXT NOT NULL, item TEXT NOT NULL, remote_id TEXT NOT NULL,
        PRIMARY KEY (destination, item))""",
    f"PRAGMA application_id = {int.from_bytes(STORE_MARK)}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class StoreError(FrwoError):
    """The store could not be read or written. What it held before is intact."""


class Database:
    """It uses a rollback journal, not WAL, so that it can sit on a network disk."""

    def __init__(self, path: Path, *, create: bool = True, in_memory: bool = False) -> None:
        self.path = path
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._connection = sqlite3.connect(
                ":memory:" if in_memory else path, timeout=_BUSY_SECONDS, isolation_level=None
            )
        try:
            self._open(create)
        except BaseException:
            self.close()
            raise

    def _open(self, create: bool) -> None:
        if create and self._is_new():
            with self.writing() as db:
                if self._is_new():  # Another process may have come first.
                    for statement in _TABLES:
                        db.execute(statement)
        if self.read("PRAGMA application_id")[0][0] not in map(
            int.from_bytes, (STORE_MARK, EXPORT_MARK)
        ):
            raise InputError(f"{shown(self.path)} is a database, but not one that frwo wrote.")
        version = self.read("PRAGMA user_version")[0][0]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{shown(self.path)} has format version {version}, and this frwo reads up to "
                f"{FORMAT_VERSION}. Upgrade frwo; the file is unchanged."
            )

    def _is_new(self) -> bool:
        return not self.read("SELECT 1 FROM sqlite_master LIMIT 1")

    def read(self, query: str, *parameters: object) -> list[Any]:
        with self._explained():
            return self._connection.execute(query, parameters).fetchall()

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction. Inside another, it becomes part of that one."""
        if self._connection.in_transaction:
            yield self._connection
            return
        with self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            yield self._connection

    def as_export(self) -> bytes:
        self.read(f"PRAGMA application_id = {int.from_bytes(EXPORT_MARK)}")
        return self._connection.serialize()

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _explained(self) -> Iterator[None]:
        place = shown(self.path)
        try:
            yield
        except OSError as error:
            raise StoreError(f"{place} cannot be written: {error.strerror}.") from None
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT):
                raise InputError(
                    f"{place} is damaged, or is not a store of results ({error}). Restore it from "
                    "a copy, or move it aside to start a new one."
                ) from None
            advice = {
                sqlite3.SQLITE_FULL: "The disk is full: free some space.",
                sqlite3.SQLITE_IOERR: "The disk may be full, or a quota reached: free some space.",
                sqlite3.SQLITE_BUSY: "Another program holds it locked: close that program.",
                sqlite3.SQLITE_READONLY: "Check its permissions, or choose a folder with --root.",
                sqlite3.SQLITE_CANTOPEN: "Check its folder's permissions and free space.",
            }
            if code not in advice:
                raise
            raise StoreError(
                f"{place} cannot be written ({error}). {advice[code]} Stored results are intact."
            ) from None
