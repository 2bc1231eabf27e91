"""The store's contents as W&B runs: one for each run of a session, and one for each sweep trial."""

from collections.abc import Iterable
from dataclasses import dataclass

from frwo.core.hashing import digest
from frwo.pipeline.mirror.destination import Destination
from frwo.pipeline.records import Link, Session, SweepTrial
from frwo.pipeline.store import Store


@dataclass(frozen=True)
class Item:
    session: Session
    content: Link | SweepTrial

    @property
    def id(self) -> str:
        """The same wherever and however often it is sent, so that the server holds it once."""
        if isinstance(self.content, SweepTrial):
            return trial_id(self.session, self.content.number)
        return digest(self.session.id, self.content.config, self.content.name)[:24]


def trial_id(session: Session, number: int) -> str:
    return digest(session.id, number)[:24]


def unsent(store: Store, destination: Destination, sessions: Iterable[Session]) -> list[Item]:
    sent = {kind: store.mirrored(destination.name_for(kind)) for kind in ("run", "tune")}
    return [
        item
        for session in sessions
        for item in all_items(store, session)
        if item.id not in sent[session.kind]
    ]


def all_items(store: Store, session: Session) -> list[Item]:
    trials = [trial for trial in store.trials(session.id) if trial.state != "running"]
    links = [link for link in store.links(session.id) if link.result_id is not None]
    return [Item(session, trial) for trial in trials] + [Item(session, link) for link in links]
