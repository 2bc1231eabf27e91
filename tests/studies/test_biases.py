from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.svm import SVC

from frwo.data.builtin import load_dataset
from frwo.data.splits import SplitRule
from frwo.studies.imitation.biases import corruption
from frwo.studies.imitation.biases.apply import apply_bias
from frwo.studies.imitation.biases.catalog import BIASES, DAMAGED_MODELS, LABEL_BIASES
from frwo.studies.imitation.biases.flips import portion
from frwo.studies.imitation.models import learn_encoding
from frwo.studies.imitation.trial import Trial, draw_splits
from tests import oracles
from tests.lab import FRWO, numbers, sets

TRIAL = Trial(load_dataset("COMPAS"), SplitRule(0, n_samples=1000), 0, 1)
SPLITS = draw_splits(TRIAL)
TRAIN, TEST = SPLITS["train"], SPLITS["test"]
Z = TEST.people.z
N0, N1 = np.bincount(Z)


def biased(name, values, *arguments, favourable=1):
    """The test split's values and groups after a bias of the labels."""
    name = f"dataset_{name}"
    recipe = BIASES[name].recipe([name, *arguments], LABEL_BIASES)
    trial = replace(TRIAL, dataset=replace(TRIAL.dataset, favourable_label=favourable))
    splits = {"train": TRAIN, "test": TEST}
    return apply_bias(recipe, trial, splits, {"train": TRAIN.y, "test": values})["test"]


def per_group(changed):
    return np.bincount(Z[changed], minlength=2).tolist()


@pytest.mark.parametrize("favourable", [0, 1])
@pytest.mark.parametrize("fraction", [0, 0.2, 1])
def test_redlining_touches_exactly_the_rows_of_its_definition(favourable, fraction):
    # From these values every touched row shows.
    worst_case = np.where(Z == 0, favourable, 1 - favourable)
    wanted = int(fraction * N0)

    def redlined(kind, values):
        return biased(f"{kind}_redlining", values, fraction, favourable=favourable)[0]

    for kind, counts in (("unbalanced", [wanted, 0]), ("balanced", [min(wanted, N1)] * 2)):
        assert per_group(redlined(kind, worst_case) != worst_case) == counts
        assert np.array_equal(redlined(kind, 1 - worst_case), 1 - worst_case)

    harmed, helped = (Z == 0) & (TEST.y == favourable), (Z == 1) & (TEST.y != favourable)
    changed = redlined("perfectly_balanced", TEST.y) != TEST.y
    assert per_group(changed) == [min(int(fraction * harmed.sum()), helped.sum())] * 2
    assert not (changed & ~harmed & ~helped).any()


@pytest.mark.parametrize(("labels", "groups"), [(True, False), (False, True), (True, True)])
def test_noise_flips_an_exact_share_on_independent_rows(labels, groups):
    y, z = biased("noise_bias", TEST.y, 0.29, labels, groups)
    flipped, moved = y != TEST.y, z != Z
    assert (flipped.sum(), moved.sum()) == (58 * labels, 58 * groups)
    assert (flipped & moved).sum() < 30
    assert portion(0.29, 100) == 29


@pytest.mark.parametrize("model", DAMAGED_MODELS)
def test_corruption_changes_only_rows_that_the_intact_model_matched(model):
    if DAMAGED_MODELS[model].package and not find_spec(DAMAGED_MODELS[model].package):
        pytest.skip("the boosting extra is not installed")
    seed = TRIAL.seed("bias", "dataset_corruption_bias", (model, 0.5, "gaussian", 3.0))
    view = learn_encoding("indicators", TRAIN.people)
    fitted = corruption._fit(DAMAGED_MODELS[model].function, view(TRAIN.people), TRAIN.y, seed)
    intact = fitted.answer(view(TEST.people), np.zeros(fitted.n_parameters))
    changed = biased("corruption_bias", TEST.y, model, 0.5, "gaussian", 3.0)[0] != TEST.y
    assert (intact == TEST.y).mean() > 0.55
    assert changed.any() and not (changed & (intact != TEST.y)).any()
    if model == "SVM":
        plain = SVC().fit(view(TRAIN.people), TRAIN.y).predict(view(TEST.people))
        assert (plain == intact).mean() > 0.99
        assert np.array_equal(
            biased("corruption_bias", TEST.y, model, 0.5, "uniform", 0.0)[0], TEST.y
        )


def test_damage_hits_its_share_of_the_parameters_and_at_least_one():
    rng = np.random.default_rng(0)
    assert np.count_nonzero(corruption.damage(10, 0.0, "gaussian", 1.0, rng)) == 1
    uniform, gaussian = (
        corruption.damage(9000, 0.5, kind, 2.0, rng) for kind in ("uniform", "gaussian")
    )
    assert np.count_nonzero(uniform) == 4500 and 1.99 < abs(uniform).max() <= 2
    assert gaussian[gaussian != 0].std() == pytest.approx(2, rel=0.05)


@pytest.mark.slow
def test_biases_are_independent_and_scored_against_the_unbiased_case_too(make_lab):
    demo, labels = ["demo_noise_bias", 0.2], ["dataset_noise_bias", 0.2, True, True]
    lab = make_lab(ALGORITHMS=[FRWO, "Post Proc DP"], EXPERT_ALGOS=["OptClfMDPPol"], N_TRIALS=1)
    lab.ok()
    plain = lab.results()
    lab.ok("--fresh", *sets(DEMO_BIAS_TYPE_LIST=[demo], DATASET_BIAS_TYPE_LIST=[labels]))
    few = lab.results()
    more = sets(
        DEMO_BIAS_TYPE_LIST=["demo_balanced_redlining", demo],
        DATASET_BIAS_TYPE_LIST=[["dataset_corruption_bias", "SVM", 0.2, "uniform", 1], labels],
    )
    lab.run("--fresh", "--jobs", "1", *more)
    assert numbers(plain).items() <= numbers(few).items() <= numbers(lab.results()).items()

    base = plain.iloc[0]
    for run in few.to_dict("records"):
        for name in ("labels", "groups", "expert_decisions"):
            assert np.array_equal(run[f"unbiased_test_{name}"], base[f"test_{name}"])
        assert np.array_equal(run["test_demonstrations"], base["test_demonstrations"])
        y, z = base["test_labels"], base["test_groups"]
        decided = np.unpackbits(run["test_decisions"], count=len(y)).astype(float)
        assert 1 - run["unbiased_muL_test_DemPar"] == pytest.approx(
            oracles.default_losses(y, decided, z)[2]
        )
        changed = (run["test_labels"] != y) | (run["test_groups"] != z)
        if run["BIAS"] == demo:
            assert not changed.any()
            changed = run["test_expert_decisions"] != base["test_expert_decisions"]
            assert changed.mean() == 0.2 and np.array_equal(run["unbiased_D_test"], base["D_test"])
        assert run["bias_changed_share_test"] == changed.mean()
        assert changed.any() == (run["BIAS_TYPE"] != "unbiased")
