"""The game behind Fair LogLoss, and its saddle point by Newton's method.

The published objective has a kink where the groups' mean probabilities agree, and its minimum tends
to lie on it. The Lagrangian is smooth, convex in theta and concave in the multipliers.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit

from frwo.core.arrays import Floats, Ints
from frwo.core.errors import FrwoError
from frwo.core.reuse import shared

_TOLERANCE = 1e-10
_MAX_STEPS = 200


def strategies(scores: Floats, mu: Floats) -> tuple[Floats, Floats]:
    """Return the predictor's probability P and the adversary's Q for each row.

    P is the logistic probability of the score, capped where the row's multiplier `mu` is large and
    positive, and floored where it is large and negative.
    """
    p = expit(scores)
    capped, floored = mu * p > 1, -mu * (1 - p) > 1
    inverse = 1 / np.where(capped | floored, mu, 1.0)
    predictor = np.where(capped, inverse, np.where(floored, 1 + inverse, p))
    return predictor, np.where(capped, 1.0, np.where(floored, 0.0, p + mu * p * (1 - p)))


@dataclass(frozen=True)
class Iterate:
    """The Lagrangian at one point, with its derivatives by theta and by the multipliers."""

    theta: Floats
    lambdas: Floats
    value: float
    gradient: Floats
    gaps: Floats
    theta_curvature: Floats
    mixed_curvature: Floats
    lambda_curvature: Floats


@dataclass(frozen=True)
class Lagrangian:
    """The game's objective, as a function of the coefficients theta and the multipliers.

    Attributes
    ----------
    x, y, share : ndarray
        The distinct training rows, their labels, and the share of all rows that each stands for.
    mu_per_lambda : ndarray of shape (n_distinct, n_constraints)
        A row's mu is its line here times the multipliers.
    C : float
        The penalty on the squared coefficients.
    """

    x: Floats
    y: Ints
    share: Floats
    mu_per_lambda: Floats
    C: float

    def at(self, theta: Floats, lambdas: Floats) -> Iterate:
        """Evaluate the Lagrangian and its derivatives."""
        scores, mu = self.x @ theta, self.mu_per_lambda @ lambdas
        predictor, adversary = strategies(scores, mu)
        p = expit(scores)
        capped = mu * p > 1
        clipped = capped | (-mu * (1 - p) > 1)
        size = np.where(clipped, abs(mu), 1.0)
        loss = np.where(clipped, np.log(size) + capped * scores, np.logaddexp(0, scores))
        loss += mu * predictor - self.y * scores
        slope = self.share * np.where(clipped, 0.0, p * (1 - p))
        # A matrix times its own transpose takes half the work. Only rounding is below zero here.
        weighted = self.x.T * np.sqrt(np.maximum(slope * (1 + mu * (1 - 2 * p)), 0))
        return Iterate(
            theta,
            lambdas,
            value=float(self.share @ loss + self.C / 2 * theta @ theta),
            gradient=self.x.T @ (self.share * (adversary - self.y)) + self.C * theta,
            gaps=self.mu_per_lambda.T @ (self.share * predictor),
            theta_curvature=weighted @ weighted.T + self.C * np.eye(len(theta)),
            mixed_curvature=self.x.T @ (slope[:, None] * self.mu_per_lambda),
            lambda_curvature=(self.mu_per_lambda.T * (self.share * clipped / size**2))
            @ self.mu_per_lambda,
        )

    def minimise_theta(self, theta: Floats, lambdas: Floats) -> Iterate:
        """Find the minimum over theta for fixed multipliers, starting from this theta."""
        here = self.at(theta, lambdas)
        for _ in range(_MAX_STEPS):
            step = -np.linalg.solve(here.theta_curvature, here.gradient)
            predicted_change = -float(here.gradient @ step)
            if predicted_change < _TOLERANCE**2:
                return here
            move = partial(self.at, lambdas=lambdas)
            here = _backtrack(move, here.theta, step, here.value, -predicted_change)
        raise FrwoError("Fair LogLoss did not converge. Scale the features, or raise C.")

    @shared(keep=8)
    def saddle_point(self, start: Floats) -> Iterate:
        """Maximise that minimum over the multipliers, which closes the gaps between the groups."""
        here = self.minimise_theta(start, np.zeros(self.mu_per_lambda.shape[1]))
        for _ in range(_MAX_STEPS):
            if abs(here.gaps).max(initial=0) < 100 * _TOLERANCE:
                return here
            response = np.linalg.solve(here.theta_curvature, here.mixed_curvature)
            curvature = here.lambda_curvature + here.mixed_curvature.T @ response
            step = np.linalg.solve(curvature + _TOLERANCE * np.eye(len(curvature)), here.gaps)
            move = partial(self.minimise_theta, here.theta)
            here = _backtrack(move, here.lambdas, step, here.value, float(here.gaps @ step))
        raise FrwoError("Fair LogLoss did not reach parity. Scale the features, or raise C.")


def _backtrack(
    move: Callable[[Floats], Iterate],
    origin: Floats,
    step: Floats,
    value: float,
    predicted_change: float,
) -> Iterate:
    """Halve the step until the value changes by a fair part of what its slope predicts."""
    length = 1.0
    while True:
        there = move(origin + length * step)
        too_small_to_see = abs(predicted_change) * length < 1e-14
        if too_small_to_see or (there.value - value) / (predicted_change * length) > 1e-4:
            return there
        length /= 2
