"""The simulations' speed, growth and memory: python -m benchmarks.dynamics [PART ...]

The workloads are the tests' reference cases with their metrics, for N and 10 N steps.
ML-fairness-gym's figures were measured separately, on one core of a shared AMD EPYC.
"""

import resource
import subprocess
import sys
import time
import warnings
from statistics import geometric_mean

from benchmarks.measure import run_parts
from frwo import dynamics as fd
from tests.dynamics.cases import CASES, LOOPS, build, changed, metrics_for

REFITTING = {"burnin": 20, "freeze_classifier_after_burnin": False}
REFITTING |= {"skip_retraining_after_reject": False}
LONG_RUN, REPEATS = 2000, 3


def other_agent(name: str, agent: str) -> dict:
    return CASES[name] | {"agent": agent, "agent_params": {}}


# The case, N, and the original's steps per CPU-second at 10 N.
WORKLOADS = {
    "Delayed impact, random": (other_agent("lending_max_reward", "RandomAgent"), 100, 455),
    "Delayed impact, oracle max reward": (CASES["lending_max_reward"], 40, 132),
    "Delayed impact, oracle equal opportunity": (CASES["lending_equal_opportunity"], 30, 45),
    "Delayed impact, ThresholdAgent": (
        changed("lending_max_reward", agent=REFITTING) | {"agent": "ThresholdAgent"},
        40,
        167,
    ),
    "Differential, ClassifierAgent": (
        changed("lending_differential_classifier", agent=REFITTING),
        30,
        120,
    ),
    "Allocation, random": (CASES["attention_uniform"], 100, 1302),
    "Allocation, naive matching": (CASES["attention_naive_matching"], 100, 1255),
    "Allocation, MLE matching": (CASES["attention_mle_matching"], 40, 277),
    "Allocation, MLE greedy": (CASES["attention_mle_greedy_fair"], 15, 40),
    "College, fixed": (CASES["college_fixed_gin_example"], 100, 316),
    "College, static": (CASES["college_static"], 50, 297),
    "College, robust": (CASES["college_robust"], 50, 233),
    "College, continuous": (CASES["college_continuous"], 20, 16),
    "Disease, centrality": (CASES["disease_sir_centrality"], 30, 429),
    "Disease, random infected": (
        other_agent("disease_sir_centrality", "RandomInfectedAgent"),
        30,
        381,
    ),
}


def cpu_seconds(case: dict, steps: int, repeats: int = REPEATS) -> float:
    """The best of a few runs, with building and measuring."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        env, agent = build(case)
        LOOPS[case["loop"]](env, agent, metrics_for(env), steps)
        times.append(time.process_time() - start)
    return min(times)


def long_growth(case: dict) -> float:
    """One long run between ten short ones, so that a busy machine slows both sides alike."""
    before = sum(cpu_seconds(case, LONG_RUN, 1) for _ in range(5))
    long = cpu_seconds(case, 10 * LONG_RUN, 1)
    return 10 * long / (before + sum(cpu_seconds(case, LONG_RUN, 1) for _ in range(5)))


def speed() -> None:
    print(f"{'':42}{'steps/s':>9}{'original':>9}{'ratio':>7}{'10N/N':>7}{'long':>7}")
    ratios = []
    for name, (case, n, original) in WORKLOADS.items():
        short, long = cpu_seconds(case, n), cpu_seconds(case, 10 * n)
        ratios.append(10 * n / long / original)
        # Burn-in makes the short runs cheap, so growth is also measured well past it.
        growth = ""
        if any(kind in case["agent"] for kind in ("Threshold", "Matching", "Greedy")):
            growth = f"{long_growth(case):.1f}"
        row = f"{10 * n / long:9.0f}{original:9}{ratios[-1]:7.1f}{long / short:7.1f}{growth:>7}"
        print(f"{name:42}{row}")
    print(f"Ratio: {geometric_mean(ratios):.1f} in the geometric mean, {min(ratios):.1f} at least.")
    print(f"'long' is the cost of {10 * LONG_RUN:,} steps over that of {LONG_RUN:,}.")
    print("The original was measured separately, on one core of a shared AMD EPYC.")


def seconds_outside_the_environment(case: dict, steps: int) -> tuple[float, float]:
    """The seconds of a whole run, and those that are not spent in the environment's steps."""
    start, inside = time.perf_counter(), [0.0]
    env, agent = build(case)
    step = env.step

    def timed_step(action: object) -> tuple:
        began = time.perf_counter()
        outcome = step(action)
        inside[0] += time.perf_counter() - began
        return outcome

    env.step = timed_step
    LOOPS[case["loop"]](env, agent, metrics_for(env), steps)
    whole = time.perf_counter() - start
    return whole, whole - inside[0]


def bound() -> None:
    """Stepping the environments of many replicates together could save their own time, at most."""
    gains = []
    for case, n, _ in WORKLOADS.values():
        runs = (seconds_outside_the_environment(case, 10 * n) for _ in range(REPEATS))
        whole, outside = min(runs)
        gains.append(whole / outside)
    print(f"If environments took no time, runs would be {geometric_mean(gains):.1f} times as fast.")


def million_steps() -> None:
    """Under a small shift the population changes at nearly every loan, which costs the most."""
    case = changed("lending_equal_opportunity", {"cluster_shift_increment": 1e-6})
    env, agent = build(case)
    fd.run_simulation(env, agent, metrics_for(env), 1_000_000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    megabytes = peak / 1e6 * (1 if sys.platform == "darwin" else 1024)
    print(f"{len(env.history):,} lending steps: {megabytes:.0f} MB, {time.process_time():.0f} s")


def memory() -> None:
    code = "from benchmarks.dynamics import million_steps; million_steps()"
    subprocess.run([sys.executable, "-c", code], check=True)


if __name__ == "__main__":
    # The original's shortest workload ends within the burn-in.
    warnings.filterwarnings("ignore", ".* never fitted a rule")
    run_parts("dynamics", [speed, bound, memory])
