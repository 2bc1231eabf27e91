"""Which sessions are running, paused or interrupted, and requests for them to pause.

Each unfinished session has a small state file. Its settings and results are in the store, so a
damaged state file loses nothing. A lock that the operating system releases tells whether it is
alive. This module imports little, so that `frwo-pause` answers at once.
"""

import json
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from filelock import FileLock, Timeout

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, warn
from frwo.core.files import write_atomically
from frwo.pipeline.config.project import shown
from frwo.pipeline.execution.activity import remove_activity

FORMAT_VERSION = 1
# Launchers such as `timeout` and `uv run` can deliver one signal twice within this time.
_ECHO_SECONDS = 0.1

Status = Literal["running", "paused", "interrupted"]


class AlreadyRunningError(InputError):
    """Another process or thread is running the session."""


@dataclass(frozen=True)
class SessionState:
    """What is known of an unfinished session without opening the store."""

    # A run's session id, or a sweep's name.
    id: str
    # "interrupted" means that its process ended without pausing it.
    status: Status
    # When it joined the queue for being the default session.
    since: float
    # Whether it may answer a pause or a resume that names no session.
    can_be_default: bool = True
    # For a sweep, the id of its session in the store.
    session: str | None = None


@dataclass(frozen=True)
class Control:
    """The state files in one folder: those of runs, or those of sweeps."""

    folder: Path

    def states(self) -> list[SessionState]:
        """Return the state of every unfinished session, the longest standing first."""
        if not self.folder.is_dir():
            return []
        with self._guard():
            states = [self._read(path) for path in self.folder.glob("*.json")]
        return sorted(states, key=lambda state: state.since)

    def find(self, session_id: str) -> SessionState:
        """Return an unfinished session's state, or refuse its id."""
        states = {state.id: state for state in self.states()}
        if session_id not in states:
            raise InputError(
                f"Session {session_id} is not running, paused or interrupted here. "
                f"{for_caller('frwo-sessions', 'frwo.list_sessions()')} shows which are."
            )
        return states[session_id]

    def default_session(self) -> SessionState | None:
        """Return the running or paused session that answers commands which name none."""
        eligible = (s for s in self.states() if s.can_be_default and s.status != "interrupted")
        return next(eligible, None)

    def session_to_pause(self, session_id: str | None) -> SessionState:
        """Return the named session, or else the default one."""
        if state := self.find(session_id) if session_id else self.default_session():
            return state
        if hints := self.pause_hints():
            command = for_caller("frwo-pause", "frwo.pause()")
            raise InputError(f"Name the session that {command} should pause.{hints}")
        raise InputError(f"No session is running in {self.folder.parent}.")

    def pause_hints(self) -> str:
        """Return a line for each running session, which says how to pause it by name."""
        return "".join(
            "\nTo pause another: "
            + for_caller(f"frwo-pause --session {s.id}", f"frwo.pause({s.id!r})")
            for s in self.states()
            if s.status == "running"
        )

    def session_to_resume(self, session_id: str | None) -> SessionState:
        """Return the named session, else the paused one, else the latest interrupted one."""
        state = self._default_to_resume() if session_id is None else self.find(session_id)
        if state.status == "running":
            raise InputError(f"Session {state.id} is running. Pause it first, or let it finish.")
        # An interrupted session gave up its place in the queue for being the default.
        return state if state.status == "paused" else replace(state, since=time.time())

    def _default_to_resume(self) -> SessionState:
        states = self.states()
        eligible = [state for state in states if state.can_be_default]
        paused = [state for state in eligible if state.status == "paused"]
        if candidates := paused or [s for s in eligible[::-1] if s.status == "interrupted"]:
            return candidates[0]
        others = "".join(f" Session {state.id} is {state.status}." for state in states)
        if len(eligible) < len(states):
            others += f" Name one with {for_caller('--session', 'session=')}."
        raise InputError(f"There is no paused or interrupted session to take.{others}")

    def request_pause(self, session_id: str, now: bool = False) -> None:
        """Ask a running session to pause, and with `now` to end its running jobs unfinished."""
        self._file(session_id, "pause").touch()
        if now:
            self._file(session_id, "now").touch()

    def cancel_pause(self, session_id: str) -> bool:
        """Withdraw a request to pause, and return whether there was one."""
        self._file(session_id, "now").unlink(missing_ok=True)
        try:
            self._file(session_id, "pause").unlink()
        except FileNotFoundError:
            return False
        return True

    def pause_requested(self, session_id: str) -> bool:
        """Tell whether the session has been asked to pause."""
        return self._file(session_id, "pause").exists()

    def pause_is_urgent(self, session_id: str) -> bool:
        """Tell whether the session has been asked to pause without finishing its running jobs."""
        return self._file(session_id, "now").exists()

    def activity_file(self, session_id: str) -> Path:
        """Return the file in which a running session says what it is doing."""
        return self._file(session_id, "activity")

    @contextmanager
    def running(self, state: SessionState) -> Iterator[None]:
        """Lock a session for the block, which leaves it interrupted unless it pauses or ends."""
        lock = FileLock(self._file(state.id, "lock"), timeout=0)
        with self._guard():
            try:
                lock.acquire()
            except Timeout:
                raise AlreadyRunningError(f"Session {state.id} is already running.") from None
            self._clear(state.id)
            self._write(replace(state, status="running"))
        try:
            yield
        finally:
            with self._guard():
                lock.release()
                self._clear(state.id)
                self._file(state.id, "lock").unlink(missing_ok=True)

    def _clear(self, session_id: str) -> None:
        """Remove the files that have a meaning only while one process runs the session."""
        self.cancel_pause(session_id)
        remove_activity(self.activity_file(session_id))

    def update(self, state: SessionState) -> None:
        """Rewrite a session's state file."""
        with self._guard():
            self._write(state)

    def mark_paused(self, state: SessionState) -> None:
        """Record that a session has paused."""
        self.update(replace(state, status="paused"))

    def forget(self, session_id: str) -> None:
        """Remove a session's state file, so that it cannot be resumed."""
        with self._guard():
            self._file(session_id, "json").unlink(missing_ok=True)

    def discard(self, state: SessionState) -> None:
        """Forget a session, unless another process has taken it up meanwhile."""
        with self.running(state):
            self.forget(state.id)

    def _file(self, session_id: str, suffix: str) -> Path:
        return self.folder / f"{session_id}.{suffix}"

    def _guard(self) -> FileLock:
        """Return the lock for changing a state or testing a lock, so no test disturbs an owner."""
        self.folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self.folder / "guard")

    def _write(self, state: SessionState) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "paused": state.status == "paused",
            "since": state.since,
            "answers_bare": state.can_be_default,
            "session": state.session,
        }
        write_atomically(self._file(state.id, "json"), json.dumps(content))

    def _read(self, path: Path) -> SessionState:
        try:
            state = _parse(path)
        except InputError:
            raise
        except (ValueError, KeyError, TypeError):
            warn(
                f"The state file {shown(path)} is damaged, so its work counts as interrupted. "
                "Its results are safe in the store."
            )
            state = SessionState(path.stem, "interrupted", path.stat().st_mtime)
        return replace(state, status="running") if self._is_alive(state.id) else state

    def _is_alive(self, session_id: str) -> bool:
        path = self._file(session_id, "lock")
        try:
            with FileLock(path, timeout=0):
                pass
        except Timeout:
            return True
        path.unlink(missing_ok=True)
        return False


def _parse(path: Path) -> SessionState:
    content = json.loads(path.read_bytes())
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(f"{shown(path)} was written by a newer frwo. Upgrade to go on with it.")
    status: Status = "paused" if content["paused"] else "interrupted"
    since = float(content["since"])
    return SessionState(path.stem, status, since, content["answers_bare"], content["session"])


@contextmanager
def pause_signals() -> Iterator[Callable[[], int]]:
    """Catch SIGTERM and SIGUSR1, which schedulers send at a time limit, during the block.

    Yields a function that tells how many have arrived. Off the main thread, none is caught.
    """
    arrivals: list[float] = []

    def count(*_: object) -> None:
        if not arrivals or time.monotonic() - arrivals[-1] > _ECHO_SECONDS:
            arrivals.append(time.monotonic())

    names = ("SIGTERM", "SIGUSR1") if threading.current_thread() is threading.main_thread() else ()
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]
    # A handler that was set from C reads as None, and could not be put back.
    numbers = [number for number in numbers if signal.getsignal(number) is not None]
    previous = {number: signal.signal(number, count) for number in numbers}
    try:
        yield lambda: len(arrivals)
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
