"""Workflow 3: judge a preprocessor of your own in an environment whose rules are known."""

import numpy as np

from frwo import counterfactual as cf

LEVELS = [[0], [1]]


class ShiftPreprocessor(cf.Preprocessor):
    """Takes a fixed amount off the states of level 1."""

    def preprocess_single_step(
        self,
        z: np.ndarray,
        xt: np.ndarray,
        xtm1: np.ndarray | None = None,
        atm1: np.ndarray | None = None,
        rtm1: np.ndarray | None = None,
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        state = xt - 1.5 * z
        return state if rtm1 is None else (state, rtm1)


env = cf.published_environment()
zs = np.random.default_rng(0).integers(2, size=(500, 1))
log = cf.sample_trajectory(env, zs, 1, 10, cf.BehaviourAgent())

sequential = cf.SequentialPreprocessor(LEVELS, num_actions=2)
sequential.train_preprocessor(*log)
preprocessors = {
    "custom": ShiftPreprocessor(),
    "sequential": sequential,
    "oracle": cf.OraclePreprocessor(env, LEVELS),
    "full": cf.FullPreprocessor(LEVELS),
    "unaware": None,
}
for name, preprocessor in preprocessors.items():
    agent = cf.FQI(num_actions=2, preprocessor=preprocessor).train(*log, max_iter=100)
    value = cf.evaluate_reward_through_simulation(env, LEVELS, 1, 5000, 10, agent)
    unfairness = cf.evaluate_fairness_through_simulation(env, LEVELS, 1, 5000, 10, agent)
    print(f"{name}: value {value:.2f}, unfairness {unfairness:.3f}")
