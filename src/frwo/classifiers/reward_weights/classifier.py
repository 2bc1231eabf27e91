"""Fairness Reward Weight Optimization, Charles Dietzel's method, as an estimator."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np

from frwo.classifiers.base import Rows, TrainingRows
from frwo.classifiers.base_models.forest import CountedForest
from frwo.classifiers.base_models.meta_estimator import ScoringClassifier
from frwo.classifiers.demonstrations import Demonstrations, ImitatingClassifier
from frwo.classifiers.inputs.features import MIN_PEOPLE, UNSEEN
from frwo.classifiers.policy.solver import PolicySolver, normalise
from frwo.classifiers.reward_weights import states
from frwo.classifiers.reward_weights.bagging import N_DRAWS, bagged_weights
from frwo.classifiers.reward_weights.optimizers import OPTIMIZERS
from frwo.classifiers.reward_weights.search import SearchProblem, search_weights
from frwo.classifiers.reward_weights.states import KnownRows, ScoreBins, StateTable
from frwo.core import checks
from frwo.core.arrays import Floats
from frwo.core.bootstrap import Resamples
from frwo.core.errors import InputError, suggest, warn
from frwo.core.seeds import stream
from frwo.measures.catalog import DEFAULT_MEASURES, find_measures
from frwo.measures.measure import Measure, MeasureLike

Weights = Mapping[str, float] | Sequence[float] | None


@dataclass(eq=False, repr=False)
class FRWOClassifier(ImitatingClassifier, ScoringClassifier):
    """A classifier that tries to beat past decisions on accuracy and every fairness gap at once.

    For any weights on the `objectives`, one policy maximises their weighted sum. FRWO searches for
    the weights whose policy has the lowest subdominance against the past decisions, which means
    that it comes nearest to beating them on all the `measures`. The policy reads each row's group.
    The features may hold text and missing values.

    Parameters
    ----------
    estimator : classifier, optional
        The base model that scores rows. The default is a forest of 100 trees with 10 rows to a
        leaf. It is cross-fitted if it has no out-of-bag scores. One that is already fitted goes in
        a `sklearn.frozen.FrozenEstimator`, and should not have seen these rows.
    estimator_input : {"auto", "table", "numbers"}, default "auto"
        What the base model is given. "table" is X as it came, whatever its type. "numbers" turns
        text into indicators and, if the model takes no missing values, fills those with the median
        and flags them. "auto" is "table" if the model can be fitted on that.
    states : {"score", "table"}, default "score"
        What the policy decides. "score" bins each group's scores, and may decide a bin at random,
        but within a group a higher score never gets a lower chance.
        "table", as published, decides each distinct row, with no randomness.
    objectives : list of names or of Measure
        The terms of the reward. Each must be linear in the decisions.
    measures : list of names or of Measure
        What subdominance is measured on. These need not be linear.
    weights : list or mapping by name, optional
        Where the search starts, and the final weights if there are no demonstrations. They are
        equal by default. A mapping gives 0 to the objectives that it leaves out.
    search : {"published", "bagged"}, default "published"
        How the weights that were tried give the final policy. "published" keeps those that did best
        on the training rows. "bagged" lets each of 32 bootstrap draws choose, and averages their
        policies. An average cannot decide outright, so table states are always as published.
    optimizer : str, default "scipy/DE"
        The search: "scipy/DE", "optuna/TPE", "optuna/CMA-ES", "optuna/GP" or
        "pybobyqa/Multi-Start BOBYQA".
    n_evaluations, n_restarts : int, default 200 and 3
        How many weight vectors one search tries, and how many searches run. The best is kept.
    lamda : float, default 0.001
        The margin by which the search asks the model to beat the demonstrations.
    n_demonstrations : int, default 50
        How many random halves of the rows serve as demonstrations.
    measure_weights : list or mapping by name, optional
        Multiplies each measure's term of subdominance in the search. The default is 1.
    weight_adjustment : list or mapping by name, optional
        Is added to the final weights, which are then normalised again.
    unseen : {"estimator", "negative"}, default "estimator"
        With table states, what decides a row that training did not see: the base model, or no.
    randomized : bool, default True
        False takes the likelier decision in place of a random one. That gives up the rates that
        the policy was solved for, so the gaps can be far wider.
    sensitive_columns : column label or list of them, optional
        The columns of X that hold the groups, in place of `sensitive_features`.
    pos_label : label, optional
        The label that counts as positive. By default it is the one that sorts last.
    random_state : int, optional
        The seed of the fit, and of randomised decisions.

    Attributes
    ----------
    weights_ : ndarray of shape (n_objectives,)
        The reward weights, or the mean of the draws' weights. Their absolute values add up to 1.
    policy_weights_ : ndarray of shape (n_policies, n_objectives)
        The weights of each policy in the average. Without bagging there is one.
    groups_ : list
        The groups, in sorted order.
    selected_share_, rho_ : ndarray of shape (n_groups,)
        The share of each group that is decided positive, and how often the ranking decides rather
        than a coin. They hold on the smoothed training counts.
    training_proba_ : ndarray of shape (n_rows,)
        Each training row's probability of the positive decision, from its held-out score.
    search_curve_, restart_objectives_, best_restart_
        The subdominance of each candidate in the best search, each search's lowest subdominance,
        and the number of the best search.

    References
    ----------
    The method is Charles Dietzel's, built on Jack Blandin's classification MDP.
    Subdominance is from Ziebart et al. (2022), and Memarrast, Vu and Ziebart,
    "Superhuman Fairness", ICML 2023.

    Examples
    --------
    >>> X, y, z = [[0], [1], [0], [1]] * 5, [0, 1, 0, 1] * 5, ["a", "a", "b", "b"] * 5
    >>> model = FRWOClassifier(states="table", random_state=0).fit(X, y, sensitive_features=z)
    >>> model.predict([[1], [0]], sensitive_features=["a", "b"])
    array([1, 0])
    """

    estimator: Any = None
    _: KW_ONLY
    states: Literal["score", "table"] = "score"
    objectives: Sequence[MeasureLike] = DEFAULT_MEASURES
    weights: Weights = None
    search: Literal["published", "bagged"] = "published"
    optimizer: str = "scipy/DE"
    n_evaluations: int = 200
    measure_weights: Weights = None
    weight_adjustment: Weights = None
    unseen: Literal["estimator", "negative"] = "estimator"

    @property
    def _takes_text_and_gaps(self) -> bool:
        return True

    @property
    def _min_people(self) -> int:
        """Table states are the distinct rows themselves, so pooling would only merge them."""
        return 1 if self.states == "table" else MIN_PEOPLE

    def _fit(self, train: TrainingRows, demos: Demonstrations | None) -> None:
        """Fit the base model, search for the reward weights, and solve for their policy."""
        checks.choice("states", self.states, ("score", "table"))
        checks.choice("search", self.search, ("published", "bagged"))
        checks.choice("unseen", self.unseen, ("estimator", "negative"))
        checks.choice("optimizer", self.optimizer, OPTIMIZERS)
        checks.count("n_evaluations", self.n_evaluations)
        weights = normalise(_in_order("weights", self.weights, self.objectives, 0.0))
        adjustment = _in_order("weight_adjustment", self.weight_adjustment, self.objectives, 0.0)

        table = self._fit_states(train)
        names = np.fromiter(self.groups_, dtype=object)
        by_score = self.states == "score"
        solver = PolicySolver(
            table.counts, table.groups, self.objectives, monotone=by_score, group_names=names
        )
        self.search_curve_: Floats = np.empty(0)
        self.restart_objectives_: Floats = np.empty(0)
        self.best_restart_: int | None = None
        chosen = weights[None]
        if demos is not None:
            problem = SearchProblem(
                states=table,
                y=train.y,
                deterministic=not by_score,
                objectives=tuple(self.objectives),
                demonstration_rows=demos.rows,
                measures=tuple(self.measures),
                demo_losses=demos.losses(self.measures),
                emphasis=_in_order("measure_weights", self.measure_weights, self.measures, 1.0),
                lamda=self.lamda,
                solver=solver,
            )
            chosen = self._search(problem, weights, train, demos)
        mean = chosen.mean(axis=0)
        self.weights_ = chosen[0] if len(chosen) == 1 else normalise(mean)
        if adjustment.any():
            # Weights of opposite signs cancel in the mean, and the shift is sized to what is left.
            shift = adjustment if len(chosen) == 1 else adjustment * np.abs(mean).sum()
            chosen = np.array([normalise(each + shift) for each in chosen])
            self.weights_ = normalise(self.weights_ + adjustment)
        self.policy_weights_ = chosen

        solve = solver.solve if by_score else solver.solve_deterministic
        self.policy_: Floats = np.mean([solve(each) for each in chosen], axis=0)
        self.selected_share_, self.rho_ = solver.describe(chosen)
        self.training_proba_ = self.policy_[table.of_row]
        for name in names[self.rho_ < 0]:
            warn(f"In group {name!r} the policy prefers the rows less likely to be positive.")

    def _fit_states(self, train: TrainingRows) -> StateTable:
        self.estimator_ = None
        self.states_: ScoreBins | KnownRows
        if self.states == "score" or self.unseen == "estimator":
            estimator = CountedForest() if self.estimator is None else self.estimator
            scores = self._fit_base_model(estimator, train)
        if self.states == "score":
            self.states_, table = states.score_states(scores, train)
        else:
            self.states_, table = states.table_states(self._learn_coding(train))
        return table

    def _search(
        self, problem: SearchProblem, start: Floats, train: TrainingRows, demos: Demonstrations
    ) -> Floats:
        """Run the searches, record how they went, and return the weights of each chosen policy."""
        searches = search_weights(
            problem, start, self.optimizer, self.n_evaluations, self.n_restarts, self.seed_
        )
        self.restart_objectives_ = np.array([curve.min() for _, curve in searches])
        self.best_restart_ = int(self.restart_objectives_.argmin())
        candidates, self.search_curve_ = searches[self.best_restart_]
        chosen = candidates[[self.search_curve_.argmin()]]
        if self.search == "bagged" and self.states == "score":
            people = np.arange(len(train.y)) if train.people is None else train.people
            resamples = Resamples.bayesian(people, N_DRAWS, stream(self.seed_, "bagging"))
            tried, values = (np.concatenate(part) for part in zip(*searches, strict=True))
            chosen = bagged_weights(problem, tried, values, demos.decisions, resamples)
        return np.array([normalise(each) for each in chosen])

    def _positive_proba(self, rows: Rows) -> Floats:
        if isinstance(self.states_, ScoreBins):
            return self.policy_[self.states_.locate(self.scorer_.scores(rows), rows.groups)]
        located = self.states_.locate(rows.x, rows.groups)
        unseen = located == UNSEEN
        chance = np.where(unseen, 0.0, self.policy_[located])
        if self.estimator_ is not None and unseen.any():
            chance[unseen] = self.scorer_.scores(rows.take(np.flatnonzero(unseen))) > 0.5
        return chance


def _in_order(
    argument: str, weights: Weights, measures: Sequence[MeasureLike], default: float
) -> Floats:
    """Return one weight for each measure, from a list or from a mapping by name."""
    is_list = not isinstance(measures, str | Measure) and len(measures) > 0
    checks.require("objectives and measures", measures, is_list, "lists of names or of Measure")
    names = [measure.name for measure in find_measures(measures)]
    if weights is None or isinstance(weights, Mapping):
        by_name = {str(measure): weight for measure, weight in (weights or {}).items()}
        for name in by_name:
            if name not in names:
                raise InputError(f"{argument} names {name!r}, not in use. {suggest(name, names)}")
        weights = [by_name.get(name, default) for name in names]
    values = np.asarray(weights, dtype=float)
    if values.shape != (len(names),) or not np.isfinite(values).all():
        raise InputError(
            f"{argument} needs one finite number for each of {names}, not {weights!r}."
        )
    return values
