"""The bagged weight search, against a plain loop over draws and candidates."""

import numpy as np
import pytest

import frwo
from frwo.classifiers.base import TrainingRows
from frwo.classifiers.policy.solver import PolicySolver
from frwo.classifiers.reward_weights.bagging import bagged_weights
from frwo.classifiers.reward_weights.search import SearchProblem
from frwo.classifiers.reward_weights.states import score_states
from frwo.core.bootstrap import Resamples
from frwo.measures import losses
from frwo.measures.dominance import SubdominanceEvaluator

MEASURES = ("Acc", "AccPar", "DemPar", "EqOpp", "TNRPar")


def people(n_rows, n_groups=2, seed=0):
    rng = np.random.default_rng(seed)
    z = rng.integers(n_groups, size=n_rows)
    x = rng.normal(0.4 * z)
    y, past = ((x + rng.normal(0, noise, n_rows) > 0.3).astype(int) for noise in (1, 1.5))
    return x, y, z, past


def fitted(n_rows=400, **options):
    x, y, z, past = people(n_rows)
    model = frwo.FRWOClassifier(n_evaluations=40, n_restarts=2, random_state=0, **options)
    return model.fit(x[:, None], y, sensitive_features=z, demonstrations=past)


@pytest.mark.parametrize("n_groups", [2, 3])
def test_each_draw_chooses_the_best_candidate_on_its_own_weights(n_groups):
    x, y, z, past = people(300, n_groups)
    rng, emphasis = np.random.default_rng(1), np.array([2, 1, 1, 0.5, 1])
    _, states = score_states(x, TrainingRows(x, y, z, list(range(n_groups))))
    solver = PolicySolver(states.counts, states.groups, MEASURES, monotone=True)
    halves = rng.random((5, len(y))) < 0.5
    problem = SearchProblem(
        states, y, False, MEASURES, halves, MEASURES, None, emphasis, 0.01, solver
    )
    candidates = rng.dirichlet([3, 0.5, 0.5, 0.5, 0.5], 8)
    resamples = Resamples.bayesian(np.arange(len(y)) // 2, 6, rng)

    def by_half(chance, weights):
        """Every row appears twice, decided each way, and weighted by that decision's chance."""
        decided, shares = np.repeat([1, 0], len(y)), np.append(chance, 1 - chance)
        options = {"sensitive_features": np.tile(z, 2), "names": MEASURES}
        each = (np.tile(weights * half, 2) * shares for half in halves)
        return np.array([losses(np.tile(y, 2), decided, sample_weight=w, **options) for w in each])

    def subdominance(candidate, weights):
        ours = by_half(solver.solve(candidate)[states.of_row].clip(0, 1), weights)
        evaluator = SubdominanceEvaluator(by_half(past, weights))
        return evaluator.subdominance(ours, 0.01, emphasis=emphasis)

    chosen = bagged_weights(problem, candidates, np.arange(8.0), past, resamples)
    assert len(np.unique(chosen, axis=0)) > 1
    for choice, weights in zip(chosen, resamples.row_weights(), strict=True):
        best = min(subdominance(candidate, weights) for candidate in candidates)
        assert subdominance(choice, weights) == pytest.approx(best)


def test_the_model_is_the_average_of_the_chosen_policies():
    model = fitted(search="bagged")
    x, y, z, _ = people(400)
    assert len(np.unique(model.policy_weights_, axis=0)) > 1
    distinct, counts = np.unique(model.policy_weights_, axis=0, return_counts=True)
    singles = [
        frwo.FRWOClassifier(weights=weights, random_state=0).fit(
            x[:, None], y, sensitive_features=z
        )
        for weights in distinct
    ]
    average = np.average([each.training_proba_ for each in singles], axis=0, weights=counts)
    np.testing.assert_allclose(model.training_proba_, average, atol=1e-9)
    shares = [model.training_proba_[z == group].mean() for group in (0, 1)]
    np.testing.assert_allclose(model.selected_share_, shares)


@pytest.mark.parametrize("options", [{}, {"search": "bagged", "states": "table"}])
def test_the_default_search_and_table_states_keep_one_policy(options):
    model = fitted(**options)
    assert np.array_equal(model.policy_weights_, [model.weights_])


def test_an_unknown_search_is_refused():
    with pytest.raises(frwo.InputError, match="bagged"):
        fitted(search="baged")
