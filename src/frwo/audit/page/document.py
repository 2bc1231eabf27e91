"""The audit as one report: the verdict, the alternatives, the rule, and then every figure."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from frwo.audit.disparity.page.document import past_decisions_section
from frwo.audit.evaluation.audit import Audit
from frwo.audit.evaluation.comparison import PAST
from frwo.audit.page import figures, sentences, tables
from frwo.audit.page.rule_sections import rule_sections
from frwo.audit.page.wording import definitions, describe_coding
from frwo.report.document import Findings, Report, Section
from frwo.report.verdict_text import verdict_rule


def audit_report(audit: Audit, warnings: Sequence[str], provenance: Mapping[str, str]) -> Report:
    """Put the page together. `provenance` says, under headings, how to make it again."""
    table, comparison = audit.table, audit.comparison
    fitted = [decider for decider in comparison.seen if decider != PAST]
    by_group = [tables.group_table(table, comparison, decider) for decider in fitted]
    by_group = [tables.without_small_groups(audit, each) for each in by_group]
    terms = [sentences.how_judged(audit)]
    terms += [verdict_rule(audit.options.margin)] if audit.verdict else []
    terms.append(definitions(table, comparison.unusual_measures))
    coding = [f"{heading}: {line}" for heading, line in describe_coding(table).items()]
    sections = [
        *(rule_sections(audit) if audit.rule_facts else _model_sections(audit)),
        Section("Error and gaps", tables.loss_tables(audit), terms),
        Section("Group by group", by_group),
        *([past_decisions_section(audit.past)] if audit.past else []),
        Section("How the table was read", [tables.columns_table(table)], coding),
    ]
    verdict, *explanation = sentences.answer(audit)
    findings = Findings(
        [verdict],
        explanation=explanation,
        sections=sections,
        limits=sentences.limits(audit),
        figure=figures.opening_chart(audit),
    )
    path = Path(table.raw.name)
    name, subtitle = f"Audit of {path.name}", f"{len(table):,} cases."
    return Report(name, "", path.parent, findings, warnings, {}, provenance, subtitle)


def _model_sections(audit: Audit) -> list[Section]:
    """Describe a model that is not the rule."""
    return [
        Section("Who is in the lottery", [tables.lottery_table(audit)] if audit.lottery else []),
        Section("The trade-off", [figures.frontier_chart(audit)] if audit.frontiers else []),
        Section("The aims", [tables.weights_table(audit)] if audit.reward_weights else []),
    ]
