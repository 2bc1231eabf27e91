"""Everything that the study's report holds, in the order that it is read."""

import math
from collections.abc import Mapping, Sequence

from frwo.pipeline.jobs import Run
from frwo.report.document import Findings, Section
from frwo.studies.dynamics.declarations import GLOSSARIES, StudyMeasure
from frwo.studies.dynamics.report import outcomes, promises
from frwo.studies.dynamics.results import FamilyTrials, PointTrials, arrange, cautions, plus_minus
from frwo.studies.trials import check_ran, count_trials, span_text

_AUDIT = (
    "Day one is the first step at which a fitted rule decides. The rule's promise is its approval "
    "rate and its gaps on that day. An audit computes them exactly, on the whole population as it "
    "then stands, and includes any exploration. A lender learns only from the loans that it makes, "
    "so a classifier's later fits can be fair among past borrowers without being fair among all "
    "applicants."
)
_CLASSIFIER_CAVEATS = {
    "FairLogLossClassifier": "Fair LogLoss imposes parity on its probabilities. The bank lends by "
    "its yes-or-no decisions, which need not have parity."
}
_SIMULATED = (
    "These are simulations. They show what follows from a model's assumptions, and the intervals "
    "cover only the luck of the trials."
)
_MAX_DETAILS = 12


def findings(runs: Sequence[Run], algorithm: str | None = None) -> Findings:
    """Assemble the report. If `algorithm` names a case, only its curves are drawn."""
    families = arrange(runs)
    rows = [row for family in families for row in family.rows]
    check_ran(algorithm, dict.fromkeys(row.first["ALGORITHM"] for row in rows))
    answer, details, sections = [], {}, []
    caveats = [GLOSSARIES[f.name].explanation for f in families if f.name in GLOSSARIES]
    if audited := [row for row in rows if row.values("day_one")]:
        lenders = FamilyTrials("lending", "Case", audited)
        sections.append(Section("Promise and effect", list(promises.items(lenders))))
        caveats.append(_AUDIT)
        if len(audited) <= _MAX_DETAILS:
            details = {row.name: [promises.sentence(lenders, row)] for row in audited}
    for family in families:
        answer += _answer(family)
        place = family.name if len(families) > 1 else ""
        tag = f" ({place})" if place else ""
        drawn = family.only(r for r in family.rows if algorithm in (None, r.first["ALGORITHM"]))
        sections += [
            Section(f"Ablations{tag}", list(outcomes.ablation_charts(family, place))),
            Section(f"Outcomes{tag}", list(outcomes.mean_tables(family))),
            Section(f"Is the difference real?{tag}", list(outcomes.difference_tables(family))),
            Section(f"Over time{tag}", list(outcomes.curve_charts(drawn))),
        ]
    classifiers = {row.first["CLASSIFIER"] for row in rows}
    caveats += [caveat for name, caveat in _CLASSIFIER_CAVEATS.items() if name in classifiers]
    footnote = f"From {count_trials(rows)} of {span_text([r.first['N_STEPS'] for r in rows])} steps"
    footnote += "." if any(len(row.runs) > 1 for row in rows) else ", so there are no intervals."
    return Findings([*answer, *cautions(rows)], details, [*caveats, _SIMULATED], sections, footnote)


def _answer(family: FamilyTrials) -> list[str]:
    """Compare the cases at the grid's last point, or with one case, the points of the grid."""
    point = family.rows[-1].grid_label if family.has_cases else ""
    names = {r: r.case if point else r.name for r in family.rows if point in ("", r.grid_label)}
    sentences = list(filter(None, (_extremes(names, measure) for measure in family.headlines)))
    return [f"With {point}:", *sentences] if point else sentences


def _extremes(names: Mapping[PointTrials, str], measure: StudyMeasure) -> str:
    """Say which of the named rows have the lowest and the highest mean."""
    intervals = {row: row.interval(measure.column) for row in names}
    means = {row: i.estimate for row, i in intervals.items() if i and math.isfinite(i.estimate)}
    if not means:
        return ""
    low, high = min(means, key=means.__getitem__), max(means, key=means.__getitem__)
    if low is high:
        return f"{measure.heading}: {plus_minus(intervals[low])}."
    # The two were picked for being furthest apart, so every pair has in effect been tried.
    difference = high.minus(low, measure.column, math.comb(len(means), 2))
    doubt = "" if difference and difference.excludes_zero else ", a difference that may be luck"
    least, most = (f"{plus_minus(intervals[row])} ({names[row]})" for row in (low, high))
    return f"{measure.heading}: lowest {least}, highest {most}{doubt}."
