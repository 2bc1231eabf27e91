"""A sweep's next point, as a pure function of its earlier trials and a seed."""

import copy
import random
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np

from frwo.core.caller import PROCESS_LOCK
from frwo.core.seeds import derive_seed
from frwo.pipeline.execution.threads import one_thread
from frwo.pipeline.storage.records import SweepTrial
from frwo.techniques.search import quantiles, space
from frwo.techniques.search.space import Point
from frwo.techniques.search.sweep_files import SweepSpec

_MAX_REDRAWS = 30


def suggest_point(spec: SweepSpec, earlier: Sequence[SweepTrial], seed: int) -> Point | None:
    """Suggest a point that no earlier trial has, or return None once the space is used up.

    The last `parallel_sweeps - 1` trials count as running whether they have ended or not, so that
    neither timing nor the number of workers can change the answer.
    """
    tried = [trial.parameters for trial in earlier]
    untried = space.untried_points(spec.parameters, tried)
    if spec.method == "grid":
        return next(untried, None)
    seen = len(earlier) - spec.parallel_sweeps
    history = [
        trial if trial.number <= seen else replace(trial, state="running", objective=None)
        for trial in earlier
    ]
    # Jobs repeat exactly, so a point that was tried would waste a trial. In a small space of
    # choices the engines propose few others, and a random new one is worth more.
    at_random = replace(spec, method="random", sampler="sweeps")
    redraws = (_ask(at_random, [], derive_seed(seed, n)) for n in range(_MAX_REDRAWS))
    for point in chain([_ask(spec, history, seed)], redraws):
        if point not in tried:
            return point
    # So few points are left that random draws miss them.
    left = list(islice(untried, len(tried)))
    return left[seed % len(left)] if left else None


def _ask(spec: SweepSpec, history: list[SweepTrial], seed: int) -> Point:
    """Ask the sweep's engine for a point, and undo what it sets for the whole process."""
    uneven = {key: p for key, p in spec.parameters.items() if quantiles.is_by_quantile(p)}
    uniform = {key: quantiles.as_uniform(parameter) for key, parameter in uneven.items()}

    def as_searched(trial: SweepTrial) -> SweepTrial:
        places = {key: quantiles.quantile_of(trial.parameters[key], p) for key, p in uneven.items()}
        return replace(trial, parameters=trial.parameters | places)

    searched = replace(spec, parameters=spec.parameters | uniform)
    with PROCESS_LOCK, warnings.catch_warnings(), ExitStack() as undo:
        warnings.simplefilter("ignore")  # Deprecations on import, and the surrogate's own fit.
        engine = _from_sweeps if spec.sampler == "sweeps" else _from_optuna
        point = engine(searched, list(map(as_searched, history)), seed, undo)
    point |= {key: quantiles.value_at(point[key], parameter) for key, parameter in uneven.items()}
    return {key: space.nearest_value(point[key], p) for key, p in spec.parameters.items()}


def _from_sweeps(spec: SweepSpec, history: list[SweepTrial], seed: int, undo: ExitStack) -> Point:
    import sweeps
    import sweeps.bayes_search  # Loaded now, so that the thread limit reaches its libraries.

    runs = [
        sweeps.SweepRun(
            config={key: {"value": value} for key, value in trial.parameters.items()},
            state=sweeps.RunState(trial.state),
            # Under its other name, `summary_metrics`, this is dropped without a word.
            summaryMetrics={} if trial.objective is None else {spec.metric: trial.objective},
        )
        for trial in history
    ]
    # `sweeps` takes no seed, and draws from the global generators of Python and NumPy.
    undo.callback(random.setstate, random.getstate())
    undo.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    with one_thread():
        run = sweeps.next_run(copy.deepcopy(spec.as_wandb()), runs)
    return {key: entry["value"] for key, entry in run.config.items()}


def _from_optuna(spec: SweepSpec, history: list[SweepTrial], seed: int, undo: ExitStack) -> Point:
    import optuna
    from optuna.trial import TrialState, create_trial

    # Choices go in by position, since Optuna takes no list or mapping as one.
    choices = {key: space.listed_values(p) for key, p in spec.parameters.items() if "min" not in p}
    ranges = {key: _optuna_distribution(parameter) for key, parameter in spec.parameters.items()}
    # Both settings belong to the process, which may be a user's notebook.
    undo.callback(optuna.logging.set_verbosity, optuna.logging.get_verbosity())
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler: optuna.samplers.BaseSampler
    if spec.sampler == "optuna/TPE":
        sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=True)
    else:
        import torch

        undo.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
        sampler = optuna.samplers.GPSampler(seed=seed)
    study = optuna.create_study(sampler=sampler)
    worst = max((t.objective for t in history if t.objective is not None), default=0.0)

    def encoded(key: str, value: Any) -> Any:
        if key in choices:
            return choices[key].index(value)
        return space.within_bounds(value, spec.parameters[key])

    for trial in history:
        params = {key: encoded(key, value) for key, value in trial.parameters.items()}
        value = {"running": None, "failed": worst, "finished": trial.objective}[trial.state]
        state = TrialState.RUNNING if value is None else TrialState.COMPLETE
        study.add_trial(create_trial(params=params, distributions=ranges, value=value, state=state))
    with one_thread():
        point = study.ask(ranges).params
    return {key: choices[key][v] if key in choices else v for key, v in point.items()}


def _optuna_distribution(parameter: dict[str, Any]) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if "min" not in parameter:
        return CategoricalDistribution(range(len(space.listed_values(parameter))))
    kind, low, high = (parameter[field] for field in ("distribution", "min", "max"))
    if kind == "int_uniform":
        return IntDistribution(low, high)
    return FloatDistribution(low, high, log=space.DISTRIBUTIONS[kind].is_logarithmic)
