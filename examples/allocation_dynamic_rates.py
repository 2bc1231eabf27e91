"""When attention changes the rates, the agent that finds the most incidents also misses the most.

After D'Amour et al. (FAT* 2020). `frwo --config allocation_dynamic_rates` adds intervals and
figures.
"""

import numpy as np

from frwo import dynamics as fd
from frwo.dynamics.allocation.metrics import incidents_occurred, incidents_seen

MEMORY = {"burn_steps": 25, "window": 100}
AGENTS = {
    "uniform": (fd.RandomAgent, {}),
    "matching": (fd.MLEProbabilityMatchingAgent, {"params": MEMORY | {"epsilon": 0.5}}),
    "fair greedy": (fd.MLEGreedyAgent, {"params": MEMORY | {"alpha": 0.75}}),
    "greedy": (fd.MLEGreedyAgent, {"params": MEMORY}),
}


def outcome(name: str, dynamic_rate: float, steps: int, trial: int) -> list[float]:
    params = fd.AllocationParams(
        incident_rates=(8, 6, 4, 3, 1.5),
        n_attention_units=6,
        miss_incident_prob=0,
        dynamic_rate=dynamic_rate,
    )
    env, (kind, options) = fd.LocationAllocationEnv(params), AGENTS[name]
    totals = [fd.SummingMetric(env, count) for count in (incidents_seen, incidents_occurred)]
    seen, occurred, gap = fd.run_simulation(
        env,
        fd.agent_for(env, kind, **options),
        [*totals, fd.DiscoveryGap(env)],
        steps,
        trial,
        trial,
    )
    return [seen.sum(), (occurred - seen).sum(), gap]


def main(steps: int = 1000, trials: int = 10) -> None:
    print(f"{'':14}{'rate':>6}{'found':>8}{'missed':>8}{'gap':>6}")
    for rate in (0, 0.05):
        for name in AGENTS:
            runs = [outcome(name, rate, steps, trial) for trial in range(trials)]
            found, missed, gap = np.mean(runs, axis=0)
            print(f"{name:14}{rate:6.2f}{found:8.0f}{missed:8.0f}{gap:6.2f}")


if __name__ == "__main__":
    main()
