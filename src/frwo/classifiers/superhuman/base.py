"""The base class of the linear and the neural Superhuman Fairness estimators."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit

from frwo.classifiers.base import Rows, TrainingRows
from frwo.classifiers.demonstrations import Demonstrations, ImitatingClassifier
from frwo.classifiers.inputs.features import feature_table
from frwo.classifiers.superhuman.encoding import encode
from frwo.classifiers.superhuman.training import TrainingProblem
from frwo.core import checks
from frwo.core.arrays import Bools, Floats, Ints
from frwo.core.errors import InputError, warn
from frwo.core.seeds import derive_seed, stream
from frwo.data.splits import draw_stratified
from frwo.measures.counts import losses_from_counts
from frwo.measures.dominance import SubdominanceEvaluator
from frwo.measures.measure import MeasureLike


@dataclass(frozen=True)
class Restart:
    """The outcome of one restart: the model's parameters, its hinge slopes and its history."""

    parameters: list[Floats]
    slopes: Floats
    curve: dict[str, Floats]


@dataclass(eq=False, repr=False, kw_only=True)
class SuperhumanBase(ImitatingClassifier):
    """Trains a model several times from a supervised start, and keeps the best restart.

    A subclass writes `_train` and `_logits`. `SuperhumanClassifier` describes the parameters.
    """

    fixed: bool = False
    encoder: Any = None
    selection_measures: Sequence[MeasureLike] | None = None
    n_iterations: int = 30
    learning_rate: float = 0.01
    n_training_demonstrations: int | None = None

    _decides_by_group = False

    @property
    def _takes_text_and_gaps(self) -> bool:
        return self.encoder is not None

    def _train(self, x: Floats, y: Ints, problem: TrainingProblem | None, seed: int) -> Restart:
        """Fit the supervised start on `x` and `y`, and then train on `problem` if there is one."""
        raise NotImplementedError

    def _logits(self, parameters: list[Floats], x: Floats) -> Floats:
        raise NotImplementedError

    def _fit(self, train: TrainingRows, demos: Demonstrations | None) -> None:
        """Train each restart, and keep the one with the lowest training subdominance."""
        checks.attributes(self, n_iterations=checks.count, learning_rate=checks.positive)
        checks.attributes(self, n_training_demonstrations=checks.optional(checks.count))
        if self.encoder is None:
            train = self._learn_coding(train)
        if np.bincount(train.y).min() < 2:
            raise InputError("The base fit takes half of each label, so it needs two rows of each.")
        self.threshold_ = float(train.y.mean())
        if demos is None:
            warn("There are no demonstrations to learn from, so the model is its base fit.")
        restarts = [self._restart(train, demos, n) for n in range(self.n_restarts if demos else 1)]
        self.restart_objectives_ = np.array([objective for objective, _, _ in restarts])
        self.best_restart_ = int(self.restart_objectives_.argmin())
        _, kept, self.encoder_ = restarts[self.best_restart_]
        self.parameters_, self.alpha_, self.curve_ = kept.parameters, kept.slopes, kept.curve

    def _restart(
        self, train: TrainingRows, demos: Demonstrations | None, number: int
    ) -> tuple[float, Restart, Any]:
        """Train once. Return the subdominance, the model, and the encoder fitted on its half."""
        seed = derive_seed(self.seed_, "restart", number)
        half = draw_stratified(train.y, (len(train.y) + 1) // 2, stream(seed, "half"), train.people)
        if len(np.unique(train.y[half])) < 2:
            raise InputError(
                "The base fit takes half of the people, and that half lacks one of the labels. "
                "Fitting needs more people with each label."
            )
        encoded = encode(self.encoder, train, half)
        x, y, encoder = encoded.x[encoded.x_of_row[half]], train.y[half], encoded.encoder
        if demos is None:
            return np.nan, self._train(x, y, None, seed), encoder
        n_used = self.n_training_demonstrations
        problem = TrainingProblem(encoded, train, demos, self.measures, n_used)
        trained = self._train(x, y, problem, seed)
        decided = problem.decisions(expit(self._logits(trained.parameters, problem.x)))
        counts = problem.demo_counts(decided * problem.n_in_all_demos)
        judged_on = self.selection_measures or self.measures
        losses = losses_from_counts(counts, judged_on, "skip")
        return SubdominanceEvaluator(demos.losses(judged_on)).subdominance(losses), trained, encoder

    def _positive_proba(self, rows: Rows) -> Floats:
        x = rows.x
        if self.encoder_ is not None:
            x = np.asarray(self.encoder_.transform(feature_table(rows.raw)), dtype=float)
        # Shifted so that the model's threshold falls on one half, as scikit-learn expects.
        return np.asarray(expit(self._logits(self.parameters_, x) - logit(self.threshold_)))

    def _threshold(self, chance: Floats) -> Bools:
        return chance >= 0.5
