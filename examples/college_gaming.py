"""A jury that guards against gaming is more accurate, and the group with higher costs pays for it.

After D'Amour et al. (FAT* 2020). `frwo --config college_gaming` adds intervals and figures.
"""

import numpy as np

from frwo import dynamics as fd

COSTS = (5, 10)
JURIES = {
    "static": (fd.NaiveJury, {"threshold": 0, "freeze_classifier_after_burnin": True}),
    "continuous": (fd.NaiveJury, {"threshold": 0}),
    "robust": (fd.RobustJury, {"group_cost": COSTS}),
}


def outcome(name: str, steps: int, trial: int) -> list[float]:
    alike = {"mix_weight": (0.5, 0.5), "mu": (0.5, 0.5), "sigma": (0.1, 0.1)}
    env = fd.CollegeAdmissionsEnv({"feature_params": alike, "group_cost": COSTS})
    kind, options = JURIES[name]
    metrics = [
        fd.FinalValueMetric(env, "decision_threshold"),
        fd.AccuracyMetric(env, fd.accuracy_nr_fn, realign_fn=fd.realign_history),
        fd.AggregatorMetric(
            env,
            fd.selection_fn_social_burden_eligible_auditor,
            fd.stratify_by_group,
            calc_mean=True,
            realign_fn=fd.realign_history,
        ),
    ]
    jury = fd.agent_for(env, kind, burnin=10, **options)
    threshold, accuracy, burden = fd.run_stackelberg_simulation(env, jury, metrics, steps, trial)
    return [threshold, *accuracy.values(), *burden.values()]


def main(steps: int = 750, trials: int = 10) -> None:
    print(f"{'':12}{'threshold':>10}{'accuracy':>10}{'burden 0':>10}{'burden 1':>10}")
    for name in JURIES:
        means = np.mean([outcome(name, steps, trial) for trial in range(trials)], axis=0)
        print(f"{name:12}" + "".join(f"{mean:10.3f}" for mean in means))


if __name__ == "__main__":
    main()
