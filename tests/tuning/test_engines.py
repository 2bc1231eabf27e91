import random
import warnings
from dataclasses import replace
from statistics import median

import numpy as np
import pytest

from frwo.pipeline.storage.records import SweepTrial
from frwo.techniques.search.space import nearest_value
from frwo.techniques.search.sweep_files import SAMPLERS, SweepSpec
from frwo.tuning import engines
from frwo.tuning.engines import suggest_point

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


@pytest.mark.slow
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


def stepped(kind, low, high, q):
    return {"distribution": kind, "min": low, "max": high, "q": q}


@pytest.mark.parametrize(
    ("method", "sampler"), [("random", "sweeps"), *[("bayes", sampler) for sampler in SAMPLERS]]
)
@pytest.mark.parametrize(
    ("parameter", "values"),
    [
        (stepped("q_uniform", 10.0, 130.0, 50.0), [50, 100]),
        (stepped("q_uniform", -0.34, 0.3, 0.1), [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3]),
        (stepped("q_log_uniform_values", 1e-9, 4.9, 1.0), [1, 2, 3, 4]),
        ({"distribution": "int_uniform", "min": -1, "max": 2}, [-1, 0, 1, 2]),
    ],
)
def test_a_small_space_is_tried_once_through_and_never_left(method, sampler, parameter, values):
    spec = SweepSpec(method, "m", {"x": parameter}, sampler=sampler)
    trials = search(spec, lambda point: point["x"], len(values) + 1)
    assert sorted(trial.parameters["x"] for trial in trials) == values
    assert spec.total_trials() == spec.total_trials(trials) == len(values)


def test_a_narrow_range_still_gives_distinct_values_inside_it():
    narrow = {"distribution": "uniform", "min": 0.9999991, "max": 0.9999999}
    trials = search(SweepSpec("random", "m", {"x": narrow}), lambda _: 1.0, 20)
    values = {trial.parameters["x"] for trial in trials}
    assert len(values) == 20 and min(values) > 0.9999991 and max(values) < 0.9999999


def test_a_whole_number_that_an_engine_puts_past_a_bound_is_brought_back():
    assert [nearest_value(value, MIXED["steps"]) for value in (4, np.int64(61))] == [5, 60]


def test_stored_trials_that_repeat_or_stray_do_not_use_up_the_space():
    spec = SweepSpec("random", "m", {"x": stepped("q_uniform", 10.0, 130.0, 50.0)})
    stored = [SweepTrial(n, {"x": x}, "finished", 1.0) for n, x in enumerate([0, 50, 50, 150])]
    assert spec.total_trials(stored) == 5 and suggest_point(spec, stored, 0) == {"x": 100}


def test_a_grid_has_the_order_of_wandbs_own():
    space = {"y": CHOICES["y"], "fixed": MIXED["fixed"], "depth": MIXED["depth"]}
    spec, trials = SweepSpec("grid", "m", space), []
    for number in range(15):
        with warnings.catch_warnings(action="ignore"):
            theirs = engines._ask(spec, trials, 0)
        assert suggest_point(spec, trials, 0) == theirs
        trials.append(SweepTrial(number, theirs, "finished", 1.0))


def test_a_huge_grid_is_not_built():
    space = {name: {"distribution": "categorical", "values": list(range(100))} for name in "abcdef"}
    trials = search(SweepSpec("grid", "m", space), lambda _: 1.0, 3)
    assert [trial.parameters["f"] for trial in trials] == [0, 1, 2]
