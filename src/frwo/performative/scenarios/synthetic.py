"""Five scenarios whose stable and optimal points are known.

Those points are the population's: a finite sample moves them by the mean of its noise. `noise`
replaces the standard normal draws, and with them `n`.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from frwo.core.errors import InputError
from frwo.core.seeds import stream
from frwo.performative.params import as_tensor, box, initialize_params
from frwo.performative.scenario import Scenario
from frwo.performative.settings import SCENARIOS, check, check_start

Range = tuple[float, float]
Point = float | Sequence[float] | None

_FLOOR = 1e-12


def linear(
    *,
    a0: float = 5.0,
    a1: float = 1.0,
    std: float = 1.0,
    n: int = 10_000,
    theta0: Point = None,
    domain: Range = (-1.0, 1.0),
    seed: int = 0,
    noise: Any = None,
) -> Scenario:
    """The loss is theta x, and x has the mean a0 + a1 phi."""
    check(a0=a0, a1=a1, std=std)
    base = _sample("linear", n, theta0, domain, seed, noise, std)
    margin = (domain[1] - domain[0]) / 4
    return replace(
        base,
        shift_fn=lambda phi, z: (torch.add(a0 + a1 * phi, z, alpha=std), None),
        span=(domain[0] - margin, domain[1] + margin),
        rounds=30,
        **_affine_points([a0], a1, domain),
    )


def nonlinear(
    *,
    a0: float = 1.0,
    a1: float = 1.0,
    std: float = 1.0,
    n: int = 10_000,
    theta0: Point = None,
    domain: Range = (-1.0, 1.0),
    seed: int = 0,
    noise: Any = None,
) -> Scenario:
    """The loss is theta x, and x has the mean sqrt(a0 + a1 phi), or 0 where that has no root."""
    check(a0=a0, a1=a1, std=std)
    base = _sample("nonlinear", n, theta0, domain, seed, noise, std)

    def shift(phi: Tensor, z: Tensor) -> tuple[Tensor, None]:
        return torch.add((a0 + a1 * phi).clamp(min=_FLOOR).sqrt(), z, alpha=std), None

    root = -a0 / a1 if a1 else math.inf
    stable, optimum = _points(
        lambda theta: math.sqrt(max(a0 + a1 * theta, 0)), root, [2 * root / 3, root], domain
    )
    return replace(base, shift_fn=shift, rounds=30, stable=[stable], optimum=[optimum])


def mixture(
    *,
    gamma: float = 0.5,
    a0: float = -0.5,
    a1: float = 1.0,
    std_a: float = 1.0,
    b0: float = 1.0,
    b1: float = -0.3,
    std_b: float = 0.25,
    n: int = 10_000,
    theta0: Point = None,
    domain: Range = (-1.0, 1.0),
    seed: int = 0,
    noise: Any = None,
) -> Scenario:
    """The loss is theta x. The first rows have the mean a0 + a1 phi, and the rest b0 + b1 phi."""
    check(gamma=gamma, a0=a0, a1=a1, std_a=std_a, b0=b0, b1=b1, std_b=std_b)

    def shift(phi: Tensor, z: Tensor) -> tuple[Tensor, None]:
        cut = round(gamma * len(z))
        first = torch.add(a0 + a1 * phi, z[:cut], alpha=std_a)
        return torch.cat([first, torch.add(b0 + b1 * phi, z[cut:], alpha=std_b)]), None

    base = _sample("mixture", n, theta0, domain, seed, noise, "batch")
    offset, slope = gamma * a0 + (1 - gamma) * b0, gamma * a1 + (1 - gamma) * b1
    return replace(base, shift_fn=shift, **_affine_points([offset], slope, domain))


def pricing(
    *,
    d: int = 100,
    mu: Point = None,
    epsilon: float = 1.5,
    std: float = 1.0,
    n: int = 1000,
    theta0: Point = None,
    domain: Range = (0.0, 5.0),
    seed: int = 0,
    noise: Any = None,
) -> Scenario:
    """The loss is minus the revenue from d goods, whose mean demand is mu - epsilon phi.

    A list for `mu` also sets `d`.
    """
    check(d=d, mu=mu, epsilon=epsilon, std=std, seed=seed)
    drawn = 6 + stream(seed, "demand").random(d)
    demand = torch.from_numpy(drawn if mu is None else np.full(np.shape(mu) or d, mu, dtype=float))
    base = _sample("pricing", n, theta0, domain, seed, noise, std, (len(demand),))
    return replace(
        base,
        theta0=initialize_params(len(demand), seed) if theta0 is None else base.theta0,
        loss_fn=lambda theta, x, y: x @ -theta,
        shift_fn=lambda phi, z: (torch.add(demand - epsilon * phi, z, alpha=std), None),
        options={**base.options, "H": 14},
        **_affine_points((-demand).tolist(), epsilon, domain),
    )


def cosine(
    *,
    a1: float = 1.0,
    std: float = 1.0,
    n: int = 10_000,
    theta0: Point = None,
    domain: Range = (-1.5 * math.pi, 1.5 * math.pi),
    seed: int = 0,
    noise: Any = None,
) -> Scenario:
    """The loss is x cos(theta), and x has the mean a1 phi. The risk has several minima."""
    check(a1=a1, std=std)
    base = _sample("cosine", n, theta0, domain, seed, noise, std)
    low, high = domain
    # Risk turns where theta tan(theta) = 1: once beside each multiple of pi, and twice beside 0.
    multiples = np.pi * np.arange(math.floor(low / np.pi), math.ceil(high / np.pi) + 1)
    beside, turns = np.append(multiples, 0), np.append(multiples + 0.5, -0.5)
    for _ in range(100):
        turns = beside + np.arctan(1 / turns)
    optimum = min(_within([*turns, *domain], domain), key=lambda t: a1 * t * math.cos(t))
    rests = _within([*multiples, *domain], domain)
    stable = [
        theta
        for theta in rests
        if all(a1 * theta * (math.cos(theta) - math.cos(other)) <= _FLOOR for other in rests)
    ]
    return replace(
        base,
        theta0=1.5 * math.pi * initialize_params(1, seed) if theta0 is None else base.theta0,
        loss_fn=lambda theta, x, y: x * theta.cos(),
        shift_fn=lambda phi, z: (torch.add(a1 * phi, z, alpha=std), None),
        lr=0.05,
        # At 0 the data vanish and every model is as good, so any other stable point comes first.
        stable=[max(stable, key=abs)] if stable else None,
        optimum=[optimum],
    )


def _sample(
    name: str,
    n: int,
    theta0: Point,
    domain: Range,
    seed: int,
    noise: Any,
    spread: float | str,
    row: tuple[int, ...] = (),
) -> Scenario:
    """What the five share. Each then gives its shift."""
    check(n=n, theta0=theta0, domain=domain, seed=seed)
    size = math.prod(row)
    check_start(theta0, size)
    if noise is not None and not callable(noise):
        noise = as_tensor(noise, "noise").double()
        if noise.ndim == 0 or noise.shape[1:] != row:
            raise InputError(
                f"noise has the shape {tuple(noise.shape)}, but each row must have {row}."
            )
    given = None if theta0 is None else torch.from_numpy(np.full(size, theta0, dtype=float))
    return Scenario(
        theta0=0.85 + 0.1 * initialize_params(size, seed) if given is None else given,
        loss_fn=lambda theta, x, y: theta * x,
        shift_fn=lambda phi, z: (z, None),
        proj_fn=box(*domain),
        noise=(lambda rng: rng.standard_normal((n, *row))) if noise is None else noise,
        seed=seed,
        span=(domain[0], domain[1]),
        linear_in_data=True,
        optimizer=SCENARIOS[name][0],
        options={"density_std": spread or "batch"},
    )


def _within(points: Iterable[float], domain: Range) -> list[float]:
    return [float(point) for point in points if domain[0] <= point <= domain[1]]


def _points(
    mean: Callable[[float], float], root: float, turns: list[float], domain: Range
) -> tuple[float, float]:
    """A stable point and the optimum of the risk theta * mean(theta)."""
    corner = domain[0] if mean(domain[0]) >= 0 else domain[1]
    optimum = min(_within([*turns, *domain], domain), key=lambda theta: theta * mean(theta))
    return _within([root, corner], domain)[0], optimum


def _affine_points(offsets: list[float], slope: float, domain: Range) -> dict[str, Any]:
    def solve(offset: float) -> tuple[float, float]:
        root = -offset / slope if slope else math.inf
        return _points(lambda theta: offset + slope * theta, root, [root / 2], domain)

    stable, optimum = zip(*map(solve, offsets), strict=True)
    return {"stable": list(stable), "optimum": list(optimum)}
