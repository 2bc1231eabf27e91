import contextlib


@contextlib.contextmanager
def mirroring(*a):
    yield lambda s: None
