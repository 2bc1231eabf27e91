"""Everything that the study's report holds, in the order that it is read."""

from collections.abc import Sequence

from frwo.core.plurals import counted
from frwo.pipeline.jobs import Run
from frwo.report.charts import Chart
from frwo.report.document import Findings, Section
from frwo.studies.counterfactual.catalog import METHODS
from frwo.studies.counterfactual.report import charts, tables
from frwo.studies.counterfactual.results import PointResults, arrange, by_workflow
from frwo.studies.trials import check_ran, count_trials

_ASSUMPTIONS = (
    "The counterfactuals assume that the state's noise is additive, and that nothing outside the "
    "log influences both the logged actions and their outcomes. A log cannot confirm either."
)
_SIMULATED = "The log is simulated, in the {ENVIRONMENT} environment."
_FROM_FILE = (
    "{PATH} has {n_individuals:,} individuals and {n_transitions:,} transitions. Trials divide the "
    "same individuals in different ways, so their spread understates the uncertainty."
)


def findings(runs: Sequence[Run], algorithm: str | None = None) -> Findings:
    """Assemble the report. With `algorithm`, only that method's actions get a table."""
    points = arrange(runs)
    rows = [row for point in points for row in point.rows]
    ran = [method for method in METHODS if any(row.name == method for row in rows)]
    check_ran(algorithm, ran)
    answer, trade_offs = [], list[Chart]()
    for alike in by_workflow([point for point in points if point.workflow.unfairness]):
        answer += _unfairness_over(alike)
        trade_offs += charts.trade_off_charts(alike)
    ablations = [item for alike in by_workflow(points) for item in charts.ablation_charts(alike)]
    first, details = points[0], {point.name: point.sentences() for point in points}
    if len(points) == 1:
        answer, details = first.sentences(), {}
    answer = answer or [
        f"Here is the first of the {len(points)} cases, {first.name}.",
        *first.sentences(),
    ]
    gaps = [charts.gap_chart(point) for point in points if not point.workflow.trains_policy]
    learned = [point for point in points if "action_counts" in point.first]
    advised = [(p, row) for p in learned for row in p.rows if algorithm in (None, row.name)]
    advice = [tables.action_table(point, method) for point, method in advised]
    convergence = [chart for point in learned for chart in charts.convergence_charts(point)]
    sections = [
        Section("Value against unfairness", trade_offs),
        Section("Ablations", ablations),
        Section("What preprocessing removes", gaps),
        Section("Results", list(map(tables.results_table, points))),
        Section("How sure", [table for point in points for table in tables.interval_tables(point)]),
        Section("What the policy does", [*advice, *convergence]),
    ]
    return Findings(answer, details, _caveats(points, ran), sections, f"From {count_trials(rows)}.")


def _unfairness_over(points: Sequence[PointResults]) -> list[str]:
    """Give each headline method's range of unfairness over the points of one workflow."""
    column, judge = list(points[0].workflow.unfairness.items())[-1]
    spans = []
    for name, method in METHODS.items():
        shares = [row.mean(column) for point in points for row in point.rows if row.name == name]
        if method.is_headline and shares:
            spans.append(f"{min(shares):.1%} to {max(shares):.1%} for {name}")
    sentence = (
        f"{judge}, over {counted(len(points), 'case')}, the share of decisions that would change "
        f"if the person belonged to another level is {', '.join(spans)}."
    )
    return [sentence] if spans else []


def _caveats(points: Sequence[PointResults], ran: Sequence[str]) -> list[str]:
    methods = "; ".join(f"{method}, {METHODS[method].description}" for method in ran)
    caveats = [
        f"A level is one value of the sensitive attributes. The methods are: {methods}.",
        _ASSUMPTIONS,
        *(point.workflow.note for point in points if point.workflow.fits_test_models),
        *((_FROM_FILE if "PATH" in p.first else _SIMULATED).format_map(p.first) for p in points),
    ]
    return list(dict.fromkeys(caveats))
