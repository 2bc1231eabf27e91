"""Reading config files and overrides into experiments, whose settings are then fixed."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from frwo.core.caller import for_caller
from frwo.core.errors import InputError, suggest
from frwo.core.warning_log import WarningLog
from frwo.pipeline.config.project import Project, shown
from frwo.pipeline.config.settings import check_value
from frwo.pipeline.config.yaml_files import read_yaml
from frwo.pipeline.study import Study

DEFAULT_STUDY = "imitation"


@dataclass(frozen=True)
class Experiment:
    """A config's name, study and settings, as they stood when its session began."""

    name: str
    study: str
    settings: dict[str, Any]


def load_experiments(
    project: Project,
    studies: Mapping[str, Study],
    configs: Sequence[str],
    overrides: Mapping[str, Any],
    allow_untuned: bool = False,
    warned: WarningLog | None = None,
) -> list[Experiment]:
    """Read the named configs, or else those in `configs/experiments/`, and check each in full.

    One that says `RUN_BY_DEFAULT: false` is read only if it is named.
    `warned` collects the warnings that each config gives.
    """
    warned = warned or WarningLog()
    paths = [project.experiment_file(config) for config in configs]
    paths = paths or list(filter(_runs_by_default, project.config_files("experiments").values()))
    if not paths:
        folder = shown(project.root / "configs" / "experiments")
        raise InputError(f"{folder} holds no config that runs by default.")
    experiments, known, seen = [], set[str](), dict[str, Path]()
    for path in dict.fromkeys(path.resolve() for path in paths):
        if seen.setdefault(path.stem, path) != path:
            raise InputError(
                f"{shown(seen[path.stem])} and {shown(path)} would both store their results as "
                f"{path.stem!r}. Rename one."
            )
        config = read_yaml(path)
        study = config.data.get("STUDY", DEFAULT_STUDY)
        if not isinstance(study, str) or study not in studies:
            raise InputError(
                f"{config.where('STUDY')}: unknown study {study!r}. {suggest(study, studies)}"
            )
        with warned.of(path.stem):
            resolved = studies[study].resolve(project, config, overrides, allow_untuned)
        experiments.append(Experiment(path.stem, study, resolved.settings))
        known.update(resolved.known_keys)
    check_overrides_are_known(overrides, known)
    return experiments


def _runs_by_default(path: Path) -> bool:
    config, key = read_yaml(path), "RUN_BY_DEFAULT"
    where = partial(config.where, key)
    return bool(check_value({key: bool}, key, config.data.get(key, True), where).value)


def check_overrides_are_known(overrides: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse an override that is none of the known settings."""
    for key in overrides:
        if key not in known:
            option = for_caller("--set", "overrides")
            raise InputError(f"{option}: unknown setting {key!r}. {suggest(key, sorted(known))}")
