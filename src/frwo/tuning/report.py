"""The report on tuning: the latest sweep of each technique on each dataset."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from frwo.core.errors import first_few
from frwo.core.hashing import digest
from frwo.pipeline.config.project import Project
from frwo.pipeline.storage.records import Session
from frwo.pipeline.storage.results import run_row
from frwo.pipeline.storage.store import Store
from frwo.report import charts
from frwo.report.charts import Chart, SeriesStyle
from frwo.report.document import Findings, Report, Section
from frwo.report.tables import Cell, Column, Table, number_cell
from frwo.report.text import wrapped
from frwo.studies.imitation.plan import SCORING_KEYS
from frwo.studies.reports import DAMAGE_NOTICE, failed_runs, provenance, with_run_warnings
from frwo.techniques.search.space import DISTRIBUTIONS, listed_values
from frwo.tuning.sweep_session import SweepSession

NAME = "tuning"
# Sweeps can be ranked against each other only if they agree in these settings.
_BIASES = ("DATASET_BIAS_TYPE_LIST", "DEMO_BIAS_TYPE_LIST")
_SCORING = (*SCORING_KEYS, "N_TRIALS", "EXPERT_ALGOS", *_BIASES)
_TRIAL, _WINNER = SeriesStyle(charts.BLUE, "."), SeriesStyle(charts.VERMILION, "o")
_BEST = SeriesStyle(charts.VERMILION, line="-")


def tuning_report(project: Project, store: Store, sessions: Sequence[Session]) -> Report:
    """Build the report of the latest of these sessions for each sweep. No figure combines two."""
    latest = list({session.config_names[0]: session for session in sessions}.values())
    sweeps = [SweepSession.load(project, store, session) for session in latest]
    scored = [own for own in sweeps if own.winner]
    datasets = dict.fromkeys(own.sweep.dataset for own in scored)
    by_dataset = {name: [own for own in scored if own.sweep.dataset == name] for name in datasets}
    findings = Findings(
        answer=[_lowest(name, own) for name, own in by_dataset.items()]
        or ["There is no answer yet: no trial has succeeded."],
        caveats=[
            "The objective is mean validation subdominance: the expert scores 1, and lower is "
            "better. A winner is the luckiest of its trials, so compare techniques on test rows."
        ],
        limits=[f"{s.sweep.title}: {text}" for s in sweeps for text in s.remarks()],
        sections=[
            Section("Winners", [_table(sweeps)]),
            Section("Progress", [_progress_chart(name, own) for name, own in by_dataset.items()]),
            Section("Parameters", [_parameter_chart(own) for own in scored]),
        ],
    )
    unfinished = [own for own in sweeps if own.n_ended < own.total]
    notices = [f"{s.sweep.title} has {s.n_ended} of its {s.total} trials." for s in unfinished]
    findings = findings.noting(["Some sweeps are not finished."] if unfinished else [])
    winners = {own.sweep.id: own.sweep.tuned_entry(own.winner) for own in sweeps if own.winner}
    sources = provenance(latest, {own.sweep.id: own.sweep.spec.as_wandb() for own in sweeps}, {})
    sources["Winning values"] = json.dumps(winners, indent=2)
    stored = [(session, *run) for session in latest for run in store.runs(session.id)]
    failures = failed_runs((link, result) for _, link, result in stored)
    notices += [line for own in sweeps for line in own.session.warnings_of(own.sweep.name)]
    if store.met_damage:
        notices.append(DAMAGE_NOTICE)
    findings = with_run_warnings(findings, [run_row(*run) for run in stored])
    notices = list(dict.fromkeys(notices))
    label = first_few([session.id for session in latest], 1)
    return Report(NAME, label, project.output, findings, notices, failures, sources)


def _objectives(own: SweepSession) -> list[float]:
    return [trial.objective or 0.0 for trial in own.finished]


def _lowest(dataset: str, sweeps: Sequence[SweepSession]) -> str:
    scoring = {digest([s.sweep.settings[k] for k in _SCORING], s.sweep.spec.metric) for s in sweeps}
    if len(scoring) > 1:
        return f"The sweeps on {dataset} were scored under different settings, so are not ranked."
    best = min(sweeps, key=lambda own: min(_objectives(own)))
    value = min(_objectives(best))
    return f"On {dataset}, {best.sweep.technique} reached the lowest objective, {value:.2f}."


def _table(sweeps: Sequence[SweepSession]) -> Table:
    winners = [own.winner for own in sweeps]
    medians = [float(np.median(_objectives(o))) if o.finished else None for o in sweeps]
    columns = [
        Column("Trials", [number_cell(own.n_ended, 0) for own in sweeps]),
        Column("Failed", [number_cell(own.n_failed, 0) for own in sweeps]),
        Column("Median objective", [number_cell(median, 3) for median in medians]),
        Column("Best objective", [number_cell(w.objective, 3) if w else Cell() for w in winners]),
        Column("Winning trial", [number_cell(w.number, 0) if w else Cell() for w in winners]),
    ]
    how = "Trials are numbered from 0. The distance from median to best is what tuning gained."
    return Table("sweeps", "The sweeps", how, "Sweep", [s.sweep.title for s in sweeps], columns)


def _progress_chart(dataset: str, sweeps: Sequence[SweepSession]) -> Chart:
    def draw() -> Figure:
        legend = {"A trial": _TRIAL, "The best so far": _BEST}
        figure, grid = charts.panels(len(sweeps), 1.6, legend, columns=3)
        for axes, own in zip(grid, sweeps, strict=True):
            numbers, values = [trial.number for trial in own.finished], _objectives(own)
            axes.plot(numbers, values, **_TRIAL.style())
            axes.step(numbers, np.minimum.accumulate(values), where="post", **_BEST.style())
            axes.set(xlabel="trial", ylabel="objective")
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))
            charts.log_scale(axes, "y", values)
            charts.panel_title(axes, own.sweep.technique, 24)
        return figure

    how = "A line that is still falling at the right edge suggests that more trials would help."
    return Chart(f"best_so_far-{dataset}", f"The best objective so far: {dataset}", how, draw)


def _parameter_chart(own: SweepSession) -> Chart:
    def draw() -> Figure:
        parameters, values = own.sweep.spec.parameters, _objectives(own)
        legend = {"A trial": _TRIAL, "The winner": _WINNER}
        figure, grid = charts.panels(len(parameters), 1.5, legend, sharey=True)
        for axes, (key, parameter) in zip(grid, parameters.items(), strict=True):
            places = _places(axes, parameter, [trial.parameters[key] for trial in own.finished])
            axes.plot(places, values, **_TRIAL.style())
            axes.plot(places[int(np.argmin(values))], min(values), **_WINNER.style())
            axes.set_xlabel(key)
        for axes in grid[::2]:
            axes.set_ylabel("objective")
        charts.log_scale(grid[0], "y", values)
        return figure

    how = (
        "Each dot is a trial; the other parameters vary too. A winner at the end of a range "
        "suggests widening it."
    )
    title = f"The objective against each parameter: {own.sweep.title}"
    return Chart(f"parameters-{own.sweep.name}", title, how, draw)


def _places(axes: Axes, parameter: dict[str, Any], tried: list[Any]) -> list[float]:
    """Set up the horizontal axis for a parameter, and return where the tried values lie on it."""
    if "min" in parameter:
        axes.update_datalim([(parameter["min"], 1), (parameter["max"], 1)], updatey=False)
        if DISTRIBUTIONS[parameter["distribution"]].is_logarithmic:
            charts.log_scale(axes, "x", [parameter["min"], parameter["max"]])
        return tried
    choices = listed_values(parameter)
    texts = ("null" if choice is None else str(choice).replace("/", "/ ") for choice in choices)
    labels = ["\n".join(wrapped(text, 8)) for text in texts]
    axes.set_xticks(range(len(choices)), labels, fontsize=7)
    axes.set_xlim(-0.5, len(choices) - 0.5)
    return [choices.index(value) for value in tried]
