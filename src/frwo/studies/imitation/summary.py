"""The short table that ends a session: who came closest to beating the decision-maker."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean, stdev
from typing import Any

from frwo.measures import PAPER_LOSSES
from frwo.pipeline.study import Summary
from frwo.studies.imitation.catalog import FRWO, TECHNIQUES
from frwo.studies.imitation.names import row_name
from frwo.studies.imitation.plan import UNBIASED
from frwo.studies.imitation.trial import subdominance_measures

Run = Mapping[str, Any]
# A technique's runs, one per trial, by its row's name.
Rows = dict[str, list[Run]]

_HEADLINE = "sum_abs_subdominance_test"
_MAX_COLUMNS = 4
_TITLE = "test subdominance, mean ± sd over trials (the expert scores 1; lower is better)"
_EASY_EXPERTS = (
    "With EXPERT_FIT: per_split, a learned expert decides the test rows after learning from part "
    "of them alone. That is fewer rows than any technique has, which makes it easier to beat."
)


def summarise(runs: Sequence[Run]) -> list[Summary]:
    cases = _by_case(runs)
    if not cases:
        return []
    notes = [_EASY_EXPERTS] if any(run["EXPERT_FIT"] == "per_split" for run in runs) else []
    if len(cases) > _MAX_COLUMNS:
        return [_one_line_per_case(cases, notes)]
    order = {name: place for place, name in enumerate(TECHNIQUES)}
    ordered = sorted(
        (item for rows in cases.values() for item in rows.items()),
        key=lambda item: order.get(item[1][0]["ALGORITHM"], len(order)),
    )
    table = [
        [name, *(_cell(rows.get(name, [])) for rows in cases.values())]
        for name in dict.fromkeys(name for name, _ in ordered)
    ]
    verdicts = [_verdict(case, rows) for case, rows in cases.items() if _ranked(rows)]
    header = ["Technique", *("\n".join(case) for case in cases)]
    return [Summary(_TITLE, header, table, [*verdicts, *notes])]


def _by_case(runs: Sequence[Run]) -> dict[tuple[str, ...], Rows]:
    searches = defaultdict(set)
    for run in runs:
        if "OPT_DEBIAS_OPTIMIZER" in run:
            search = run["OPT_DEBIAS_OPTIMIZER"], run["OPT_DEBIAS_BUDGET"]
            searches[run["DATASET"], run["ALGORITHM"]].add(search)
    several_searches = any(len(own) > 1 for own in searches.values())
    biased = any(run["BIAS_TYPE"] != UNBIASED for run in runs)
    cases: dict[tuple[str, ...], Rows] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        case = (run["DATASET"], run["EXPERT_ALGO"], *([run["BIAS_TYPE"]] if biased else []))
        cases[case][row_name(run, several_searches)].append(run)
    return cases


def _scores(runs: Sequence[Run]) -> list[float]:
    return [run[_HEADLINE] for run in runs if run["converged"]]


def _cell(runs: Sequence[Run]) -> str:
    scores = _scores(runs)
    if not scores:
        return "failed" if runs else ""
    spread = f" ± {stdev(scores):.2f}" if len(scores) > 1 else ""
    failed = f" ({len(runs) - len(scores)} failed)" if len(scores) < len(runs) else ""
    return f"{fmean(scores):.2f}{spread}{failed}"


def _ranked(rows: Rows) -> list[str]:
    return sorted(
        (name for name in rows if _scores(rows[name])), key=lambda n: fmean(_scores(rows[n]))
    )


def _verdict(case: tuple[str, ...], rows: Rows) -> str:
    best = _ranked(rows)[0]
    runs = [run for run in rows[best] if run["converged"]]
    leads = {name: _lead(runs, name) for name in subdominance_measures(runs[0])}
    faults = {
        "worse than the expert on": [name for name, lead in leads.items() if lead < 0],
        "undefined on": [name for name, lead in leads.items() if math.isnan(lead)],
    }
    short = " and ".join(f"{how} {', '.join(names)}" for how, names in faults.items() if names)
    standing = (
        f"but is {short}"
        if short
        else "and beats the expert: on average it is no worse on any measure"
    )
    return f"{', '.join(case)}: {best} came closest, {standing}."


def _lead(runs: Sequence[Run], measure: str) -> float:
    lead = fmean(run[f"muL_test_{measure}"] - run[f"muE_test_{measure}"] for run in runs)
    return -lead if measure in PAPER_LOSSES else lead


def _one_line_per_case(cases: Mapping[tuple[str, ...], Rows], notes: list[str]) -> Summary:
    table = []
    for case, rows in cases.items():
        ranked = _ranked(rows)
        ours = [name for name in rows if rows[name][0]["ALGORITHM"] == FRWO]
        # FRWO's own row is its plain search, not whichever of its rows did best on the test rows.
        searched = [n for n in ours if "OPT_DEBIAS_OPTIMIZER" in rows[n][0] and " + " not in n]
        own = next(iter(searched or ours), None)
        rival = next((name for name in ranked if name != own), None)
        table.append(
            [
                ", ".join(case),
                _cell(rows[own]) if own else "",
                _cell(rows[rival]) if rival else "",
                rival or "",
            ]
        )
    return Summary(_TITLE, ["Case", "FRWO", "Best other", "Which"], table, notes)
