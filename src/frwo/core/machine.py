"""What this machine offers a process."""

from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits


def usable_cores() -> int:
    """Return how many cores this process may use."""
    from joblib import cpu_count  # It knows of affinity masks and container quotas.

    return int(cpu_count())


@contextmanager
def one_openmp_thread() -> Iterator[None]:
    """Keep OpenMP, and so scikit-learn's boosting, to one thread.

    Its threads wait for each other by spinning. If another program takes one of their cores, a fit
    of seconds lasts many minutes.
    """
    with threadpool_limits(1, user_api="openmp"):
        yield
