"""The declarations of frwo's own techniques, in the order in which reports list them.

To add a technique, write its estimator and add one `Technique` to `_DECLARED`.
"""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from frwo.measures.catalog import DEFAULT_MEASURES
from frwo.techniques.declaration import Technique
from frwo.techniques.parameters import (
    Parameter,
    count,
    linear_range,
    listed,
    log_range,
    not_negative,
    positive,
    prefixed,
    searched,
    whole_range,
)

FRWO = "Fairness Reward Weight Optimization"
PUBLISHED_SEARCH = "FRWO Published Search"
_CLASSIFIERS, _RECORDS = "frwo.classifiers", "frwo.techniques.records"

# The optimizers of FRWO's weight search that cannot run without torch.
TORCH_OPTIMIZERS = {"optuna/GP"}

_RESTARTS = count("N_RESTARTS", "n_restarts", 3, "tries of a search or fit; best in training wins")
_FRWO_SETTINGS = (
    Parameter(
        "FRWO_STATES",
        "states",
        "text",
        "score",
        "bins of the forest's score; or table, as published",
        choices=("score", "table"),
    ),
    Parameter(
        "FEAT_EXP_OBJECTIVE_NAMES", "objectives", "rewards", [*DEFAULT_MEASURES], "reward terms"
    ),
    Parameter(
        "WEIGHT_ADJUST_LIST",
        None,
        "searches",
        [["opt_debias", "scipy", "DE", 200]],
        "one search each: library, optimizer, evaluations per restart",
    ),
    Parameter(
        "FRWO_SEARCH",
        "search",
        "text",
        "published",
        "keep the best weights; or bagged, to average several policies",
        choices=("published", "bagged"),
    ),
    Parameter(
        "OPT_DEBIAS_OPTIMIZER", "optimizer", "optimizer", None, "swaps one in, such as optuna/TPE"
    ),
    not_negative("OPT_DEBIAS_LAMDA", "lamda", 0.001, "the margin in the search's subdominance"),
    _RESTARTS,
)
_TRIED = listed("scipy/DE", "optuna/TPE", "optuna/CMA-ES", "pybobyqa/Multi-Start BOBYQA")
_FRWO = Technique(
    f"{_CLASSIFIERS}.reward_weights.classifier:FRWOClassifier",
    searched(_FRWO_SETTINGS, OPT_DEBIAS_OPTIMIZER=_TRIED, OPT_DEBIAS_LAMDA=log_range(1e-5, 0.1)),
    name=FRWO,
    features="table",
    base_model="forest",
    measure_arguments=["measures"],
    out_of_bag=True,
    record=f"{_RECORDS}.reward_weights:record",
    seed_name="frwo",
    label="FRWO",
    family="FRWO",
    marker="o",
    controls=("Forest Post Proc DP", "Forest Post Proc EqOdds"),
)

# The four variants of Superhuman Fairness share these settings.
_SUPERHUMAN = (
    _RESTARTS,
    Parameter(
        "SH_FEATURES", "measures", "measures", None, "all train on these; null: subdominance's"
    ),
    count("SH_NUM_DEMOS", "n_training_demonstrations", None, "all variants use the first so many"),
)
# Each variant has its own copy of the settings of its loop, and of its network if it has one.
_ITERATIONS = count("ITERS", "n_iterations", 30, "iterations, at most")
_RATE = positive("LR_THETA", "learning_rate", 0.01, "the learning rate in the loop")
_MARGIN = not_negative("LAMDA", "lamda", 0.001, "the margin in training")
_NETWORK = (
    _ITERATIONS,
    replace(_RATE, default=1e-5),
    _MARGIN,
    count("HIDDEN_NODES", "hidden_nodes", 64, "first layer", minimum=2, published_budget=512),
    count(
        "BASE_FIT_EPOCHS",
        "base_fit_epochs",
        1000,
        "epochs of the supervised start",
        minimum=0,
        published_budget=15_000,
    ),
    positive(
        "BASE_FIT_LR",
        "base_fit_learning_rate",
        1e-3,
        "their rate; null, as published, means the loop's",
        optional=True,
    ),
    positive("LR_BOOST_FACTOR", "lr_boost_factor", 10, "multiplies the loop's rate from step 2"),
    not_negative(
        "LR_DECAY_GAMMA_FRAC", "lr_decay_gamma_frac", 0.9, "until this share of losses is matched"
    ),
    Parameter("DEVICE", "device", "device", None, "cpu, cuda or mps; null: a GPU if torch has one"),
)
_NETWORK_SPACE = {
    "ITERS": whole_range(5, 60),
    "LR_THETA": log_range(1e-6, 1e-3),
    "LAMDA": log_range(1e-5, 0.1),
    "HIDDEN_NODES": listed(16, 32, 64),
    "BASE_FIT_EPOCHS": whole_range(100, 1000),
    "BASE_FIT_LR": log_range(1e-4, 1e-2),
    "LR_BOOST_FACTOR": log_range(1, 30),
    "LR_DECAY_GAMMA_FRAC": linear_range(0.5, 1.1),
}
# The four variants share a seed, so that a variant and its Fixed twin start from one model.
_superhuman_family = partial(
    Technique,
    features="baseline",
    measure_arguments=["measures", "selection_measures"],
    needs_demonstrations=True,
    record=f"{_RECORDS}.superhuman:record",
    seed_name="superhuman",
    family="Superhuman Fairness",
)
_superhuman = partial(
    _superhuman_family, f"{_CLASSIFIERS}.superhuman.linear:SuperhumanClassifier", cost=4
)
_superhuman_network = partial(
    _superhuman_family,
    f"{_CLASSIFIERS}.superhuman.neural:SuperhumanNetworkClassifier",
    cost=12,
)


def _linear(prefix: str, span: dict[str, Any]) -> list[Parameter]:
    """Return a linear variant's settings. Its rate and its margin are searched in one range."""
    space = {"ITERS": whole_range(5, 60), "LR_THETA": span, "LAMDA": span}
    return [*_SUPERHUMAN, *prefixed(prefix, [_ITERATIONS, _RATE, _MARGIN], **space)]


def _network(prefix: str, **space: Any) -> list[Parameter]:
    """Return a network's settings, given any ranges that differ from `_NETWORK_SPACE`."""
    return [*_SUPERHUMAN, *prefixed(prefix, _NETWORK, **(_NETWORK_SPACE | space))]


_FAIR_LOGLOSS = (
    positive("C", "C", 0.005, "the L2 penalty"),
    Parameter("RANDOM_INIT", "random_init", "bool", True, "start at a random point"),
)
_fair_logloss = partial(
    Technique,
    f"{_CLASSIFIERS}.fair_logloss.classifier:FairLogLossClassifier",
    features="baseline",
    two_groups_only=True,
    record=f"{_RECORDS}.fair_logloss:record",
    family="Fair LogLoss",
    cost=1,
)
_PARITY, _ODDS = {"constraint": "demographic_parity"}, {"constraint": "equalized_odds"}
_POST_PROCESSING = f"{_CLASSIFIERS}.post_processing.classifier:PostProcessingClassifier"
_post_proc = partial(
    Technique, _POST_PROCESSING, features="baseline", out_of_bag=True, family="Post Proc", cost=1
)
_control = partial(Technique, base_model="forest", is_control=True, family="Forest")
_forest_control = partial(_control, features="table", out_of_bag=True, cost=2)
_forest_post_proc = partial(_forest_control, _POST_PROCESSING)
# The published Post Proc fits its thresholds on a subset with balanced labels.
_ALL_ROWS = {"balanced": False}

_RESERVED = [
    _FRWO,
    _superhuman(_linear("SH", log_range(1e-7, 0.1)), name="Superhuman Fairness", marker="v"),
    _superhuman(
        _linear("SH_FIXED", log_range(1e-5, 1)),
        name="Superhuman Fairness Fixed",
        arguments={"fixed": True},
        marker="^",
    ),
    _superhuman_network(
        _network("SH_NN"),
        name="Superhuman Fairness Neural Network",
        sweep_name="superhuman_fairness_nn",
        label="Superhuman Fairness NN",
        marker="<",
    ),
    _superhuman_network(
        _network(
            "SH_NN_FIXED",
            ITERS=whole_range(5, 120),
            LR_THETA=log_range(1e-7, 1e-2),
            LAMDA=log_range(1e-5, 1),
            LR_DECAY_GAMMA_FRAC=linear_range(0.5, 1.0),
        ),
        name="Superhuman Fairness Neural Network Fixed",
        arguments={"fixed": True},
        sweep_name="superhuman_fairness_nn_fixed",
        label="Superhuman Fairness NN Fixed",
        marker=">",
    ),
    _post_proc(name="Post Proc DP", arguments=_PARITY, marker="D"),
    _post_proc(name="Post Proc EqOdds", arguments=_ODDS, marker="H"),
    _fair_logloss(
        prefixed("FAIR_LOGLOSS_DP", _FAIR_LOGLOSS, C=log_range(1e-4, 1)),
        name="Fair LogLoss DP",
        arguments=_PARITY,
        marker="P",
    ),
    _fair_logloss(
        prefixed("FAIR_LOGLOSS_EQODDS", _FAIR_LOGLOSS, C=log_range(1e-4, 10)),
        name="Fair LogLoss EqOdds",
        arguments=_ODDS,
        marker="X",
    ),
    replace(
        _FRWO,
        name="FRWO Table",
        pinned={"FRWO_STATES": "table"},
        tuned_as=FRWO,
        is_control=True,
        controls=(),
        label="",
        marker="s",
    ),
    _forest_control(
        f"{_CLASSIFIERS}.controls.unconstrained:UnconstrainedClassifier",
        name="Forest",
        tuned_as=FRWO,
        marker="*",
    ),
    _forest_post_proc(name="Forest Post Proc DP", arguments=_PARITY | _ALL_ROWS, marker="p"),
    _forest_post_proc(name="Forest Post Proc EqOdds", arguments=_ODDS | _ALL_ROWS, marker="d"),
    _control(
        f"{_CLASSIFIERS}.controls.reduction:ReductionClassifier",
        name="Exponentiated Gradient",
        tuned_as=FRWO,
        seed_name="reduction",
        cost=150,
        marker="x",
    ),
]
# A user's technique may not take one of these names. Under any other name it takes the place of
# ours, so that a new technique of ours never breaks a user's config.
RESERVED_NAMES = frozenset(technique.name for technique in _RESERVED)

# With the Rule's seed, these have its very folds and base models.
_BOOSTING = f"{_CLASSIFIERS}.controls.boosting"
_boosting_control = partial(
    Technique, features="table", seed_name="Rule", is_control=True, cost=2, family="Boosting"
)
_boosting_post_proc = partial(_boosting_control, f"{_BOOSTING}:BoostingPostProcessingClassifier")

_DECLARED = [
    *_RESERVED,
    replace(
        _FRWO,
        name=PUBLISHED_SEARCH,
        pinned={"FRWO_SEARCH": "published"},
        equal_weights_run=False,
        tuned_as=FRWO,
        is_control=True,
        controls=(),
        label="",
        marker="h",
    ),
    Technique(
        f"{_CLASSIFIERS}.rule.classifier:RuleClassifier",
        name="Rule",
        features="table",
        decides_by_group=False,
        measure_arguments=["measures"],
        cost=20,
        family="Rule",
        marker="8",
        controls=("Boosting Post Proc DP", "Boosting Post Proc EqOdds"),
    ),
    _boosting_control(
        f"{_BOOSTING}:BoostingClassifier", name="Boosting", decides_by_group=False, marker="1"
    ),
    _boosting_post_proc(name="Boosting Post Proc DP", arguments=_PARITY, marker="2"),
    _boosting_post_proc(name="Boosting Post Proc EqOdds", arguments=_ODDS, marker="3"),
    Technique(
        f"{_CLASSIFIERS}.controls.constant:ConstantClassifier",
        name="Constant",
        features="table",
        decides_by_group=False,
        is_control=True,
        cost=0.1,
        family="Constant",
        marker="+",
    ),
]

TECHNIQUES = {technique.name: technique for technique in _DECLARED}

_ABBREVIATIONS = {"neural-network": "nn", "fairness-reward-weight-optimization": "frwo"}


def short_name(name: str) -> str:
    """Abbreviate a technique's name to the form that `frwo-fit` lists.

    Names with one short form mean the same technique.

    Parameters
    ----------
    name : str
        The name, however it was typed.

    Returns
    -------
    str

    Examples
    --------
    >>> short_name("Superhuman Fairness Neural Network")
    'superhuman-fairness-nn'
    """
    short = re.sub(r"[\s_-]+", "-", name.strip().casefold())
    for words, abbreviation in _ABBREVIATIONS.items():
        short = short.replace(words, abbreviation)
    return short


def full_names(names: Iterable[str], known: Collection[str]) -> list[str]:
    """Spell each name as `known` does, and drop repeats.

    Parameters
    ----------
    names : iterable of str
        Techniques' names, however they were typed. An unknown one is kept as it is.
    known : collection of str
        The declared names.

    Returns
    -------
    list of str

    Examples
    --------
    >>> full_names(["post-proc-dp", "Post Proc DP", "Other"], TECHNIQUES)
    ['Post Proc DP', 'Other']
    """
    by_short = {short_name(name): name for name in known}
    found = (name if name in known else by_short.get(short_name(name), name) for name in names)
    return list(dict.fromkeys(found))
