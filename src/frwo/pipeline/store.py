"""The one local store of sessions and results. A stored result never changes."""

import json
from collections.abc import Iterable, Iterator
from typing import Any, Self

from frwo.pipeline.database import Database
from frwo.pipeline.records import Link, Result, Session, SweepTrial


class Store(Database):
    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def save_session(self, session: Session, links: Iterable[Link]) -> None:
        """Store a session and its plan. Saving it again never undoes a link to a result."""
        s = session
        as_json = map(json.dumps, (s.command, s.experiments, s.annotations))
        with self.writing() as db:
            db.execute(
                "INSERT INTO sessions VALUES (?, ?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT (id) DO UPDATE SET environment = excluded.environment",
                (s.id, s.kind, s.started, *as_json, s.fresh, json.dumps(s.environment)),
            )
            self.save_links(session.id, links)

    def save_links(self, session_id: str, links: Iterable[Link]) -> None:
        with self.writing() as db:
            db.executemany(
                "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (session, config, name) "
                "DO UPDATE SET key = excluded.key, result = excluded.result WHERE result IS NULL",
                ((session_id, *vars(link).values()) for link in links),
            )

    def add_result(self, result: Result, session_id: str | None = None) -> None:
        """Store the job's next attempt, and link every place in the session that waits for it."""
        r = result
        with self.writing() as db:
            db.execute(
                "INSERT INTO results SELECT ?, ?, COALESCE(MAX(attempt), 0) + 1, ?, ?, ?, ?, ?, ? "
                "FROM results WHERE key = ? ON CONFLICT (id) DO NOTHING",
                (
                    *(r.id, r.key, r.created, r.converged, r.shared_digest),
                    *(json.dumps(r.settings), json.dumps(r.metrics), r.arrays, r.key),
                ),
            )
            if r.shared:
                db.execute(
                    "INSERT OR IGNORE INTO shared VALUES (?, ?)", (r.shared_digest, r.shared)
                )
            db.execute(
                "UPDATE links SET result = ? WHERE session = ? AND key = ? AND result IS NULL",
                (r.id, session_id, r.key),
            )

    def reusable(self, key: str) -> str | None:
        """The id of the job's newest converged result."""
        rows = self.read(
            "SELECT id FROM results WHERE key = ? AND converged ORDER BY attempt DESC LIMIT 1", key
        )
        return str(rows[0][0]) if rows else None

    def sessions(self) -> list[Session]:
        """Oldest first."""
        return [_session(row) for row in self.read("SELECT * FROM sessions ORDER BY started")]

    def session(self, session_id: str) -> Session | None:
        rows = self.read("SELECT * FROM sessions WHERE id = ?", session_id)
        return _session(rows[0]) if rows else None

    def links(self, session_id: str, prefix: str = "") -> list[Link]:
        """Those whose names start with `prefix`, in the order of the plan."""
        query = "SELECT * FROM links WHERE session = ? AND substr(name, 1, ?) = ? ORDER BY position"
        return [Link(*row[1:]) for row in self.read(query, session_id, len(prefix), prefix)]

    def result(self, result_id: str, arrays: bool = False) -> Result:
        blobs = "r.arrays, COALESCE(s.arrays, x'')" if arrays else "x'', x''"
        ((key, created, converged, settings, metrics, digest, own, shared),) = self.read(
            f"SELECT key, created, converged, settings, metrics, shared_digest, {blobs} "
            "FROM results r LEFT JOIN shared s ON s.digest = shared_digest WHERE id = ?",
            result_id,
        )
        settings, metrics = json.loads(settings), json.loads(metrics)
        return Result(
            result_id, key, created, bool(converged), settings, metrics, own, digest, shared
        )

    def runs(
        self, session_id: str, config: str | None = None, arrays: bool = False
    ) -> Iterator[tuple[Link, Result]]:
        for link in self.links(session_id):
            if link.result_id is not None and config in (None, link.config):
                yield link, self.result(link.result_id, arrays)

    def count_runs(self) -> int:
        return int(self.read("SELECT COUNT(result) FROM links")[0][0])

    def save_trial(self, session_id: str, trial: SweepTrial) -> None:
        """A trial that has ended stays as it is."""
        with self.writing() as db:
            db.execute(
                "INSERT INTO trials VALUES (?, ?, ?, ?, ?) ON CONFLICT (session, number) DO UPDATE "
                "SET state = excluded.state, objective = excluded.objective "
                "WHERE state = 'running'",
                (
                    session_id,
                    trial.number,
                    json.dumps(trial.parameters),
                    trial.state,
                    trial.objective,
                ),
            )

    def trials(self, session_id: str) -> list[SweepTrial]:
        rows = self.read("SELECT * FROM trials WHERE session = ? ORDER BY number", session_id)
        return [SweepTrial(n, json.loads(values), *rest) for _, n, values, *rest in rows]

    def mirrored(self, destination: str) -> set[str]:
        """The items that a W&B destination is known to hold."""
        rows = self.read("SELECT item FROM mirrored WHERE destination = ?", destination)
        return {item for (item,) in rows}

    def remote_id(self, destination: str, item: str) -> str | None:
        query = "SELECT remote_id FROM mirrored WHERE destination = ? AND item = ?"
        return next((str(row[0]) for row in self.read(query, destination, item)), None)

    def mark_mirrored(self, destination: str, item: str, remote_id: str) -> None:
        with self.writing() as db:
            db.execute(
                "INSERT OR IGNORE INTO mirrored VALUES (?, ?, ?)", (destination, item, remote_id)
            )


def _session(row: Any) -> Session:
    session_id, kind, started, command, experiments, annotations, fresh, environment = row
    command, experiments, annotations = map(json.loads, (command, experiments, annotations))
    return Session(
        session_id,
        kind,
        started,
        command,
        experiments,
        annotations,
        bool(fresh),
        json.loads(environment),
    )
