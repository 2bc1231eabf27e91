"""One report from those of several sessions, with their rows side by side."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from frwo.core.grouping import grouped
from frwo.report.charts import Chart
from frwo.report.document import Findings, Report, Section
from frwo.report.tables import Cell, Column, Table

_MARKS = "Bold and underline compare rows of the same session."
_DIFFERENCES = (
    "Each session is judged by itself here. For what differs between two of them, and intervals "
    "on the results that moved, run frwo-sessions diff."
)


def side_by_side(name: str, reports: Mapping[str, Report]) -> Report:
    """Join reports, each given under its session's label, into one that is called `name`.

    Tables of the same name become one, in which a row's versions follow each other. Figures stay
    as they are, each with its session in its title.
    """
    findings = {label: report.findings for label, report in reports.items()}
    sections = [(label, s) for label, own in findings.items() for s in _with_opening(own)]
    details = [(label, *d) for label, own in findings.items() for d in own.details.items()]
    joined = Findings(
        answer=[f"{label}: {' '.join(own.answer)}" for label, own in findings.items()],
        has_several_answers=True,
        details={
            f"{heading} ({label})": sentences
            for versions in grouped(details, lambda detail: detail[1])
            for label, heading, sentences in versions
        },
        caveats=_attributed({label: own.caveats for label, own in findings.items()}),
        sections=[_section(dict(alike)) for alike in grouped(sections, lambda s: s[1].title)],
        limits=[*_attributed({label: own.limits for label, own in findings.items()}), _DIFFERENCES],
    )
    failures: dict[str, list[str]] = {}
    for label, report in reports.items():
        for error, runs in report.failures.items():
            failures.setdefault(error, []).extend(f"{run} ({label})" for run in runs)
    ids = ", ".join(dict.fromkeys(report.session_id for report in reports.values()))
    return Report(
        name=name,
        session_id=ids,
        output=next(iter(reports.values())).output,
        findings=joined,
        notices=_attributed({label: report.notices for label, report in reports.items()}),
        failures=failures,
        provenance={
            f"{heading} ({label})": text
            for label, report in reports.items()
            for heading, text in report.provenance.items()
        },
        subtitle=f"frwo report of sessions {ids}",
    )


def _with_opening(findings: Findings) -> list[Section]:
    """List a report's sections, after one for its opening figure."""
    opening = [Section("At a glance", [findings.figure])] if findings.figure else []
    return [*opening, *findings.sections]


def _attributed(lines: Mapping[str, Sequence[str]]) -> list[str]:
    """List each distinct line once. One that some session lacks says whose it is."""
    joined = []
    for line in dict.fromkeys(line for own in lines.values() for line in own if line):
        owners = [label for label, own in lines.items() if line in own]
        joined.append(line if len(owners) == len(lines) else f"{', '.join(owners)}: {line}")
    return joined


def _section(sections: Mapping[str, Section]) -> Section:
    labelled = [(label, item) for label, section in sections.items() for item in section.items]
    items: list[Table | Chart] = []
    for alike in grouped(labelled, lambda pair: (isinstance(pair[1], Table), pair[1].name)):
        if tables := {label: item for label, item in alike if isinstance(item, Table)}:
            items.append(_table(tables))
        else:
            items += [
                replace(chart, name=f"{chart.name} {label}", title=f"{chart.title} ({label})")
                for label, chart in alike
            ]
    lines = _attributed({label: section.lines for label, section in sections.items()})
    return Section(next(iter(sections.values())).title, items, lines)


def _table(tables: Mapping[str, Table]) -> Table:
    """Join tables by their rows' and columns' names. A cell that a session lacks is blank."""
    rows = [
        (name, label, dict(zip((column.name for column in table.columns), cells, strict=True)))
        for label, table in tables.items()
        for name, cells in table.rows()
    ]
    rows = [row for versions in grouped(rows, lambda row: row[0]) for row in versions]
    fields = {column.name: column.fields for table in tables.values() for column in table.columns}
    how_to_read = _attributed({label: [table.how_to_read] for label, table in tables.items()})
    return replace(
        next(iter(tables.values())),
        how_to_read=" ".join([*how_to_read, _MARKS]),
        row_names=[f"{name} ({label})" for name, label, _ in rows],
        columns=[
            Column(heading, [cells.get(heading, Cell()) for *_, cells in rows], fields[heading])
            for heading in fields
        ],
        flag_meaning=max(table.flag_meaning for table in tables.values()),
        flag_caption=" ".join(_attributed({name: [t.flag_caption] for name, t in tables.items()})),
        flags={
            f"{name} ({label})": text
            for label, table in tables.items()
            for name, text in table.flags.items()
        },
        footnote=" ".join(_attributed({label: [t.footnote] for label, t in tables.items()})),
    )
