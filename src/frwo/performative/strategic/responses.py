"""How people answer a model. Moving a distance r costs r^2 / (2 epsilon)."""

from dataclasses import dataclass

import numpy as np

from frwo.core.arrays import Floats, distinct_rows
from frwo.core.errors import InputError
from frwo.performative.settings import RESPONSES, check, check_known
from frwo.performative.strategic.learners import Model
from frwo.performative.strategic.people import People

# How far past the boundary a row goes, in units of the score.
_MARGIN = 1e-7
# The distances that the search tries, as shares of the furthest that could pay.
_REACHES = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1 - 1e-9)
_HALVINGS = 7
_TIE = 1e-12


@dataclass(frozen=True)
class Response:
    kind: str = "gradient"
    gain: float = 1.0

    def __post_init__(self) -> None:
        check_known(self.kind, RESPONSES, "a response")
        check(gain=self.gain)

    def __call__(self, model: Model, people: People) -> People:
        """The people, moved from where they began."""
        people = people.moved(np.zeros_like(people.moves))
        if not people.epsilon.any():
            return people
        if self.kind == "search":
            return people.moved(_search(model, people, self.gain))
        slopes = model.slopes(people)
        if slopes is None:
            raise InputError(
                f"The {self.kind} response needs a smooth score, and {_name(model)} has none: it "
                "decides in steps or by lot. Use the response 'search', which suits any model."
            )
        if self.kind == "gradient":
            return people.moved(people.allowed(people.epsilon[:, None] * slopes))
        return people.moved(_threshold(model, people, slopes, self.gain))


def _name(model: Model) -> str:
    return type(model.fitted).__name__ if hasattr(model.fitted, "fit") else "the model"


def _threshold(model: Model, people: People, slopes: Floats, gain: float) -> Floats:
    """The cheapest move across a linear boundary (Hardt et al., 2016), within the bounds."""
    scores, rejected = np.asarray(model.score(people)), model.acceptance(people) == 0
    weights = slopes.mean(axis=0)
    if not np.allclose(slopes, weights, atol=1e-6) or (rejected != (scores < 0))[scores != 0].any():
        raise InputError(
            f"The threshold response needs a linear score that accepts from 0 up, and "
            f"{_name(model)} has none. Use the response 'search', which suits any model."
        )
    needed = np.where(rejected, _MARGIN - scores, 0)
    moves, free = np.zeros_like(slopes), np.ones(slopes.shape, dtype=bool)
    # Each pass goes along the weights. What a bound cuts off, the other columns then make up.
    for _ in weights:
        strength = free @ weights**2
        share = (needed - moves @ weights) / np.where(strength > 1e-18, strength, np.inf)
        wanted = moves + share[:, None] * free * weights
        moves = people.allowed(wanted)
        free &= moves == wanted
    pays = (moves @ weights > needed - _MARGIN / 2) & (people.cost(moves) <= gain)
    return np.asarray(moves * (pays & (people.epsilon > 0))[:, None])


def _search(model: Model, people: People, gain: float) -> Floats:
    """The best move found for gain times the chance of acceptance, less the cost.

    Each row tries the way in which the model rises overall, and each mutable column alone, at
    several distances. It then shortens its best move for as long as that loses nothing.
    """
    first, copy_of = distinct_rows(people.x, people.groups, people.of.up[people.rows])
    people = people.take(first)
    start = model.acceptance(people)
    axes = np.eye(people.moves.shape[1])
    directions = [*_uphill(model, people, start), *axes, *-axes]
    furthest = np.sqrt(2 * gain * people.epsilon * (1 - start))
    moves, chance = np.zeros_like(people.moves), start.copy()
    for reach in _REACHES:
        for direction in directions:
            tried = people.allowed(reach * furthest[:, None] * direction)
            extra_cost = people.cost(tried) - people.cost(moves) + _TIE
            hopeful = np.flatnonzero(tried.any(axis=1) & (gain * (1 - chance) > extra_cost))
            if len(hopeful):
                reached = model.acceptance(people.moved(tried).take(hopeful))
                better = gain * (reached - chance[hopeful]) > extra_cost[hopeful]
                moves[hopeful[better]], chance[hopeful[better]] = (
                    tried[hopeful[better]],
                    reached[better],
                )
    if (movers := chance > start).any():
        moves[movers] = _shortened(model, people.take(movers).moved(moves[movers]), chance[movers])
    return moves[copy_of]


def _uphill(model: Model, people: People, acceptance: Floats) -> list[Floats]:
    """The direction of a linear fit to the model, which for a linear model is its own."""
    scores = model.score(people)
    design = np.column_stack([people.x, np.ones(len(people))])
    fit = np.linalg.lstsq(design, acceptance if scores is None else scores)[0][people.of.movable]
    return [fit / np.linalg.norm(fit)] if fit.any() else []


def _shortened(model: Model, people: People, chance: Floats) -> Floats:
    too_little, enough = np.zeros((len(people), 1)), np.ones((len(people), 1))
    for _ in range(_HALVINGS):
        middle = (too_little + enough) / 2
        holds = (model.acceptance(people.moved(middle * people.moves)) >= chance)[:, None]
        too_little, enough = np.where(holds, too_little, middle), np.where(holds, middle, enough)
    return enough * people.moves
