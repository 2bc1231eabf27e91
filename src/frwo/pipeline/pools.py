"""Pools of workers, and the local one.

The usual process pools will not do: a job must go to a chosen worker, whose memory holds the work
it shares, and one worker's death must not cost the others their jobs.
"""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Protocol

from frwo.core.errors import FrwoError
from frwo.pipeline.execute import CodeMismatchError, Task
from frwo.pipeline.records import Result

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class WorkerLostError(Exception):
    """The worker died with the job unfinished. That is no result of the job."""


class Pool(Protocol):
    def workers(self) -> list[str]:
        """Those that can take a task now or later. Each is given one at a time."""

    def submit(self, worker: str, task: Task) -> Future[Result]: ...

    def close(self) -> None: ...


def usable_cores() -> int:
    from joblib import cpu_count  # It knows of affinity masks and container quotas.

    return int(cpu_count())


class LocalPool:
    """Processes are started when they are first needed, and again after they die."""

    def __init__(self, size: int) -> None:
        self._names = [f"worker {number}" for number in range(size)]
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        # The data of each worker's last task, which it keeps, and which is not sent again.
        self._held: dict[str, bytes] = {}
        self._threads = ThreadPoolExecutor(size)

    def workers(self) -> list[str]:
        return self._names

    def submit(self, worker: str, task: Task) -> Future[Result]:
        messages: list[object] = []
        if worker not in self._processes or self._processes[worker].poll() is not None:
            self._processes[worker], self._held[worker] = _start_worker(), b""
            messages.append(sys.path)
        is_held, self._held[worker] = self._held[worker] == task.data, task.data
        messages.append(pickle.dumps(replace(task, data=b"") if is_held else task))
        return self._threads.submit(_exchange, self._processes[worker], messages)

    def close(self) -> None:
        for process in self._processes.values():
            _kill(process)
        self._threads.shutdown()
        for process in self._processes.values():
            _reap(process)


def _start_worker() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        # -P keeps a user's random.py from shadowing the library's.
        [sys.executable, "-P", "-m", "frwo.pipeline.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD,
        # Out of the terminal's reach, so that Ctrl-C is handled once, by the parent.
        process_group=0,
    )


def _exchange(process: subprocess.Popen[bytes], messages: list[object]) -> Result:
    assert process.stdin and process.stdout
    try:
        for message in messages:
            pickle.dump(message, process.stdin)
        process.stdin.flush()
        reply: Result | CodeMismatchError = pickle.load(process.stdout)
    except (OSError, EOFError, pickle.UnpicklingError):
        _reap(process)
        raise WorkerLostError from None
    if isinstance(reply, CodeMismatchError):
        raise FrwoError(f"The code changed while the run was under way: {reply}.")
    return reply


def _kill(process: subprocess.Popen[bytes]) -> None:
    """The worker leads a process group, which holds whatever a technique has started."""
    if hasattr(os, "killpg") and process.returncode is None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
    process.kill()


def _reap(process: subprocess.Popen[bytes]) -> None:
    _kill(process)
    with contextlib.suppress(OSError), process:
        pass
