"""From a group's rates to a policy over its states that has them."""

import numpy as np

from frwo.classifiers.hull import ROUNDING, Hull
from frwo.core.arrays import Floats
from frwo.core.seeds import keyed_uniforms


def ranking_chance(hull: Hull, share: float, hits: float) -> float:
    """Rho: how often the ranking decides rather than a coin. Below 0 it is read upside down."""
    at_random = share * hull.base_rate
    if abs(hits - at_random) <= ROUNDING:
        return 0.0
    extreme = float(hull.most_hits(share) if hits > at_random else hull.fewest_hits(share))
    reach = abs(extreme - at_random)
    if reach <= ROUNDING:
        return 0.0
    if abs(hits - at_random) >= reach - ROUNDING:
        return 1.0 if hits > at_random else -1.0
    return (hits - at_random) / reach


def mixture(hull: Hull, share: float, hits: float) -> Floats:
    """Each state's chance of a 1 when ranking and a coin are mixed."""
    rho = ranking_chance(hull, share, hits)
    ranked = hull.top(share) if rho >= 0 else 1 - hull.top(1 - share)
    by_edge = abs(rho) * ranked + (1 - abs(rho)) * share
    return by_edge[hull.edge_of_state]


def state_spans(hull: Hull, sizes: Floats) -> Floats:
    """Where each state starts and ends in the group's ranking, with ties in a fixed shuffle."""
    order = np.lexsort([keyed_uniforms(0, np.arange(len(sizes))), hull.edge_of_state])
    ends = np.empty(len(sizes))
    ends[order] = np.cumsum(sizes[order])
    return np.array([ends - sizes, ends]) / float(ends.max())


def band(hull: Hull, spans: Floats, share: float, hits: float) -> Floats:
    """Decide 1 for the first stretch of the ranking that has these rates, rounding its ends."""
    starts = np.sort(np.append(hull.share, hull.share - share).clip(0, 1 - share))
    surplus = hull.most_hits(starts + share) - hull.most_hits(starts) - hits
    first = min(int((surplus > ROUNDING).sum()), len(starts) - 1)
    start = starts[first]
    if first > 0 and surplus[first] < -ROUNDING:
        start = np.interp(0, surplus[[first, first - 1]], starts[[first, first - 1]])
    covered = np.minimum(spans[1], start + share) - np.maximum(spans[0], start)
    return np.asarray(2 * covered >= spans[1] - spans[0] - ROUNDING, dtype=float)
