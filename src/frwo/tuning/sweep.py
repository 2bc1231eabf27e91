"""One technique's sweep on one dataset: its frozen settings, its trials' jobs and its winner."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, suggest, warn
from frwo.core.hashing import digest
from frwo.core.seeds import derive_seed
from frwo.core.warning_log import WarningLog, recorded_warnings, repeat_warnings
from frwo.pipeline.config.experiments import DEFAULT_STUDY, Experiment, check_overrides_are_known
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import LocatedValue, values
from frwo.pipeline.jobs import Job
from frwo.pipeline.sessions import Plan
from frwo.pipeline.storage.records import Session, SweepTrial
from frwo.studies.imitation import tuned
from frwo.studies.imitation.checks import check_settings, runnable_techniques
from frwo.studies.imitation.layers import Layers, main_layers, refuse_locked
from frwo.studies.imitation.plan import plan
from frwo.studies.imitation.technique_runs import EQUAL_WEIGHTS, searches
from frwo.techniques import TECHNIQUES, Technique, full_names
from frwo.techniques.search.space import extremes
from frwo.techniques.search.sweep_files import SweepSpec, read_sweep

_ONLY_FOR_RUNS = ("N_TEST_SPLITS", "TUNING", "TUNING_BUDGET", "TUNING_RANGES")
# A sweep judges FRWO's plain searched runs, on the rows of one test split, whatever main asks for.
_IN_EVERY_SWEEP = {
    "N_TEST_SPLITS": 1,
    "TUNING": "shipped",
    "RUN_OPT_DEBIAS": True,
    "MANUAL_WEIGHT_ADJUST_LIST": [],
    "SUBDOM_WEIGHT_ADJUST_LIST": [],
}


@dataclass(frozen=True)
class Sweep:
    """One technique's search on one dataset, with the settings that every trial starts from.

    Its fields are stored with the session, so that a paused sweep resumes as it began.
    `overrides` has those of its settings that reach the technique and are not main's own.
    """

    name: str
    dataset: str
    technique: str
    spec: SweepSpec
    settings: dict[str, Any]
    tuned_against: str
    overrides: dict[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        """A name that changes only with the search or with what it is tuned against."""
        search = [self.spec, list(self.spec.parameters), self.tuned_against]
        if self.overrides or self.spec.target is not None:
            search += [self.overrides, self.spec.target]
        return f"{self.name}-{digest(*search)[:8]}"

    @property
    def title(self) -> str:
        """The sweep's name in a report."""
        return f"{self.technique}, {self.dataset}"

    def as_experiment(self) -> Experiment:
        """Return the sweep as a session stores it."""
        stored = {"id": self.id, **asdict(self), "wandb": self.spec.as_wandb()}
        return Experiment(self.name, DEFAULT_STUDY, stored)

    @classmethod
    def of(cls, session: Session) -> "Sweep":
        """Rebuild the sweep that a session stores."""
        stored = session.sweep_settings
        fields = {key: value for key, value in stored.items() if key not in ("id", "wandb")}
        return cls(**{**fields, "spec": SweepSpec(**stored["spec"])})

    def seed(self, number: int) -> int:
        """Return the seed from which a trial's values are suggested."""
        return derive_seed(self.settings["RANDOM_SEED"], self.name, number)

    def jobs(self, trial: SweepTrial, project: Project) -> list[Job]:
        """Return the runs whose mean validation subdominance scores a trial."""
        entry = {"settings": self.settings | trial.parameters, "tuned": {}}
        return [
            replace(job, group=f"{self.name} {trial.number} {job.group}")
            for job in plan({"datasets": {self.dataset: entry}}, project)
            if job.settings["WEIGHT_ADJUST"] != EQUAL_WEIGHTS
        ]

    def sample_plan(self, project: Project) -> Plan:
        """Plan a trial that changes no setting. Its jobs use the code that every trial uses."""
        return Plan({self.name: self.jobs(SweepTrial(0, {}), project)})

    def tuned_entry(self, winner: SweepTrial) -> dict[str, Any]:
        """Return the entry of the tuned file for the winning trial."""
        chosen = dict(winner.parameters)
        if "OPT_DEBIAS_OPTIMIZER" in chosen:
            chosen["WEIGHT_ADJUST_LIST"] = [
                ["opt_debias", *optimizer.split("/"), budget]
                for optimizer, budget in searches(self.settings | chosen)
            ]
            del chosen["OPT_DEBIAS_OPTIMIZER"]
        return {
            "values": chosen,
            "objective": round(winner.objective or 0.0, 6),
            "sweep": self.id,
            "tuned_against": self.tuned_against,
            **({"overrides": self.overrides} if self.overrides else {}),
        }


def wanted_sweeps(
    project: Project,
    algorithms: Sequence[str],
    datasets: Sequence[str],
    warned: WarningLog | None = None,
    overrides: Mapping[str, Any] | None = None,
) -> list[Sweep]:
    """Plan and check the sweeps of the named techniques and datasets, or by default of main's.

    `warned` collects each sweep's warnings, with those about its dataset, under the sweep's name.
    `overrides` replace main's settings.
    """
    warned = warned or WarningLog()
    with recorded_warnings() as about_all:
        main = main_layers(project, overrides)
        check_overrides_are_known(overrides or {}, [*main.schema, "datasets"])
        _refuse_protocol(main)
        refuse_locked(main, tuned.searched_keys(project, main.techniques))
        tuned.read_tuned(project, main.schema, main.techniques)
    algorithms = full_names(algorithms, main.techniques)
    documents = tuned.sweep_documents(project, main.techniques, algorithms)
    for option, names, known in (
        (for_caller("--algorithm", "algorithm"), algorithms, main.techniques),
        (for_caller("--dataset", "dataset"), datasets, main.below_tuned),
    ):
        for name in names:
            if name not in known:
                raise InputError(f"{option} {name}: there is none. {suggest(name, known)}")
    sweeps = []
    for dataset in dict.fromkeys(datasets or main.selected):
        with recorded_warnings() as about_dataset:
            if not algorithms:
                check_settings(main.data(dataset), main.untuned(dataset), main.techniques)
            names = _to_tune(main, dataset, algorithms)
            for name in names:
                technique = main.techniques[name]
                is_users = technique is not TECHNIQUES.get(name)
                is_expected = algorithms or (is_users and technique.keys)
                if name not in documents and is_expected:
                    stem = technique.sweep
                    where = f" It would be configs/sweeps/{stem}.yaml." if stem else ""
                    warn(f"{name} has no sweep file, and is skipped.{where}")
        for name in names:
            technique = main.techniques[name]
            if name in documents:
                with warned.of(_name(technique, dataset)):
                    repeat_warnings([*about_all, *about_dataset])
                    spec = read_sweep(documents[name], main.schema, technique)
                    sweeps.append(_checked_sweep(main, dataset, name, spec))
    return sweeps


def _refuse_protocol(main: Layers) -> None:
    """Refuse an override that only a run reads, since a sweep would ignore it."""
    for key in main.overrides.keys() & _ONLY_FOR_RUNS:
        raise InputError(
            f"{main.overrides[key].where}: {key} is for runs, and has no effect on a sweep, which "
            "tunes on the first test split's validation rows. Leave it out, and set the sweep's "
            "ranges and its run_cap in its sweep file."
        )


def _name(technique: Technique, dataset: str) -> str:
    return re.sub(r"[^\w-]+", "_", f"{technique.sweep}-{dataset}")


def _to_tune(main: Layers, dataset: str, algorithms: Sequence[str]) -> list[str]:
    """List the techniques to tune. One that borrows tuned values stands for their source."""
    names = algorithms or main.untuned(dataset)["ALGORITHMS"].value
    names = runnable_techniques(main.data(dataset), names, main.techniques)
    return list(dict.fromkeys(main.techniques[name].tuned_as or name for name in names))


def _checked_sweep(main: Layers, dataset: str, name: str, spec: SweepSpec) -> Sweep:
    """Check the settings with the extreme values of each parameter, and return the sweep."""
    option = for_caller("--algorithm", "algorithm")
    layer = main.untuned(dataset) | {"ALGORITHMS": LocatedValue([name], lambda *_: option)}
    data = main.data(dataset)
    check_settings(data, layer, main.techniques)
    for key, parameter in spec.parameters.items():
        if key in main.overrides:
            raise InputError(
                f"{main.overrides[key].where}: the sweep of {name} searches {key}. To fix its "
                f"value, write 'value:' under {key} in the sweep file."
            )
        for value in extremes(parameter):
            tried = {key: LocatedValue(value, lambda *_: f"the sweep file of {name}")}
            check_settings(data, layer | tried, main.techniques)
    technique, settings = main.techniques[name], values(layer)
    if technique.searches_weights and not settings["WEIGHT_ADJUST_LIST"]:
        raise InputError(
            f"{layer['WEIGHT_ADJUST_LIST'].where}: tuning {name} needs a search in "
            "WEIGHT_ADJUST_LIST, such as [opt_debias, scipy, DE, 200]."
        )
    context = tuned.context(data, settings, technique, list(spec.parameters))
    own = values(replace(main, overrides={}).untuned(dataset))
    keys = [key for key in tuned.keys_that_reach(technique) if key in main.overrides]
    overrides = {key: settings[key] for key in keys if settings[key] != own.get(key)}
    frozen = settings | _IN_EVERY_SWEEP
    return Sweep(_name(technique, dataset), dataset, name, spec, frozen, context, overrides)
