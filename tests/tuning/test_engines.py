import random
from dataclasses import replace
from statistics import median

import numpy as np
import pytest

from frwo.pipeline.records import SweepTrial
from frwo.tuning.engines import suggest_point
from frwo.tuning.sweep_files import SAMPLERS, SweepSpec

SQUARE = {name: {"distribution": "uniform", "min": 0.0, "max": 1.0} for name in "xy"}
MIXED = {
    "rate": {"distribution": "log_uniform_values", "min": 1e-5, "max": 0.1},
    "steps": {"distribution": "int_uniform", "min": 5, "max": 60},
    "width": {"distribution": "q_uniform", "min": 8.0, "max": 64.0, "q": 8.0},
    "depth": {"distribution": "categorical", "values": [None, 5, "a/b"]},
    "fixed": {"distribution": "constant", "value": True},
}
CHOICES = {name: {"distribution": "categorical", "values": [0, 0.3, 0.6, 0.8, 1]} for name in "xy"}


def search(spec, objective, count, seed=0):
    trials = []
    for number in range(count):
        point = suggest_point(spec, trials, 1000 * seed + number)
        if point is not None:
            value = objective(point)
            trials.append(
                SweepTrial(number, point, "failed" if value is None else "finished", value)
            )
    return trials


def bowl(point):
    return (point["x"] - 0.3) ** 2 + (point["y"] - 0.8) ** 2


@pytest.mark.parametrize(
    ("sampler", "count"), [("sweeps", 20), ("optuna/TPE", 40), ("optuna/GP", 16)]
)
def test_results_steer_the_search_so_that_it_beats_random_search(sampler, count):
    steered, blind = (
        [min(t.objective for t in search(spec, bowl, count, seed)) for seed in range(5)]
        for spec in (
            SweepSpec("bayes", "m", SQUARE, sampler=sampler),
            SweepSpec("random", "m", SQUARE),
        )
    )
    assert median(steered) < median(blind) / 2


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_a_point_depends_on_the_seed_and_on_the_results_that_it_may_see(sampler):
    spec = SweepSpec("bayes", "m", MIXED, parallel_sweeps=3, sampler=sampler)
    trials = search(
        replace(spec, sampler="optuna/TPE"), lambda p: p["rate"] if p["steps"] > 15 else None, 14
    )
    point = suggest_point(spec, trials, 7)

    unseen = [replace(trial, state="finished", objective=-9.0) for trial in trials[-2:]]
    assert suggest_point(spec, [*trials[:-2], *unseen], 7) == point
    seen = replace(trials[-3], state="finished", objective=-9.0)
    assert suggest_point(spec, [*trials[:-3], seen, *trials[-2:]], 7) != point

    assert type(point["rate"]) is float and 1e-5 <= point["rate"] <= 0.1
    assert type(point["steps"]) is int and point["width"] in range(8, 65, 8)
    assert point["depth"] in (None, 5, "a/b") and point["fixed"] is True


@pytest.mark.parametrize(
    ("method", "sampler", "space"),
    [
        ("grid", "sweeps", CHOICES),
        *[("random", "sweeps", space) for space in (SQUARE, CHOICES)],
        *[("bayes", sampler, space) for sampler in SAMPLERS for space in (SQUARE, CHOICES)],
    ],
)
def test_a_search_repeats_whatever_the_global_generators_hold(method, sampler, space):
    """Among few choices the engines repeat themselves, so the redraws are covered too."""
    spec, searches = SweepSpec(method, "m", space, sampler=sampler), []
    for seed in (1, 2):
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002
        searches.append(search(spec, bowl, 13))
        assert random.random() == random.Random(seed).random()
        assert np.random.random() == np.random.RandomState(seed).random()  # noqa: NPY002
    assert searches[0] == searches[1]


@pytest.mark.parametrize("sampler", ["sweeps", "optuna/TPE"])
def test_no_trial_is_spent_on_a_point_already_tried(sampler):
    trials = search(SweepSpec("bayes", "m", CHOICES, sampler=sampler), bowl, 18)
    assert len({tuple(trial.parameters.values()) for trial in trials}) == 18


def test_a_grid_visits_each_point_once():
    spec = SweepSpec("grid", "m", {key: MIXED[key] for key in ("depth", "fixed")})
    assert [t.parameters["depth"] for t in search(spec, lambda _: 1.0, 5)] == [None, 5, "a/b"]
