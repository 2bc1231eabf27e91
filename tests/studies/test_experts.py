from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from frwo.data.builtin import load_dataset, read_packaged
from frwo.data.splits import SplitRule
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.yaml_files import parse_yaml
from frwo.studies.imitation import demonstrations
from frwo.studies.imitation.demonstrations import demonstrate, fit_expert
from frwo.studies.imitation.experts.catalog import EXPERTS
from frwo.studies.imitation.recipes import ExpertRecipe
from frwo.studies.imitation.study import STUDY
from frwo.studies.imitation.trial import Trial, draw_splits
from tests import oracles

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
TRIAL = Trial(load_dataset("COMPAS"), SplitRule(0), 0, 2)
# Which of the default losses each constrained expert promises to keep small.
CONSTRAINED = {
    **dict.fromkeys(["HardtDemPar", "DemParRed", "PostProcDemo"], (2,)),
    **dict.fromkeys(["HardtEqOpp", "HardtFNRPar", "EqOppRed"], (3,)),
    **dict.fromkeys(["HardtTNRPar", "HardtFPRPar"], (4,)),
    **dict.fromkeys(["HardtEqOdds", "EqOddsRed", "OptClfMDPPol"], (3, 4)),
}


def planned(entry):
    project = Project(Path("no such folder"))
    config = parse_yaml("SELECTED_DATASETS: [COMPAS]")
    overrides = {"EXPERT_ALGOS": [entry], "ALGORITHMS": ["Post Proc DP"]}
    resolved = STUDY.resolve(project, config, overrides, True)
    return STUDY.plan(resolved.settings, project)[0].arguments["expert"]


def training_losses(entry):
    """Of an expert that is fitted on the training rows and decides those same rows."""
    train = draw_splits(TRIAL)["train"]
    decide = fit_expert(planned(entry).model, train.people, train.y, 0, 2)
    return oracles.default_losses(train.y, 1.0 * decide(train.people), train.people.z)


@pytest.fixture(autouse=True)
def short_boosting(monkeypatch):
    from frwo.studies.imitation.experts import boosted, constrained

    def short(*arguments):
        return boosted.booster(*arguments).set_params(max_iter=8)

    monkeypatch.setattr(constrained, "booster", short)
    with threadpool_limits(1):
        yield


@pytest.mark.slow
@pytest.mark.parametrize("name", CONSTRAINED)
def test_a_constrained_expert_closes_its_gap(name):
    losses = training_losses(name)
    assert losses[list(CONSTRAINED[name])].max() < 0.045
    assert losses[0] < 0.45


@pytest.mark.parametrize("name", ["OptAcc", "CatBoostOptAcc", "XGBoostOptAcc", "BoundedGroupLoss"])
def test_an_expert_with_no_parity_is_accurate_and_unequal(name):
    if EXPERTS[name].package and not find_spec(EXPERTS[name].package):
        pytest.skip("the boosting extra is not installed")
    losses = training_losses(name)
    assert losses[0] < 0.35 and losses[2] > 0.06


def test_reward_weights_steer_the_optimal_expert():
    accurate, equal = (
        training_losses({"OptClfMDPPol": weights})
        for weights in ({"Acc": 1.0}, {"Acc": 2.0, "DemPar": 1.0})
    )
    assert accurate[0] < equal[0] and equal[2] < 0.02 < accurate[2]


def test_the_coin_and_the_real_tool():
    assert training_losses("Dummy")[0] == pytest.approx(0.5, abs=0.03)
    staged = demonstrate(TRIAL, planned("COMPAS"), None)
    for split in staged.values():
        deciles = read_packaged("compas")["decile_score"].to_numpy()[split.people.ids]
        assert np.array_equal(split.decisions, deciles >= 6)


@pytest.mark.parametrize("fit", ["per_split", "train"])
def test_no_expert_decides_a_row_that_it_learned_from(fit, monkeypatch):
    pairs = []

    def spy(model, training, *_):
        return lambda people: pairs.append((set(training.ids), set(people.ids))) or people.z

    monkeypatch.setattr(demonstrations, "fit_expert", spy)
    expert = ExpertRecipe("spy", planned("Dummy").model, fit, 3)
    staged = demonstrate(replace(TRIAL, number=1), expert, None)
    ids = {name: set(split.people.ids) for name, split in staged.items()}
    assert len(pairs) == 9
    for learned, decided in pairs:
        (home,) = (name for name in ids if decided <= ids[name])
        assert not learned & decided and learned <= ids[home if fit == "per_split" else "train"]
    assert all(np.array_equal(s.decisions, s.people.z) for s in staged.values())


def test_the_real_tool_is_skipped_where_it_made_no_decisions(lab):
    experts = ["COMPAS", {"OptClfMDPPol": {"DemPar": 1, "Acc": 2}}]
    lab.write(
        "configs/experiments/main.yaml",
        {"SELECTED_DATASETS": ["COMPAS", "Adult"], "EXPERT_ALGOS": experts},
    )
    assert "skipped there" in lab.ok().err
    weighted = "OptClfMDPPol(Acc=2, DemPar=1)"
    pairs = set(zip(*(lab.results()[key] for key in ("DATASET", "EXPERT_ALGO")), strict=True))
    assert pairs == {("COMPAS", "COMPAS"), ("COMPAS", weighted), ("Adult", weighted)}
