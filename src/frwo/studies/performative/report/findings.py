"""Everything that the study's report holds, in the order that it is read."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from frwo.core.errors import InputError
from frwo.core.plurals import counted
from frwo.pipeline.jobs import Run
from frwo.report.document import Findings, Section
from frwo.report.text import listed
from frwo.studies.performative.report import groups, scenarios
from frwo.studies.performative.report.ablations import ablation_charts
from frwo.studies.performative.report.shifted_rows import shifted_rows
from frwo.studies.performative.series import Problem, arrange
from frwo.studies.performative.settings import model_of
from frwo.studies.trials import count_trials

_VERDICTS = (
    "A run has converged if, over the last tenth of its rounds, it stays within 0.001 of where it "
    "ends. It is cycling if a whole period repeats. If its steps are still shrinking, raise ROUNDS."
)
_POINTS = (
    "Performative risk is a model's mean loss on the data that it brings about, and the optimum "
    "minimises it. At a stable point, retraining on those data changes nothing. Both points are "
    "those of the whole population, and a finite sample moves them a little. DPerfGD seeks "
    "neither: it deploys one model and decides with another. The decoupled risk is the second "
    "model's loss on the data that the first brings about."
)
_COSTS = (
    "Moving r standard deviations costs r^2 / (2 epsilon), and changes nobody's true label. The "
    "epsilons and the mutable columns are assumptions, not estimates from the data. For a model "
    "that decides at random, the figures are its expected rates."
)
_SEARCH = (
    "The search response tries a fixed set of moves, so people who knew the model better could "
    "gain more or pay less, most of all against a model that is not linear."
)


def findings(runs: Sequence[Run], algorithm: str | None = None) -> Findings:
    """Assemble the report, with a section for each scenario and each table."""
    if algorithm is not None:
        raise InputError("The performative report shows every optimizer. Leave out `algorithm`.")
    problems, done = arrange(runs), [run for run in runs if run["converged"]]
    answer, details, limits, caveats, sections = [_tally(done)], {}, [], [_VERDICTS], []
    if not all(problem.is_table for problem in problems):
        caveats.append(_POINTS)
    if ablations := list(ablation_charts(problems)):
        sections.append(Section("Ablations", ablations))
    for problem in problems:
        items = groups.items(problem) if problem.is_table else scenarios.items(problem)
        sections.append(Section(problem.name, [*items, *shifted_rows(problem)]))
        if not problem.is_table:
            details[problem.name] = scenarios.sentences(problem)
            continue
        answer += [_widening(problem)] if len(problem.rows[0].groups) > 1 else []
        details |= {f"{problem.name}: {s.name}": groups.sentences(s) for s in problem.rows}
        limits += [_noise(problem), *_unlike_scorers(problem)]
        mutable = dict.fromkeys(name for s in problem.rows for name in s.first["mutable"])
        caveats.append(f"On {problem.name}, people can change {listed(list(mutable))}. {_COSTS}")
        if len(problem.rows) > groups.MAX_CHARTS:
            caveats.append(f"Only the first {groups.MAX_CHARTS} settings have a figure.")
    if any(run.get("RESPONSE") == "search" for run in done):
        caveats.append(_SEARCH)
    if any(run.get("TEST_FRACTION") == 0 for run in done):
        caveats.append("Where TEST_FRACTION is 0, the figures are those of the training rows.")
    footnote = f"From {count_trials(series for p in problems for series in p.rows)}."
    return Findings(answer, details, caveats, sections, footnote, limits)


def _tally(runs: Sequence[Run]) -> str:
    counts = Counter(run["verdict"] for run in runs)
    return (
        f"Of {counted(len(runs), 'run')}, {counts['converged']} converged, "
        f"{counts['cycling']} cycled and {counts['neither']} did neither."
    )


def _widening(problem: Problem) -> str:
    """Count the series whose gap widened in every trial, since a mean alone may be noise."""
    changes = {
        s.name: np.subtract(s.values("final_acceptance_gap"), s.values("static_acceptance_gap"))
        for s in problem.rows
    }
    wider = {name: own.mean() for name, own in changes.items() if (own >= 0.001).all()}
    each = " in every trial of" if any(len(own) > 1 for own in changes.values()) else " in"
    share = f"{len(wider)} of {counted(len(changes), 'setting')}"
    text = f"On {problem.name}, the gap in acceptance widened{each} {share}"
    if undefined := sum(np.isnan(own).any() for own in changes.values()):
        text += f" (it is undefined in {undefined})"
    if not wider:
        return f"{text}."
    worst = max(wider, key=wider.__getitem__)
    return f"{text}, by up to {wider[worst]:.3f} ({worst})."


def _unlike_scorers(problem: Problem) -> list[str]:
    """Warn if the models score rows differently, since that too decides how they are gamed."""
    models = {(series.first["MODEL"], series.first.get("SCORER")) for series in problem.rows}
    used = {(model, scorer or model_of(model).scorer or model) for model, scorer in models}
    scored = sorted((model, scorer) for model, scorer in used if model_of(model).scorer)
    if not scored or len({scorer for _, scorer in used}) == 1:
        return []
    named = listed([f"{model} by {scorer}" for model, scorer in scored])
    return [
        f"The models on {problem.name} do not all score rows alike ({named}). A forest and a "
        "linear model are gamed differently, so to see what a fair rule itself does, compare only "
        "models with the same SCORER."
    ]


def _noise(problem: Problem) -> str:
    """Bound the standard error of a rate in the smallest group."""
    runs = [run for series in problem.rows for run in series.runs]
    fewest = min(run["group_rows"].min() for run in runs)
    size = f"The smallest group on {problem.name} has {fewest:,} test rows"
    if not fewest:
        return f"{size}."
    if errors := [run["largest_error"] for run in runs if "largest_error" in run]:
        return (
            f"{size}. Some people have several rows, so a group's rates have a standard error of "
            f"up to {max(errors):.3f}."
        )
    return f"{size}, so its rates have a standard error of up to {0.5 / fewest**0.5:.3f}."
