"""The report's tables."""

from statistics import fmean

import numpy as np

from frwo.report.tables import Cell, Column, Table, figure_text, number_cell, spread_cell
from frwo.studies.counterfactual.comparisons import Comparison
from frwo.studies.counterfactual.settings import ASSESS, LEARN, PREPROCESS, REAL_DATA

GAP = (
    "The gap is the widest difference between two levels' mean states, in standard deviations. "
    "Chance leaves a small one, and so do logged actions that depend on the level."
)
_HOW_TO_READ = {
    PREPROCESS: f"{GAP} It is averaged over the steps. The error is a root mean square.",
    LEARN: "The share of the test individuals' steps at which the policy advises what was done.",
    ASSESS: "Value is the discounted reward over the horizon; higher is better. Unfairness is the "
    "share of decisions that another level would change; 0 is fair.",
    REAL_DATA: "Values are by fitted Q evaluation on the test individuals, over an unending "
    "horizon, averaged over all their logged states or their first. Unfairness is the share of "
    "decisions that another level would change; 0 is fair.",
}


def results_table(comparison: Comparison) -> Table:
    methods = list(comparison.by_method)
    columns = [
        Column(
            heading,
            [spread_cell(comparison.values(m, name), digits) for m in methods],
            ("mean", "sd"),
        )
        for name, heading, digits in (*comparison.figures(), ("seconds", "Seconds", 1))
    ]
    for name, heading in (("preprocessor_models", "Dynamics model"), ("q_model", "Q model")):
        chosen = [
            {part for run in comparison.by_method[m] for part in run.get(name, "").split(", ")}
            for m in methods
        ]
        if any(map(any, chosen)):
            columns.append(Column(heading, [Cell(", ".join(sorted(own))) for own in chosen], ()))
    how = f"Mean ± sd over trials. {_HOW_TO_READ[comparison.workflow]}"
    return Table(
        f"results {comparison.name}", comparison.titled("Results"), how, "Method", methods, columns
    )


def interval_tables(comparison: Comparison) -> list[Table]:
    methods = list(comparison.by_method)
    columns = [
        Column(
            heading,
            [_interval(comparison, m, name, digits) for m in methods],
            ("mean", "low", "high"),
        )
        for name, heading, digits in comparison.figures()
        if all(comparison.values(m, f"{name}_low") for m in methods)
    ]
    how = (
        "A trial's 95% bootstrap interval over the evaluated individuals, averaged over trials. It "
        "takes the trained policy, and any learned environment, as given."
    )
    title = comparison.titled("Intervals")
    return [Table(f"intervals {comparison.name}", title, how, "Method", methods, columns)] * bool(
        columns
    )


def _interval(comparison: Comparison, method: str, name: str, digits: int) -> Cell:
    values = tuple(fmean(comparison.values(method, name + end)) for end in ("", "_low", "_high"))
    return Cell("{} [{}, {}]".format(*(figure_text(value, digits) for value in values)), values)


def action_table(comparison: Comparison, method: str) -> Table:
    runs = comparison.by_method[method]
    counts = np.sum([run["action_counts"] for run in runs], axis=0)
    shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
    columns = [Column("Steps", [number_cell(int(n), 0) for n in counts[0].sum(axis=1)])]
    columns += [
        Column(f"Action {name}, {whose}", [number_cell(float(s)) for s in shares[side, :, action]])
        for action, name in enumerate(runs[0]["action_names"])
        for side, whose in enumerate(("logged", "advised"))
    ]
    return Table(
        f"actions {comparison.name} {method}",
        comparison.titled(f"The {method} policy's actions, by level"),
        "Shares of the test individuals' steps, over all trials. A fair policy's shares can still "
        "differ between levels, because their logged actions did.",
        "Level",
        runs[0]["level_names"].tolist(),
        columns,
    )
