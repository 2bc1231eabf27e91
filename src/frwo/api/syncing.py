"""Moving stored results to and from W&B or a file, and repairing the store."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from frwo.api.display import Display
from frwo.api.lifecycle.mirroring import tell_of_withheld_rows
from frwo.api.sessions import unfinished_states
from frwo.core.caller import for_caller
from frwo.core.errors import InputError
from frwo.core.plurals import counted
from frwo.pipeline.config.project import Project, find_project
from frwo.pipeline.mirror.destination import Destination, MirrorError, find_destination
from frwo.pipeline.mirror.ledger import SentLedger, all_items
from frwo.pipeline.mirror.pull import pull
from frwo.pipeline.mirror.send import send
from frwo.pipeline.storage import repair
from frwo.pipeline.storage.lookup import (
    find_session,
    identify_all,
    open_store,
    reduced_notices,
    store_file,
)
from frwo.pipeline.storage.records import Session
from frwo.pipeline.storage.store import Store
from frwo.pipeline.storage.transfer import export_sessions, import_sessions
from frwo.studies.sharing import shareable_by_study


@dataclass(frozen=True)
class Sent:
    """How much left the store, and whether some of it was left out because it is damaged."""

    n_runs: int
    n_sessions: int
    met_damage: bool


def export_results(
    file: str | Path, session: str | Iterable[str] | None = None, root: str | Path | None = None
) -> Sent:
    """Write stored sessions to one file, as `frwo-sync --export` does.

    Parameters
    ----------
    file : str or Path
        The file. It replaces only an earlier export whose contents are all in the store.
    session : str or list of str, optional
        The ids of the sessions to write. By default, all of them.
    root : str or Path, optional
        The project folder.

    Returns
    -------
    Sent
        Its `n_runs` and `n_sessions` count what was written. `met_damage` is true, after a
        warning, if damaged results were left out.

    Examples
    --------
    >>> import frwo
    >>> frwo.export_results("results.sqlite").met_damage
    False
    """
    with open_store(find_project(root)) as store:
        sessions = _chosen_sessions(store, session)
        n_runs = export_sessions(store, sessions, Path(file).expanduser())
        return Sent(n_runs, len(sessions), store.met_damage)


def import_results(file: str | Path, root: str | Path | None = None) -> int:
    """Add all of an export to the store, or nothing, as `frwo-sync --import` does.

    Parameters
    ----------
    file : str or Path
        A file that `export_results` wrote.
    root : str or Path, optional
        The project folder.

    Returns
    -------
    int
        The number of runs that the store did not have.

    Examples
    --------
    >>> import frwo
    >>> sent = frwo.export_results("results.sqlite")
    >>> _ = frwo.init_project("review")
    >>> frwo.import_results("results.sqlite", root="review") == sent.n_runs
    True
    """
    with Store(find_project(root).store_file) as store:
        return import_sessions(store, Path(file).expanduser())


def push_results(
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    *,
    again: bool = False,
    rows: bool = False,
    wandb: bool = False,
    quiet: bool = False,
) -> Sent:
    """Send W&B the stored runs that it lacks, as `frwo-sync` does.

    Parameters
    ----------
    session, root
        See `export_results`.
    again : bool
        Also send the runs that were sent before. None of them is doubled.
    rows : bool
        Send runs on your own tables whole, with their row-by-row data and their warnings.
    wandb : bool
        Use W&B's public service if no other server is set up.
    quiet : bool
        Print nothing.

    Returns
    -------
    Sent
        See `export_results`.

    Examples
    --------
    >>> import frwo
    >>> frwo.push_results(quiet=True).n_runs  # doctest: +SKIP
    180
    """
    project, display = find_project(root), Display(quiet)
    with open_store(project) as store:
        sessions = _chosen_sessions(store, session)
        ledger = SentLedger(store, _destination(project, wandb, rows))
        if again:  # If this is cut short, a plain call sends the rest.
            ledger.mark_unsent(item for each in sessions for item in all_items(store, each))
        items, sent = ledger.unsent(sessions), []
        try:
            with display.progress("runs sent", len(items)) as advance:
                for item in send(ledger, items, again):
                    sent.append(item)
                    advance()
        except MirrorError as error:
            rest = counted(len(items) - len(sent), "run")
            retry = for_caller("frwo-sync", "frwo.push_results")
            raise MirrorError(f"{error} That leaves {rest} for {retry} to send later.") from None
        state = "lacks what is damaged here" if store.met_damage else "is up to date"
        display.say(f"Sent {counted(len(sent), 'run')}. W&B ({ledger.destination}) {state}.")
        tell_of_withheld_rows(ledger, sent, display)
        return Sent(len(sent), len(sessions), store.met_damage)


def pull_results(
    root: str | Path | None = None, *, wandb: bool = False, quiet: bool = False
) -> int:
    """Fill the store from W&B, as `frwo-sync --pull` does.

    Parameters
    ----------
    root, wandb, quiet
        See `push_results`.

    Returns
    -------
    int
        See `import_results`.

    Examples
    --------
    >>> import frwo
    >>> frwo.pull_results(quiet=True)  # doctest: +SKIP
    180
    """
    project, display = find_project(root), Display(quiet)
    destination = _destination(project, wandb, rows=False)
    with Store(project.store_file) as store:
        before = store.count_runs()
        pull(SentLedger(store, destination), display.progress)
        n_new = store.count_runs() - before
        display.say(f"Pulled {counted(n_new, 'new run')} from {destination}.")
        for notice in reduced_notices(store):
            display.say(notice)
    return n_new


def repair_store(root: str | Path | None = None) -> repair.Repair | None:
    """Rebuild a damaged store from all that is intact in it, as `frwo-sync --repair` does.

    Parameters
    ----------
    root : str or Path, optional
        The project folder. Nothing may be running in it.

    Returns
    -------
    Repair or None
        None if nothing is damaged. Otherwise, `n_results` and `n_sessions` count what was kept,
        and `damaged_file` is where the old store lies.

    Examples
    --------
    >>> import frwo
    >>> frwo.repair_store() is None
    True
    """
    project = find_project(root)
    for session, state in unfinished_states(project).items():
        if state == "running":
            raise InputError(f"{session} is running, and writes to the store. Pause it first.")
    return repair.repair_store(store_file(project))


def _chosen_sessions(store: Store, session: str | Iterable[str] | None) -> list[Session]:
    named = [find_session(store, None, each) for each in identify_all(store, session)]
    return named or store.sessions()


def _destination(project: Project, wandb: bool, rows: bool) -> Destination:
    destination = find_destination(project.root, wandb, rows, shareable=shareable_by_study)
    if destination is None:
        option = for_caller("--wandb", "wandb=True")
        files = for_caller("--export and --import", "frwo.export_results and frwo.import_results")
        raise InputError(
            "No W&B server is set up, or W&B is disabled. Set WANDB_BASE_URL, run `wandb server "
            f"start`, or pass {option} for the public service; WANDB_MODE=disabled overrides all "
            f"three. {files} move results with no server."
        )
    return destination
