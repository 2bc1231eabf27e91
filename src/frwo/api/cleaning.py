"""Making room: removing chosen sessions, and the results that no session uses."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from frwo.api.sessions import unfinished_states
from frwo.api.unfinished import find_unfinished
from frwo.core import checks
from frwo.core.caller import for_caller
from frwo.core.errors import InputError, warn
from frwo.core.sizes import size_text
from frwo.pipeline.config.project import Project, find_project
from frwo.pipeline.storage import lookup, removal
from frwo.pipeline.storage.database import StoreError
from frwo.pipeline.storage.records import Session
from frwo.pipeline.storage.store import Store


@dataclass(frozen=True)
class Cleaning:
    """The sessions and results that a cleaning concerns, and whether they were removed."""

    session_ids: list[str]
    n_results: int
    # The results' size in bytes.
    size: int
    removed: bool


def clean_sessions(
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    *,
    yes: bool = False,
    dry_run: bool = False,
) -> Cleaning:
    """Remove some sessions, and every result that no session uses, as `frwo-sessions clean` does.

    It prints what would go, and asks before it removes anything. Running and paused sessions are
    refused, and keep all their results. Reports, exports and W&B are left as they are.

    Parameters
    ----------
    session : str or list of str, optional
        The sessions to remove, each by its name, its id or the start of its id. With none, only
        unused results go.
    root : str or Path, optional
        See `run`.
    yes : bool
        Do not ask.
    dry_run : bool
        Only print what would go.

    Returns
    -------
    Cleaning
        It has the `session_ids`, `n_results`, their `size` in bytes, and whether they were
        `removed`.

    Examples
    --------
    >>> import frwo
    >>> sweeps = frwo.list_sessions().query("kind == 'tune'")["name"]
    >>> frwo.clean_sessions(sweeps, yes=True).removed  # doctest: +ELLIPSIS
    To be removed:
    ...
    True
    """
    project = find_project(root)
    yes, dry_run = checks.flag("yes", yes), checks.flag("dry_run", dry_run)
    with Store(lookup.store_file(project)) as store:
        ids = lookup.identify_all(store, session)
        copies = [copy for each in ids for copy in lookup.copies_of(store, each)]
        _refuse_active(project, copies)
        unused = removal.unused_without(store, [copy.id for copy in copies])
        found = Cleaning(ids, len(unused.ids), unused.size, removed=False)
        if not (ids or unused.ids or unused.size):
            print("There is nothing to remove: every result belongs to a session.")
            if not dry_run:
                _shrink(project, store)  # An earlier cleaning may have had to leave this undone.
            return found
        _show(copies, found)
        if dry_run or not (yes or _ask()):
            print("Nothing was removed.")
            return found
        with ExitStack() as claims:
            _claim(project, copies, claims)
            n_removed = removal.remove(store, [copy.id for copy in copies], unused.ids)
        _shrink(project, store)
    print(f"Removed. The store now takes {size_text(project.store_file.stat().st_size)}.")
    return replace(found, n_results=n_removed, removed=True)


def _refuse_active(project: Project, sessions: Sequence[Session]) -> None:
    states = unfinished_states(project)
    for session in sessions:
        if (state := states.get(session.id)) in ("running", "paused"):
            discard = for_caller(
                f"frwo-resume --discard --session {session.id}", f"frwo.discard({session.id!r})"
            )
            fix = "Let it finish, or pause it and" if state == "running" else "Resume it, or"
            raise InputError(
                f"Session {session.name} is {state}, so nothing was removed. {fix} give it up "
                f"with `{discard}`."
            )


def _show(sessions: Sequence[Session], found: Cleaning) -> None:
    print("To be removed:")
    for session in {each.original_id: each for each in sessions}.values():
        print(f"  session {session.name} ({session.original_id})")
    print(f"  results that no other session uses: {found.n_results:,} ({size_text(found.size)})")


def _ask() -> bool:
    try:
        return input("This cannot be undone. Remove them? [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        advice = f"To go ahead, add {for_caller('--yes', 'yes=True')}."
        raise InputError(f"No answer came, so nothing was removed. {advice}") from None


def _claim(project: Project, sessions: Sequence[Session], claims: ExitStack) -> None:
    """Lock the interrupted ones among the sessions against a resume, and forget their states."""
    _refuse_active(project, sessions)  # One may have been resumed while the question stood.
    ids = {session.id for session in sessions}
    for each in find_unfinished(project):
        if each.session_id in ids:
            claims.enter_context(each.control.running(each.state))
            each.control.forget(each.state.id)


def _shrink(project: Project, store: Store) -> None:
    """Make the store's file smaller, unless that would hold up running work."""
    if not removal.is_worth_shrinking(store):
        return
    later = "New results will fill the freed space, and a later cleaning gives back the rest."
    if "running" in unfinished_states(project).values():
        print(f"The store's file keeps its size while a session runs. {later}")
        return
    try:
        removal.shrink(store)
    except StoreError as error:
        warn(f"The store's file keeps its size, since shrinking it takes a copy. {error} {later}")
