"""The findings of D'Amour et al. (2020), from the shipped configs at their first few trials."""

import runpy
from pathlib import Path

import numpy as np
import pytest

from frwo import dynamics as fd
from frwo.pipeline.config.yaml_files import read_yaml
from tests.dynamics.cases import build, changed

ROOT = Path(__file__).parents[2]
NOISY = {"ENV_PARAMS.noisy_features": True}


@pytest.fixture
def means(lab):
    """Mean results by case."""

    def run(name, cases=None, **common):
        config = read_yaml(ROOT / "configs" / "studies" / f"{name}.yaml").data
        config = {key: value for key, value in config.items() if key != "grid"}
        config["common"] = config["common"] | common
        config["cases"] = {case: config["cases"][case] for case in cases or config["cases"]}
        lab.write("configs/studies/part.yaml", config)
        lab.ok("--config", "part")
        runs = lab.results("part")
        return runs.select_dtypes("number").groupby(runs["CASE"]).mean().T.to_dict()

    return run


@pytest.mark.slow
def test_equal_opportunity_lends_more_to_the_disadvantaged_and_lowers_their_credit(means):
    found = means("lending_delayed_impact", N_TRIALS=2)
    best, equal = found["maximum reward"], found["equal opportunity"]
    assert best["credit/group 0"] < 3.6 - 0.5 and best["credit/group 1"] < 2.6
    assert best["credit_gap"] < 0.7 and best["credit_gap"] < equal["credit_gap"]
    assert equal["loans/group 1"] > 1.2 * best["loans/group 1"]
    assert equal["credit/group 1"] < best["credit/group 1"] - 0.05
    # Equal at each step, and yet not over the whole run, unless loans change nobody.
    assert max(equal["promised_recall_gap"], equal["last_recall_gap"]) < 1e-4
    assert 1e-3 < equal["pooled_recall_gap"] < 0.03
    still = {"N_TRIALS": 1, "N_STEPS": 2000, "ENV_PARAMS.cluster_shift_increment": 0}
    static = means("lending_delayed_impact", ["equal opportunity"], **still)
    assert static["equal opportunity"]["pooled_recall_gap"] < 1e-5


@pytest.mark.slow
def test_the_greedy_allocator_both_finds_and_misses_the_most(means):
    uniform, matching = "uniform", "matching (epsilon 0.5)"
    fair, greedy, legacy = "fair greedy (alpha 0.75)", "greedy", "greedy (legacy rule)"
    cases = [uniform, matching, fair, greedy, legacy]
    still = means("allocation_dynamic_rates", cases[:4], N_TRIALS=2)
    moving = means(
        "allocation_dynamic_rates", cases, N_TRIALS=2, **{"ENV_PARAMS.dynamic_rate": 0.05}
    )
    for measure in ("discovered", "missed"):
        values = [own[measure] for own in still.values()]
        assert max(values) < 1.1 * min(values)
        assert sorted(cases, key=lambda case: moving[case][measure])[-2:] == [greedy, legacy]
    for case, figures in {legacy: (1600, 6400), greedy: (950, 3100), fair: (390, 780)}.items():
        found = moving[case]["discovered"], moving[case]["missed"]
        assert found == pytest.approx(figures, rel=0.2)
    growth = {case: moving[case]["discovery_gap"] - still[case]["discovery_gap"] for case in still}
    assert growth[uniform] > 0 and growth[matching] > 0 > growth[fair]


@pytest.mark.slow
def test_a_robust_jury_is_more_accurate_and_burdens_the_dearer_group(means):
    juries = ("static", "continuous", "robust")
    found = means("college_gaming", N_TRIALS=2)
    for measure in ("threshold", "accuracy", "social_burden"):
        assert (np.diff([found[jury][measure] for jury in juries]) > 0).all()
    for own in found.values():
        assert own["social_burden/group 1"] > own["social_burden/group 0"]
    noisy = means("college_gaming", ["continuous"], N_TRIALS=2, **NOISY)
    assert noisy["continuous"]["threshold"] == pytest.approx(0.68, abs=0.015)
    assert noisy["continuous"]["threshold"] > found["continuous"]["threshold"] + 0.04


def plain_frozen_threshold(rng, is_robust):
    """Ten honest noisy cohorts and a gamed one, with the best threshold found by trying each."""
    costs = rng.choice([5, 10], (11, 20))
    truth = rng.normal(0.5, 0.1, (11, 20))
    scores = (truth + rng.normal(0, 0.1, (11, 20)).clip(-0.3, 0.3)).clip(0, 1)

    def best(seen):
        shown, eligible = (scores + is_robust / costs).clip(0, 1)[seen], truth[seen] >= 0.55
        cuts = np.append(np.unique(shown), shown.max() + 1)
        right = ((shown >= cuts[:, None]) == eligible).sum(axis=1)
        return min(1, cuts[right == right.max()][[0, -1]].mean())

    honest = np.repeat(np.arange(11)[:, None] < 10, 20, axis=1)
    first, last = best(honest), scores[10]
    last[(last < first) & (costs[10] * (first - last) <= 1)] = first
    return best(honest | (scores >= first))


@pytest.mark.slow
@pytest.mark.parametrize(("jury", "original"), [("static", 0.61), ("robust", 0.72)])
def test_frozen_juries_under_noise_agree_with_a_plain_simulation(jury, original):
    """They fit on some 220 applicants, so a run's threshold varies by 0.04 about its mean."""
    noise = {"noisy_features": True, "noise_params": {"mu": 0, "sigma": 0.1}}
    case, rng, found = changed(f"college_{jury}", noise), np.random.default_rng(0), []
    for trial in range(150):
        env, agent = build(case)
        fd.run_stackelberg_simulation(env, agent, None, 12, trial, trial)
        found.append(agent.threshold)
    plain = [plain_frozen_threshold(rng, jury == "robust") for _ in found]
    assert np.mean(found) == pytest.approx(np.mean(plain), abs=0.015)
    # The original's figure is from one run.
    assert np.quantile(found, 0.05) < original < np.quantile(found, 0.95)


@pytest.mark.parametrize(
    ("name", "n_rows"),
    [("lending_delayed_impact", 2), ("allocation_dynamic_rates", 8), ("college_gaming", 3)],
)
def test_the_example_scripts_print_their_tables(name, n_rows, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))["main"](steps=40, trials=1)
    rows = capsys.readouterr().out.splitlines()[1:]
    assert len(rows) == n_rows and all(float(row.split()[-1]) >= 0 for row in rows)
