"""The short table that ends a session: who came closest to beating the decision-maker."""

from collections.abc import Sequence

from frwo.pipeline.jobs import Run
from frwo.pipeline.study import Summary
from frwo.report.tables import spread_cell
from frwo.studies.imitation.against_expert import AgainstExpert
from frwo.studies.imitation.cases import (
    EASY_EXPERTS,
    HEADLINE,
    ONE_ROW_EACH,
    Case,
    Row,
    arrange,
    has_easy_experts,
    row_names,
)
from frwo.studies.imitation.catalog import FRWO
from frwo.studies.imitation.plan import UNBIASED

_MAX_COLUMNS = 4
_TITLE = "test subdominance, mean ± sd over trials (the expert scores 1; lower is better)"


def summarise(runs: Sequence[Run]) -> list[Summary]:
    cases = arrange(runs)
    if not cases:
        return []
    notes = [EASY_EXPERTS] if has_easy_experts(runs) else []
    if any(case.bias != UNBIASED for case in cases):
        notes.append("Scores are against the expert learned from, and the labels as biased.")
    if len(cases) > _MAX_COLUMNS:
        return [_one_line_per_case(cases, notes)]
    if any(row.algorithm == FRWO and not row.is_searched for row in cases[0].rows.values()):
        notes.insert(0, ONE_ROW_EACH)
    table = [[name, *(_cell(case.rows.get(name)) for case in cases)] for name in row_names(cases)]
    verdicts = [_verdict(case) for case in cases if case.ranked()]
    header = ["Technique", *("\n".join(case.parts) for case in cases)]
    return [Summary(_TITLE, header, table, [*verdicts, *notes])]


def _cell(row: Row | None, column: str = HEADLINE) -> str:
    if row is None or not row.runs:
        return "failed" if row else ""
    failed = f" ({row.n_failed} failed)" if row.n_failed else ""
    return spread_cell(row.values(column)).text + failed


def _verdict(case: Case) -> str:
    best = case.ranked()[0]
    has_rows = "test_decisions" in case.sample
    verdict = AgainstExpert(case, rows=[best]).sentences(best) if has_rows else []
    return " ".join([f"{case.name}: {best.name} came closest.", *verdict])


def _one_line_per_case(cases: Sequence[Case], notes: list[str]) -> Summary:
    own, rivals = [case.row_of() for case in cases], [case.best_rival() for case in cases]
    name = " or ".join(dict.fromkeys(row.name for row in own if row)).replace(" (", "\n(")
    columns = {"Case": [case.name for case in cases]}
    if name:
        columns[name] = [_cell(row) for row in own]
    if name and any(case.bias != UNBIASED for case in cases):
        columns["and against the\nunbiased expert"] = [
            _cell(r, f"unbiased_{HEADLINE}") for r in own
        ]
    if any(rivals):
        columns["Best rival"] = [_cell(row) for row in rivals]
        columns["which is"] = [row.name if row else "" for row in rivals]
    return Summary(_TITLE, list(columns), list(zip(*columns.values(), strict=True)), notes)
