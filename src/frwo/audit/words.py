"""Measures in the terms of one table, where either outcome may be the good one."""

from frwo.data.cases import Cases
from frwo.measures import find_measure

_RATES = {
    "accuracy": "accuracy",
    "balanced accuracy": "balanced accuracy",
    "PR": "favourable decisions",
}


def wrong_rates(cases: Cases) -> dict[str, str]:
    """The rate of each kind of wrong decision, with the harmful kind first."""
    harmful, lenient = ("FNR", "FPR") if cases.favourable == 1 else ("FPR", "FNR")
    return {harmful: "wrongly unfavourable", lenient: "wrongly favourable"}


def measure_words(cases: Cases, name: str) -> str:
    if name in wrong_rates(cases):
        return f"overall share of {wrong_rates(cases)[name]} decisions"
    measure = find_measure(name)
    if measure.kind == "accuracy":
        return "error rate"
    if measure.kind == "rate":
        return f"1 - {measure.rates[0]} of {cases.groups.names[measure.group]}"
    if len(measure.rates) > 1:
        return f"larger gap in either {'error' if 'FPR' in measure.rates else 'precision'}"
    good, bad = ("PPV", "NPV") if cases.favourable == 1 else ("NPV", "PPV")
    words = _RATES | {rate: f"{how} decisions" for rate, how in wrong_rates(cases).items()}
    words |= {good: "precision when favourable", bad: "precision when unfavourable"}
    return f"gap in {words[measure.rates[0]]}"


def definitions(cases: Cases) -> str:
    good, bad = (cases.label.phrase(label) for label in (cases.favourable, 1 - cases.favourable))
    past = f", as {cases.decision.phrase(cases.favourable)} does" if cases.decision else ""
    return (
        f"A favourable decision predicts {good}{past}. Wrongly unfavourable is the share of the "
        f"people with {good} who were decided against, and wrongly favourable the share of those "
        f"with {bad} who were decided for. Precision is the share of such decisions that were "
        "right. A gap is the highest group's rate minus the lowest's."
    )
