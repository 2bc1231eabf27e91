"""The audit as one page, which opens with the finding and one figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from frwo.audit.disparity.audit import DisparityAudit
from frwo.audit.disparity.groupings import Grouping
from frwo.audit.disparity.page import charts, sentences, tables
from frwo.audit.disparity.page.numbers import crossed
from frwo.report.charts import Chart
from frwo.report.document import Findings, Report, Section
from frwo.report.tables import Table

_MOST_CALIBRATED = 5


def page_parts(
    audit: DisparityAudit, warnings: Sequence[str], provenance: Mapping[str, str]
) -> dict[str, Any]:
    """Gather the values of the template audit.html. `provenance` has the date under "Date"."""
    all_sections = [*_sections(audit), Section("Terms", [], sentences.definitions(audit))]
    answer, limits = [sentences.finding(audit)], sentences.limits(audit)
    findings = Findings(answer, sentences.details(audit), [], all_sections, limits=limits)
    path = Path(audit.table.raw.name)
    subject = "a saved model on " if audit.changes else ""
    name, subtitle = f"Disparity audit of {subject}{path.name}", f"{sentences.how_counted(audit)}."
    subtitle += f" Audited on {provenance['Date']}."
    report = Report(name, "", path.parent, findings, warnings, {}, provenance, subtitle)
    return {
        "report": report,
        "support": sentences.support(audit),
        "lead": charts.impact_chart(audit),
    }


def past_decisions_section(audit: DisparityAudit) -> Section:
    """Put the audit of a table's past decisions into one section, for the page of a fit."""
    items: list[Table | Chart] = [chart] if (chart := charts.impact_chart(audit)) else []
    items += [item for section in _sections(audit) for item in section.items]
    found = " ".join([sentences.finding(audit), *sentences.support(audit)])
    lines = [found, *sentences.limits(audit), *sentences.definitions(audit)]
    return Section(
        f"The past decisions, on every row of {Path(audit.table.raw.name).name}", items, lines
    )


def _sections(audit: DisparityAudit) -> list[Section]:
    rates = "Selection rates" if audit.table.decision else "Scoring rates"
    selection = [tables.selection_table(audit, grouping) for grouping in audit.groupings]
    strata = [table for each in audit.stratified for table in tables.strata_tables(audit, each)]
    errors = [tables.outcomes_table(audit, grouping) for grouping in audit.outcomes if grouping]
    return [
        Section(f"{rates} and impact ratios", selection),
        Section(f"Within each {crossed(audit.strata.by)}", strata),
        Section("The score", _score_items(audit)),
        Section("Errors", errors),
        Section("The score against the outcomes", _calibration_items(audit)),
        Section("Since fitting", tables.model_tables(audit.changes) if audit.changes else []),
    ]


def _score_items(audit: DisparityAudit) -> list[Table | Chart]:
    if audit.scores is None:
        return []
    at_median = audit.scoring.values() if audit.table.decision else []
    return [charts.cut_off_chart(audit), *(tables.scoring_table(audit, i) for i in at_median)]


def _calibration_items(audit: DisparityAudit) -> list[Table | Chart]:
    largest: dict[Grouping, list[int]] = {}
    for grouping, bands in audit.calibration.items():
        rows = {group: sum(band.rows for band in own) for group, own in bands.items()}
        if rows:
            largest[grouping] = sorted(rows, key=rows.__getitem__, reverse=True)[:_MOST_CALIBRATED]
    if not largest:
        return []
    by_band = [tables.calibration_table(audit, *pair) for pair in largest.items()]
    return [tables.auc_table(audit), charts.calibration_chart(audit, largest), *by_band]
