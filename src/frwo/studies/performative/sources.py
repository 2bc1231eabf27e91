"""The rows that a run works on: a built-in dataset, the credit data, or a user's table."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from frwo.core.errors import InputError, warn
from frwo.core.warning_log import cache_with_warnings
from frwo.data.builtin import DATASETS, RESERVED_DATASETS, load_dataset
from frwo.data.dataset import Dataset
from frwo.data.labelled import find_doubts
from frwo.data.splits import number_people
from frwo.data.tables import ReadOptions, fold
from frwo.performative.credit_data import AGE_GROUPS, FEATURES, LABEL, is_older, load_credit
from frwo.pipeline.config.project import Project
from frwo.pipeline.jobs import Settings
from frwo.studies import user_tables
from frwo.studies.performative.records import UserRows
from frwo.studies.performative.settings import CREDIT, TABLE


def _source(settings: Settings) -> Any:
    """Name what supplies the rows: a scenario, a dataset, or None for the table at PATH."""
    return settings["DATASET"] if settings["SCENARIO"] == TABLE else settings["SCENARIO"]


def data_keys(settings: Settings) -> Collection[str]:
    """List the settings that `load_rows` reads to find a file and its columns."""
    if _source(settings) == CREDIT:
        return user_tables.FILE_SETTINGS.keys() - {"CATEGORICAL"}
    return user_tables.TABLE_SCHEMA if _source(settings) is None else ()


def load_rows(settings: Settings, project: Project) -> Dataset | None:
    """Read a point's rows, or return None for a scenario that makes its own."""
    source = _source(settings)
    if source == CREDIT:
        if not settings["PATH"]:
            return _downloaded_credit()
        path = user_tables.table_path(settings, project)
        return user_tables.read_once(_credit, path, user_tables.read_options(settings))
    if settings["SCENARIO"] != TABLE:
        return None
    if source in RESERVED_DATASETS or (source in DATASETS and not settings["PATH"]):
        return load_dataset(source)
    if settings["PATH"] is None:
        raise InputError("A table needs DATASET, such as Adult, or the PATH of your own file.")
    cases = user_tables.load_cases(settings, project)
    for doubt in find_doubts(cases):
        warn(doubt)
    seen = cases.seen
    if not seen.all():
        warn(f"{cases.raw.name}: {(~seen).sum():,} rows have no outcome, and are left out.")
    present, groups = np.unique(cases.groups.of_row[seen], return_inverse=True)
    return UserRows(
        file_rows=cases.raw.cells.index.to_numpy()[seen],
        label_words=cases.label.words,
        name=source or Path(settings["PATH"]).name,
        features=cases.features[seen].reset_index(drop=True),
        y=cases.y[seen],
        z=groups,
        favourable_label=cases.favourable,
        logged_decisions=None if cases.decisions is None else cases.decisions[seen],
        people=None if cases.person_ids is None else number_people(cases.person_ids[seen]),
        group_names=tuple(cases.groups.names[group] for group in present),
    )


def with_table_names(settings: Settings, rows: Dataset) -> dict[str, Any]:
    """Write the settings' columns and groups as the table does, whatever their case or spacing."""
    respelled = dict(settings)
    for key in ("MUTABLE", "BOUNDS", "GROUP_EPSILON"):
        known = rows.group_names if key == "GROUP_EPSILON" else map(str, rows.features.columns)
        own, given = {fold(name): name for name in known}, settings[key]
        if isinstance(given, dict):
            respelled[key] = {own.get(fold(name), name): value for name, value in given.items()}
        elif isinstance(given, list):
            respelled[key] = [own.get(fold(name), name) for name in given]
    return respelled


@cache_with_warnings(1)
def _downloaded_credit() -> Dataset:
    return _credit(None, ReadOptions())


def _credit(path: str | None, options: ReadOptions) -> Dataset:
    table = load_credit(path, options)
    labels, groups = table[LABEL].to_numpy(), is_older(table).astype(int)
    return Dataset(CREDIT, table[list(FEATURES)], labels, groups, 0, group_names=AGE_GROUPS)
