"""Parameters as users write them, and as the one flat vector that the optimizers move."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import torch
from torch import Tensor

from frwo.core.errors import InputError
from frwo.core.seeds import stream

# A tensor, or lists, tuples and dicts of tensors.
Params: TypeAlias = Any
Projection = Callable[[Params], Params]


def identity(params: Params) -> Params:
    return params


def initialize_params(shape: int | Sequence[int], seed: int = 0) -> Tensor:
    """Standard normal parameters."""
    return torch.as_tensor(stream(seed, "start").standard_normal(shape))


def as_tensor(values: Any, what: str) -> Tensor:
    """In float64, unless they are whole numbers."""
    if not isinstance(values, Tensor):
        try:
            values = torch.from_numpy(np.array(values, order="C"))
        except (TypeError, ValueError, RuntimeError):
            raise InputError(f"{what} must be an array of numbers, not {values!r:.60}.") from None
    tensor: Tensor = values.double() if values.is_floating_point() else values
    return tensor


def _is_branch(params: Params) -> bool:
    if isinstance(params, list | tuple):
        return any(isinstance(p, Tensor | np.ndarray | Mapping) or _is_branch(p) for p in params)
    return isinstance(params, Mapping)


def map_tensors(function: Callable[[Any], Any], params: Params) -> Params:
    if not _is_branch(params):
        return function(params)
    if isinstance(params, Mapping):
        return {name: map_tensors(function, part) for name, part in params.items()}
    parts = [map_tensors(function, part) for part in params]
    return parts if isinstance(params, list) else tuple(parts)


def _leaves(params: Params) -> Iterator[Any]:
    if not _is_branch(params):
        yield params
    elif isinstance(params, Mapping):
        # By name, so that a projection may return its dict in any order.
        for name in sorted(params):
            yield from _leaves(params[name])
    else:
        for part in params:
            yield from _leaves(part)


class Layout:
    """Where each tensor lies in the flat vector."""

    def __init__(self, params: Params) -> None:
        self._template = map_tensors(lambda leaf: as_tensor(leaf, "params").detach(), params)
        self._tensors = list(_leaves(self._template))
        self.shapes = [tuple(tensor.shape) for tensor in self._tensors]
        self.sizes = [tensor.numel() for tensor in self._tensors]
        if not sum(self.sizes):
            raise InputError("params is empty. Give at least one number.")

    def __str__(self) -> str:
        return _listed(self.shapes)

    def flatten(self, params: Params, what: str = "params") -> Tensor:
        """A new vector, outside any autograd graph."""
        tensors = [as_tensor(leaf, what) for leaf in _leaves(params)]
        shapes = [tuple(tensor.shape) for tensor in tensors]
        if shapes != self.shapes:
            raise InputError(
                f"{what} has the shape {_listed(shapes)}, but the first parameters had {self}."
            )
        return torch.cat([tensor.detach().reshape(-1) for tensor in tensors]).double()

    def unflatten(self, vector: Tensor) -> Params:
        """Views of the vector, through which gradients reach it."""
        if isinstance(self._template, Tensor):
            return vector.reshape(self.shapes[0])
        parts = dict(zip(map(id, self._tensors), vector.split(self.sizes), strict=True))
        return map_tensors(lambda leaf: parts[id(leaf)].reshape(leaf.shape), self._template)

    def norm(self, vector: Tensor) -> float:
        """The tensors' norms, added up."""
        return sum(float(part.norm()) for part in vector.split(self.sizes))

    def unit(self, vector: Tensor) -> Tensor:
        """With each tensor scaled to length 1."""
        return torch.cat([part / (part.norm() + 1e-12) for part in vector.split(self.sizes)])


def _listed(shapes: Sequence[tuple[int, ...]]) -> str:
    return ", ".join(map(str, shapes))


def box(low: float, high: float) -> Projection:
    """The projection that clips every parameter."""
    return lambda params: map_tensors(lambda tensor: tensor.clamp(low, high), params)


def ball(radius: float) -> Projection:
    """The projection that scales down each tensor of a larger norm: for a matrix, the spectral."""

    def shrink(tensor: Tensor) -> Tensor:
        norm = float(torch.linalg.matrix_norm(tensor, 2) if tensor.ndim == 2 else tensor.norm())
        return tensor * (radius / norm) if norm > radius else tensor

    return lambda params: map_tensors(shrink, params)
