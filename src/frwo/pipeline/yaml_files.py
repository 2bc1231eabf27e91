"""YAML files that know their line numbers, refuse repeated keys and read 1e-5 as a number."""

import codecs
import copy
import functools
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from frwo.core.errors import InputError, suggest
from frwo.pipeline.project import shown

Keys = tuple[str | int, ...]

_TAG = "tag:yaml.org,2002:"
INTEGER = re.compile(r"[-+]?[0-9]+(_[0-9]+)*$")
DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$|[-+]?\.(inf|nan)$")
_MAX_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    """Numbers as in YAML 1.2: PyYAML would read 1e-5 as text, 010 as 8 and 1:30 as 90."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> Any:
        return super().represent_sequence(tag, sequence, flow_style=True)


_Loader.yaml_implicit_resolvers = {
    first: [rule for rule in rules if rule[0].removeprefix(_TAG) in ("bool", "null", "merge")]
    for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
}
for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver(_TAG + "int", INTEGER, list("+-0123456789"))
    _kind.add_implicit_resolver(_TAG + "float", DECIMAL, list("+-.0123456789"))
_Loader.add_constructor(_TAG + "int", lambda _, node: int(node.value))


@dataclass(frozen=True)
class Document:
    path: Path
    data: dict[str, Any]
    lines: Mapping[Keys, int]
    text: str

    def where(self, *keys: str | int) -> str:
        """The file and line of an entry, or of the nearest one that holds it."""
        known = (keys[:n] for n in range(len(keys), 0, -1) if keys[:n] in self.lines)
        return f"{shown(self.path)}, line {self.lines.get(next(known, ()), 1)}"

    def section(self, *keys: str) -> dict[str, Any]:
        """The mapping under these keys. One that is absent or has nothing under it is empty."""
        value: Any = self.data
        for depth, key in enumerate(keys, 1):
            value = {} if value.get(key) is None else value[key]
            if not isinstance(value, dict):
                raise InputError(
                    f"{self.where(*keys[:depth])}: {key} must hold indented 'KEY: value' lines, "
                    f"not {value!r}."
                )
        return dict(value)

    def allow_only(self, allowed: list[str], *keys: str, what: str = "key") -> None:
        for key in self.section(*keys):
            if key not in allowed:
                raise InputError(
                    f"{self.where(*keys, key)}: unknown {what} {key!r}. {suggest(key, allowed)}"
                )


def read_yaml(path: Path) -> Document:
    return parse_yaml(_read_text(path), path)


def parse_yaml(text: str, path: Path = Path()) -> Document:
    parsed = _parse(text, path)
    return replace(parsed, data=copy.deepcopy(parsed.data))


# Every config of a session reads the base and the sweeps again.
@functools.lru_cache(maxsize=64)
def _parse(text: str, path: Path) -> Document:
    lines: dict[Keys, int] = {}
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is not None:
            _record_lines(root, (), lines, path)
        data = {} if root is None else loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise InputError(_explain(error, text, path)) from None
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        first_line = str(error).splitlines()[0]
        raise InputError(f"{shown(path)} is not plain YAML text: {first_line}.") from None
    if not isinstance(data, dict | None):
        raise InputError(f"{shown(path)}, line 1: the file must hold 'KEY: value' lines.")
    return Document(path, data or {}, lines, text)


def dump_yaml(data: Any, flow: bool | None = False) -> str:
    """Text that `read_yaml` reads back with every value's type intact."""
    return yaml.dump(
        data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=flow
    )


def _read_text(path: Path) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise InputError(f"{shown(path)} cannot be read: {error.strerror}.") from None
    is_wide = raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = raw.decode("utf-16" if is_wide else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", errors="replace")
    # Pasting from a page brings no-break spaces, and editors leave blanks at the ends of lines.
    return "\n".join(line.rstrip() for line in re.split(r"\r\n?|\n", text.replace("\xa0", " ")))


def _record_lines(node: yaml.Node, keys: Keys, lines: dict[Keys, int], path: Path) -> None:
    if len(lines) > _MAX_VALUES:
        raise InputError(f"{shown(path)} holds over {_MAX_VALUES:,} values. Is it a config?")
    if isinstance(node, yaml.SequenceNode):
        for position, item in enumerate(node.value):
            lines[(*keys, position)] = item.start_mark.line + 1
            _record_lines(item, (*keys, position), lines, path)
    elif isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            here, line = (*keys, str(key.value)), key.start_mark.line + 1
            if here in lines:
                raise InputError(
                    f"{shown(path)}, line {line}: {key.value} is already set on line "
                    f"{lines[here]}. Keep one of the two."
                )
            lines[here] = line
            if isinstance(key, yaml.ScalarNode) and key.tag != _TAG + "merge":
                key.tag = _TAG + "str"  # A dataset may be called 2018 or NO.
            _record_lines(value, here, lines, path)


def _explain(error: yaml.MarkedYAMLError, text: str, path: Path) -> str:
    line = error.problem_mark.line if error.problem_mark else 0
    if "\t" in "".join(text.split("\n")[line : line + 1]):
        return f"{shown(path)}, line {line + 1}: YAML does not allow a tab here. Use spaces."
    begun = f" from line {error.context_mark.line + 1} on" if error.context_mark else ""
    return (
        f"{shown(path)}, line {line + 1}: this is not valid YAML ({error.problem}). "
        f"Check the indentation, colons, quotes and brackets{begun}."
    )
