"""A local worker process: tasks arrive on standard input and results leave on standard output."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
from dataclasses import replace
from typing import Any, BinaryIO


def _read_tasks(pipe: BinaryIO, tasks: "queue.SimpleQueue[bytes]") -> None:
    try:
        while True:
            tasks.put(pickle.load(pipe))
    finally:
        # The pipe closes however the parent ends, even by SIGKILL, so no worker outlives it.
        if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
            os.killpg(os.getpid(), signal.SIGKILL)
        os._exit(0)


def _set_signals(handler: Any) -> None:
    for name in ("SIGINT", "SIGTERM", "SIGUSR1"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), handler)


def _release(*pipes: BinaryIO) -> None:
    """A technique's own child processes must not hold the pipes open, or ignore signals."""
    _set_signals(signal.SIG_DFL)
    for pipe in pipes:
        os.dup2(0, pipe.fileno())


def main() -> None:
    # At its usual pace, the garbage collector keeps walking the libraries' objects.
    gc.set_threshold(50_000)
    # A scheduler signals every process of a job. The parent decides what happens then.
    _set_signals(lambda *_: None)
    incoming, outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _release(incoming, outgoing))
    # Whatever a technique prints or reads must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.path[:] = pickle.load(incoming)
    tasks: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_tasks, args=(incoming, tasks), daemon=True).start()

    from frwo.pipeline.execute import CodeMismatchError, execute

    data = b""
    while True:
        reply: Any
        try:
            task = pickle.loads(tasks.get())
            data = task.data or data
            reply = execute(replace(task, data=data))
        except CodeMismatchError as error:
            reply = error
        except MemoryError:
            os._exit(1)
        try:
            pickle.dump(reply, outgoing)
            outgoing.flush()
        except BrokenPipeError:
            os._exit(0)


if __name__ == "__main__":
    main()
