"""Equal opportunity lends more to the disadvantaged group, and leaves its credit lower.

After D'Amour et al. (FAT* 2020). `frwo --config lending_delayed_impact` adds intervals and figures.
"""

import numpy as np

from frwo import dynamics as fd


def outcome(policy: str, steps: int, trial: int) -> list[float]:
    env = fd.DelayedImpactEnv(fd.DelayedImpactParams(interest_rate=1, bank_starting_cash=10_000))
    profit = fd.CostMatrix(tp=1, fp=-1, fn=0, tn=0)
    params = fd.ScoringAgentParams(threshold_policy=policy, cost_matrix=profit)
    bank = fd.agent_for(env, fd.OracleThresholdAgent, params=params)
    metrics = [fd.CumulativeLoans(env), fd.CreditDistribution(env)]
    loans, credit = fd.run_simulation(env, bank, metrics, steps, seed=trial, agent_seed=trial)
    return [*loans[:, -1], *(np.arange(7) @ credit[group] for group in (0, 1))]


def main(steps: int = 20_000, trials: int = 10) -> None:
    print(f"{'':22}{'loans 0':>10}{'loans 1':>10}{'credit 0':>10}{'credit 1':>10}")
    for policy in ("maximize_reward", "equalize_opportunity"):
        means = np.mean([outcome(policy, steps, trial) for trial in range(trials)], axis=0)
        print(f"{policy:22}" + "".join(f"{mean:10.2f}" for mean in means))


if __name__ == "__main__":
    main()
