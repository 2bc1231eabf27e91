"""The short table that ends a session."""

from collections.abc import Sequence

from frwo.pipeline.study import Summary
from frwo.studies.dynamics.labels import heading
from frwo.studies.dynamics.scenarios import (
    Run,
    Scenario,
    arrange,
    digits_for,
    headlines,
    plus_minus,
)


def summarise(runs: Sequence[Run]) -> list[Summary]:
    return [_summary(family, scenarios) for family, scenarios in arrange(runs).items()]


def _summary(family: str, scenarios: Sequence[Scenario]) -> Summary:
    columns = {"Case": [scenario.name for scenario in scenarios]}
    for measure in headlines(family, scenarios):
        intervals = [scenario.interval(measure) for scenario in scenarios]
        columns[heading(measure)] = [plus_minus(own, digits_for(intervals)) for own in intervals]
    title = f"{family}, mean over trials ± its 95% interval"
    rows = list(zip(*columns.values(), strict=True))
    return Summary(title, list(columns), rows, early_ends(scenarios))


def early_ends(scenarios: Sequence[Scenario]) -> list[str]:
    counts = {s: sum(r["steps_run"] < r["N_STEPS"] for r in s.runs.values()) for s in scenarios}
    return [
        f"{scenario.name}: {count} of {len(scenario.runs)} trials ended early. Their figures cover "
        "the steps that ran, and later points of a curve leave them out."
        for scenario, count in counts.items()
        if count
    ]
