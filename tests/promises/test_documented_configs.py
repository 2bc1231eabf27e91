"""A config that follows the released docs keeps working."""

import pytest

import frwo
from frwo import measures
from frwo.data.builtin import DATASETS
from frwo.techniques.catalog import TECHNIQUES, short_name
from tests.promises.surface import documented

STUDIES = {
    "imitation": "main",
    "dynamics": "lending_delayed_impact",
    "performative": "performative_scenarios",
    "counterfactual": "counterfactual_learn",
}
# No setting takes this, so a known key is refused for its value and an unknown one for its name.
NO_VALUE = [[[{"": None}]]]


def promised(line):
    """The words of a line of documented.txt, where `~` stands for a space."""
    return [word.rstrip("=").replace("~", " ") for word in documented()[line][1:]]


@pytest.fixture
def plan(tmp_path):
    def plan(config="main", **overrides):
        return frwo.run(config, tmp_path, overrides, dry_run=True, allow_untuned=True)

    return plan


@pytest.fixture
def plan_compas(plan):
    small = {"SELECTED_DATASETS": ["COMPAS"], "N_TRIALS": 1, "ALGORITHMS": ["Post Proc DP"]}
    return lambda **overrides: plan(**small | overrides)


def unknown_keys(keys, plan_with):
    def refusal(key):
        with pytest.raises(frwo.InputError) as raised:
            plan_with({key: NO_VALUE})
        return str(raised.value)

    return [key for key in keys if "unknown setting" in refusal(key)]


@pytest.mark.parametrize("study", STUDIES)
def test_studies_know_their_documented_keys(study, plan):
    keys = [*promised(f"keys:{study}"), "NO_SUCH_KEY"]
    assert unknown_keys(keys, lambda setting: plan(STUDIES[study], **setting)) == ["NO_SUCH_KEY"]


def test_datasets_know_their_documented_keys(plan):
    keys = [*promised("keys:datasets"), "NO_SUCH_KEY"]
    assert unknown_keys(keys, lambda entry: plan(datasets={"Mine": entry})) == ["NO_SUCH_KEY"]


def test_documented_configs_are_shipped(tmp_path):
    shipped = {name for configs in frwo.list_configs(tmp_path).values() for name in configs}
    assert set(promised("names:configs")) <= shipped


def test_documented_techniques_are_planned(plan_compas):
    names = promised("names:techniques")
    runs = plan_compas(ALGORITHMS=names, EXPERT_ALGOS=["Dummy"], RUN_OPT_DEBIAS=False)
    assert len(runs) == len(names)


@pytest.mark.parametrize("name", promised("names:experts"))
def test_documented_experts_are_planned(name, plan_compas):
    assert len(plan_compas(EXPERT_ALGOS=[name])) == 1


def test_documented_measures_are_zero_for_perfect_decisions():
    names = promised("names:measures")
    y, z = [0, 1, 0, 1], [0, 0, 1, 1]
    assert list(measures.losses(y, y, sensitive_features=z, names=names)) == [0] * len(names)


@pytest.mark.parametrize("name", promised("names:biases"))
def test_documented_biases_are_planned_beside_the_unbiased_run(name, plan_compas):
    target, _, kind = name.partition("_")
    arguments = ["MLP", 0.2, "gaussian", 0.1] if kind == "corruption_bias" else [0.2]
    if name == "dataset_noise_bias":
        arguments += [True, True]
    setting = {f"{target.upper()}_BIAS_TYPE_LIST": [[name, *arguments]]}
    assert len(plan_compas(EXPERT_ALGOS=["Dummy"], **setting)) == 2


@pytest.mark.needs_torch
@pytest.mark.parametrize("name", promised("names:optimizers"))
def test_documented_optimizers_are_planned_beside_equal_weights(name, plan_compas):
    searches = [["opt_debias", *name.split("/"), 20]]
    runs = plan_compas(
        ALGORITHMS=["FRWO Table"], EXPERT_ALGOS=["Dummy"], WEIGHT_ADJUST_LIST=searches
    )
    assert len(runs) == 2


def test_documented_datasets_are_known():
    assert set(promised("names:datasets")) <= set(DATASETS)


@pytest.mark.parametrize("name", promised("names:frwo-fit"))
def test_documented_techniques_of_frwo_fit_are_known(name):
    assert name in map(short_name, TECHNIQUES)
