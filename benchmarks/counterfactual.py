"""The four counterfactual workflows beside PyCFRL's times, and workflow 2 at scale.

python -m benchmarks.counterfactual [auto] [nn] [scale]
"""

import resource
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from frwo import counterfactual as cf

LEVELS, T = [[0], [1]], 10
# CPU seconds of PyCFRL 0.3.2 at N = 100, and how much faster each model is meant to be.
ORIGINAL = (29, 58, 38, 190)
TARGETS = {"auto": 30, "nn": 3}


def write_log(path: Path, count: int) -> Path:
    zs = np.random.default_rng(0).integers(2, size=(count, 1))
    log = cf.sample_trajectory(cf.SyntheticEnvironment(), zs, 1, T, cf.RandomAgent(2))
    cf.export_trajectory_to_csv(path, *log)
    return path


def read(path: Path) -> cf.Trajectories:
    return cf.read_trajectory_from_csv(path, ["z1"], ["state1"], "action", "reward", "ID", T)


def learn(log: cf.Trajectories, model: str, export: Path | None = None) -> cf.FQI | None:
    preprocessor = cf.SequentialPreprocessor(LEVELS, 2, cross_folds=5, reg_model=model)
    states, rewards = preprocessor.train_preprocessor(*log.arrays)
    if export:
        cf.export_trajectory_to_csv(export, log.zs, states, log.actions, rewards, log.ids)
        return None
    agent = cf.FQI(2, model, preprocessor=preprocessor)
    return agent.train(log.zs, states, log.actions, rewards, max_iter=100, preprocess=False)


def workflow_1(folder: Path, model: str) -> None:
    learn(read(folder / "train.csv"), model, export=folder / "out.csv")


def workflow_2(folder: Path, model: str) -> None:
    log = read(folder / "train.csv")
    agent = learn(log, model)
    agent.act(log.zs, log.states[:, 0])
    for t in range(T):
        agent.act(log.zs, log.states[:, t + 1], log.states[:, t], log.actions[:, t])


def workflow_3(folder: Path, model: str) -> None:
    env = cf.SyntheticEnvironment()
    log = cf.sample_trajectory(env, np.arange(100) % 2, 1, T, cf.RandomAgent(2))
    agent = cf.FQI(2, model, preprocessor=cf.FullPreprocessor(LEVELS)).train(*log, max_iter=100)
    cf.evaluate_reward_through_simulation(env, LEVELS, 1, 10_000, T, agent)
    cf.evaluate_fairness_through_simulation(env, LEVELS, 1, 10_000, T, agent)


def workflow_4(folder: Path, model: str) -> None:
    log = read(folder / "both.csv")
    train, test = log.take(slice(100)), log.take(slice(100, 200))
    agent = learn(train, model)
    env = cf.SimulatedEnvironment(2, model, reward_model_type=model).fit(*train.arrays)
    cf.evaluate_reward_through_fqe(*test.arrays, agent, model)
    cf.evaluate_fairness_through_model(env, *test.arrays[:3], agent)


def cpu_seconds(workflow: Callable[[Path, str], None], folder: Path, model: str) -> float:
    start = time.process_time()
    workflow(folder, model)
    return time.process_time() - start


def compare(folder: Path, model: str) -> None:
    write_log(folder / "train.csv", 100)
    write_log(folder / "both.csv", 200)
    workflows = workflow_1, workflow_2, workflow_3, workflow_4
    for workflow, original in zip(workflows, ORIGINAL, strict=True):
        repeats = 5 if model == "auto" else 1
        seconds = statistics.median(cpu_seconds(workflow, folder, model) for _ in range(repeats))
        print(
            f"{workflow.__name__}, {model}: {seconds:.2f} s, {original / seconds:.1f} times "
            f"faster than PyCFRL's {original} s (target {TARGETS[model]})"
        )
    print("PyCFRL was measured separately, on one core of a shared AMD EPYC.")


def scale(folder: Path) -> None:
    for count in (25_000, 50_000, 100_000):
        write_log(folder / "train.csv", count)
        seconds = cpu_seconds(workflow_2, folder, "auto")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
        print(f"workflow_2 on {count:,} individuals: {seconds:.1f} s, peak {gigabytes:.2f} GB")


def main() -> None:
    warnings.simplefilter("ignore", cf.DecreasingLossWarning)
    warnings.simplefilter("ignore", cf.FluctuatingQValueWarning)
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for part in sys.argv[1:] or [*TARGETS, "scale"]:
            scale(Path(folder)) if part == "scale" else compare(Path(folder), part)


if __name__ == "__main__":
    main()
