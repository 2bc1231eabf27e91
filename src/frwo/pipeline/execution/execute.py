"""Running one job, in whichever process it was sent to."""

import importlib
import pickle
import threading
import time
import traceback
import uuid
import warnings
import zlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

import numpy as np

from frwo.core.errors import FrwoError
from frwo.core.hashing import digest
from frwo.core.reuse import Memo, reusing, shared
from frwo.core.warning_log import warning_lines
from frwo.pipeline.execution.threads import one_thread
from frwo.pipeline.jobs import Arrays, Data, Job, Outcome, load_function
from frwo.pipeline.keys.fingerprint import differences, fingerprint
from frwo.pipeline.keys.modules import import_as_hashed
from frwo.pipeline.storage.records import Result, pack_arrays

_memo = Memo()
# Warning filters and thread limits belong to the process, so its jobs take turns.
_one_at_a_time = threading.Lock()


class WorkerLostError(Exception):
    """The worker died, or ran out of memory, with the job unfinished. The message says how."""


class JobTimeoutError(Exception):
    """The job ran past its timeout, and its worker was ended. The message gives the limit."""


@dataclass(frozen=True)
class Task:
    """A job with its data, ready to be sent to a process that shares no disk with this one."""

    # The job without its data.
    job: Job
    # These three are the whole job's, as the process that planned it found them.
    key: str
    references: tuple[str, ...]
    code: Mapping[str, str]
    # The data, pickled and compressed.
    data: bytes

    @classmethod
    def of(cls, job: Job) -> "Task":
        """Pack a job to be sent."""
        return cls(replace(job, data=None), job.key, job.references, job.code, _pack_data(job.data))


@lru_cache(maxsize=8)
def _pack_data(data: Data | None) -> bytes:
    return zlib.compress(pickle.dumps(data), 1)


@lru_cache(maxsize=8)
def _unpack_data(packed: bytes) -> Any:
    return pickle.loads(zlib.decompress(packed))


@shared(keep=32)
def _pack_shared(arrays: Arrays) -> tuple[str | None, bytes]:
    """Hash and compress shared arrays once for many runs. It is the slowest step in sending one."""
    return digest(arrays)[:32] if arrays else None, pack_arrays(arrays)


def execute(task: Task, on_start: Callable[[], None] = lambda: None) -> Result:
    """Run a task on one thread, and return its result.

    `on_start` is called once the job's modules and data are loaded. An exception in the job gives
    a failed result, with the traceback.

    Raises
    ------
    FrwoError
        If this process has other code than the one that planned the job.
    WorkerLostError
        If the job runs out of memory. That is no fault of the job's, so it may be tried again.
    """
    job = task.job
    if changed := differences(task.code, fingerprint(task.references)):
        raise FrwoError(f"The code changed while the run was under way: {', '.join(changed)}.")
    with _one_at_a_time, warnings.catch_warnings(record=True) as warned:
        try:
            import_as_hashed()
            for module in job.modules:
                importlib.import_module(module)
            data = _unpack_data(task.data)
            # Only the job's own warnings are recorded: those of imports depend on what ran before.
            warned.clear()
            warnings.simplefilter("always")
            with one_thread(), reusing(_memo):
                run = load_function(job.functions["run"])
                on_start()
                outcome = run(job.settings, job.functions, data, **job.arguments)
                return _result(job, task.key, outcome, None, warning_lines(warned))
        except MemoryError as error:
            cause = f"MemoryError: {error}".removesuffix(": ")
            raise WorkerLostError(f"its worker ran out of memory ({cause})") from None
        except (Exception, SystemExit):
            failure = traceback.format_exc()
            return _result(job, task.key, Outcome({}), failure, warning_lines(warned))


def failed_result(job: Job, error: str) -> Result:
    """Return the result that records a job's failure with this error."""
    return _result(job, job.key, Outcome({}), error, [])


def _result(job: Job, key: str, outcome: Outcome, error: str | None, warned: list[str]) -> Result:
    metrics = {k: v.item() if isinstance(v, np.generic) else v for k, v in outcome.metrics.items()}
    shared_digest, shared_arrays = _pack_shared(outcome.shared)
    return Result(
        id=uuid.uuid4().hex,
        key=key,
        created=time.time(),
        converged=error is None,
        settings=dict(job.settings),
        metrics={"error": error, "warnings": "\n".join(warned), **metrics},
        arrays=pack_arrays(outcome.arrays),
        shared_digest=shared_digest,
        shared=shared_arrays,
    )
