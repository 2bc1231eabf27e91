"""The vocabulary of saved files: a lasting name for each part, and for what is kept of it.

A file names no module or class of frwo, so those can move and be renamed. What it does hold must
keep its meaning: the keys here, and the names of each constructor's arguments. The files in
tests/counterfactual/saved hold every release to that.
"""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field

from frwo.counterfactual import scenarios, synthetic
from frwo.counterfactual.agents import BehaviourAgent, RandomAgent
from frwo.counterfactual.baselines import FullPreprocessor, OraclePreprocessor
from frwo.counterfactual.fitted_q import QFit
from frwo.counterfactual.fqe import FQE
from frwo.counterfactual.fqi import FQI
from frwo.counterfactual.levels import Levels
from frwo.counterfactual.models.bases import Basis, Bumps, Hinges, Products
from frwo.counterfactual.models.network import Network
from frwo.counterfactual.models.q_functions import BasisQ, FlatQ
from frwo.counterfactual.models.regressors import FlatModel, PerLevel, SideBySide
from frwo.counterfactual.models.ridge import CellModel
from frwo.counterfactual.models.rows import Layout, Scaler
from frwo.counterfactual.preprocessor import Worlds
from frwo.counterfactual.recursion import Dynamics
from frwo.counterfactual.sequential import SequentialPreprocessor
from frwo.counterfactual.simulated import Learned, SimulatedEnvironment


@dataclass(frozen=True)
class Part:
    """It is rebuilt by its constructor, so an argument that is added later gets its default."""

    kind: type
    # The constructor's arguments to keep, if not all. Each is an attribute too.
    kept: tuple[str, ...] = ()
    # From a name in the file to an attribute: what training set, and what the last batch left.
    state: Mapping[str, str] = field(default_factory=dict)
    memory: Mapping[str, str] = field(default_factory=dict)

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.kept or tuple(inspect.signature(self.kind).parameters)


_Q = {"q": "_fit", "chosen_model": "chosen_model_", "q_changes": "q_changes_"}
_CHOSEN, _DRAWS = {"chosen_models": "chosen_models_"}, {"draws": "_draws"}
_LAST_STATES, _EPISODE = {"last_states": "_memory"}, {"episode": "_now"}

PARTS = {
    "FQI": Part(FQI, state={**_Q, "state_dim": "_width"}),
    "FQE": Part(FQE, state={**_Q, "state_dim": "_state_dim", "levels": "_levels"}),
    "RandomAgent": Part(RandomAgent, state=_DRAWS),
    "BehaviourAgent": Part(BehaviourAgent, state=_DRAWS),
    "SequentialPreprocessor": Part(
        SequentialPreprocessor, state={**_CHOSEN, "worlds": "_fitted"}, memory=_LAST_STATES
    ),
    "OraclePreprocessor": Part(OraclePreprocessor, memory=_LAST_STATES),
    "FullPreprocessor": Part(FullPreprocessor),
    "SyntheticEnvironment": Part(synthetic.SyntheticEnvironment, memory=_EPISODE),
    "SimulatedEnvironment": Part(
        SimulatedEnvironment, state={**_CHOSEN, "learned": "_learned"}, memory=_EPISODE
    ),
    "levels": Part(Levels),
    "worlds": Part(Worlds),
    "dynamics": Part(Dynamics),
    "learned environment": Part(Learned),
    "q": Part(QFit, ("function", "actions")),
    "q by basis": Part(BasisQ),
    "q by models": Part(FlatQ),
    "regression by basis": Part(CellModel),
    "regression by models": Part(FlatModel),
    "regressions by level": Part(PerLevel),
    "regressions by target": Part(SideBySide),
    "network": Part(Network, ("layers",)),
    "layout": Part(Layout),
    "scaler": Part(Scaler),
    "basis": Part(Basis),
    "products": Part(Products),
    "hinges": Part(Hinges),
    "bumps": Part(Bumps),
}

RULES: dict[str, synthetic.Rule] = {
    "default start": synthetic.default_start,
    "default transition": synthetic.default_transition,
    "default reward": synthetic.default_reward,
    "published reward": scenarios.noisy_reward,
    "nonlinear start": scenarios.wavy_start,
    "nonlinear transition": scenarios.wavy_step,
    "nonlinear reward": scenarios.wavy_reward,
}
