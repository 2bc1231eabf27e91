"""The config keys that describe a user's table, for any study that takes one."""

import hashlib
from collections.abc import Callable, Collection, Hashable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

import pandas as pd
from pydantic import BeforeValidator

from frwo.core.errors import InputError, suggest, warn
from frwo.core.files import has_content, write_atomically
from frwo.core.warning_log import cache_with_warnings
from frwo.data.labelled import LabelledTable, Roles, read_labelled_table
from frwo.data.tables import ReadOptions
from frwo.pipeline.config.project import Project, shown
from frwo.pipeline.config.settings import Layer, LocatedValue, checked_by, read_layer, values, whole
from frwo.pipeline.config.yaml_files import read_yaml

T = TypeVar("T")


def _value(value: Any) -> Any:
    if not isinstance(value, str | int | float | None):
        raise InputError(f"it must be one value, not {value!r}.")
    return value


def _as_text(value: Any) -> Any:
    """Undo YAML's reading of a heading such as 2024 as a number."""
    return str(value) if type(value) in (int, float) else value


def _as_list(value: Any) -> Any:
    return [] if value is None else value if isinstance(value, list) else [value]


VALUE = checked_by(_value)
NAME = Annotated[str | None, BeforeValidator(_as_text)]
NAMES = Annotated[list[Annotated[str, BeforeValidator(_as_text)]], BeforeValidator(_as_list)]
_VALUES = Annotated[list[VALUE], BeforeValidator(_as_list)]  # type: ignore[valid-type]

# Each key's type and default: those that say how the file is read, and then the columns' roles.
FILE_SETTINGS: dict[str, tuple[Any, Any]] = {
    **dict.fromkeys(["PATH", "SEPARATOR", "DECIMAL", "ENCODING", "SHEET"], (NAME, None)),
    "HEADER_ROW": (whole(1) | None, None),
    **dict.fromkeys(["MISSING", "NOT_MISSING"], (NAMES | None, None)),
    "CATEGORICAL": (NAMES, []),
}
TABLE_SETTINGS: dict[str, tuple[Any, Any]] = {
    **FILE_SETTINGS,
    **dict.fromkeys(["LABEL", "DECISIONS", "ID"], (NAME, None)),
    **dict.fromkeys(["POSITIVE", "FAVOURABLE", "UNSEEN_IF"], (VALUE, None)),
    **dict.fromkeys(["DECISION_POSITIVE", "DECISION_NEGATIVE"], (_VALUES, None)),
    **dict.fromkeys(["GROUP", "DROP"], (NAMES, [])),
}
TABLE_SCHEMA = {key: kind for key, (kind, _) in TABLE_SETTINGS.items()}
TABLE_DEFAULTS = {key: default for key, (_, default) in TABLE_SETTINGS.items()}
ROLE_KEYS = ("LABEL", "POSITIVE", "GROUP")


def check_described(
    entry: Mapping[str, Any], name: str, where: str, needed: Collection[str] = ("PATH", *ROLE_KEYS)
) -> None:
    """Refuse an entry under 'datasets:' that lacks a value for one of the needed keys."""
    if absent := [key for key in needed if entry.get(key) in (None, [])]:
        raise InputError(f"{where}: the table {name} also needs {' and '.join(absent)}.")


def named_table(name: LocatedValue, project: Project, built_in: Collection[str]) -> Layer:
    """Read the table that the base describes under a name, for a study with no base layer.

    Every table key is in the result, so that no key meant for another table can mix in.
    `built_in` has the other names that the study accepts. If the base describes no table under one
    of those, every key keeps its default.
    """
    base, section = read_yaml(project.base_file), ("datasets", name.value)
    defaults = {key: LocatedValue(value, name.item) for key, value in TABLE_DEFAULTS.items()}
    if name.value in built_in and "PATH" not in base.section(*section):
        return defaults
    if name.value not in (listed := base.section("datasets")):
        raise InputError(
            f"{name.where}: unknown dataset {name.value!r}. "
            f"{suggest(name.value, [*map(str, listed), *built_in])} For your own table set PATH, "
            "LABEL, POSITIVE and GROUP, here or under 'datasets:' in configs/base.yaml."
        )
    entry, where = read_layer(base, TABLE_SCHEMA, *section, only=TABLE_SCHEMA), base.where(*section)
    check_described(values(entry), name.value, where)
    if others := [str(key) for key in base.section(*section) if key not in entry]:
        warn(f"{where}: this study reads only the table of {name.value}, not {', '.join(others)}.")
    return defaults | entry


def table_path(settings: Mapping[str, Any], project: Project) -> Path:
    """Find the file of PATH, which starts at the project's root and may have backslashes."""
    written, slashed = (
        project.root / Path(text).expanduser()
        for text in (settings["PATH"], settings["PATH"].replace("\\", "/"))
    )
    return slashed if slashed.exists() and not written.exists() else written


def read_options(settings: Mapping[str, Any]) -> ReadOptions:
    """Turn the keys of FILE_SETTINGS into the table reader's options."""
    options: Any = {key.lower(): settings.get(key) for key in FILE_SETTINGS if key != "PATH"}
    return ReadOptions(**options, given_as="key")


def load_cases(
    settings: Mapping[str, Any], project: Project, frame: pd.DataFrame | None = None
) -> LabelledTable:
    """Read the table that the keys of TABLE_SCHEMA describe, with its labels and groups.

    A `frame` takes the place of the file at PATH.
    """
    described = TABLE_DEFAULTS | dict(settings)
    needed = ["PATH"] if frame is None else []
    if absent := [key for key in (*needed, "LABEL", "POSITIVE") if described[key] is None]:
        raise InputError(
            f"A table needs {' and '.join(absent)}: PATH is its file, LABEL the outcome's column, "
            "and POSITIVE the outcome that a decision of 1 predicts."
        )
    keys = TABLE_SCHEMA.keys() - FILE_SETTINGS.keys()
    roles = Roles(**{key.lower(): described[key] for key in keys})
    if frame is not None:
        return read_labelled_table(frame, roles, read_options(described))
    path = table_path(described, project)
    return read_once(read_labelled_table, path, roles, read_options(described))


def store_table(table: pd.DataFrame, project: Project) -> str:
    """Keep a copy of a DataFrame in the project, and return the PATH that names it.

    The copy is named by its content, so a paused session finds the very rows that it began with.
    """
    headings = [str(heading) for heading in table.columns]
    if repeated := {heading for heading in headings if headings.count(heading) > 1}:
        raise InputError(f"the DataFrame has two columns named {min(repeated)!r}. Rename one.")
    table = table.set_axis(headings, axis="columns")
    # A Parquet column has one type. Mixed ones become text, which is read as a CSV file's would be.
    mixed = [name for name in headings if table[name].dtype in (object, "category")]
    content = table.astype(dict.fromkeys(mixed, "string")).to_parquet(index=False)
    name = f"dataframe-{hashlib.sha256(content).hexdigest()[:16]}.parquet"
    path = project.output / "dataframes" / name
    if not has_content(path, content):
        write_atomically(path, content)
    return path.relative_to(project.root).as_posix()


def read_once(read: Callable[..., T], path: Path, *arguments: Hashable) -> T:
    """Call `read(path, *arguments)`, and remember its result while the file is unchanged."""
    state = (path, path.stat().st_mtime_ns, path.stat().st_size) if path.is_file() else None
    return cast(T, _remembered(read, shown(path), arguments, state))


@cache_with_warnings(8)
def _remembered(read: Any, path: str, arguments: tuple[Any, ...], file_state: object) -> Any:
    return read(path, *arguments)
