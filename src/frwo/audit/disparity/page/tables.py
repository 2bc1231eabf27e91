"""The tables of an audit's page."""

from collections.abc import Iterable, Sequence

from frwo.audit.disparity.audit import DisparityAudit
from frwo.audit.disparity.groupings import Grouping
from frwo.audit.disparity.impact import GroupImpact, Impact
from frwo.audit.disparity.outcomes import GroupOutcomes
from frwo.audit.disparity.page.numbers import (
    NONE,
    crossed,
    decimal,
    p_value,
    percent,
    ratio,
    with_interval,
)
from frwo.audit.disparity.saved_model import ModelChanges
from frwo.audit.disparity.scores import Band
from frwo.audit.disparity.strata import PooledGroup, Stratified
from frwo.data.labelled.schema import UNKNOWN_GROUP
from frwo.data.tables.cells.text import number_text
from frwo.report.tables import Cell, Column, Table

_FLAG, _P_VALUE = "under 4/5", "Corrected\np-value"
# The workbook has the rest of a table of strata that is longer than this.
_MOST_ROWS = 120
Row = dict[str, str]


def _table(title: str, how_to_read: str, corner: str, rows: Sequence[tuple[str, Row]]) -> Table:
    """Make a table from each row's name and texts. A flagged row's ratio and note are bold."""
    columns = []
    for heading in dict.fromkeys(heading for _, row in rows for heading in row):
        is_marked = heading == "Note" or heading.endswith("ratio")
        cells = [
            Cell(row.get(heading, NONE), bold=is_marked and _FLAG in row.get("Note", ""))
            for _, row in rows
        ]
        columns.append(Column(heading, cells, ()))
    return Table(title, title, how_to_read, corner, [name for name, _ in rows], columns)


def _note(group: GroupImpact | PooledGroup) -> str:
    return "reference" if group.is_reference else _FLAG if group.is_flagged else ""


def _impact_row(audit: DisparityAudit, group: GroupImpact, rate: str = "Selection rate") -> Row:
    notes = [_note(group) if group.is_shown else "too few\nto show"]
    if group.is_small and group.is_shown:
        notes.append(f"under {audit.min_share * 100:g}%\nof cases")
    if group.blended_with:
        notes.append("approximate")
    selected = "Selected\n(weighted)" if audit.sample.is_survey else "Selected"
    return {
        "Cases": f"{group.rows:,}",
        selected: decimal(group.selected, 0),
        rate: with_interval(group.selection_rate, percent),
        "Impact ratio": ratio(1)
        if group.is_reference
        else with_interval(group.impact_ratio, ratio),
        _P_VALUE: p_value(group.p_corrected),
        "Shortfall": decimal(group.shortfall, 0),
        "Note": ",\n".join(filter(None, notes)),
    }


def selection_table(audit: DisparityAudit, grouping: Grouping) -> Table:
    """List each group's selection rate and impact ratio, and the rows that are unknown."""
    groups, undecided, by = audit.impacts[grouping].groups, audit.undecided[grouping], grouping.by
    rate = "Selection rate" if audit.table.decision else "Scoring rate"
    rows = []
    for group, count in zip(groups, undecided, strict=True):
        unknown = "No\ndecision" if audit.table.decision else "No\nscore"
        extra = {unknown: f"{count:,}"} if any(undecided) else {}
        rows.append((group.name, extra | _impact_row(audit, group, rate)))
    if n_unknown := audit.sample.count(grouping.of_row < 0):
        row = {"Cases": f"{n_unknown:,}", "Note": "not compared"}
        if len(by) == 1:
            row[rate] = with_interval(audit.unknown[by[0]].selection_rate, percent)
        rows.append((UNKNOWN_GROUP, row))
    words = f"Selected means {audit.selection.phrase(1)}."
    return _table(f"By {crossed(by)}", words, crossed(by), rows)


def scoring_table(audit: DisparityAudit, impact: Impact) -> Table:
    """List each group's share on the better side of the median score."""
    assert audit.scores
    rows = [(group.name, _impact_row(audit, group, "Scoring rate")) for group in impact.groups]
    words = f"The scoring rate is the share with {audit.scores.beyond_median()[1].phrase(1)}."
    return _table(f"At the median, by {crossed(impact.by)}", words, crossed(impact.by), rows)


def strata_tables(audit: DisparityAudit, stratified: Stratified) -> list[Table]:
    """List the pooled ratios beside the overall ones, and then each stratum's."""
    by, stratum = crossed(stratified.overall.by), crossed(audit.strata.by)
    overall = {group.group: group.impact_ratio.estimate for group in stratified.overall.groups}
    pooled = [
        (
            group.name,
            {
                "Cases\ncompared": f"{group.rows:,}",
                "Strata": f"{group.strata:,} of {len(audit.strata):,}",
                "Ratio over the\nwhole table": ratio(overall[group.group]),
                "Pooled\nimpact ratio": with_interval(group.impact_ratio, ratio),
                _P_VALUE: p_value(group.p_corrected),
                "Note": _note(group)
                if group.strata
                else "too few strata shared\nwith the reference",
            },
        )
        for group in stratified.pooled
    ]
    how_pooled = (
        f"Each group is compared with the reference only inside the same {stratum}, and the "
        f"comparisons are averaged by the method of Mantel and Haenszel. Any {stratum} that lacks "
        "either group is left out, and so are a few in which one of the two is too small to show."
    )
    within = [(name, group) for name, each in stratified.within.items() for group in each.groups]
    how_within = f"Each {stratum} has its own reference."
    if len(within) > _MOST_ROWS:
        flagged = [pair for pair in within if pair[1].is_flagged]
        within = sorted(flagged, key=lambda pair: pair[1].p_value)[:_MOST_ROWS]
        how_within += (
            f" Of the {len(flagged):,} rows under four fifths, the {len(within):,} with the "
            "strongest evidence are here. The workbook has every row."
        )
    rows = [(f"{name}: {group.name}", _impact_row(audit, group)) for name, group in within]
    tables = [
        _table(f"By {by}, pooled over {stratum}", how_pooled, by, pooled),
        _table(f"By {by}, in each {stratum}", how_within, f"{stratum}: {by}", rows),
    ]
    return [table for table in tables if table.row_names]


def _outcome_text(outcomes: GroupOutcomes, rate: str) -> str:
    if rate in outcomes.bounds:
        low, high = map(percent, outcomes.bounds[rate])
        return f"from {low}\nto {high}"
    # Six intervals fit across a sheet of paper only with one percent sign each.
    return with_interval(outcomes.rates[rate], percent).replace("% to ", "\N{EN DASH}")


def outcomes_table(audit: DisparityAudit, grouping: Grouping) -> Table:
    """List each group's error rates and predictive values."""
    label, good = audit.table.label, audit.table.favourable
    assert label
    yes, no = (audit.selection.phrase(int(side == good)) for side in (1, 0))
    headings = {
        "base_rate": "Base rate",
        "error_rate": "Error rate",
        "fpr": "False\npositive rate",
        "fnr": "False\nnegative rate",
        "ppv": "Positive\npredictive\nvalue",
        "npv": "Negative\npredictive\nvalue",
    }
    groups = audit.impacts[grouping].groups
    names = [f"{g.name} (approximate)" if g.blended_with else g.name for g in groups]
    rows = [
        (name, {heading: _outcome_text(outcomes, rate) for rate, heading in headings.items()})
        for name, outcomes in zip(names, audit.outcomes[grouping], strict=True)
    ]
    how_to_read = (
        f"The base rate is the share with {label.phrase(1)}. The false positive rate is the share "
        f"with {yes} among those with {label.phrase(0)}, and the false negative rate the share "
        f"with {no} among those with {label.phrase(1)}. The predictive values say how often {yes} "
        f"and {no} proved right."
    )
    if any(outcomes.bounds for outcomes in audit.outcomes[grouping]):
        how_to_read += (
            " A range without an estimate covers everything that the unseen outcomes could have "
            "been."
        )
    by = crossed(grouping.by)
    how_to_read = how_to_read if grouping is audit.groupings[0] else ""
    return _table(f"Errors by {by}", how_to_read, by, rows)


def auc_table(audit: DisparityAudit) -> Table:
    """List how well the score ranks the people of each group."""
    label, good = audit.table.label, audit.table.favourable
    assert label
    rows = [
        (name, {"Grouped by": crossed(grouping.by), "AUC": with_interval(area, decimal)})
        for grouping in audit.single_attributes
        for name, area in zip(grouping.names, audit.auc[grouping], strict=True)
    ]
    how_to_read = (
        f"AUC is the chance that someone with {label.phrase(good)} has a better score than someone "
        f"of the same group with {label.phrase(1 - good)}. A coin gets 0.5. Only outcomes that "
        "were seen count."
    )
    return _table("How well the score ranks each group", how_to_read, "Group", rows)


def _band_name(band: Band) -> str:
    ends = (number_text(float(f"{end:.6g}")) for end in (band.lowest, band.highest))
    return " to ".join(dict.fromkeys(ends))


def calibration_table(audit: DisparityAudit, grouping: Grouping, groups: Iterable[int]) -> Table:
    """List some groups' outcomes in each band of the score."""
    assert audit.table.label and audit.scores
    bands = {grouping.names[group]: audit.calibration[grouping][group] for group in groups}
    columns = [
        Column(name, [Cell(with_interval(band.outcome_rate, percent)) for band in own], ())
        for name, own in bands.items()
    ]
    names = list(map(_band_name, next(iter(bands.values()))))
    how_to_read = (
        f"Each cell is the share with {audit.table.label.phrase(1)}. If a score means the same in "
        "every group, the shares along a row are similar. The workbook has every group."
    )
    title = f"Calibration by {crossed(grouping.by)}"
    return Table(title, title, how_to_read, audit.scores.column, names, columns)


def model_tables(changes: ModelChanges) -> list[Table]:
    """List a saved model's selection rates, losses and features, at fitting and on these rows."""
    before, after = "At fitting", "On these rows"
    rates = [
        (r.name, {before: percent(r.at_fitting), after: with_interval(r.selection_rate, percent)})
        for r in changes.rates
    ]
    losses = []
    for loss in changes.losses:
        ends = [decimal(end, 3) for end in (loss.low, loss.high)]
        now = ends[0] if ends[0] == ends[1] else " to ".join(ends)
        name = f"{loss.meaning[:1].upper()}{loss.meaning[1:]} ({loss.measure})"
        losses.append((name, {before: decimal(loss.at_fitting, 3), after: now}))
    features = [
        (
            drift.feature,
            {
                "Stability\nindex": decimal(drift.psi),
                _P_VALUE: p_value(drift.p_corrected),
                "Changed most": drift.moved_most,
                before: percent(drift.share_at_fitting),
                after: percent(drift.share),
                "Note": "drifted" if drift.has_drifted else "",
            },
        )
        for drift in changes.drift or []
    ]
    held_out = "The figures at fitting are from rows that the fit did not see."
    how_losses = (
        "Lower is better. A range covers everything that the unseen outcomes could have been. "
        "These figures have no intervals, so a small change may be chance."
    )
    how_drift = (
        "A feature has drifted if its population stability index is 0.1 or more, and chance would "
        "not explain that. The shares are those of the rows in the range or category that changed "
        "most."
    )
    tables = [
        _table("Selection rates", held_out, "Group", rates),
        _table("Error and gaps", how_losses, "Measure", losses),
        _table("Drift in the features", how_drift, "Feature", features),
    ]
    return [table for table in tables if table.row_names]
