"""Choosing where the networks train, without importing torch on a machine with no CUDA driver."""

import ctypes
import functools
import sys

from frwo.core.errors import InputError

# A CPU takes so many rows at a time, so that their activations stay in its cache.
BLOCK_ROWS = 1024


@functools.cache
def _has_cuda() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def choose_device(requested: str | None) -> str:
    """Return the requested device once it is checked. None means a CUDA GPU if there is one."""
    if requested is None:
        return "cuda" if _has_cuda() else "cpu"
    if requested.startswith("cuda") and not _has_cuda():
        raise InputError(f"The device {requested!r} was asked for, but torch finds no CUDA GPU.")
    return requested
