import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.preprocessing import StandardScaler

from frwo import FrwoWarning, SuperhumanClassifier, SuperhumanNetworkClassifier
from frwo.classifiers.base import TrainingRows
from frwo.classifiers.demonstrations import Demonstrations
from frwo.classifiers.inputs.raw_encoder import RawEncoder
from frwo.classifiers.superhuman import network, training
from frwo.classifiers.superhuman.encoding import Encoded
from frwo.classifiers.superhuman.linear import score_slope
from frwo.classifiers.superhuman.neural import loss_slope
from frwo.classifiers.superhuman.training import (
    History,
    TrainingProblem,
    bernoulli,
    uncentred_weights,
)
from frwo.core.arrays import distinct_rows
from frwo.core.errors import FrwoError
from frwo.core.reuse import Memo, reusing
from frwo.measures.catalog import DEFAULT_MEASURES
from frwo.measures.counts import confusion_counts, tally
from tests import oracles
from tests.reference import BASELINES

STEP = BASELINES["superhuman_step"]
SMALL_NETWORK = {"hidden_nodes": 16, "base_fit_epochs": 150, "base_fit_learning_rate": 1e-2}


@pytest.fixture(params=["cells of equal rows", "a cell for each row"])
def cells(request, monkeypatch):
    limit = 1 if request.param == "cells of equal rows" else np.inf
    monkeypatch.setattr(training, "_ROWS_WORTH_A_BINOMIAL", limit)


class Example:
    """Six demonstrations and, in place of random draws, fixed samples of every row."""

    def __init__(self, rows, measures):
        i, j = np.arange(len(rows.y)), np.arange(6)[:, None]
        self.masks = (i + j) % 11 < 5
        self.drawn = (37 * i + 11 * j) % 101 < 25 + 4 * np.minimum(rows.priors, 20)
        counts = confusion_counts(rows.y, rows.priors >= 3, rows.z, 2, self.masks)
        pool = TrainingRows(rows.x, rows.y, rows.z, [0, 1])
        demos = Demonstrations(self.masks, counts, rows.priors >= 3)
        self.problem = TrainingProblem(Encoded.of(None, rows.x), pool, demos, measures, None)
        first, cell = distinct_rows(rows.z, rows.y, rows.x)
        self.selected = tally(cell, len(first), self.masks & self.drawn)
        if len(self.problem.n_in_cell) == len(rows.y):
            self.selected = (self.masks & self.drawn)[:, np.argsort(cell, kind="stable")]


def fit(model, rows, **more):
    return model.fit(
        rows.x, rows.y, sensitive_features=rows.z, demonstrations=rows.priors >= 3, **more
    )


def test_one_step_matches_its_authors(train, cells):
    example = Example(train, STEP["features"])
    problem = example.problem
    losses = problem.demo_losses(example.selected)
    slopes = problem.evaluator.slopes(losses, 1e-3)
    weights = uncentred_weights(problem.evaluator.terms(losses, slopes).sum(axis=1))
    got = {
        "demo_losses": problem.evaluator.demo_losses,
        "sample_losses": losses,
        "alpha": slopes,
        "weights": weights,
        "subdom_sum": weights.sum(),
        "gradient_published": score_slope(problem, example.selected, weights, False) @ problem.x,
        "gradient_fixed": score_slope(problem, example.selected, weights, True) @ problem.x,
    }
    for name, value in got.items():
        np.testing.assert_allclose(value, STEP[name], rtol=0, atol=1e-8, err_msg=name)


@pytest.mark.parametrize("fixed", [False, True])
def test_the_whole_loop_matches_a_row_by_row_version(train, cells, fixed, monkeypatch):
    # Expected decisions replace the draws on both sides, so the two can be compared exactly.
    monkeypatch.setattr(
        TrainingProblem, "sample", lambda self, p, rng: self.n_in_demos * p[self.x_of_cell]
    )
    masks = Example(train, DEFAULT_MEASURES).masks
    options = {"fixed": fixed, "n_iterations": 6, "n_restarts": 1, "random_state": 0}
    with pytest.warns(FrwoWarning, match="base fit"):
        start = SuperhumanClassifier(**options).fit(train.x, train.y)
    model = fit(SuperhumanClassifier(**options), train, demonstration_rows=masks)

    theta, alpha = start.coef_, np.ones(5)
    demos = oracles.by_demonstration(train.y, 1.0 * (train.priors >= 3), train.z, masks)
    for _ in range(6):
        p = expit(train.x @ theta + start.intercept_)
        losses = oracles.by_demonstration(train.y, p, train.z, masks)
        weights = []
        for hinge in np.maximum(0, alpha * (losses - demos) + 1).sum(axis=1):
            weights.append(hinge - sum(weights) / len(masks))
        sums = np.array([p[rows] @ train.x[rows] for rows in masks])
        means = sums / masks.sum(axis=1, keepdims=True)
        centre = (means if fixed else sums / len(p)).mean(axis=0)
        theta, alpha = theta - 0.01 * (weights @ (means - centre)), oracles.alphas(losses, demos)
    assert model.coef_ == pytest.approx(theta, abs=1e-9)
    assert model.intercept_ == start.intercept_
    decided = expit(train.x @ theta + start.intercept_) >= train.y.mean()
    assert np.array_equal(model.predict(train.x), decided)


def test_each_restart_fits_the_encoder_on_the_half_that_its_base_model_sees(train):
    table = np.column_stack([train.x, np.arange(len(train.y))])
    model = SuperhumanClassifier(encoder=StandardScaler(), n_iterations=1, random_state=0)
    model.fit(table, train.y, demonstrations=train.priors >= 3)
    assert model.encoder_.n_samples_seen_ == len(train.y) // 2
    logits = model.encoder_.transform(table) @ model.coef_ + model.intercept_
    assert np.array_equal(model.predict(table), expit(logits) >= train.y.mean())


def test_draws_follow_each_rows_probability(train, cells):
    problem = Example(train, DEFAULT_MEASURES).problem
    p = np.random.default_rng(0).random(len(problem.x))
    drawn = problem.sample(p, np.random.default_rng(1))
    mean = problem.n_in_demos * p[problem.x_of_cell]
    variance = (mean * (1 - p[problem.x_of_cell])).sum()
    assert ((drawn - mean) ** 2).sum() == pytest.approx(variance, rel=0.2)
    assert abs((drawn - mean).sum()) < 4 * variance**0.5
    assert not problem.sample(0 * p, np.random.default_rng(1)).any()
    assert np.array_equal(problem.sample(p**0, np.random.default_rng(1)), problem.n_in_demos)


def test_a_draw_has_its_probability_even_between_two_steps_of_a_byte():
    p = np.array([0, 1e-4, 1 / 512, 1 / 256, 0.3, 128.5 / 256, 255 / 256, 0.9999, 1])
    n_times = 2_000_000
    counts = bernoulli(p, n_times, np.random.default_rng(0)).sum(axis=0)
    assert (abs(counts - n_times * p) <= 4 * np.sqrt(n_times * p * (1 - p))).all()


def test_each_demonstration_has_draws_of_its_own(train, cells):
    problem = Example(train, DEFAULT_MEASURES).problem
    drawn = problem.sample(np.full(len(problem.x), 0.5), np.random.default_rng(1))
    surplus = 2 * drawn.astype(int) - problem.n_in_demos
    in_both = (problem.n_in_demos[0].astype(int) * problem.n_in_demos[1]).sum()
    assert abs(surplus[0] @ surplus[1]) < 4 * in_both**0.5


def test_variants_share_an_encoding_only_of_the_same_table(train):
    table = pd.DataFrame({"priors": train.priors}).assign(town=np.where(train.priors > 1, "a", "b"))
    other = table.assign(town=np.where(train.priors > 2, "a", "b"))

    def fitted(X, fixed):
        model = SuperhumanClassifier(encoder=RawEncoder(), fixed=fixed, n_iterations=2)
        model.set_params(n_restarts=1, random_state=0)
        return model.fit(X, train.y, demonstrations=train.priors >= 3)

    with reusing(Memo()):
        first, twin, changed = fitted(table, False), fitted(table, True), fitted(other, True)
    assert twin.encoder_ is first.encoder_
    assert np.array_equal(twin.coef_, fitted(table, True).coef_)
    assert np.array_equal(changed.coef_, fitted(other, True).coef_)


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (SuperhumanClassifier, {}),
        (SuperhumanNetworkClassifier, {**SMALL_NETWORK, "learning_rate": 3e-4}),
    ],
)
def test_only_the_unfixed_variants_drift_towards_all_zeros(train, kind, options):
    published, fixed = (
        fit(kind(fixed=flag, n_restarts=1, random_state=0, **options), train).curve_[
            "positive_share"
        ]
        for flag in (False, True)
    )
    assert published[-1] < 0.02
    assert fixed.min() > 0.25


@pytest.mark.parametrize(
    ("n_matched", "stops"),
    [
        ([9] * 9 + [9, 8, 7, 6], True),
        ([9] * 8 + [9, 8, 7, 6], False),
        ([9] * 9 + [9, 8, 8, 7, 6], False),
    ],
)
def test_stops_after_three_falls_counted_from_iteration_eleven(n_matched, stops):
    history = History(None)
    history.n_matched = n_matched
    assert history.has_stalled is stops


def test_the_demonstration_stored_first_has_nothing_taken_off():
    weights = uncentred_weights(np.array([3.0, 6.0, 9.0]), np.array([2, 0, 1]))
    assert weights.tolist() == [3, 6 - 12 / 3, 9]


def test_keeps_the_restart_with_the_lowest_reported_subdominance(train):
    masks = Example(train, DEFAULT_MEASURES).masks
    model = SuperhumanClassifier(
        fixed=True, measures=["prp"], selection_measures=DEFAULT_MEASURES, random_state=1
    )
    decided = fit(model, train, demonstration_rows=masks).predict(train.x)
    ours, theirs = (
        oracles.by_demonstration(train.y, 1.0 * values, train.z, masks)
        for values in (decided, train.priors >= 3)
    )
    assert len(set(model.restart_objectives_)) == 3
    assert oracles.sum_abs(ours, theirs) == pytest.approx(model.restart_objectives_.min())


# torch calls the processor "cpu:0" too, so that name takes the path of a GPU.
@pytest.mark.parametrize("where", ["cpu", "cpu:0"])
@pytest.mark.parametrize("fixed", [False, True])
def test_the_network_matches_plain_torch_on_every_row(train, cells, fixed, where, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setattr("frwo.classifiers.superhuman.device.BLOCK_ROWS", 50)
    example, x = Example(train, DEFAULT_MEASURES), torch.tensor(train.x)
    nn = torch.nn
    plain = nn.Sequential(
        nn.Linear(7, 9), nn.ReLU(), nn.Linear(9, 4), nn.ReLU(), nn.Linear(4, 2), nn.Softmax(dim=1)
    ).double()
    for parameter, start in zip(
        plain.parameters(), network.random_start(7, 9, 0).parameters, strict=True
    ):
        parameter.data.copy_(torch.tensor(start))
    adam = torch.optim.Adam(plain.parameters(), lr=1e-2)

    def step(loss):
        adam.zero_grad()
        loss.backward()
        adam.step()

    for _ in range(25):
        step(nn.functional.cross_entropy(plain(x), torch.tensor(train.y)))
    ours = network.Network(
        network.base_fit(train.x, train.y, 9, 25, 1e-2, where, 0), example.problem.x, where
    )
    weights = np.array([2.0, -1.0, 0.5, 3.0, -0.25, 1.0])
    adam.param_groups[0]["lr"] = 1e-3
    for _ in range(3):
        p = plain(x)[:, 1]
        terms = torch.where(torch.tensor(example.drawn), p, 1 - p).log() if fixed else p
        step((torch.tensor(weights[:, None] * example.masks) * terms).sum() / 6)
        slope = loss_slope(example.problem, ours.chances(), example.selected, weights, fixed)
        ours.descend(slope, 1e-3)
    for got, expected in zip(ours.parameters(), plain.parameters(), strict=True):
        np.testing.assert_allclose(got, expected.detach().numpy(), rtol=0, atol=1e-10)


@pytest.mark.filterwarnings("ignore:There are no demonstrations")
@pytest.mark.parametrize("has_past", [False, True])
def test_a_network_that_diverges_says_so(train, has_past):
    model = SuperhumanNetworkClassifier(base_fit_epochs=5, base_fit_learning_rate=1e200)
    with pytest.raises(FrwoError, match="diverged"):
        model.fit(train.x, train.y, demonstrations=train.priors >= 3 if has_past else None)


def test_the_network_returns_its_last_best_iteration(train):
    model = SuperhumanNetworkClassifier(
        n_restarts=1, learning_rate=3e-4, random_state=0, **SMALL_NETWORK
    )
    curve = fit(model, train).curve_
    gamma = sum(curve[f"gamma_{name}"] for name in DEFAULT_MEASURES).round(9)
    best = np.flatnonzero(gamma == gamma.max())[-1]
    assert model.predict(train.x).mean() == pytest.approx(curve["positive_share"][best])


@pytest.mark.parametrize(("fraction", "rates"), [(1.1, [1, 10, 10]), (0.0, [1, 1, 1])])
def test_the_rate_is_boosted_after_one_step_until_gamma_is_high(
    train, fraction, rates, monkeypatch
):
    used, descend = [], network.Network.descend
    monkeypatch.setattr(network.Network, "descend", lambda *a: (used.append(a[2]), descend(*a))[1])
    options = {"n_iterations": 3, "n_restarts": 1, "base_fit_epochs": 0, "random_state": 0}
    fit(SuperhumanNetworkClassifier(lr_decay_gamma_frac=fraction, **options), train)
    assert used == pytest.approx([1e-5 * rate for rate in rates])


RUN = """
import frwo
from frwo.data.builtin import load_dataset

data = load_dataset("COMPAS")
X, y, z, past = data.features[:1500], data.y[:1500], data.z[:1500], data.logged_decisions[:1500]
model = frwo.SuperhumanNetworkClassifier(
    encoder=frwo.BaselineEncoder(), fixed=True, n_restarts=1, device="cpu", random_state=0
)
model.fit(X, y, sensitive_features=z, demonstrations=past)
print(model.restart_objectives_[0], *model.predict_proba(X)[:, 1])
"""


@pytest.mark.slow
def test_a_network_is_the_same_on_a_processor_with_other_instructions():
    if pytest.importorskip("torch").backends.cpu.get_cpu_capability() not in ("AVX2", "AVX512"):
        pytest.skip("this processor has no AVX2")

    def run(kernels):
        environment = os.environ | {"OPENBLAS_CORETYPE": kernels, "OMP_NUM_THREADS": "1"}
        printed = subprocess.check_output([sys.executable, "-c", RUN], env=environment)
        subdominance, *chances = map(float, printed.split())
        return subdominance, chances

    plain, vectorised = run("Nehalem"), run("Haswell")
    assert plain[0] == pytest.approx(vectorised[0], abs=1e-9)
    assert plain[1] == pytest.approx(vectorised[1], abs=1e-6)


def test_a_gpu_repeats_itself_and_is_close_to_the_cpu(train):
    if not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("there is no CUDA GPU")
    first, second, cpu = (
        network.base_fit(train.x, train.y, 16, 30, 1e-2, device, 0).parameters[0]
        for device in ("cuda", "cuda", "cpu")
    )
    assert np.array_equal(first, second)
    np.testing.assert_allclose(first, cpu, atol=1e-8)
