import html
import re
import signal
from concurrent.futures import Future
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import frwo
from frwo.data.builtin import load_dataset
from frwo.data.splits import split_rows
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.execution.execute import WorkerLostError
from frwo.studies.imitation import plan, trial
from frwo.tuning.sweep import wanted_sweeps
from tests.lab import FRWO, InlinePool, Lab, sets, wait_until

METRIC = {"name": "sum_abs_subdominance_val", "goal": "minimize"}
CUT = {"PROBE_CUT": {"min": 0.2, "max": 0.8}}
PROPOSAL = "configs/tuned_hyperparameters.yaml.new"
SETTINGS = {"ALGORITHMS": ["Probe", "Fair LogLoss DP", "Post Proc DP"], "EXPERT_ALGOS": ["Dummy"]}


def sweep(lab, stem, parameters, **options):
    content = {"method": "bayes", "metric": METRIC, "run_cap": 6, "parameters": parameters}
    lab.write(f"configs/sweeps/{stem}.yaml", content | options)


def set_up(lab):
    lab.add_probe()
    sweep(lab, "probe", CUT)
    penalty = {"distribution": "log_uniform_values", "min": 1e-4, "max": 1}
    sweep(lab, "fair_logloss_dp", {"FAIR_LOGLOSS_DP_C": penalty}, sampler="optuna/TPE")
    return lab


def tune(lab, *arguments, **options):
    return lab.ok(*arguments, command="frwo-tune", **options)


def outcome(lab):
    trials = frwo.load_sweeps(lab.root).drop(columns="SESSION_ID")
    return trials.to_csv(index=False), (lab.root / PROPOSAL).read_text()


def keep(lab):
    (lab.root / PROPOSAL).replace(lab.root / PROPOSAL.removesuffix(".new"))


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    lab = set_up(Lab(tmp_path_factory.mktemp("unbroken"), **SETTINGS))
    tune(lab)
    lab.close()
    return outcome(lab)


@pytest.fixture
def lab(make_lab):
    return set_up(make_lab(**SETTINGS))


def held(lab, *arguments, command="frwo-tune"):
    after = len(lab.fits()) + 3
    lab.hold_after(after)
    process = lab.start(*arguments, command=command)
    wait_until(lambda: len(lab.fits()) > after or process.poll() is not None)
    return process


def test_the_winner_is_the_lowest_mean_and_main_then_uses_it(lab):
    assert "frwo-tune --dataset COMPAS" in lab.refused()
    assert f"mv {PROPOSAL} configs/tuned_hyperparameters.yaml" in tune(lab).out
    assert not list((lab.root / ".tuning_state").glob("*.json"))
    with pytest.raises(frwo.InputError, match="No stored session"):
        frwo.load_results(None, root=lab.root)
    keep(lab)
    assert "8 stored" not in (ran := lab.ok()).out and "4 stored" in ran.out and not ran.err

    trials = frwo.load_sweeps(lab.root).query("ALGORITHM == 'Probe'")
    best, runs = (
        trials.loc[trials["objective"].idxmin()],
        lab.results().query("ALGORITHM == 'Probe'"),
    )
    assert len(trials) == 6 and set(runs["PROBE_CUT"]) == {best["PROBE_CUT"]}
    assert runs[METRIC["name"]].mean() == pytest.approx(best["objective"])

    lab.edit_base(SH_ITERS=9, PERF_MEAS_OBJECTIVE_NAMES=["Acc"])
    assert not lab.ok("--dry-run").err
    lab.edit_base(FAIR_LOGLOSS_DP_RANDOM_INIT=False)
    assert "values of Fair LogLoss DP for COMPAS were found with other" in lab.ok("--dry-run").err


class FiveWorkers(InlinePool):
    def workers(self):
        return list("abcde")


def test_trials_that_end_out_of_order_change_nothing(lab, unbroken, monkeypatch):
    def latest_job_ends_first(running, *_):
        return SimpleNamespace(done=list(running)[-1:])

    monkeypatch.setattr("frwo.pipeline.execution.dispatch.wait", latest_job_ends_first)
    out = tune(lab, pool=FiveWorkers).out
    lines = [line for line in out.splitlines() if ", trial " in line]
    order = [
        [line.split("trial ")[1] for line in lines if line.startswith(s)] for s in ("probe", "fair")
    ]
    assert any(own != sorted(own) for own in order)
    assert outcome(lab) == unbroken


@pytest.mark.slow
def test_a_pause_ctrl_c_and_a_hard_kill_change_nothing(lab, unbroken):
    process = held(lab, "--jobs", "2")
    assert "another frwo-tune" in tune(lab).err
    lab.ok(command="frwo-tune-pause")
    lab.release()
    assert "Tuning is paused" in lab.finish(process).out
    assert "running" not in set(frwo.load_sweeps(lab.root)["state"])
    assert "is paused, and is left so" in tune(lab).err and not (lab.root / PROPOSAL).exists()

    sweep(lab, "probe", {"PROBE_CUT": {"values": [0, 1]}})
    lab.hold_after(len(lab.fits()))
    process = lab.start("--jobs", "1", command="frwo-tune-resume")
    wait_until(lambda: len(lab.fits()) > int((lab.root / "hold").read_text()))
    process.send_signal(signal.SIGINT)
    lab.finish(process, status=130)

    sweep(lab, "probe", CUT)
    process = held(lab, "--jobs", "2")
    process.kill()
    process.wait()
    lab.release()
    assert not tune(lab).err
    assert outcome(lab) == unbroken


def interrupted(lab):
    class Interrupting(InlinePool):
        def submit(self, worker, task):
            if len(lab.fits()) >= 3:
                raise KeyboardInterrupt
            return super().submit(worker, task)

    assert lab.call(command="frwo-tune", pool=Interrupting).status == 130


def test_an_interrupted_sweep_whose_file_changed_starts_over(lab):
    interrupted(lab)
    sweep(lab, "probe", {"PROBE_CUT": {"min": 0.4, "max": 0.5}})
    assert tune(lab).err.count("starts over, because its sweep file, its settings or") == 1
    sessions = frwo.load_sweeps(lab.root).groupby("ALGORITHM")["SESSION_ID"].nunique()
    assert sessions.to_dict() == {"Probe": 2, "Fair LogLoss DP": 1}


def test_a_sweep_resumes_under_changed_code_only_when_allowed(lab, unbroken):
    interrupted(lab)
    lab.write("probe.py", (lab.root / "probe.py").read_text() + "EDITED = True\n")
    assert "probe.py" in lab.refused(command="frwo-tune-resume")
    assert not lab.ok("--allow-changed", command="frwo-tune-resume").err
    assert outcome(lab) == unbroken


def test_a_colleagues_sweep_of_the_same_name_is_not_taken_for_ours(lab, make_lab, unbroken):
    interrupted(lab)
    colleague = set_up(make_lab(**SETTINGS, RANDOM_SEED=7))
    tune(colleague)
    colleague.ok("--export", str(lab.root / "theirs"), command="frwo-sync")
    lab.ok("--import", "theirs", command="frwo-sync")
    lab.ok(command="frwo-tune-resume")
    assert outcome(lab)[1] == unbroken[1]


def test_a_trial_that_keeps_losing_its_worker_fails_and_a_passing_loss_costs_nothing(lab):
    class Losing(InlinePool):
        is_first = True

        def submit(self, worker, task):
            if task.job.settings["PROBE_CUT"] != 0.5 and not Losing.is_first:
                return super().submit(worker, task)
            future, Losing.is_first = Future(), False
            future.set_exception(WorkerLostError("its worker was killed by SIGKILL"))
            return future

    sweep(lab, "probe", {"PROBE_CUT": {"values": [0.4, 0.5, 0.6]}}, method="grid")
    said = tune(lab, "--algorithm", "Probe", pool=Losing).err
    assert frwo.load_sweeps(lab.root)["state"].tolist() == ["finished", "failed", "finished"]
    assert "trying again: probe-COMPAS, trial 0 (PROBE_CUT=0.4)" in said
    assert re.search(r"failed: probe-COMPAS, trial 1 \(PROBE_CUT=0.5\).*SIGKILL", said)
    assert "SIGKILL" in (lab.root / ".tuning_state/logs/probe-COMPAS.log").read_text()
    assert (lab.root / PROPOSAL).exists() and not list(lab.root.glob(".tuning_state/*.json"))


def test_a_sweep_says_what_it_leaves_out_on_the_terminal_and_on_the_page(lab):
    cuts = {"PROBE_CUT": {"values": [0.3, 0.4, 0.5]}, "PROBE_FAILS_ABOVE": {"values": [1, 2]}}
    sweep(lab, "probe", cuts, method="grid", run_cap=3)
    penalties = {"FAIR_LOGLOSS_DP_C": {"values": [0.1, 1]}}
    sweep(lab, "fair_logloss_dp", penalties, method="random")
    said = tune(lab)
    assert frwo.load_sweeps(lab.root).groupby("ALGORITHM").size().tolist() == [2, 3]
    cut = "run_cap is 3, which leaves out 3 of the grid's 6 points. It never tries PROBE_CUT = 0.5."
    assert cut in said.err and cut in said.out and "has only 2 points" in said.out
    lab.ok(command="frwo-report")
    page = html.unescape((lab.root / "experiment_output/frwo/reports/tuning.html").read_text())
    assert cut in page and "has only 2 points" in page and "not finished" not in page


def test_an_own_technique_without_a_sweep_file_is_named(lab):
    (lab.root / "configs/sweeps/probe.yaml").unlink()
    assert "Probe has no sweep file, and is skipped. It would be configs/sweeps/probe.yaml" in (
        tune(lab).err
    )


def test_the_proposal_replaces_no_file_of_the_users(lab):
    sweep(lab, "probe", CUT, run_cap=1)
    mine = lab.write(PROPOSAL, "# my notes\n")
    assert "left as it is" in lab.call("--algorithm", "Probe", command="frwo-tune").err
    assert mine.read_text() == "# my notes\n" and not lab.fits()
    mine.unlink()
    tune(lab, "--algorithm", "Probe")
    (lab.root / "configs/.frwo-written").unlink()  # Version 1 kept no record.
    tune(lab, "--algorithm", "Fair LogLoss DP")
    mine.write_text(edited := mine.read_text() + "# by hand\n")
    assert "left as it is" in lab.refused(command="frwo-tune")
    assert mine.read_text() == edited


def test_listed_values_are_used_in_their_checked_form(lab):
    lab.edit_base(ALGORITHMS=["Superhuman Fairness"])
    sweep(lab, "superhuman_fairness", {"SH_ITERS": {"values": [1.0, 2e0]}}, method="grid")
    tune(lab)
    assert frwo.load_sweeps(lab.root)["state"].tolist() == ["finished"] * 2
    sweep(lab, "superhuman_fairness", {"SH_NUM_DEMOS": {"min": 1, "max": 500}})
    assert "at most N_SUBDOMINANCE_GROUPS" in lab.refused(command="frwo-tune")


def test_discarding(lab):
    interrupted(lab)
    assert "probe-COMPAS" in lab.ok("--discard", command="frwo-tune-resume").out
    assert "no paused or interrupted" in lab.refused(command="frwo-tune-resume")
    assert "No frwo-tune is running" in lab.refused(command="frwo-tune-pause")


def test_test_labels_change_no_tuned_value(lab, unbroken, monkeypatch):
    data, settings = load_dataset("COMPAS"), wanted_sweeps(Project(lab.root), [], [])[0].settings
    y = data.y.copy()
    y[split_rows(data, trial.split_rule(settings), 0)["test"]] ^= 1
    monkeypatch.setattr(trial, "split_rows", lambda _, *which: split_rows(data, *which))
    monkeypatch.setattr(plan, "open_dataset", lambda *_: replace(data, y=y))
    tune(lab)
    runs = lab.results(None, frwo.load_sweeps(lab.root)["SESSION_ID"][0])
    assert np.array_equal(runs["test_labels"][0], y[runs["test_row_ids"][0]])
    assert outcome(lab) == unbroken


def test_a_failed_trial_counts_and_never_wins(lab):
    lab.edit_base(PROBE_FAILS_ABOVE=0.4)
    sweep(lab, "probe", {"PROBE_CUT": {"values": [0.5, 0.1, 0.6]}}, method="grid")
    tune(lab, "--algorithm", "Probe")
    assert frwo.load_sweeps(lab.root)["state"].tolist() == ["failed", "finished", "failed"]
    assert read_yaml(lab.root / PROPOSAL).section("COMPAS", "Probe", "values") == {"PROBE_CUT": 0.1}


def test_a_sweep_whose_first_twenty_trials_fail_is_given_up_and_the_others_finish(lab):
    lab.write("fail", "")
    sweep(lab, "probe", CUT, run_cap=40, method="random")
    ended = lab.call(command="frwo-tune")
    assert ended.status == 1 and "probe-COMPAS is given up: its 20 trials failed" in ended.err
    assert "told to fail" in (lab.root / ".tuning_state/logs/probe-COMPAS.log").read_text()
    assert list(read_yaml(lab.root / PROPOSAL).section("COMPAS")) == ["Fair LogLoss DP"]
    (lab.root / "fail").unlink()
    sweep(lab, "probe", CUT, run_cap=2)
    tune(lab)


@pytest.mark.slow
def test_the_proposal_keeps_the_current_file_and_concurrent_winners_but_nothing_older(lab):
    current = (
        "# mine\nCOMPAS:\n  Forest Post Proc DP:  # by hand\n    values: {FRWO_CLF_MAX_DEPTH: 3}\n"
    )
    lab.write(PROPOSAL.removesuffix(".new"), current)
    tune(lab, "--algorithm", "Fair LogLoss DP")
    slow = held(lab, "--algorithm", "Probe", "--jobs", "1")
    tune(lab, "--algorithm", "Fair LogLoss DP", "--dataset", "Adult")
    lab.release()
    lab.finish(slow)
    proposal = read_yaml(lab.root / PROPOSAL)
    assert proposal.text.startswith(current)
    assert list(proposal.section("COMPAS")) == ["Forest Post Proc DP", "Probe"]
    assert list(proposal.section("Adult")) == ["Fair LogLoss DP"]


def test_frwo_is_judged_on_its_searches_and_its_optimizer_becomes_a_list(lab):
    lab.experiment("main", RUN_OPT_DEBIAS=False, MANUAL_WEIGHT_ADJUST_LIST=[{"Acc": 1}])
    optimizers = {"OPT_DEBIAS_OPTIMIZER": {"values": ["optuna/CMA-ES"]}}
    sweep(lab, "fairness_reward_weight_optimization", optimizers, method="grid")
    assert "no sweep file" in tune(lab, "--algorithm", FRWO, "--algorithm", "Post Proc DP").err
    runs = lab.results(None, frwo.load_sweeps(lab.root)["SESSION_ID"][0])
    assert set(runs["WEIGHT_ADJUST"]) == {"opt_debias/optuna/CMA-ES/25"}
    values = read_yaml(lab.root / PROPOSAL).section("COMPAS", FRWO, "values")
    assert values == {"WEIGHT_ADJUST_LIST": [["opt_debias", "optuna", "CMA-ES", 25]]}


@pytest.mark.parametrize(
    ("parameters", "options", "message"),
    [
        ({"SH_FIXED_ITER": {"min": 1, "max": 3}}, {}, "Did you mean 'SH_FIXED_ITERS'"),
        ({"SH_ITERS": {"min": 1, "max": 3}}, {}, "not a setting of"),
        ({"SH_FIXED_ITERS": {"min": 0, "max": 3}}, {}, "greater than or equal to 1"),
        ({"SH_FIXED_ITERS": {"min": 1.0, "max": 3.0}}, {}, "whole number"),
        ({"SH_FIXED_ITERS": {"values": [1, "many"]}}, {}, "whole number"),
        ({"SH_FIXED_ITERS": {"min": 3, "max": 1}}, {}, "min must be below max"),
        ({"SH_FIXED_ITERS": {"min": 3}}, {}, "takes min and max"),
        ({"SH_FIXED_ITERS": [1, 2]}, {}, "KEY: value"),
        (
            {"SH_FIXED_LAMDA": {"distribution": "normal", "min": 1, "max": 2}},
            {},
            "normal takes mu and sigma",
        ),
        *[
            ({"SH_FIXED_LAMDA": {"distribution": kind, "min": low, "max": high}}, {}, message)
            for kind, low, high, message in [
                ("log_uniform", 1e-5, 1, "Write 'distribution: log_uniform_values'"),
                ("q_log_uniform", 8, 512, "Write 'distribution: q_log_uniform_values'"),
                ("q_uniform", 0.2, 0.8, "no multiple of q = 1 lies between 0.2 and 0.8"),
            ]
        ],
        ({"SH_FIXED_ITERS": {"values": [1, np.nan]}}, {}, "cannot try .nan"),
        ({}, {}, "Add parameters"),
        ({"SH_FIXED_LAMDA": {"min": 0.1, "max": 2}}, {"method": "grid"}, "a list of values"),
        (None, {"method": "bays"}, "Did you mean 'bayes'"),
        (None, {"run_cap": 0}, "run_cap"),
        (None, {"runcap": 3}, "Did you mean 'run_cap'"),
        (None, {"metric": {"name": "sum_abs_subdominance_test"}}, "sum_abs_subdominance_val"),
        (None, {"metric": {**METRIC, "goal": "maximize"}}, "minimize"),
    ],
)
def test_a_malformed_sweep_is_refused_before_any_work(lab, parameters, options, message):
    good = {"SH_FIXED_ITERS": {"min": 1, "max": 3}}
    sweep(lab, "superhuman_fairness_fixed", good if parameters is None else parameters, **options)
    names = ("--algorithm", "Probe", "--algorithm", "Superhuman Fairness Fixed")
    error = lab.refused(*names, command="frwo-tune")
    assert "configs/sweeps/superhuman_fairness_fixed.yaml, line " in error and message in error


def test_the_bounds_of_log_uniform_are_logarithms_as_in_wandb(lab):
    sweep(lab, "probe", {"PROBE_CUT": {"distribution": "log_uniform", "min": -2, "max": 0}})
    (own,) = wanted_sweeps(Project(lab.root), ["Probe"], [])
    expected = {"distribution": "log_uniform_values", "min": np.exp(-2), "max": 1}
    assert own.spec.parameters["PROBE_CUT"] == pytest.approx(expected)
    sweep(lab, "probe", {"PROBE_CUT": {"distribution": "log_uniform", "min": 1, "max": 2}})
    with pytest.warns(frwo.FrwoWarning, match=r"which is 2.718 to 7.389. Did you mean 1 to 2\?"):
        wanted_sweeps(Project(lab.root), ["Probe"], [])


def test_the_shipped_sweeps_and_the_paper_preset(lab, tmp_path):
    shipped = wanted_sweeps(Project(tmp_path), [], [])
    assert len(shipped) == 18 and {own.spec.run_cap for own in shipped} == {40}
    tuned = read_yaml(Project(tmp_path).tuned_files[0])
    assert all(tuned.section(own.dataset, own.technique)["sweep"] == own.id for own in shipped)

    lab.ok("paper", "--preset", "paper", command="frwo-init")
    assert "no tuned values" in lab.refused("--root", "paper", *sets(SELECTED_DATASETS=["Adult"]))
    (network,) = wanted_sweeps(
        Project(lab.root / "paper"), ["Superhuman Fairness Neural Network"], ["Adult"]
    )
    assert network.spec.parameters["SH_NN_HIDDEN_NODES"]["values"] == [64, 128, 256, 512, 1024]
    assert "SH_NN_BASE_FIT_LR" not in network.spec.parameters
    published = {"FRWO_STATES": "table", "SH_NN_BASE_FIT_LR": None, "SH_NN_BASE_FIT_EPOCHS": 15000}
    assert published.items() <= network.settings.items()


def test_untuned_runs_say_so_and_winners_that_are_already_kept_need_no_adopting(make_lab):
    lab = set_up(make_lab(**SETTINGS))
    note = "On COMPAS these ran untuned, which can favour one technique over another: Probe, Fair"
    assert note in lab.ok("--allow-untuned").out
    assert note in frwo.build_report(root=lab.root).findings.limits[0]
    sweep(lab, "fairness_reward_weight_optimization", {"FRWO_CLF_MAX_DEPTH": {"values": [2, 4]}})
    assert "another: Forest.\n" in lab.ok("--allow-untuned", *sets(ALGORITHMS=["Forest"])).out
    assert "To keep them" in tune(lab, "--algorithm", "fair-logloss-dp").out
    keep(lab)
    assert "nothing to adopt" in tune(lab, "--algorithm", "Fair LogLoss DP").out
