"""Everything that the study's report holds, in the order that it is read."""

from collections.abc import Sequence

from frwo.core.errors import InputError, suggest
from frwo.pipeline.jobs import Run
from frwo.report.document import Findings, Section
from frwo.report.text import counted
from frwo.studies.counterfactual.comparisons import TWO_MODELS, Comparison, arrange
from frwo.studies.counterfactual.report import charts, tables
from frwo.studies.counterfactual.settings import ASSESS, LEARN, PREPROCESS, REAL_DATA

_ABOUT = {
    "sequential": "that of Wang et al. (2025), which sees the states that the individual "
    "would have had at every level",
    "custom": "the config's own preprocessor",
    "oracle": "sequential with the true dynamics",
    "full": "a policy that sees the state and the level",
    "unaware": "one that sees the state alone",
    "random": "uniform chance",
    "behaviour": "a fixed rule that favours level 1",
}


def findings(runs: Sequence[Run], algorithm: str | None = None) -> Findings:
    comparisons = arrange(runs)
    ran = [m for m in _ABOUT if any(m in comparison.by_method for comparison in comparisons)]
    if algorithm not in (None, *ran):
        raise InputError(f"This session has no runs of {algorithm!r}. {suggest(algorithm, ran)}")
    preprocessed = [c for c in comparisons if c.workflow == PREPROCESS]
    learned = [c for c in comparisons if c.workflow == LEARN]
    trade_offs = [*charts.trade_off_charts(comparisons), *charts.trend_charts(comparisons)]
    counts = sorted({len(own) for c in comparisons for own in c.by_method.values()})
    trials = " to ".join(map(str, dict.fromkeys([counts[0], counts[-1]])))
    return Findings(
        answer=comparisons[0].sentences() if len(comparisons) == 1 else _overall(comparisons),
        details={c.name: c.sentences() for c in comparisons} if len(comparisons) > 1 else {},
        caveats=_caveats(comparisons, ran),
        footnote=f"From {trials} trial{'s' * (counts[-1] > 1)}.",
        sections=[
            Section("Value against unfairness", trade_offs),
            Section("What preprocessing removes", [charts.gap_chart(c) for c in preprocessed]),
            Section("Results", [tables.results_table(c) for c in comparisons]),
            Section(
                "How sure", [table for c in comparisons for table in tables.interval_tables(c)]
            ),
            Section(
                "What the policy does",
                [
                    *(
                        tables.action_table(c, m)
                        for c in learned
                        for m in c.by_method
                        if algorithm in (None, m)
                    ),
                    *(chart for c in learned for chart in charts.convergence_charts(c)),
                ],
            ),
        ],
    )


def _overall(comparisons: Sequence[Comparison]) -> list[str]:
    views = {
        ASSESS: ("unfairness", "In simulation"),
        REAL_DATA: ("held_out_unfairness", "By the held-out model"),
    }
    sentences = []
    for workflow, (figure, how) in views.items():
        own = [comparison for comparison in comparisons if comparison.workflow == workflow]
        spans = [
            f"{min(shares):.1%} to {max(shares):.1%} for {method}"
            for method in _ABOUT
            if method in ("sequential", "custom", "full", "unaware")
            and (shares := [c.mean(method, figure) for c in own if method in c.by_method])
        ]
        if spans:
            sentences.append(
                f"{how}, over {counted(len(own), 'case')}, the share of decisions that "
                f"belonging to another level would change is {', '.join(spans)}."
            )
    first = comparisons[0]
    return sentences or [f"Of the {len(comparisons)} cases, take {first.name}.", *first.sentences()]


def _caveats(comparisons: Sequence[Comparison], ran: list[str]) -> list[str]:
    caveats = [
        "A level is one value of the sensitive attributes. The methods are: "
        + "; ".join(f"{method}, {_ABOUT[method]}" for method in ran)
        + ".",
        "Counterfactuals assume that noise is added to the state, and that nothing unrecorded "
        "drives both the logged actions and their outcomes. A log cannot confirm either.",
    ]
    if any(comparison.workflow == REAL_DATA for comparison in comparisons):
        caveats.append(TWO_MODELS)
    for c in comparisons:
        if "PATH" in c.sample:
            caveats.append(
                f"{c.sample['PATH']} has {c.sample['n_individuals']:,} individuals and "
                f"{c.sample['n_transitions']:,} transitions. Trials divide the same individuals in "
                "different ways, so their spread understates the uncertainty."
            )
        else:
            caveats.append(f"The log is simulated, in the {c.sample['ENVIRONMENT']} environment.")
    return list(dict.fromkeys(caveats))
