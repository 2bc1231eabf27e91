"""How often the intervals from several test sets hold the truth, and the verdict errs.

Each repeat draws a dataset from a known population and splits it ten times, as a study does. An
expert and four techniques are fitted on each split, and the report's own code judges the runs.

The truth about a technique is its average over all the repeats' fits: of its loss on many more
people from the population, and of its test subdominance.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.tree import DecisionTreeClassifier

from frwo.core.intervals import Interval, mean_interval
from frwo.data.dataset import Dataset
from frwo.data.splits import SplitRule, random_halves, split_rows
from frwo.measures.catalog import DEFAULT_MARGIN
from frwo.measures.counts import losses_from_counts
from frwo.measures.dominance import SubdominanceEvaluator
from frwo.studies.imitation.aims import Aim
from frwo.studies.imitation.conditions import HEADLINE, Condition, find_conditions
from frwo.studies.imitation.inference import make_inference
from frwo.studies.imitation.standings import SHIFT, Standings

MEASURES = ["Acc", "AccPar", "DemPar", "EqOpp", "TNRPar"]
N_SPLITS, N_DEMONSTRATIONS, N_POPULATION, N_POOLED = 10, 20, 20_000, 4
EXPERT = "expert"
UNCORRECTED = "the same, if the test sets were taken as independent"

People = tuple[np.ndarray, np.ndarray, np.ndarray]
Decide = Callable[[np.ndarray, np.ndarray], np.ndarray]


def draw_people(n_rows: int, n_groups: int, rng: np.random.Generator) -> People:
    """Draw features, groups and labels. The first group is the smallest, and has fewer 1s."""
    shares = np.arange(1, n_groups + 1)
    z = rng.choice(n_groups, n_rows, p=shares / shares.sum())
    x = rng.normal(size=(n_rows, 4)).astype(np.float32)
    x[:, 0] += 0.5 * (z > 0)
    y = 1.5 * x[:, 0] + x[:, 1] + 0.5 * x[:, 2] * x[:, 3] + rng.logistic(size=n_rows) > 1
    return x, z, y.astype(int)


def fit_linear(people: People, columns: list[int], has_parity: bool) -> Decide:
    """Fit least squares. For parity, each group gets the cut that selects the same share."""
    x, z, y = people
    slopes = np.linalg.lstsq(np.column_stack([x[:, columns], np.ones(len(y))]), y)[0][:-1]
    scores = x[:, columns] @ slopes
    pools = [scores[z == group] if has_parity else scores for group in range(z.max() + 1)]
    cuts = np.array([np.quantile(pool, 1 - y.mean()) for pool in pools])
    return lambda x, z: x[:, columns] @ slopes > cuts[z]


def fit_all(people: People) -> dict[str, Decide]:
    tree = DecisionTreeClassifier(max_depth=4, random_state=0).fit(people[0], people[2])
    return {
        EXPERT: fit_linear(people, [0, 2], has_parity=True),
        "plain": fit_linear(people, [0, 1, 2, 3], has_parity=False),
        # Its true gaps are near 0, and change sign from fit to fit.
        "parity": fit_linear(people, [0, 1, 2, 3], has_parity=True),
        # It is exactly as good as the expert, by symmetry.
        "twin": fit_linear(people, [0, 3], has_parity=True),
        "tree": lambda x, z: tree.predict(x),
    }


def count(
    people: People, decide: Decide, n_groups: int, masks: np.ndarray | None = None
) -> np.ndarray:
    x, z, y = people
    cells = 4 * z + 2 * y + decide(x, z)
    if masks is None:
        return np.bincount(cells, minlength=4 * n_groups).reshape(n_groups, 2, 2)
    return (masks @ np.eye(4 * n_groups)[cells]).reshape(-1, n_groups, 2, 2)


@dataclass
class Simulation:
    """The repeats' conditions, and the true losses of each decider."""

    conditions: list[Condition]
    true_losses: dict[str, np.ndarray]

    def truth(self, name: str, transform: Callable = np.asarray) -> float:
        return float(np.mean([transform(c.values(name, HEADLINE)) for c in self.conditions]))


def simulate(n_repeats: int, n_rows: int, n_groups: int = 2, seed: int = 0) -> Simulation:
    rng = np.random.default_rng(seed)
    runs, losses, rule = [], {}, SplitRule(seed)
    for repeat in range(n_repeats):
        x, z, y = draw_people(n_rows, n_groups, rng)
        dataset = Dataset(f"D{repeat}", pd.DataFrame(x), y, z, favourable_label=1)
        for split in range(N_SPLITS):
            rows = split_rows(dataset, rule, 0, split)
            train, test = ((x[rows[k]], z[rows[k]], y[rows[k]]) for k in ("train", "test"))
            deciders = fit_all(train)
            if split == 0:  # Every split's fit has the same distribution, so one will do.
                population = draw_people(N_POPULATION, n_groups, rng)
                for name, decide in deciders.items():
                    counts = count(population, decide, n_groups)
                    losses.setdefault(name, []).append(losses_from_counts(counts, MEASURES))
            common = {"DATASET": dataset.name, "TEST_SPLIT": split, "test_row_ids": rows["test"]}
            runs += [common | run for run in score(deciders, test, n_groups, rng)]
    return Simulation(find_conditions(runs), {k: np.mean(v, axis=0) for k, v in losses.items()})


def score(
    deciders: dict[str, Decide], test: People, n_groups: int, rng: np.random.Generator
) -> Iterator[dict]:
    """Yield each technique's run on one test set, with the columns that inference reads."""
    masks = random_halves(len(test[2]), N_DEMONSTRATIONS, rng)
    by_demonstration = {
        name: losses_from_counts(count(test, decide, n_groups, masks), MEASURES, "skip")
        for name, decide in deciders.items()
    }
    evaluator = SubdominanceEvaluator(by_demonstration.pop(EXPERT))
    common = {
        **{"EXPERT_ALGO": EXPERT, "BIAS_TYPE": "unbiased", "EXPERT_FIT": "full", "TRIAL": 0},
        **{"SUBDOMINANCE_PERF_METRICS_LIST": [], "SUBDOMINANCE_FAIR_METRICS_LIST": MEASURES},
        **{"DATA_SPLIT_FRACTIONS": SplitRule(0).fractions, "converged": True},
        "expert_confusion_test": count(test, deciders[EXPERT], n_groups),
    }
    for name, own in by_demonstration.items():
        figures = {"confusion_test": count(test, deciders[name], n_groups)}
        yield {**common, **figures, "ALGORITHM": name, HEADLINE: evaluator.subdominance(own)}


def holds(interval: Interval, truth: float) -> bool:
    return interval.low <= truth <= interval.high


def log_score(values: Sequence[float]) -> np.ndarray:
    return np.log(np.add(values, SHIFT))


def subdominance_coverage(simulation: Simulation) -> dict[str, float]:
    """Give the share of intervals that hold the truth, for each kind of interval."""
    conditions, hits = simulation.conditions, {}
    names = list(conditions[0].variants)
    means = {name: simulation.truth(name) for name in names}
    logs = {name: simulation.truth(name, log_score) for name in names}
    pairs = list(combinations(names, 2))

    def note(kind: str, *are_held: bool) -> None:
        hits.setdefault(kind, []).append(all(are_held))

    for condition in conditions:
        inference, variants = make_inference(condition), condition.variants
        for a in names:
            found = {b: inference.difference(variants[a], variants[b]) for b in names if b != a}
            are_held = (holds(each, means[a] - means[b]) for b, each in found.items())
            note("a column of differences, all at once", *are_held)
    for start in range(0, len(conditions) - N_POOLED + 1, N_POOLED):
        standings = Standings(conditions[start : start + N_POOLED])
        datasets = list(standings.datasets)
        aims = {
            Aim(standings, standings.entrant(a), standings.entrant(b), b, True): logs[a] - logs[b]
            for a, b in pairs
        }
        for aim, truth in aims.items():
            for name in datasets:
                note("a ratio on one dataset", holds(aim.on_these([name], 1), np.exp(truth)))
                own = standings.datasets[name]
                plain = mean_interval(aim.ours.log_scores(own) - aim.other.log_scores(own))
                note(UNCORRECTED, holds(plain, truth))
            note(
                f"a ratio over {N_POOLED} datasets", holds(aim.on_these(datasets, 1), np.exp(truth))
            )
        are_held = (holds(a.on_these(datasets, len(aims)), np.exp(t)) for a, t in aims.items())
        note(f"{len(aims)} such ratios, all at once", *are_held)
    return {kind: float(np.mean(found)) for kind, found in hits.items()}


def verdict_coverage(simulation: Simulation) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Give the coverage of each loss minus the expert's, and the share of each verdict.

    A technique's margin is the most by which it is truly worse, which is the hardest case: "better"
    is then wrong. One that is worse on nothing keeps the usual margin.
    """
    covered, outcomes, truths = {}, {}, simulation.true_losses
    for name in simulation.conditions[0].variants:
        truth = truths[name] - truths[EXPERT] if name != "twin" else np.zeros(len(MEASURES))
        margin, verdicts = truth.max() if truth.max() > 0 else DEFAULT_MARGIN, []
        for condition in simulation.conditions:
            variant = condition.variants[name]
            verdicts.append(make_inference(condition, margin, [variant]).verdict(variant))
        hits = [
            [holds(each.differences[m], t) for m, t in zip(MEASURES, truth, strict=True)]
            for each in verdicts
        ]
        covered[name] = dict(zip(MEASURES, np.mean(hits, axis=0), strict=True))
        shares = pd.Series([each.outcome for each in verdicts]).value_counts(normalize=True)
        outcomes[name] = {"truly worse by": truth.max(), "better": 0.0, **shares}
    return pd.DataFrame(covered).T, pd.DataFrame(outcomes).T.fillna(0.0)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage")
    parser.add_argument("--repeats", type=int, default=200, help="datasets of each kind")
    n_repeats = parser.parse_args().repeats
    for n_rows, n_groups in ((1_000, 2), (6_000, 2), (2_000, 4)):
        simulation = simulate(n_repeats, n_rows, n_groups)
        print(f"\n{n_repeats} datasets of {n_rows:,} rows in {n_groups} groups")
        for kind, share in subdominance_coverage(simulation).items():
            print(f"{share:7.1%}  {kind}")
        for table in verdict_coverage(simulation):
            print(table.round(3).to_string())


if __name__ == "__main__":
    main()
