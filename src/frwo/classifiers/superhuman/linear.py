"""Superhuman Fairness on a logistic regression."""

import numpy as np
from scipy.special import expit

from frwo.classifiers.base_models.regression import base_regression, linear_scores
from frwo.classifiers.superhuman.base import Restart, SuperhumanBase
from frwo.classifiers.superhuman.training import Counts, History, TrainingProblem, uncentred_weights
from frwo.core.arrays import Floats, Ints
from frwo.core.seeds import stream


def score_slope(problem: TrainingProblem, selected: Counts, weights: Floats, fixed: bool) -> Floats:
    """Compute each distinct row's weight in the step direction for the coefficients.

    That direction is each demonstration's mean features over the selected rows, less their centre,
    summed with that demonstration's weight.
    """
    # The published centre divides by the whole pool, so it is half of what it should be.
    centre_size = problem.demo_sizes if fixed else problem.n_in_cell.sum()
    return problem.weigh(weights / problem.demo_sizes - weights.mean() / centre_size, selected)


class SuperhumanClassifier(SuperhumanBase):
    """Logistic regression that is trained to beat past decisions on every measure.

    It starts from an ordinary fit on half of the rows. Each iteration draws decisions, measures
    their subdominance against the demonstrations, and takes a policy-gradient step to lower it. The
    model decides positive where its probability reaches the training base rate, and does not read
    the group. `predict_proba` shifts the log-odds so that this threshold falls at one half.

    Parameters
    ----------
    fixed : bool, default False
        False is the published update, which is not centred and so drifts towards deciding 0 for
        everyone. At the default rate it gets there. True centres it.
    encoder : transformer, optional
        Turns the table into numbers, as `BaselineEncoder()` does. As published, each restart fits
        it on the same half of the rows as its start. With None, X must be complete and numeric.
    measures : list of names or of Measure
        The losses that it trains on.
    selection_measures : list of names or of Measure, optional
        The losses that choose between restarts. By default they are `measures`.
    n_iterations, learning_rate : int and float, default 30 and 0.01
        The most gradient steps, and their size.
    lamda : float, default 0.001
        The margin used in choosing the hinge slopes.
    n_restarts : int, default 3
        How many models are trained. The one with the lowest training subdominance is kept.
    n_training_demonstrations : int, optional
        Train on only the first so many demonstrations. All of them choose between restarts.
    n_demonstrations, sensitive_columns, pos_label, random_state
        As in `FRWOClassifier`.

    Attributes
    ----------
    coef_, intercept_, threshold_
        The linear score, and the probability from which it decides positive.
    alpha_ : ndarray of shape (n_measures,)
        The last hinge slopes.
    curve_ : dict
        The losses and slopes at each iteration of the restart that was kept.
    restart_objectives_, best_restart_
        Each restart's training subdominance, and the number of the lowest.

    References
    ----------
    Memarrast, Vu and Ziebart, "Superhuman Fairness", ICML 2023.

    Examples
    --------
    >>> X, y, z = [[0], [1], [0], [1]] * 10, [0, 1, 0, 1] * 10, ["a", "a", "b", "b"] * 10
    >>> model = SuperhumanClassifier(fixed=True, n_iterations=5, random_state=0)
    >>> _ = model.fit(X, y, sensitive_features=z, demonstrations=[0, 0, 0, 1] * 10)
    >>> model.predict([[0], [1]])
    array([0, 1])
    """

    @property
    def coef_(self) -> Floats:
        return self.parameters_[0]

    @property
    def intercept_(self) -> float:
        return float(self.parameters_[1])

    def _logits(self, parameters: list[Floats], x: Floats) -> Floats:
        return linear_scores(x, parameters[0], float(parameters[1]))

    def _train(self, x: Floats, y: Ints, problem: TrainingProblem | None, seed: int) -> Restart:
        theta, intercept = base_regression(x, y)
        slopes: Floats = np.ones(len(self.measures))
        if problem is None:
            return Restart([theta, np.array(intercept)], slopes, {})
        rng, history = stream(seed, "decisions"), History(problem)
        features = problem.x
        p = expit(features @ theta + intercept)
        for _ in range(self.n_iterations):
            selected = problem.sample(p, rng)
            losses = problem.demo_losses(selected)
            weights = uncentred_weights(problem.evaluator.terms(losses, slopes).sum(axis=1))
            gradient = features.T @ score_slope(problem, selected, weights, self.fixed)
            theta = theta - self.learning_rate * gradient
            slopes = problem.evaluator.slopes(losses, self.lamda)
            p = expit(features @ theta + intercept)
            history.add(p, weights.sum(), slopes)
            if history.has_stalled:
                break
        return Restart([theta, np.array(intercept)], slopes, history.columns())
