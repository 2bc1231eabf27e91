"""Features of the state, from straight lines to local bumps.

Each basis is a constant, the standardised state, and then its curved terms. Outside the range of
the data it grows no faster than a line, which keeps recursions and Q iteration from blowing up.
"""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from frwo.core.arrays import Floats, Ints, distinct_rows
from frwo.counterfactual.models.rows import Scaler

_ROWS_FOR_CENTRES, _ROUNDS = 4000, 6


class Curves(Protocol):
    @property
    def width(self) -> int: ...

    def __call__(self, u: Floats) -> Floats: ...


@dataclass(frozen=True)
class Basis:
    name: str
    scaler: Scaler
    curves: Curves | None = None

    @property
    def n_straight(self) -> int:
        return 1 + len(self.scaler.centre)

    @property
    def width(self) -> int:
        return self.n_straight + (self.curves.width if self.curves else 0)

    def __call__(self, x: Floats) -> Floats:
        features, u = np.empty((len(x), self.width)), self.scaler.apply(x)
        features[:, 0], features[:, 1 : self.n_straight] = 1.0, u
        if self.curves:
            features[:, self.n_straight :] = self.curves(u)
        return features


@dataclass(frozen=True)
class Products:
    """Every square and product, each continued by its tangent outside the box of the data."""

    low: Floats
    high: Floats

    @classmethod
    def of(cls, u: Floats) -> "Products":
        return cls(u.min(axis=0), u.max(axis=0))

    @property
    def width(self) -> int:
        return len(self.low) * (len(self.low) + 1) // 2

    def __call__(self, u: Floats) -> Floats:
        left, right = np.triu_indices(len(self.low))
        beyond = u - np.clip(u, self.low, self.high)
        return u[:, left] * u[:, right] - beyond[:, left] * beyond[:, right]


@dataclass(frozen=True)
class Hinges:
    """A broken line in each variable, with knots at its quantiles."""

    variables: Ints
    knots: Floats

    @classmethod
    def of(cls, u: Floats, count: int) -> "Hinges":
        quantiles = np.quantile(u, (np.arange(count) + 0.5) / count, axis=0).T
        inside = [
            (variable, knot)
            for variable, (low, high) in enumerate(zip(u.min(axis=0), u.max(axis=0), strict=True))
            for knot in np.unique(quantiles[variable])
            if low < knot < high
        ]
        return cls(np.array([v for v, _ in inside], int), np.array([k for _, k in inside], float))

    @property
    def width(self) -> int:
        return len(self.knots)

    def __call__(self, u: Floats) -> Floats:
        return np.abs(u[:, self.variables] - self.knots)


@dataclass(frozen=True)
class Bumps:
    """Gaussian kernels at cluster centres, whitened so that ridge regression on them is the
    Nyström approximation of kernel ridge regression (Williams and Seeger, 2001)."""

    centres: Floats
    reach: float
    whitening: Floats

    @classmethod
    def at(cls, centres: Floats, reach: float) -> "Bumps":
        sizes, directions = np.linalg.eigh(_kernel(centres, centres, reach))
        kept = sizes > 1e-6 * sizes[-1]
        return cls(centres, reach, directions[:, kept] / np.sqrt(sizes[kept]))

    @property
    def width(self) -> int:
        return int(self.whitening.shape[1])

    def __call__(self, u: Floats) -> Floats:
        return _kernel(u, self.centres, self.reach) @ self.whitening


def _kernel(u: Floats, centres: Floats, reach: float) -> Floats:
    exponent = u @ centres.T
    exponent -= 0.5 * (u**2).sum(axis=1, keepdims=True)
    exponent -= 0.5 * (centres**2).sum(axis=1)
    exponent /= reach**2
    return np.asarray(np.exp(exponent, out=exponent))


def cluster_centres(u: Floats, count: int) -> Floats:
    """A few rounds of k-means. Importing a library's would take longer than a whole fit."""
    sample = u[np.linspace(0, len(u) - 1, min(len(u), _ROWS_FOR_CENTRES)).astype(int)]
    distinct: Floats = sample[distinct_rows(sample)[0]]
    if len(distinct) <= count:
        return distinct
    centres: Floats = distinct[np.linspace(0, len(distinct) - 1, count).astype(int)]
    for _ in range(_ROUNDS):
        nearest = (sample @ centres.T - 0.5 * (centres**2).sum(axis=1)).argmax(axis=1)
        sums = np.column_stack([np.bincount(nearest, column, count) for column in sample.T])
        sizes = np.bincount(nearest, minlength=count)[:, None]
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
    return centres
