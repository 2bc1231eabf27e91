"""The parts from which a study of a grid is made, tried on a study of coin tosses."""

import pytest

from frwo import InputError
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import number, whole
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.jobs import Job
from frwo.studies.grid_study import grid_study, refuse
from frwo.studies.trials import Comparison, Metric, Trials, count_trials, split_by

SETTINGS = {"N_TRIALS": (whole(1), 2), "BIAS": (number(), 0.5), "COLOUR": (str, "gold")}


def check_point(layer, project):
    if layer["BIAS"].value > 1:
        refuse(layer, "BIAS", "a chance is at most 1.")


def plan_point(point, project):
    for trial in range(point.settings["N_TRIALS"]):
        yield Job(f"{point.name} / {trial}", {}, {"BIAS": point.settings["BIAS"], "TRIAL": trial})


def summarise(runs):
    coins = Comparison("", "Bias", [Trials(str(r[0]["BIAS"]), r) for r in split_by(runs, "BIAS")])
    metrics = [Metric("heads", "Heads", 1), Metric("edges", "Edges")]
    return [coins.summary(count_trials(coins.rows), coins.spreads(metrics), [])]


COINS = grid_study(SETTINGS, check_point, plan_point, summarise)


def plan(folder, grid):
    (folder / "coins.yaml").write_text(f"STUDY: coins\ngrid: {grid}\n")
    project, config = Project(folder), read_yaml(folder / "coins.yaml")
    return COINS.plan(COINS.resolve(project, config, {}, False).settings, project)


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.syspath_prepend("")


def test_points_that_give_equal_jobs_run_once(tmp_path):
    jobs = plan(tmp_path, "{BIAS: [0.1, 0.9], COLOUR: [gold, tin]}")
    names = [f"BIAS={bias}, COLOUR=gold / {trial}" for bias in (0.1, 0.9) for trial in (0, 1)]
    assert [job.name for job in jobs] == names


def test_a_point_is_refused_at_its_line(tmp_path):
    with pytest.raises(InputError, match=r"coins.yaml\D+2: BIAS: a chance is at most 1"):
        plan(tmp_path, "{BIAS: [0.1, 2]}")


def test_a_summary_leaves_out_failed_runs_and_metrics_that_no_run_has():
    tosses = [(0.1, 1), (0.9, 8), (0.1, 3)]
    runs = [{"converged": True, "BIAS": bias, "heads": heads} for bias, heads in tosses]
    (summary,) = COINS.summarise([*runs, {"converged": False, "BIAS": 0.5}])
    assert (summary.title, summary.header) == ("1 to 2 trials", ["Bias", "Heads"])
    assert summary.rows == [["0.1", "2.0 ± 1.4"], ["0.9", "8.0"]]
