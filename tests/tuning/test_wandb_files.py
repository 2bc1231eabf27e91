"""Sweep files as W&B accepts them, and `frwo-tune --set`."""

import warnings
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import frwo
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.mirror import privacy
from frwo.pipeline.storage.records import SweepTrial
from frwo.pipeline.storage.store import Store
from frwo.techniques.search.sweep_files import SAMPLERS, SweepSpec
from frwo.tuning.engines import suggest_point
from frwo.tuning.sweep import wanted_sweeps
from tests.lab import InlinePool, pausing_after, sets
from tests.loans import loans
from tests.tuning.test_engines import SQUARE, search
from tests.tuning.test_tune import CUT, METRIC, PROPOSAL, keep, outcome, sweep, tune

FIXED, C = "Superhuman Fairness Fixed", "FAIR_LOGLOSS_DP_C"


@pytest.fixture
def lab(make_lab):
    lab = make_lab(ALGORITHMS=["Probe"], EXPERT_ALGOS=["Dummy"])
    lab.add_probe()
    sweep(lab, "probe", CUT, method="random", run_cap=4)
    return lab


def spec_of(lab, parameters, name="Probe", **options):
    sweep(lab, name.lower().replace(" ", "_"), parameters, **{"method": "random"} | options)
    (found,) = wanted_sweeps(Project(lab.root), [name], [])
    return found.spec


def draws(spec, count=300):
    return [next(iter(suggest_point(spec, [], seed).values())) for seed in range(count)]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameter", "law"),
    [
        ({"distribution": "normal", "mu": 0.5, "sigma": 0.1}, stats.norm(0.5, 0.1)),
        ({"distribution": "normal"}, stats.norm()),
        ({"distribution": "log_normal", "mu": -1, "sigma": 2}, stats.lognorm(2, scale=np.exp(-1))),
        ({"distribution": "beta", "a": 2, "b": 5}, stats.beta(2, 5)),
        ({"distribution": "inv_log_uniform_values", "min": 1, "max": 9}, stats.loguniform(1, 9)),
        (
            {"distribution": "inv_log_uniform", "min": 0, "max": 3},
            stats.loguniform(np.exp(-3), 1),
        ),
    ],
)
def test_draws_follow_the_distribution_and_wandb_accepts_the_mirrored_sweep(lab, parameter, law):
    spec = spec_of(lab, {"PROBE_CUT": parameter})
    assert stats.kstest(draws(spec), law.cdf).pvalue > 0.01
    with warnings.catch_warnings(action="ignore"):
        import sweeps

        sweeps.SweepConfig(spec.as_wandb())


def test_a_distribution_is_cut_to_what_its_setting_can_take(lab):
    with pytest.warns(frwo.FrwoWarning, match="cannot take 31% of this normal"):
        spec = spec_of(lab, {C: {"distribution": "normal", "mu": 1, "sigma": 2}}, "Fair LogLoss DP")
    assert stats.kstest(draws(spec), stats.truncnorm(-0.5, np.inf, 1, 2).cdf).pvalue > 0.01


def test_a_stepped_normal_gives_whole_multiples_as_often_as_rounding_would(lab):
    iterations = {"distribution": "q_normal", "mu": 50, "sigma": 10, "q": 10}
    counts = Counter(draws(spec_of(lab, {"SH_FIXED_ITERS": iterations}, FIXED)))
    assert all(type(value) is int and value % 10 == 0 for value in counts)
    assert (
        stats.binomtest(counts[50], 300, stats.norm.cdf(0.5) - stats.norm.cdf(-0.5)).pvalue > 0.01
    )


def test_listed_values_are_drawn_by_their_probabilities_and_an_impossible_one_never(lab):
    listed = {"values": [0.1, 0.2, 0.3, 0.4], "probabilities": [0.7, 0, 0.1, 0.2]}
    spec = spec_of(lab, {"PROBE_CUT": listed})
    counts = Counter(draws(spec))
    assert stats.chisquare([counts[0.1], counts[0.3], counts[0.4]], [210, 30, 60]).pvalue > 0.01
    assert spec.total_trials() == 3


@pytest.mark.slow
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_every_engine_is_steered_through_uneven_distributions_and_repeats(lab, sampler):
    parameters = {
        "PROBE_CUT": {"distribution": "normal"},
        "PROBE_FAILS_ABOVE": {"values": [7, 8], "probabilities": [0.9, 0.1]},
    }
    spec = spec_of(lab, parameters, method="bayes", sampler=sampler)

    def towards(best):
        trials = search(spec, lambda point: abs(point["PROBE_CUT"] - best), 18)
        return [trial.parameters["PROBE_CUT"] for trial in trials]

    low, high = towards(-1), towards(1)
    assert np.median(low[12:]) < 0 < np.median(high[12:]) and towards(1) == high


def test_a_grid_takes_ranges_of_whole_numbers_and_of_steps(lab):
    stepped = {"distribution": "q_uniform", "min": 1, "max": 1.5, "q": 0.5}
    parameters = {"PROBE_CUT": {"min": -1, "max": 1}, "PROBE_FAILS_ABOVE": stepped}
    lab.write("configs/sweeps/probe.yaml", {"method": "grid", "parameters": parameters})
    tune(lab)
    tried = frwo.load_sweeps(lab.root)[list(parameters)].to_numpy().tolist()
    assert tried == [[cut, limit] for cut in (-1, 0, 1) for limit in (1, 1.5)]
    cut_short = spec_of(lab, {"PROBE_CUT": {"min": 1, "max": 10**12}}, method="grid")
    assert (
        "never tries PROBE_CUT = 7, 8, 9, 10, 11 and 999,999,999,989 more" in cut_short.left_out()
    )


@pytest.mark.slow
def test_a_sweep_stops_at_its_target_after_the_same_trials_on_any_workers(lab):
    sweep(lab, "probe", CUT, method="random", run_cap=12)
    tune(lab)
    whole = frwo.load_sweeps(lab.root)
    target = whole["objective"][:6].min()
    first = int(whole["objective"][:6].idxmin())
    sweep(lab, "probe", CUT, method="random", run_cap=12, metric=METRIC | {"target": float(target)})
    assert f"trial {first} reached its target" in tune(lab).out
    lab.run("--fresh", "--jobs", "2", command="frwo-tune")
    for _, trials in list(frwo.load_sweeps(lab.root).groupby("SESSION_ID", sort=False))[1:]:
        assert trials["objective"].tolist() == whole["objective"][: first + 2].tolist()
    assert frwo.list_sessions(lab.root)["state"].tolist() == ["finished"] * 3


def test_the_count_at_a_target_does_not_depend_on_which_trial_ends_first():
    spec = SweepSpec("random", "m", SQUARE, parallel_sweeps=3, target=0.5)
    running, good = (
        SweepTrial(0, {"x": 0, "y": 0}),
        SweepTrial(1, {"x": 1, "y": 1}, "finished", 0),
    )
    assert spec.total_trials([running, good]) == 4
    assert spec.total_trials([SweepTrial(0, running.parameters, "finished", 0.5), good]) == 3


def test_keys_for_wandbs_agents_may_stay_and_early_termination_is_explained(lab):
    extras = {"controller": {"type": "local"}, "metric": METRIC | {"impute": "best"}}
    sweep(lab, "probe", CUT, run_cap=2, early_terminate={"type": "hyperband"}, **extras)
    warned = tune(lab).err
    assert "early_terminate has no effect" in warned and "run_cap" in warned


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        (
            {"model": {"parameters": {"SH_FIXED_ITERS": {"value": 1}}}},
            {},
            "Write SH_FIXED_ITERS dir",
        ),
        ({"SH_FIXED_ITERS": {"values": [1, 2], "probabilities": [1]}}, {}, "each of the 2 values"),
        ({"SH_FIXED_ITERS": {"values": [1, 2], "probabilities": [1, 1]}}, {}, "add up to 2"),
        ({"SH_FIXED_ITERS": {"distribution": "normal", "mu": 9}}, {}, "distribution: q_normal"),
        ({"SH_FIXED_LAMDA": {"distribution": "normal", "mu": -9}}, {}, "greater than"),
        ({"SH_FIXED_LAMDA": {"distribution": "normal", "sigma": 0}}, {}, "sigma"),
        ({"SH_FIXED_LAMDA": {"distribution": "log_normal", "mu": 900}}, {}, "no finite values"),
        ({"SH_FIXED_LAMDA": {"distribution": "beta"}}, {"method": "grid"}, "method: random"),
        (
            {"SH_FIXED_ITERS": {"min": 1, "max": 3}},
            {"metric": METRIC | {"target": "low"}},
            "target",
        ),
    ],
)
def test_what_cannot_be_searched_is_refused_with_the_fix(lab, parameters, options, message):
    sweep(lab, "superhuman_fairness_fixed", parameters, **options)
    error = lab.refused("--algorithm", FIXED, command="frwo-tune")
    assert "superhuman_fairness_fixed.yaml, line " in error and message in error


def test_overrides_tune_as_an_edited_base_would_and_outlast_a_pause(lab, make_lab):
    edited = make_lab(ALGORITHMS=["Probe"], EXPERT_ALGOS=["Dummy"], N_TRIALS=3)
    edited.add_probe()
    sweep(edited, "probe", CUT, method="random", run_cap=4)
    tune(edited)
    assert "paused" in tune(lab, *sets(N_TRIALS=3), pool=pausing_after(1)).out
    assert "it ran with N_TRIALS=3" in lab.ok(command="frwo-tune-resume", pool=InlinePool).out
    ours, theirs = (frwo.load_sweeps(each.root)["objective"].tolist() for each in (lab, edited))
    assert ours == theirs and len(lab.fits()) == 12
    assert read_yaml(lab.root / PROPOSAL).data["COMPAS"]["Probe"]["overrides"] == {"N_TRIALS": 3}
    lab.ok("--config", "tuning", command="frwo-report")
    assert "it ran with N_TRIALS=3" in next(lab.root.rglob("tuning.html")).read_text("utf-8")


def test_a_winner_under_overrides_is_questioned_by_every_run_that_lacks_them(lab):
    tune(lab, *sets(RANDOM_SEED=7))
    keep(lab)
    warned = lab.ok("--dry-run").err
    assert "were found with RANDOM_SEED=7" in warned and "test figures may be too good" in warned
    assert not lab.ok("--dry-run", *sets(RANDOM_SEED=7)).err
    lab.edit_base(RANDOM_SEED=7)
    assert not lab.ok("--dry-run").err
    lab.edit_base(N_TRIALS=1)
    assert "other data or settings" in lab.ok("--dry-run").err


def test_overrides_that_cannot_change_a_winner_leave_no_mark(lab):
    tune(lab)
    plain = outcome(lab)[1]
    tune(lab, *sets(N_TRIALS=2, SH_ITERS=9, SELECTED_DATASETS=["COMPAS"]))
    assert outcome(lab)[1] == plain


def test_a_table_that_overrides_describe_keeps_every_sweep_of_that_call_private(lab):
    lab.write("loans.csv", loans().to_csv(index=False))
    table = {"PATH": "loans.csv", "LABEL": "repaid", "POSITIVE": "yes", "GROUP": "sex"}
    tune(lab, "--dataset", "COMPAS", *sets(datasets={"Loans": table}))
    with Store(Project(lab.root).store_file) as store:
        (session,) = store.sessions()
    assert "repaid" in str(session) and "repaid" not in str(privacy.reduce_session(session))
    assert privacy.private_configs(session) == {"probe-COMPAS"}


def test_bad_overrides_are_refused_before_any_work(lab):
    assert "Did you mean 'N_TRIALS'" in lab.refused(*sets(N_TRAILS=1), command="frwo-tune")
    assert "--set: N_TRIALS" in lab.refused(*sets(N_TRIALS=0), command="frwo-tune")
    assert "searches PROBE_CUT" in lab.refused(*sets(PROBE_CUT=0.5), command="frwo-tune")
    with pytest.raises(frwo.InputError, match="overrides: unknown setting"):
        frwo.tune(root=lab.root, overrides={"N_TRAILS": 1})
