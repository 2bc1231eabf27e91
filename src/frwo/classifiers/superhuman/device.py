"""Where the networks train: on the CPU with NumPy, or on any other device with torch."""

import ctypes
import functools
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit

from frwo.core.errors import InputError, is_installed, require_extra

# A CPU takes so many rows at a time, so that their activations stay in its cache.
BLOCK_ROWS = 1024

# A NumPy array or a torch tensor.
Array = Any


@dataclass(frozen=True)
class Device:
    """The few operations that NumPy and torch do not spell alike.

    Attributes
    ----------
    xp : module
        NumPy or torch, for the functions that they share.
    send, fetch : callable
        Copy a NumPy array to the device, and back.
    sigmoid : callable
        The logistic function.
    block_rows : int
        How many rows to work on at a time.
    """

    xp: Any
    send: Callable[[np.ndarray], Array]
    fetch: Callable[[Array], np.ndarray]
    sigmoid: Callable[[Array], Array]
    block_rows: int


def open_device(name: str) -> Device:
    """Return a device's operations. They are in double precision, except on Apple's MPS."""
    if name == "cpu":
        return Device(np, np.ndarray.copy, np.ndarray.copy, expit, BLOCK_ROWS)
    import torch

    def send(array: np.ndarray) -> Array:
        is_single = name.startswith("mps") and array.dtype == float
        return torch.tensor(array.copy(), dtype=torch.float32 if is_single else None, device=name)

    return Device(torch, send, lambda array: array.cpu().numpy().copy(), torch.sigmoid, sys.maxsize)


@functools.cache
def _has_cuda() -> bool:
    """Look for the driver first, since importing torch takes seconds."""
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    return torch.cuda.is_available()


def choose_device(requested: str | None) -> str:
    """Return the requested device once it is checked. None means a CUDA GPU if torch has one."""
    if requested is None:
        return "cuda" if is_installed("torch") and _has_cuda() else "cpu"
    if requested != "cpu":
        require_extra("torch", "nn", f"The device {requested!r}", "Or use the device 'cpu'.")
    if requested.startswith("cuda") and not _has_cuda():
        raise InputError(f"The device {requested!r} was asked for, but torch finds no CUDA GPU.")
    return requested
