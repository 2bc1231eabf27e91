"""Superhuman Fairness on a neural network."""

from dataclasses import dataclass

import numpy as np
from sklearn.utils import gen_batches

from frwo.classifiers.superhuman.base import Restart, SuperhumanBase
from frwo.classifiers.superhuman.device import BLOCK_ROWS, choose_device
from frwo.classifiers.superhuman.network import Network, base_fit
from frwo.classifiers.superhuman.training import Counts, History, TrainingProblem, uncentred_weights
from frwo.core import checks
from frwo.core.arrays import Floats, Ints
from frwo.core.errors import FrwoError
from frwo.core.seeds import stream


def loss_slope(
    problem: TrainingProblem, p: Floats, selected: Counts, weights: Floats, fixed: bool
) -> Floats:
    """Compute the derivative of the loss by each distinct row's log-odds.

    The fixed loss weighs the log-probabilities of the decisions that were drawn. The published one
    weighs the probability of a 1 whatever was drawn, which pushes every probability down.
    """
    shares = weights / len(weights)
    present: Floats = np.einsum("d,dx->x", shares, problem.n_in_demos_by_x)
    return problem.weigh(shares, selected) - present * p if fixed else present * p * (1 - p)


@dataclass(eq=False, repr=False, kw_only=True)
class SuperhumanNetworkClassifier(SuperhumanBase):
    """`SuperhumanClassifier` with a three-layer network.

    It keeps the iteration that matched the most demonstrated losses. The defaults are a reduced
    budget. The published ones are `hidden_nodes=512`, `base_fit_epochs=15000` and
    `base_fit_learning_rate=None`.

    Parameters
    ----------
    fixed : bool, default False
        False is the published loss, which pushes every probability down. True is the policy
        gradient with a mean baseline.
    learning_rate : float, default 1e-5
        Adam's rate in training against the demonstrations.
    hidden_nodes : int, default 64
        The width of the first hidden layer. The second has half as many.
    base_fit_epochs, base_fit_learning_rate : int and float, default 1000 and 0.001
        The length and the rate of the supervised start. A rate of None takes `learning_rate`.
    lr_boost_factor, lr_decay_gamma_frac : float, default 10 and 0.9
        The rate is multiplied by the factor after the first iteration, and divided again once this
        share of the demonstrated losses is matched.
    device : str, optional
        "cpu", or a torch device such as "cuda". Only the latter needs torch. The default is a CUDA
        GPU if torch finds one. Training is in double precision, except on "mps", which has none.
    encoder, measures, selection_measures, n_iterations, lamda, n_restarts
        As in `SuperhumanClassifier`.
    n_demonstrations, n_training_demonstrations, sensitive_columns, pos_label, random_state
        Likewise.

    Attributes
    ----------
    parameters_ : list of ndarray
        Each layer's weights and biases in turn.
    threshold_, alpha_, curve_, restart_objectives_, best_restart_
        As in `SuperhumanClassifier`.

    Examples
    --------
    >>> X, y = [[0], [1]] * 20, [0, 1] * 20
    >>> model = SuperhumanNetworkClassifier(base_fit_epochs=100, n_restarts=1, random_state=0)
    >>> model.fit(X, y, demonstrations=[0, 0, 0, 1] * 10).predict([[0], [1]])
    array([0, 1])
    """

    hidden_nodes: int = 64
    base_fit_epochs: int = 1000
    base_fit_learning_rate: float | None = 1e-3
    lr_boost_factor: float = 10.0
    lr_decay_gamma_frac: float = 0.9
    device: str | None = None
    learning_rate: float = 1e-5

    def _logits(self, parameters: list[Floats], x: Floats) -> Floats:
        w1, b1, w2, b2, w3, b3 = (array.astype(float) for array in parameters)
        # Rounding to single precision hides how a row's place in its batch affects the sums.
        logits = np.empty(len(x), dtype=np.float32)
        for rows in gen_batches(len(x), BLOCK_ROWS):
            hidden = np.maximum(np.maximum(x[rows] @ w1.T + b1, 0) @ w2.T + b2, 0)
            logits[rows] = hidden @ (w3[1] - w3[0]) + (b3[1] - b3[0])
        return logits.astype(float)

    @np.errstate(over="ignore", invalid="ignore")  # `_finite` reports a network that diverges.
    def _train(self, x: Floats, y: Ints, problem: TrainingProblem | None, seed: int) -> Restart:
        checks.whole("hidden_nodes", self.hidden_nodes, low=2)
        checks.attributes(
            self,
            base_fit_epochs=checks.whole,
            base_fit_learning_rate=checks.optional(checks.positive),
            lr_boost_factor=checks.positive,
            lr_decay_gamma_frac=checks.non_negative,
        )
        base_rate = self.base_fit_learning_rate or self.learning_rate
        device = choose_device(self.device)
        start = base_fit(x, y, self.hidden_nodes, self.base_fit_epochs, base_rate, device, seed)
        if problem is None:
            _finite(self._logits(start.parameters, x))
            return Restart(start.parameters, np.ones(len(self.measures)), {})
        return self._imitate(Network(start, problem.x, device), problem, seed)

    def _imitate(self, network: Network, problem: TrainingProblem, seed: int) -> Restart:
        """Train the network against the demonstrations, and keep its best iteration."""
        rng, history = stream(seed, "decisions"), History(problem)
        slopes: Floats = np.ones(len(self.measures))
        rate, boosted = self.learning_rate, True
        p = _finite(network.chances())
        for _ in range(self.n_iterations):
            selected = problem.sample(p, rng)
            losses = problem.demo_losses(selected)
            hinges = problem.evaluator.terms(losses, slopes).sum(axis=1)
            published = uncentred_weights(hinges, rng.permutation(len(hinges)))
            weights = hinges - hinges.mean() if self.fixed else published
            slope = loss_slope(problem, p, selected, weights, self.fixed)
            network.descend(slope, rate)
            slopes = problem.evaluator.slopes(losses, self.lamda)
            p = _finite(network.chances())
            history.add(p, published.sum(), slopes)

            boosted = boosted and history.share_matched < self.lr_decay_gamma_frac
            rate = self.learning_rate * (self.lr_boost_factor if boosted else 1)
            if history.n_matched[-1] == max(history.n_matched):
                saved = network.parameters(), slopes
            if history.share_matched == 1 or history.has_stalled:
                break
        return Restart(*saved, history.columns())


def _finite(outputs: Floats) -> Floats:
    if np.isnan(outputs).any():
        raise FrwoError("The network diverged. Lower its learning rates, or scale the features.")
    return outputs
