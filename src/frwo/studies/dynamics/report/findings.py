"""Everything that the study's report holds, in the order that it is read."""

import math
from collections.abc import Mapping, Sequence

from frwo.core.errors import InputError, suggest
from frwo.core.intervals import Interval
from frwo.pipeline.jobs import Run
from frwo.report.document import Findings, Section
from frwo.studies.dynamics import catalog
from frwo.studies.dynamics.labels import MEANINGS, heading, title
from frwo.studies.dynamics.report import charts, tables
from frwo.studies.dynamics.scenarios import (
    Scenario,
    arrange,
    digits_for,
    distinct,
    headlines,
    plus_minus,
)
from frwo.studies.dynamics.summary import cautions

_AUDIT = (
    "Day one is the first step at which a fitted rule decides. Its promise is audited exactly, on "
    "the whole population as it then stands, and includes any exploration. A lender learns only "
    "from the loans that it makes, so a classifier's later fits can be fair on those and not on "
    "all applicants."
)
_LOG_LOSS = (
    "Fair LogLoss imposes parity on its probabilities. The bank lends by its hard decisions, which "
    "need not have it."
)
_SIMULATED = (
    "These are simulations. They show what follows from a model's assumptions, and the intervals "
    "cover only the luck of the trials."
)
_MAX_DETAILS = 12


def findings(runs: Sequence[Run], algorithm: str | None = None) -> Findings:
    """`algorithm` names the one case whose curves are drawn; by default all are."""
    families = arrange(runs)
    everything = [scenario for own in families.values() for scenario in own]
    ran = distinct(scenario.sample["ALGORITHM"] for scenario in everything)
    if algorithm not in (None, *ran):
        raise InputError(f"This session has no runs of {algorithm!r}. {suggest(algorithm, ran)}")
    audited = [scenario for scenario in everything if scenario.values("day_one")]
    answer, sections = [], []
    for family, scenarios in families.items():
        main, tag = headlines(family, scenarios), f" ({family})" * (len(families) > 1)
        answer += _answer(scenarios, main)
        drawn = [s for s in scenarios if algorithm in (None, s.sample["ALGORITHM"])]
        outcomes = tables.outcome_tables(family, scenarios)
        sections += [
            Section(f"Outcomes{tag}", [*charts.sweep_charts(family, scenarios, main), *outcomes]),
            Section(
                f"Is the difference real?{tag}", tables.difference_table(family, scenarios, main)
            ),
            Section(f"Over time{tag}", list(charts.curve_charts(family, drawn))),
        ]
    if audited:
        items = [charts.promise_chart(audited), *tables.promise_tables(audited)]
        sections.insert(0, Section("Promise and effect", items))  # type: ignore[arg-type]
    caveats = [MEANINGS[family] for family in families if family in MEANINGS]
    caveats += [_AUDIT] * bool(audited)
    caveats += [_LOG_LOSS] * any(s.sample["CLASSIFIER"] == catalog.LOG_LOSS for s in everything)
    return Findings(
        answer=[*answer, *cautions(everything)],
        details={s.name: [_promise(s)] for s in audited} if len(audited) <= _MAX_DETAILS else {},
        caveats=[*caveats, _SIMULATED],
        sections=sections,
        footnote=_footnote(everything),
    )


def _text(interval: Interval | None, signed: bool = False) -> str:
    return plus_minus(interval, digits_for([interval]), signed)


def _extremes(names: Mapping[Scenario, str], measure: str) -> str:
    intervals = {scenario: scenario.interval(measure) for scenario in names}
    means = {s: own.estimate for s, own in intervals.items() if own and math.isfinite(own.estimate)}
    if not means:
        return ""
    low, high = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    if low is high:
        return f"{heading(measure)}: {_text(intervals[low])}."
    # The two were picked for being furthest apart, so every pair has in effect been tried.
    difference = high.minus(low, measure, math.comb(len(means), 2))
    doubt = "" if difference and difference.excludes_zero else ", a difference that may be luck"
    return (
        f"{heading(measure)}: from {_text(intervals[low])} ({names[low]}) to "
        f"{_text(intervals[high])} ({names[high]}){doubt}."
    )


def _promise(scenario: Scenario) -> str:
    share, approval, recall = (
        _text(scenario.interval(f"promised_{name}"))
        for name in ("approval", "approval_gap", "recall_gap")
    )
    changes = "; ".join(
        f"{title(measure)}: {_text(scenario.interval(measure), signed=True)}"
        for measure in tables.credit_changes([scenario])
    )
    return (
        f"On day one it approves a share of {share}, with an approval gap of {approval} and a "
        f"recall gap of {recall}. From then to the end, {changes}."
    )


def _answer(scenarios: Sequence[Scenario], measures: Sequence[str]) -> list[str]:
    """The cases side by side at the grid's last point; with one case, the whole grid."""
    place = scenarios[-1].place if len({scenario.case for scenario in scenarios}) > 1 else ""
    named = {s: s.case if place else s.name for s in scenarios if not place or s.place == place}
    sentences = [_extremes(named, measure) for measure in measures]
    return [f"With {place}:"] * bool(place) + list(filter(None, sentences))


def _footnote(scenarios: Sequence[Scenario]) -> str:
    def span(counts: set[int]) -> str:
        return " to ".join(f"{count:,}" for count in sorted({min(counts), max(counts)}))

    trials = {len(scenario.runs) for scenario in scenarios}
    steps = span({scenario.sample["N_STEPS"] for scenario in scenarios})
    if trials == {1}:
        return f"From one trial of {steps} steps, so there are no intervals."
    return f"From {span(trials)} trials of {steps} steps."
