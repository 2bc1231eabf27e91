"""Against performativeGYM's own trajectories, and against the closed forms."""

import json
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

from frwo import performative as pp
from frwo.performative.credit_data import FEATURES, load_credit

REFERENCE = json.loads((Path(__file__).parents[1] / "reference/performative.json").read_text())


def cases(part, credit=False):
    chosen = [case for case in REFERENCE[part] if (case["scenario"] == "credit") == credit]
    names = [f"{case['scenario']}-{case.get('optimizer', '')}" for case in chosen]
    return pytest.mark.parametrize("case", chosen, ids=names)


def build(case, **changes):
    given = {key: case[key] for key in ("theta0", "domain", "noise") if key in case}
    return getattr(pp, case["scenario"])(**case["params"] | given | changes)


def play(scenario, case, rounds=None):
    rounds, options = rounds or case["iterations"], case.get("options", {})
    return pp.simulate(scenario, case["optimizer"], rounds=rounds, lr=case["lr"], **options)


@cases("analytic")
def test_known_points(case):
    row = (5,) if case["scenario"] == "pricing" else ()
    scenario = build(case, noise=np.zeros((2, *row)))
    for name in ("stable", "optimum"):
        point = getattr(scenario, name)
        assert point == approx(np.atleast_1d(case[name]), abs=1e-9)
        assert scenario.performative_risk(point) == approx(case[f"risk_at_{name}"], abs=2e-6)


@cases("replay_cases")
def test_replayed_trajectories(case):
    run = play(build(case), case)
    for name, row in (("theta_after_1", 1), ("theta_after_5", 5), ("final_theta", -1)):
        assert run.thetas[row] == approx(case[name], abs=case["atol"])
    assert run.phis[-1] == approx(case.get("final_phi", case["final_theta"]), abs=case["atol"])
    assert run.risks[-1] == approx(case["final_performative_risk"], abs=case["atol"])


@cases("original_runs")
def test_the_originals_default_runs(case):
    if case["scenario"] == "pricing":
        given = REFERENCE["pricing_inputs"]
        scenario = build(
            case, mu=given["mu"], theta0=given["theta0"], noise=[given["noise_mean_n1000"]]
        )
    else:
        noise = case["noise_mean"] + np.array([-1, 1]) * case["noise_variance"] ** 0.5
        if case["scenario"] == "mixture":  # The original's is one Gaussian.
            case = case | {"scenario": "linear", "params": {"a0": 0.25, "a1": 0.35, "std": 0.625}}
        scenario = build(case, noise=noise)
    run = play(scenario, case)
    assert run.thetas[-1] == approx(case["final_theta"], abs=case["atol"])
    assert run.risks[-1] == approx(case["final_performative_risk"], abs=case["atol"])


@pytest.mark.slow
@cases("convergence_cases")
def test_each_optimizer_ends_where_the_theory_says(case):
    noise = np.array([-1.0, 1.0, -1.0, 1.0])
    if case["scenario"] == "pricing":
        noise = np.tile(noise[:, None], 5)
    # Most runs are at rest long before the reference's 600 rounds, and the verdict confirms it.
    slow = {"RRM": 8, "RegRRM": 200, "RGD": 130}.get(case["optimizer"], 80)
    rounds = {"mixture": 3 * slow, "cosine": 120}.get(case["scenario"], slow)
    if case["lr"] < 0.05:
        rounds *= 2
    run = play(build(case, noise=noise), case, rounds)
    if case["target"] == "two-cycle":
        assert np.array(sorted(run.thetas[-2:].tolist())) == approx(
            np.array(sorted(case["expected"]))
        )
        assert str(run.verdict) == "cycling (period 2)"
    else:
        assert run.thetas[-1] == approx(case["expected"], abs=case["atol"])
        assert run.phis[-1] == approx(case.get("expected_phi", case["expected"]), abs=case["atol"])
        assert run.verdict.kind == "converged"


def test_reinforce_finds_the_best_prices_once_it_has_seen_every_direction():
    noise = np.concatenate([np.eye(5), -np.eye(5)]) * 5**0.5
    scenario = pp.pricing(d=5, noise=noise)
    run = pp.simulate(scenario, "PerfGDReinforce", H=10, whole_history=True, jitter=0.1)
    assert run.thetas[-1] == approx(scenario.optimum, abs=1e-6)


@pytest.fixture(scope="module")
def borrowers(outside_data):
    return load_credit(outside_data("credit/credit_data.zip"))


@cases("original_runs", credit=True)
def test_the_originals_credit_runs(case, borrowers):
    moving = [*FEATURES, "intercept"]
    scenario = pp.credit(borrowers, model="logistic", mutable=moving, theta0=case["theta0"])
    run = play(scenario, case)
    assert run.thetas[-1] == approx(case["final_theta"], abs=case["atol"])
    assert run.phis[-1] == approx(case.get("final_phi", case["final_theta"]), abs=case["atol"])
    assert run.risks[0] == approx(case["initial_performative_risk"], abs=case["atol"])
    for name in ("performative_risk", "decoupled_risk", "accuracy"):
        if f"final_{name}" in case:
            assert run.history[name].iloc[-1] == approx(case[f"final_{name}"], abs=case["atol"])


def rates(run, stage):
    overall, groups = run.overall.loc[stage], run.groups.xs(stage)
    return {
        "loss": overall["loss"],
        "accuracy": overall["accuracy"],
        "dp_gap": overall["acceptance_gap"],
        "eo_gap": overall["tpr_gap"],
        **dict(zip(["accept_young", "accept_older"], groups["acceptance"], strict=True)),
        **{
            f"accept_given_repaid_{n}": v
            for n, v in zip(["young", "older"], groups["tpr"], strict=True)
        },
    }


@pytest.mark.slow
@pytest.mark.parametrize(("number", "on_torch"), [(0, False), (1, False), (2, False), (2, True)])
def test_fairness_on_perdomos_rows(number, on_torch, borrowers):
    case = REFERENCE["credit_fairness"]["cases"][number]
    run = pp.simulate_strategic(
        **pp.perdomo_preset(borrowers),
        estimator=pp.OptimizedClassifier("RRM") if on_torch else None,
        epsilon={"age<40": case["epsilon_young"], "age>=40": case["epsilon_older"]},
        rounds=case["rounds"] + 1,
    )
    static = REFERENCE["credit_fairness"]
    assert run.thetas[0] == approx(static["static_theta"], abs=1e-4)
    assert run.thetas[-2] == approx(case["final_theta"], abs=1e-4)
    assert run.steps[:3] == approx(case["step_norms_first3"], abs=1e-4)
    assert rates(run, (0, "static")) == approx(static["static"], abs=1e-3)
    assert rates(run, (1, "deployed")) == approx(case["first_deployment"], abs=1e-3)
    assert rates(run, (case["rounds"] + 1, "deployed")) == approx(case["final"], abs=1e-3)
    assert (run.verdict.kind == "converged") == (case["last_step_norm"] < 1e-5)
