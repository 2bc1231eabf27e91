"""Biases that change randomly chosen rows. Group 0 is the disadvantaged one."""

import numpy as np

from frwo.core.arrays import Bools, Ints
from frwo.studies.imitation.biases.target import Altered, Target, portion


def _pick(target: Target, among: Bools, count: int) -> Ints:
    return target.rng.choice(np.flatnonzero(among), count, replace=False)


def _redline(target: Target, harmed: Bools, helped: Bools | None, fraction: float) -> Altered:
    values, count = target.values.copy(), portion(fraction, int(harmed.sum()))
    if helped is not None:
        count = min(count, int(helped.sum()))
        values[_pick(target, helped, count)] = target.favourable
    values[_pick(target, harmed, count)] = 1 - target.favourable
    return Altered(values, target.people.z)


def unbalanced(target: Target, fraction: float) -> Altered:
    return _redline(target, target.people.z == 0, None, fraction)


def balanced(target: Target, fraction: float) -> Altered:
    return _redline(target, target.people.z == 0, target.people.z != 0, fraction)


def perfectly_balanced(target: Target, fraction: float) -> Altered:
    disadvantaged, favoured = target.people.z == 0, target.values == target.favourable
    return _redline(target, disadvantaged & favoured, ~disadvantaged & ~favoured, fraction)


def noise(target: Target, fraction: float, labels: bool = True, groups: bool = False) -> Altered:
    values, z, n_groups = target.values.copy(), target.people.z.copy(), target.people.n_groups
    everyone, count = np.ones(len(z), dtype=bool), portion(fraction, len(z))
    if labels:
        values[_pick(target, everyone, count)] ^= 1
    if groups:
        moved = _pick(target, everyone, count)
        z[moved] = (z[moved] + target.rng.integers(1, n_groups, count)) % n_groups
    return Altered(values, z)
