"""The measures in words."""

_TITLES = {
    "profit_per_step": "profit per step",
    "approval": "share approved",
    "credit": "mean credit score",
    "promised_approval": "share approved, day one",
    "pooled_recall_gap": "recall gap, all audits pooled",
    "promised_profit_per_step": "profit per step, day one",
    "promised_approval_gap": "approval gap, day one",
    "promised_recall_gap": "recall gap, day one",
    "last_approval_gap": "approval gap, last day",
    "last_recall_gap": "recall gap, last day",
    "audited_approval_gap": "approval gap of the day's rule",
    "audited_recall_gap": "recall gap of the day's rule",
    "credit_gap_change": "change in credit gap",
    "credit_change": "change in credit",
    "discovered": "incidents found",
    "missed": "incidents missed",
    "attention": "share of attention",
    "found_share": "share found",
    "rate": "incident rate",
    "admitted": "share admitted",
    "sick_person_steps": "sick person-steps",
    "ever_sick": "share ever sick",
    "sick_steps": "sick steps per person",
    "share": "share of people",
}
# Their curves run over everything up to each step.
CUMULATIVE = {
    "profit",
    "recall",
    "discovered",
    "missed",
    "discovery_gap",
    "accuracy",
    "social_burden",
}

# What the summary and the report's first lines are about.
HEADLINES = {
    "lending": ("profit_per_step", "approval_gap", "recall_gap", "credit_gap"),
    "allocation": ("discovered", "missed", "discovery_gap"),
    "college": ("threshold", "accuracy", "social_burden"),
    "disease": ("sick_person_steps", "ever_sick", "peak_prevalence"),
}
MEANINGS = {
    "lending": "Recall is the share of those who would repay that get a loan. A gap is the highest "
    "group's figure less the lowest's, within a trial, so sampling noise alone keeps the gaps of a "
    "whole run above 0. Credit is a group's mean score at the end, with the lowest score as 0.",
    "allocation": "The discovery gap is the range, over sites, of the share of incidents that were "
    "found. The largest planned gap is the widest that a greedy agent expected from its estimates.",
    "college": "The threshold is the last one. Accuracy is the share of applicants who were "
    "admitted exactly if eligible. Social burden is what reaching the threshold costs the "
    "eligible, paid or not, averaged over all applicants.",
    "disease": "Sick means infectious. The halves are by eigenvector centrality.",
}


def title(measure: str) -> str:
    name, _, part = measure.removeprefix("curve/").partition("/")
    words = _TITLES.get(name, name.replace("_", " "))
    words += " so far" * (measure.startswith("curve/") and name in CUMULATIVE)
    return f"{words}, {part}" if part else words


def heading(measure: str) -> str:
    words = title(measure)
    return words[:1].upper() + words[1:]
