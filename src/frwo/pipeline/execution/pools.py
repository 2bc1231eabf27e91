"""Pools of workers, and the local one.

The usual process pools will not do: a job must go to a chosen worker, whose memory holds the work
it shares, and one worker's death must not cost the others their jobs.
"""

import contextlib
import io
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Any, Protocol

import psutil

from frwo.pipeline.execution.execute import JobTimeoutError, Task, WorkerLostError
from frwo.pipeline.execution.processes import Watchdog, kill_group, kill_worker, start_module
from frwo.pipeline.storage.records import Result

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)
_WORKER = "frwo.pipeline.execution.worker"
_EXIT_SECONDS = 5
# How much longer than its timeout a job may take to load its modules and data.
_LOADING_SECONDS = 300
_LAST_LOOK_SECONDS = 0.05


class Pool(Protocol):
    """Workers that each run one task at a time."""

    def workers(self) -> list[str]:
        """Return the names of the workers that can take a task, now or later."""

    def submit(self, worker: str, task: Task) -> Future[Result]:
        """Start a task on an idle worker.

        The future raises WorkerLostError if the worker dies, and JobTimeoutError if the job is
        ended at its timeout.
        """

    def close(self) -> None:
        """Let go of the workers. Tasks that are still running are ended."""


class LocalPool:
    """Up to `size` worker processes on this machine. See `Pool` for the methods.

    Each is started when it is first needed, and again after it dies.
    """

    def __init__(self, size: int) -> None:
        self._names = [f"worker {number}" for number in range(size)]
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        # The data of each worker's last task, which it keeps, and which is not sent again.
        self._held: dict[str, bytes] = {}
        self._threads = ThreadPoolExecutor(size)
        self._watchdog = Watchdog()

    def workers(self) -> list[str]:
        return self._names

    def submit(self, worker: str, task: Task) -> Future[Result]:
        process = self._processes.get(worker)
        if process and process.returncode is None and process.poll() is not None:
            kill_group(process.pid)  # It died while idle, and may have left children.
            self._reap(process)
        if process is None or process.returncode is not None:
            self._processes[worker], self._held[worker] = self._start_worker(), b""
        is_held, self._held[worker] = self._held[worker] == task.data, task.data
        sent = replace(task, data=b"") if is_held else task
        process, timeout = self._processes[worker], task.job.timeout
        return self._threads.submit(self._exchange, process, pickle.dumps(sent), timeout)

    def resident_bytes(self) -> int:
        """Return how much memory the workers hold."""
        total = 0
        for process in self._processes.values():
            with contextlib.suppress(psutil.Error):
                total += psutil.Process(process.pid).memory_info().rss
        return total

    def close(self) -> None:
        for process in self._processes.values():
            _kill(process)
        self._threads.shutdown()
        for process in self._processes.values():
            self._reap(process)
        self._processes.clear()
        self._watchdog.close()

    def _start_worker(self) -> subprocess.Popen[bytes]:
        process = start_module(_WORKER, stdout=subprocess.PIPE, env=os.environ | _ONE_THREAD)
        self._watchdog.tell("watch", process.pid)
        assert process.stdin
        pickle.dump(sys.path, process.stdin)
        return process

    def _exchange(
        self, process: subprocess.Popen[bytes], task: bytes, timeout: float | None
    ) -> Result:
        """Send a worker a pickled task, and wait for its result."""
        assert process.stdin and process.stdout
        try:
            pickle.dump(task, process.stdin)
            process.stdin.flush()
            reply: Result | Exception = _receive(process, timeout)
        except (OSError, EOFError, pickle.UnpicklingError):
            # Killing it while it is still on its way out would hide its own exit status.
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_EXIT_SECONDS)
                kill_group(process.pid)
            self._reap(process)
            raise WorkerLostError(f"its worker {_describe_exit(process.returncode)}") from None
        if isinstance(reply, Exception):
            self._reap(process)  # A new worker has no memory tied up in earlier jobs.
            raise reply
        return reply

    def _reap(self, process: subprocess.Popen[bytes]) -> None:
        """Kill a worker if it is still alive, close its pipes, and collect its exit status."""
        _kill(process)
        with contextlib.suppress(OSError), process:
            pass
        process.wait()
        self._watchdog.tell("forget", process.pid)


def _receive(process: subprocess.Popen[bytes], timeout: float | None) -> Any:
    """Return a worker's reply to its task, or a JobTimeoutError if it had to be killed first."""
    assert isinstance(process.stdout, io.BufferedReader)
    if timeout is None:
        return pickle.load(process.stdout)
    # The first message says that the job has started, unless it has failed before that.
    for seconds in (timeout + _LOADING_SECONDS, timeout):
        with _killed_after(process, seconds) as expired:
            process.stdout.peek(1)
        if expired.is_set():
            break
        if (reply := pickle.load(process.stdout)) is not None:
            return reply
    return JobTimeoutError(f"it ran past its JOB_TIMEOUT of {timeout:g} s, and was ended")


@contextlib.contextmanager
def _killed_after(process: subprocess.Popen[bytes], seconds: float) -> Iterator[threading.Event]:
    """Kill a worker if the block takes this long, and set the event that it yields."""
    ended, expired = threading.Event(), threading.Event()

    def keep_time() -> None:
        # If this process was suspended, a reply may be waiting that it has had no chance to see.
        if not (ended.wait(min(seconds, threading.TIMEOUT_MAX)) or ended.wait(_LAST_LOOK_SECONDS)):
            expired.set()
            _kill(process)

    timer = threading.Thread(target=keep_time)
    timer.start()
    try:
        yield expired
    finally:
        ended.set()
        timer.join()


def _describe_exit(status: int) -> str:
    """Say how a process ended, from its return code, as in "exited with status 1"."""
    if status >= 0:
        return f"exited with status {status}"
    name = next((known.name for known in signal.Signals if known == -status), "a signal")
    hint = ", as happens when the machine runs out of memory" if name == "SIGKILL" else ""
    return f"was killed by {name} (signal {-status}){hint}"


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        kill_worker(process.pid)
