"""The dataset behind a name: a built-in one, a user's table, or what a user's function loads."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from frwo.core.arrays import Ints, distinct_rows
from frwo.core.errors import InputError, suggest, unknown_name, warn
from frwo.core.warning_log import repeat_warnings
from frwo.data.builtin import DATASETS, RESERVED_DATASETS, load_dataset
from frwo.data.dataset import GROUP_COLUMN, Dataset
from frwo.data.labelled import LabelledTable, find_doubts
from frwo.data.splits import number_people
from frwo.pipeline.config.project import Project
from frwo.pipeline.config.settings import Layer, list_of, number, values
from frwo.pipeline.config.user_code import load_own, own_code
from frwo.studies.user_tables import ROLE_KEYS, TABLE_SCHEMA, VALUE, check_described, load_cases

# The keys that say what a dataset is, in its entry under 'datasets:'.
ENTRY_SCHEMA = TABLE_SCHEMA | {
    "LOADER": own_code("my_module:my_function") | None,
    "DISADVANTAGED": VALUE,
    "CUTS": list_of(number(gt=0, lt=1)),
}
# Where a dataset of the user's goes, for messages.
OWN_DATASET = (
    "under 'datasets:', as 'Name: {PATH: ..., LABEL: ..., POSITIVE: ..., GROUP: ...}' or "
    "'Name: my_module:my_function'"
)
_MIN_GROUP_SIZE = 10
# The latest dataset of each name, with the command's project, its entry and its warnings.
_opened: dict[str, tuple[Project, dict[str, Any], Dataset, list[warnings.WarningMessage]]] = {}


def is_users(settings: Mapping[str, Any]) -> bool:
    """Return whether these settings describe a user's dataset, and not a built-in one."""
    return bool(settings.get("PATH") or settings.get("LOADER"))


def check_entry(name: str, layer: Layer, where: str) -> None:
    """Refuse an entry under 'datasets:' unless it stands for exactly one source of rows."""
    described, entry = [key for key in layer if key in ENTRY_SCHEMA], values(layer)
    if name in RESERVED_DATASETS and described:
        raise InputError(
            f"{layer[described[0]].where}: {name} is a built-in dataset, so it takes no "
            f"{described[0]}. Give your own table another name."
        )
    if name not in DATASETS and not described:
        raise InputError(f"{where}: {unknown_name(name, 'a dataset', DATASETS, OWN_DATASET)}")
    if entry.get("LOADER") and entry.get("PATH"):
        raise InputError(f"{where}: {name} has both a PATH and a LOADER. Keep one.")
    if described and not entry.get("LOADER"):
        check_described(entry, name, where)


def open_dataset(name: str, settings: Mapping[str, Any], project: Project) -> Dataset:
    """Load the dataset that a name and its settings stand for.

    A user's is loaded once for each `project` object, and so once for each command or call.
    """
    form = settings.get("FEATURES", "published")
    if not is_users(settings):
        return load_dataset(name, form)
    entry = {key: settings[key] for key in ENTRY_SCHEMA if key in settings}
    if name not in _opened or _opened[name][0] is not project or _opened[name][1] != entry:
        with warnings.catch_warnings(record=True, action="always") as caught:
            load = _from_loader if entry.get("LOADER") else _from_table
            _opened[name] = project, entry, load(name, entry, project), caught
    # Every config that uses the dataset needs its warnings, for its own page.
    repeat_warnings(_opened[name][3])
    return _opened[name][2].without_cuts() if form == "raw" else _opened[name][2]


def _from_loader(name: str, entry: Mapping[str, Any], project: Project) -> Dataset:
    place = f"The LOADER of {name}"
    loader = load_own(entry["LOADER"], project, place)
    try:
        loaded = loader()
    except Exception as error:  # The function is the user's, and may raise anything.
        raise InputError(f"{place} failed with {type(error).__name__}: {error}") from error
    if isinstance(loaded, pd.DataFrame):
        check_described(entry, name, f"{place} returned a DataFrame", ROLE_KEYS)
        return _from_table(name, entry, project, loaded)
    if not isinstance(loaded, Dataset):
        raise InputError(f"{place} must return a DataFrame or a Dataset, not {type(loaded)}.")
    if unused := [key for key in entry if key != "LOADER" and entry[key] is not None]:
        raise InputError(f"{place} returned a whole Dataset, so remove its {', '.join(unused)}.")
    return _checked_dataset(loaded, name, place)


def _checked_dataset(data: Dataset, name: str, place: str) -> Dataset:
    """Refuse a user's Dataset that the study cannot use, and give its parts their usual types."""
    n_rows, columns = len(data.features), set(data.features.columns)
    n_groups = len(np.unique(data.z))
    arrays: dict[str, Any] = {}
    for key, count in (("y", 2), ("z", n_groups), ("logged_decisions", 2), ("people", n_rows)):
        if (array := getattr(data, key)) is None:
            continue
        if array.shape != (n_rows,) or not np.isin(array, range(count)).all():
            raise InputError(
                f"{place}: {key} must hold a whole number from 0 to {count - 1} for each of the "
                f"{n_rows:,} rows of the features."
            )
        arrays[key] = array.astype(np.int64)
    names = tuple(map(str, data.group_names or range(n_groups)))
    numeric = set(data.features.select_dtypes("number"))
    requirements = {
        "two or more groups, and one name for each if any": len(names) == n_groups > 1,
        "rows of both labels": set(data.y) == {0, 1},
        "0 or 1 as its favourable label": data.favourable_label in (0, 1),
        f"some features, and none named {GROUP_COLUMN!r}": columns and GROUP_COLUMN not in columns,
        "cuts only for its own numeric features": set(data.cuts) <= numeric,
    }
    for requirement, is_met in requirements.items():
        if not is_met:
            raise InputError(f"{place}: a Dataset needs {requirement}.")
    arrays["people"] = number_people(data.people)
    _check_group_sizes(place, arrays["z"], names, arrays["people"])
    features = data.features.reset_index(drop=True)
    return replace(data, name=name, features=features, group_names=names, **arrays)


def _from_table(
    name: str, entry: Mapping[str, Any], project: Project, frame: pd.DataFrame | None = None
) -> Dataset:
    table = load_cases(entry, project, frame)
    people = number_people(table.person_ids)
    _check_table(table, people)
    for doubt in find_doubts(table):
        warn(f"{name}: {doubt}")
    names, first = table.groups.names, _disadvantaged(table, entry.get("DISADVANTAGED"))
    order = [first, *(group for group in range(len(names)) if group != first)]
    renamed = {GROUP_COLUMN: f"{GROUP_COLUMN} (feature)"}
    cuts = tuple(entry.get("CUTS", ()))
    return Dataset(
        name=name,
        features=table.features.rename(columns=renamed),
        y=table.y.astype(np.int64),
        z=np.argsort(order)[table.groups.of_row].astype(np.int64),
        favourable_label=table.favourable,
        cuts={renamed.get(column, column): cuts for column in table.schema.numeric if cuts},
        logged_decisions=table.decisions,
        group_names=tuple(names[group] for group in order),
        people=people,
    )


def _check_table(table: LabelledTable, people: Ints | None) -> None:
    raw = table.raw
    if not table.seen.all():
        raise InputError(
            f"{raw.place(table.label.column, ~table.seen)}: the outcome is missing, in "
            f"{(~table.seen).sum():,} rows in all, and a comparison needs every one. Dropping "
            "those rows can bias it; frwo-fit audits such a table with bounds."
        )
    if len(table.groups.names) < 2:
        raise InputError(f"{raw.name} has one group. Name a column of two or more under GROUP.")
    _check_group_sizes(raw.name, table.groups.of_row, table.groups.names, people)
    if table.features.shape[1] == 0:
        raise InputError(f"{raw.name} has no column left to serve as a feature.")


def _check_group_sizes(place: str, groups: Ints, names: Any, people: Ints | None) -> None:
    sizes = np.bincount(groups if people is None else groups[distinct_rows(groups, people)[0]])
    if sizes.min() < _MIN_GROUP_SIZE:
        raise InputError(
            f"{place}: the group {names[sizes.argmin()]!r} has {sizes.min()} "
            f"{'rows' if people is None else 'people'}, and three splits need {_MIN_GROUP_SIZE}. "
            "Merge it with another group."
        )


def _disadvantaged(table: LabelledTable, named: Any) -> int:
    """Find the group that the biases harm: by default, the one that fares worst."""
    names, of_row = table.groups.names, table.groups.of_row
    if named is None:
        favoured_share = np.bincount(of_row, table.y == table.favourable) / np.bincount(of_row)
        return int(favoured_share.argmin())
    if (found := table.groups.find(named)) is None:
        raise InputError(f"DISADVANTAGED: {named!r} is not a group. {suggest(named, names)}")
    return found
