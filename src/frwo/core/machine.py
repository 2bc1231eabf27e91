"""What this machine offers a process."""


def usable_cores() -> int:
    """Return how many cores this process may use."""
    from joblib import cpu_count  # It knows of affinity masks and container quotas.

    return int(cpu_count())
