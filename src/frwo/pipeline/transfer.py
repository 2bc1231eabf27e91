"""Moving sessions between stores. An export is itself a store, with the same format version."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path

from frwo.core.errors import InputError
from frwo.core.files import write_atomically
from frwo.pipeline.database import EXPORT_MARK, STORE_MARK
from frwo.pipeline.project import shown
from frwo.pipeline.records import Link, Session, SweepTrial
from frwo.pipeline.store import Store


def copy_session(
    source: Store,
    target: Store,
    session: Session,
    links: Sequence[Link],
    trials: Iterable[SweepTrial],
) -> None:
    """Add a session with these of its links and trials. What the target already has stays."""
    with target.writing():
        for link in links:
            if link.result_id is not None:
                target.add_result(source.result(link.result_id, arrays=True))
        # Of two copies of a session, the one that knows of more changes to its code is the later.
        copies = filter(None, [target.session(session.id), session])
        target.save_session(max(copies, key=lambda s: len(s.environment["changes"])), links)
        for trial in trials:
            target.save_trial(session.id, trial)


def _copy_whole(source: Store, target: Store, sessions: Iterable[Session]) -> int:
    """Returns how many runs the target gained."""
    with target.writing():
        before = target.count_runs()
        for session in sessions:
            copy_session(
                source, target, session, source.links(session.id), source.trials(session.id)
            )
        return target.count_runs() - before


def export_sessions(store: Store, sessions: Sequence[Session], path: Path) -> int:
    if path.is_dir():
        raise InputError(f"{shown(path)} is a folder. Name a file in it.")
    if path.exists() and (path.samefile(store.path) or _mark(path) != EXPORT_MARK):
        raise InputError(
            f"{shown(path)} exists, and is not an earlier export. Choose another name."
        )
    with Store(path, in_memory=True) as export:
        count = _copy_whole(store, export, sessions)
        write_atomically(path, export.as_export())
    return count


def import_sessions(store: Store, path: Path) -> int:
    """Add all of an export, or nothing. Returns how many runs were new."""
    if not path.is_file() or _mark(path) not in (STORE_MARK, EXPORT_MARK):
        fault = "is not an export of frwo's" if path.exists() else "does not exist"
        raise InputError(f"{shown(path)} {fault}. `frwo-sync --export FILE` writes one.")
    if path.samefile(store.path):
        return 0
    with Store(path, create=False) as export:
        try:
            return _copy_whole(export, store, export.sessions())
        except (ValueError, TypeError, sqlite3.Error) as error:
            raise InputError(
                f"{shown(path)} is damaged, and nothing was imported. Export it again. ({error})"
            ) from None


def _mark(path: Path) -> bytes:
    """Where SQLite's header keeps the application id."""
    with path.open("rb") as file:
        return file.read(72)[68:]
