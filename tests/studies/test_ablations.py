"""Each study's ablations, from real runs. Their tables are checked against the stored results."""

import pandas as pd
import pytest
from scipy import stats

import frwo
from frwo.pipeline.config.project import find_project, shipped_configs
from frwo.pipeline.storage.lookup import find_session, open_store
from frwo.pipeline.storage.results import session_rows
from frwo.report.charts import Chart
from frwo.studies.imitation.conditions import find_conditions
from frwo.studies.imitation.report.ablations import ablation_charts
from tests.lab import FRWO, sets
from tests.studies.test_configs import plan
from tests.studies.test_trends import drawn, legend, rows
from tests.test_docs import blocks

HEADLINE = "sum_abs_subdominance_test"
NOISE = "demo_noise_bias"
QUICK = {"ALGORITHMS": ["Post Proc DP", "Fair LogLoss DP"], "EXPERT_ALGOS": ["PostProcDemo"]}


def by_title(items):
    """Each figure and its table, under what their title says is varied and is held fixed."""
    assert all(isinstance(chart, Chart) for chart in items[::2])
    pairs = zip(items[::2], items[1::2], strict=True)
    return {c.title.removeprefix("Results by "): (c, pd.DataFrame(rows(t))) for c, t in pairs}


def ablations(lab, config):
    lab.write("configs/studies/own.yaml", config)
    lab.ok("--config", "own")
    sections = frwo.build_report("own", root=lab.root).findings.sections
    (items,) = (section.items for section in sections if section.title == "Ablations")
    return lab.results("own"), by_title(items)


def imitation(lab, grid=None, **common):
    common = {key: value for key, value in (QUICK | common).items() if key not in (grid or {})}
    config = {"SELECTED_DATASETS": ["COMPAS"], "common": common, "grid": grid or {}}
    lab.write("configs/experiments/main.yaml", config)
    lab.ok("--allow-untuned")
    with open_store(find_project(lab.root)) as store:
        runs = session_rows(store, find_session(store, "main", None), arrays=True)
    return lab.results(), by_title(list(ablation_charts(find_conditions(runs))))


def column(table, method, heading):
    return table.loc[table.iloc[:, 0] == method, heading].astype(float).tolist()


def student(values):
    return stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))


@pytest.mark.parametrize("in_grid", [False, True])
def test_a_biass_strength_is_drawn_from_one_list_or_from_a_grid_of_lists(lab, in_grid):
    entries = [[NOISE, 0.3], [NOISE, 0.1]]
    if in_grid:
        runs, found = imitation(lab, {"DEMO_BIAS_TYPE_LIST": [[entry] for entry in entries]})
    else:
        runs, found = imitation(lab, DEMO_BIAS_TYPE_LIST=[*entries, ["demo_balanced_redlining"]])
    assert list(found) == [f"fraction of {NOISE}: COMPAS, PostProcDemo"]
    ((chart, table),) = found.values()
    assert table[f"fraction of {NOISE}"].tolist() == ["none", "0.1", "0.3"] * 3
    own = runs[runs["ALGORITHM"] == "Post Proc DP"].drop_duplicates(["BIAS_TYPE", "TRIAL"])
    by_bias = [own[own["BIAS_TYPE"] == b] for b in ("unbiased", f"{NOISE}(0.1)", f"{NOISE}(0.3)")]
    means = [each[HEADLINE].mean() for each in by_bias]
    assert column(table, "Post Proc DP", "Subdominance mean") == pytest.approx(means)
    assert column(table, "Post Proc DP", "Runs") == [2, 2, 2]
    errors = [1 - each["muE_test_Acc"] for each in by_bias]
    assert column(table, "The expert", "Acc: error rate high") == pytest.approx(
        [min(1, student(each)[1]) for each in errors]
    )
    figure = chart.laid_out()
    assert legend(figure) == ["Post Proc DP", "Fair LogLoss DP", "The expert"]
    assert drawn(figure.axes[0])[1] == [
        (0.1, pytest.approx(means[1])),
        (0.3, pytest.approx(means[2])),
    ]


def test_intervals_over_several_test_sets_allow_for_their_overlap(lab):
    grid = {"FAIR_LOGLOSS_DP_C": [0.001, 1]}
    runs, found = imitation(
        lab, grid, N_TEST_SPLITS=3, TUNING="none", ALGORITHMS=["Fair LogLoss DP"]
    )
    ((chart, table),) = found.values()
    by_split = runs.groupby(["FAIR_LOGLOSS_DP_C", "TEST_SPLIT"])[HEADLINE].mean().unstack()
    # Nadeau and Bengio's variance, for three splits with a third as many test as training rows.
    error = (by_split.var(axis=1) * (1 / 3 + 1 / 3)) ** 0.5
    highs = by_split.mean(axis=1) + stats.t.ppf(0.975, 2) * error
    assert column(table, "Fair LogLoss DP", "Subdominance high") == pytest.approx(highs.tolist())
    assert "overlap" in chart.how_to_read and "one test set" not in chart.how_to_read


def test_a_technique_that_decides_everyone_alike_is_flagged(lab):
    grid = {"EXPERT_FIT": ["per_split", "train"]}
    lab.edit_base(TECHNIQUES={"Majority": "sklearn.dummy:DummyClassifier"})
    _, found = imitation(lab, grid, N_TRIALS=1, ALGORITHMS=["Majority", "Post Proc DP"])
    ((_, table),) = found.values()
    flags = dict(zip(table["Technique"], table["Decides nearly everyone alike"], strict=True))
    assert flags == {"Majority": "2 of 2 runs", "Post Proc DP": "", "The expert": ""}


def test_a_setting_that_renames_a_technique_keeps_its_line(lab):
    runs, found = imitation(lab, {"FRWO_STATES": ["table", "score"]}, ALGORITHMS=[FRWO, "Forest"])
    ((chart, table),) = found.values()
    lines = ["FRWO (equal weights)", "FRWO", "Forest (no change)", "The expert (no change)"]
    assert legend(chart.laid_out()) == lines
    searched = runs[runs["WEIGHT_ADJUST"].str.startswith("opt_debias")]
    means = searched.groupby("FRWO_STATES")[HEADLINE].mean()[["table", "score"]]
    assert column(table, "FRWO", "Subdominance mean") == pytest.approx(means.tolist())


def test_a_grid_of_lists_puts_their_members_on_the_axis_and_techniques_stay_lines(lab):
    grid = {
        "ALGORITHMS": [["Post Proc DP"], ["Fair LogLoss DP"]],
        "EXPERT_ALGOS": [["PostProcDemo"], ["OptAcc"]],
        "DEMO_BIAS_TYPE_LIST": [[], [[NOISE, 0.2]]],
    }
    _, found = imitation(lab, grid, N_TRIALS=1)
    assert list(found) == [
        *(f"bias: COMPAS, EXPERT_ALGOS={expert}" for expert in ("PostProcDemo", "OptAcc")),
        *("EXPERT_ALGOS: COMPAS", f"EXPERT_ALGOS: COMPAS, {NOISE}(0.2)"),
    ]
    table = found["EXPERT_ALGOS: COMPAS"][1]
    assert table["EXPERT_ALGOS"].tolist() == ["PostProcDemo", "OptAcc"] * 3


def test_each_argument_of_a_users_bias_is_an_axis_in_each_list(lab):
    source = (
        "def flip(values, share, rng, to=0):\n    values[rng.random(len(values)) < share] = to\n"
    )
    lab.write("own_bias.py", source + "    return values\n")
    _, found = imitation(
        lab,
        BIASES={"Flip": "own_bias:flip"},
        N_TRIALS=1,
        DEMO_BIAS_TYPE_LIST=[["Flip", 0.1], ["Flip", 0.2], ["Flip", 0.2, 1]],
        DATASET_BIAS_TYPE_LIST=[["Flip", 0.05], ["Flip", 0.15]],
    )
    assert {title: table.iloc[:3, 1].tolist() for title, (_, table) in found.items()} == {
        "argument 1 of Flip: COMPAS, PostProcDemo, argument 2=default": ["none", "0.1", "0.2"],
        "argument 2 of Flip: COMPAS, PostProcDemo, argument 1=0.2": ["none", "default", "1"],
        "argument 1 of Flip on labels: COMPAS, PostProcDemo": ["none", "0.05", "0.15"],
    }


def test_dynamics_has_a_line_for_each_agent_along_a_nested_key(lab):
    key, agents = "ENV_PARAMS.infection_probability", ["NoTreatmentAgent", "CentralityAgent"]
    common = {"ENV": "SIR", "N_TRIALS": 3, "N_STEPS": 5}
    config = {"STUDY": "dynamics", "common": common, "grid": {"AGENT": agents, key: [0.5, 0.05]}}
    runs, found = ablations(lab, config)
    assert list(found) == [key]
    chance = runs["ENV_PARAMS"].str["infection_probability"]
    for agent in agents:
        sick = runs[runs["AGENT"] == agent].groupby(chance)["sick_person_steps"]
        highs = [student(values)[1] if values.std() else values.mean() for _, values in sick]
        assert column(found[key][1], agent, "Sick person-steps high") == pytest.approx(highs)


def performative(lab, grid):
    common = {"SCENARIO": "table", "DATASET": "Adult", "N_DATASET_SAMPLES": 200, "ROUNDS": 1}
    common |= {"MUTABLE": ["capital_gain"], "RESPONSE": "search"}
    grid = {"MODEL": ["logistic", "forest"], **grid}
    common |= {"MODEL_PARAMS": {"n_estimators": 3}}
    return ablations(lab, {"STUDY": "performative", "common": common, "grid": grid})


def test_performative_draws_a_model_at_every_value_of_a_setting_that_it_does_not_use(lab):
    depth = "MODEL_PARAMS.max_depth"
    runs, found = performative(lab, {depth: [1, None], "EPSILON": [0, 1]})
    assert set(found) == {
        *(f"EPSILON: Adult, {depth}={value}" for value in (1, "null")),
        *(f"{depth}: Adult, EPSILON={value}" for value in (0, 1)),
    }
    chart, table = found[f"{depth}: Adult, EPSILON=1"]
    assert legend(chart.laid_out()) == ["logistic (no change)", "forest"]
    accuracies = runs[runs["EPSILON"] == 1].groupby("MODEL")["final_accuracy"].agg(list)
    assert column(table, "logistic", "Accuracy mean") == accuracies["logistic"] * 2
    assert column(table, "forest", "Accuracy mean") == accuracies["forest"]


def test_performative_keeps_a_mapping_whole_if_its_entries_change_together(lab):
    mappings = [{"max_depth": 1, "n_estimators": 2}, {"max_depth": 4, "n_estimators": 3}]
    _, found = performative(lab, {"MODEL": ["forest"], "MODEL_PARAMS": mappings})
    assert list(found) == ["MODEL_PARAMS: Adult"] and len(found["MODEL_PARAMS: Adult"][1]) == 2


def test_counterfactual_draws_a_workflow_that_evaluates_no_policy(lab):
    common = {"WORKFLOW": "preprocess", "MODEL": "lm", "N_INDIVIDUALS": 40, "N_TRIALS": 2}
    grid = {"Z_SPACE": [[0, 1], [0, 1, 2]]}
    runs, found = ablations(lab, {"STUDY": "counterfactual", "common": common, "grid": grid})
    table = found["Z_SPACE"][1]
    means = runs.groupby("POINT", sort=False)["gap_after"].mean().tolist()
    assert table["Z_SPACE"].tolist() == ["[0, 1]", "[0, 1, 2]"]
    assert column(table, "sequential", "Gap between levels, after mean") == pytest.approx(means)


def test_the_manuals_two_ways_to_vary_a_bias_plan_the_same_biases(lab):
    for config in blocks("configs.md", "yaml")[3:]:
        lab.write("configs/experiments/main.yaml", config)
        biases = {job.settings["BIAS_TYPE"] for job in plan(lab.root)}
        assert biases == {"unbiased", f"{NOISE}(0.1)", f"{NOISE}(0.3)"}


def test_the_shipped_example_draws_its_bias_and_its_grid(lab):
    example = str(shipped_configs() / "studies" / "ablation.yaml")
    lab.ok("--config", example, "--allow-untuned", *sets(N_TRIALS=1, ALGORITHMS=[FRWO]))
    names = [chart.name for chart in frwo.build_report("ablation", root=lab.root).figures]
    drawn_along = [name.split("-")[1] for name in names if name.startswith("ablation")]
    assert drawn_along == [f"fraction of {NOISE}"] * 2 + ["FRWO_STATES"] * 4
