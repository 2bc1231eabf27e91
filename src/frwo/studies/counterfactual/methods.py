"""From settings to the library's objects, and to each method's trained policy."""

from typing import Any

import numpy as np

from frwo import counterfactual as cf
from frwo.core.arrays import Floats
from frwo.core.signatures import wanted_by
from frwo.counterfactual.models.recipe import NAMED_MODELS
from frwo.pipeline.jobs import Settings, load_function
from frwo.studies.counterfactual.sources import Source, seed_of


def make_model(settings: Settings) -> Any:
    name = settings["MODEL"]
    return name if name in NAMED_MODELS else load_function(name)(**settings["MODEL_PARAMS"])


def make_sequential(settings: Settings, z_space: Any, num_actions: int) -> Any:
    own = {"reg_model": make_model(settings), **settings["PREPROCESSOR_PARAMS"]}
    seed = seed_of(settings, "preprocessor")
    return cf.SequentialPreprocessor(
        z_space, num_actions, settings["CROSS_FOLDS"], seed=seed, **own
    )


def make_custom(settings: Settings, z_space: Any, num_actions: int) -> Any:
    """A user's class, which is given whichever of these three arguments it names."""
    kind = load_function(settings["CUSTOM_PREPROCESSOR"])
    offered = {"z_space": z_space, "num_actions": num_actions, "seed": seed_of(settings, "custom")}
    return kind(**wanted_by(kind, **offered) | settings["CUSTOM_PARAMS"])


def make_fqi(settings: Settings, num_actions: int, preprocessor: Any) -> cf.FQI:
    own = {"model_type": make_model(settings), **settings["FQI_PARAMS"]}
    seed = seed_of(settings, "fqi")
    return cf.FQI(num_actions, preprocessor=preprocessor, gamma=settings["GAMMA"], seed=seed, **own)


def make_fqe(settings: Settings, num_actions: int, policy: cf.Agent) -> cf.FQE:
    own = {"model_type": make_model(settings), **settings["FQE_PARAMS"]}
    return cf.FQE(
        num_actions, policy, gamma=settings["GAMMA"], seed=seed_of(settings, "fqe"), **own
    )


def make_simulator(settings: Settings, num_actions: int) -> cf.SimulatedEnvironment:
    models = dict.fromkeys(["state_model_type", "reward_model_type"], make_model(settings))
    seed = seed_of(settings, "simulator")
    return cf.SimulatedEnvironment(num_actions, seed=seed, **models | settings["SIMULATOR_PARAMS"])


def preprocess(
    settings: Settings, source: Source, log: cf.Trajectories
) -> tuple[Any, cf.Trajectories, Floats, Floats]:
    """The method's preprocessor, the individuals left to learn from, and their new arrays."""
    method, z_space = settings["METHOD"], source.log.z_space
    preprocessor: Any
    if method == "unaware":
        return None, log, log.states, log.rewards
    if method == "full":
        preprocessor = cf.FullPreprocessor(z_space)
    elif method == "oracle" and source.env:
        preprocessor = cf.OraclePreprocessor(source.env, z_space, source.num_actions)
    else:
        make = make_custom if method == "custom" else make_sequential
        preprocessor = make(settings, z_space, source.num_actions)
    if hasattr(preprocessor, "train_preprocessor"):
        taught = log
        if share := settings["PREPROCESSOR_SHARE"]:
            log, taught = log.split(share, seed_of(settings, "share"))
        # Copies, since a user's table serves other runs and the code may not be ours.
        output = preprocessor.train_preprocessor(*(array.copy() for array in taught.arrays))
        if taught is log and isinstance(output, tuple):
            return preprocessor, log, output[0], output[1]
    states, rewards = preprocessor.preprocess_multiple_steps(*(a.copy() for a in log.arrays))
    return preprocessor, log, states, rewards


def train_policy(settings: Settings, source: Source, log: cf.Trajectories) -> cf.Agent:
    if settings["METHOD"] == "behaviour":
        return cf.BehaviourAgent()
    if settings["METHOD"] == "random":
        taken = np.isin(np.arange(source.num_actions), log.actions)
        return cf.RandomAgent(source.num_actions, taken / taken.sum())
    preprocessor, log, states, rewards = preprocess(settings, source, log)
    # A user's preprocessor need not keep the padding of short episodes.
    states = np.where(np.isnan(log.states[:, :, :1]), np.nan, states)
    return make_fqi(settings, source.num_actions, preprocessor).train(
        log.zs, states, log.actions, rewards, settings["MAX_ITER"], False, terminals=log.terminals
    )
