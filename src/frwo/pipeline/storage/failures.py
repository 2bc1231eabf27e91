"""What has failed in a stored session, found without reading the runs that succeeded."""

from collections.abc import Iterable

from frwo.core.tracebacks import failure_cause
from frwo.pipeline.storage.records import Link, Session
from frwo.pipeline.storage.store import Store


def failed_runs(store: Store, session_id: str) -> list[tuple[str, str]]:
    """Return the name and the cause of each failed run of a session, in the order of its plan."""
    rows = store.read(
        "SELECT links.name, json_extract(metrics, '$.error') FROM links "
        "JOIN results ON results.id = links.result "
        "WHERE session = ? AND NOT converged AND json_valid(metrics) ORDER BY position",
        session_id,
    )
    return [(name, failure_cause(str(error))) for name, error in rows]


def failed_trials(store: Store, session_id: str) -> list[tuple[str, str]]:
    """Return the name of each failed trial of a sweep, with the cause of its first failed run."""
    causes = {name.partition(":")[0]: why for name, why in reversed(failed_runs(store, session_id))}
    query = "SELECT number FROM trials WHERE session = ? AND state = 'failed' ORDER BY number"
    return [
        (f"trial {number}", causes.get(str(number), "its objective is not a finite number"))
        for (number,) in store.read(query, session_id)
    ]


def lost_runs(session: Session, links: Iterable[Link]) -> list[tuple[str, str]]:
    """Return the name and the last cause of each pending run that kept losing its worker."""
    causes = session.environment.get("losses", {})
    pending = (link for link in links if link.result_id is None)
    return [(link.name, causes[link.key]) for link in pending if link.key in causes]
