"""Black-box minimisers over a box, each held to an exact number of evaluations."""

import contextlib
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np

from frwo.core.arrays import Floats
from frwo.core.errors import require_extra

Objective = Callable[[Floats], float]


class _BudgetSpentError(Exception):
    pass


def minimise(
    optimizer: str, objective: Objective, start: Floats, lower: Floats, budget: int, seed: int
) -> tuple[Floats, Floats]:
    """Minimise a function over a box, with at most `budget` evaluations.

    Parameters
    ----------
    optimizer : str
        A key of `OPTIMIZERS`.
    objective : callable
        The function to minimise.
    start, lower : ndarray
        The first point to try, and the box's lower corner. Its upper corner is all ones.
    budget, seed : int
        The number of evaluations, and the optimizer's seed.

    Returns
    -------
    candidates, values : ndarray
        Every point that was tried, beginning with `start`, and the function's value there.
    """
    candidates, values = [start], [objective(start)]

    def counted(candidate: Floats) -> float:
        # Each optimizer begins at the start too, up to its own rescaling. That costs nothing.
        if len(values) == 1 and np.allclose(candidate, start, rtol=0, atol=1e-12):
            return values[0]
        if len(values) >= budget:
            raise _BudgetSpentError
        candidates.append(np.array(candidate, dtype=float))
        values.append(objective(candidates[-1]))
        return values[-1]

    with contextlib.suppress(_BudgetSpentError):
        OPTIMIZERS[optimizer](counted, start, lower, budget, seed)
    return np.array(candidates), np.array(values)


def _evolution(objective: Objective, start: Floats, lower: Floats, budget: int, seed: int) -> None:
    from scipy.optimize import differential_evolution

    bounds = [(low, 1.0) for low in lower]
    differential_evolution(
        objective, bounds, x0=start, popsize=4, maxiter=budget, polish=False, tol=0, rng=seed
    )


def _optuna(
    sampler: str, objective: Objective, start: Floats, lower: Floats, budget: int, seed: int
) -> None:
    import optuna

    if sampler == "GPSampler":
        require_extra("torch", "nn", "The optuna/GP optimizer")
    space = {f"w{k}": optuna.distributions.FloatDistribution(low, 1) for k, low in enumerate(lower)}
    verbosity = optuna.logging.get_verbosity()
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
            study = optuna.create_study(sampler=getattr(optuna.samplers, sampler)(seed=seed))
            study.enqueue_trial(dict(zip(space, start.tolist(), strict=True)))
            for _ in range(budget):
                trial = study.ask(dict(space))
                study.tell(trial, objective(np.array([trial.params[name] for name in space])))
    finally:
        optuna.logging.set_verbosity(verbosity)


def _cma_es(objective: Objective, start: Floats, lower: Floats, budget: int, seed: int) -> None:
    """Try the points that Optuna's `CmaEsSampler` would, by calling the library that it wraps.

    The sampler restores its state from storage at every point, which takes longer than the
    objective. Like it, this begins at the centre of the box, and seeds each point afresh. Now and
    then rounding reverses an eigenvector, and from there the two draw other points from one
    distribution.
    """
    from cmaes import CMA

    n_weights, width, seeds = len(start), 1 - lower, np.random.RandomState(seed)
    unit_box = np.tile([0.0, 1.0], (n_weights, 1))
    cma = CMA(np.full(n_weights, 0.5), 1 / 6, unit_box, n_max_resampling=10 * n_weights)
    objective(start)
    generation: list[tuple[Floats, float]] = []
    for number in range(1, budget):
        if cma.generation == 0:
            seeds.randint(1, 2**31 - 2)  # The sampler draws a seed here that it never uses.
        if len(generation) == cma.population_size:
            cma.tell(generation)
            generation = []
        cma.reseed_rng(seeds.randint(1, 2**16) + number)
        point = cma.ask()
        generation.append((point, objective(lower + point * width)))


def _bobyqa(objective: Objective, start: Floats, lower: Floats, budget: int, seed: int) -> None:
    import pybobyqa

    # Py-BOBYQA's own multi-start mode draws from NumPy's global generator, so ours replaces it.
    rng = np.random.default_rng(seed)
    upper = np.ones_like(lower)
    for _ in range(budget):
        pybobyqa.solve(
            objective,
            start.copy(),
            bounds=(lower, upper),
            rhobeg=0.25,
            rhoend=1e-2,
            maxfun=budget + 4 * len(start),
            do_logging=False,
        )
        start = rng.uniform(lower, upper)


OPTIMIZERS: dict[str, Callable[[Objective, Floats, Floats, int, int], None]] = {
    "scipy/DE": _evolution,
    "optuna/TPE": partial(_optuna, "TPESampler"),
    "optuna/CMA-ES": _cma_es,
    "optuna/GP": partial(_optuna, "GPSampler"),
    "pybobyqa/Multi-Start BOBYQA": _bobyqa,
}
