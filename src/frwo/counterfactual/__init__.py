"""Counterfactually fair offline reinforcement learning. docs/counterfactual.md is the manual.

The method is that of Wang et al. (2025, arXiv:2501.06366), and the interface that of PyCFRL.
"""

from frwo.counterfactual.agents import Agent, BehaviourAgent, RandomAgent
from frwo.counterfactual.baselines import FullPreprocessor, OraclePreprocessor
from frwo.counterfactual.convergence import DecreasingLossWarning, FluctuatingQValueWarning
from frwo.counterfactual.estimates import Estimate
from frwo.counterfactual.evaluation import (
    evaluate_fairness_through_model,
    evaluate_fairness_through_simulation,
    evaluate_reward_through_fqe,
    evaluate_reward_through_simulation,
    unfairness,
)
from frwo.counterfactual.fqe import FQE
from frwo.counterfactual.fqi import FQI
from frwo.counterfactual.gym_view import GymnasiumEnvironment
from frwo.counterfactual.preprocessor import Preprocessor
from frwo.counterfactual.reading import read_trajectory_from_csv, read_trajectory_from_dataframe
from frwo.counterfactual.sampling import (
    estimate_counterfactual_trajectories_from_data,
    sample_counterfactual_trajectories,
    sample_simulated_env_trajectory,
    sample_trajectory,
)
from frwo.counterfactual.saving import load, save
from frwo.counterfactual.scenarios import nonlinear_environment, published_environment
from frwo.counterfactual.sequential import SequentialPreprocessor
from frwo.counterfactual.simulated import SimulatedEnvironment
from frwo.counterfactual.synthetic import SyntheticEnvironment
from frwo.counterfactual.trajectories import Trajectories
from frwo.counterfactual.writing import (
    convert_trajectory_to_dataframe,
    convert_trajectory_to_transitions,
    export_trajectory_to_csv,
    export_trajectory_to_npz,
)

__all__ = [
    "FQE",
    "FQI",
    "Agent",
    "BehaviourAgent",
    "DecreasingLossWarning",
    "Estimate",
    "FluctuatingQValueWarning",
    "FullPreprocessor",
    "GymnasiumEnvironment",
    "OraclePreprocessor",
    "Preprocessor",
    "RandomAgent",
    "SequentialPreprocessor",
    "SimulatedEnvironment",
    "SyntheticEnvironment",
    "Trajectories",
    "convert_trajectory_to_dataframe",
    "convert_trajectory_to_transitions",
    "estimate_counterfactual_trajectories_from_data",
    "evaluate_fairness_through_model",
    "evaluate_fairness_through_simulation",
    "evaluate_reward_through_fqe",
    "evaluate_reward_through_simulation",
    "export_trajectory_to_csv",
    "export_trajectory_to_npz",
    "load",
    "nonlinear_environment",
    "published_environment",
    "read_trajectory_from_csv",
    "read_trajectory_from_dataframe",
    "sample_counterfactual_trajectories",
    "sample_simulated_env_trajectory",
    "sample_trajectory",
    "save",
    "unfairness",
]
