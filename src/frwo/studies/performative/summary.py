"""The short tables that end a session."""

from collections.abc import Sequence

from frwo.pipeline.jobs import Run
from frwo.pipeline.study import Summary
from frwo.studies.performative.series import Problem, arrange

_SCENARIO_COLUMNS = {
    "Risk": "final_performative_risk",
    "To stable": "final_distance_to_stable",
    "To optimum": "final_distance_to_optimum",
    "Accuracy": "final_accuracy",
}
_TABLE_COLUMNS = {
    "Accuracy": "final_accuracy",
    "Static gap": "static_acceptance_gap",
    "Final gap": "final_acceptance_gap",
    "Cost": "final_cost",
}
_NEITHER = '"neither" marks a run that did not converge or cycle.'
_GAPS = (
    "A gap is the spread of acceptance between groups: before anyone responds, and at the end. "
    "The end of a run that has not converged is a mean over its cycle, or its later half."
)


def summarise(runs: Sequence[Run]) -> list[Summary]:
    return [_summary(problem) for problem in arrange(runs)]


def _summary(problem: Problem) -> Summary:
    wanted = _TABLE_COLUMNS if problem.is_table else _SCENARIO_COLUMNS
    columns = {heading: name for heading, name in wanted.items() if name in problem.first}
    return Summary(
        f"{problem.name}, at the end",
        ["Model" if problem.is_table else "Optimizer", "Verdict", *columns],
        [[s.name, s.verdict, *map(s.text, columns.values())] for s in problem.series],
        [_NEITHER] * any("neither" in s.verdict for s in problem.series)
        + [_GAPS] * problem.is_table,
    )
