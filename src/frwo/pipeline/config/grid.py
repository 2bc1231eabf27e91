"""The `cases:` and `grid:` sections of a config, which every study reads in the same way.

    STUDY: dynamics
    common: {N_TRIALS: 10}              # for every run
    cases:                              # named variants, each run in turn
      greedy: {AGENT: MLEGreedyAgent}
    grid:                               # every combination, in every case
      ENV_PARAMS.dynamic_rate: [0, 0.05]

`read_points` lists what those two sections ask for. `GridSettings` lays that over a study's
defaults, and `points` reads the result back from a session's frozen settings.
"""

import functools
import json
import math
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from frwo.core.errors import InputError
from frwo.pipeline.config import settings
from frwo.pipeline.config.settings import Layer, LocatedValue, Schema, check_value, read_entries
from frwo.pipeline.config.timeout import JOB_TIMEOUT
from frwo.pipeline.config.yaml_files import Document
from frwo.pipeline.study import Resolved

MAX_POINTS = 10_000
SECTIONS = ["STUDY", "RUN_BY_DEFAULT", "common", "cases", "grid"]


@dataclass(frozen=True)
class Point:
    """One case at one combination of the grid's values.

    Attributes
    ----------
    case : str
        The case's name, or "" in a config without cases.
    varied : mapping
        The grid's values here, under the keys as the config wrote them.
    settings : mapping
        From `read_points`, the entries of the case and the grid, unchecked and with their places.
        From `points`, all of the point's settings.
    """

    case: str
    varied: Mapping[str, Any]
    settings: Mapping[str, Any]

    @property
    def is_default(self) -> bool:
        """Whether this is the only point of a config that has no cases and no grid."""
        return not (self.case or self.varied)

    @property
    def name(self) -> str:
        """The case and the grid's values, such as "greedy, N_STEPS=100"."""
        return ", ".join(filter(None, [self.case, pairs_text(self.varied)])) or "default"

    @property
    def columns(self) -> dict[str, Any]:
        """The columns that tell this point's results from those of the others."""
        varied = [list(pair) for pair in self.varied.items()]
        return {"POINT": self.name, "CASE": self.case, "VARIED": varied}

    def freeze(self, settings: Mapping[str, Any]) -> dict[str, Any]:
        """Return the point, with its final settings, in the form that `points` reads."""
        # The grid's values are pairs, since the store sorts a mapping's keys.
        return {"case": self.case, "varied": self.columns["VARIED"], "settings": settings}


def pairs_text(varied: Mapping[str, Any], without: str = "") -> str:
    """Write some settings as "A=1, B=2", leaving out the one named `without`."""
    return ", ".join(f"{key}={value_text(v)}" for key, v in varied.items() if key != without)


def value_text(value: Any) -> str:
    """Write a setting's value for a reader: text as it is, and anything else as JSON."""
    # Sorted, so that a point has the same name after a trip through the store.
    as_json = functools.partial(json.dumps, ensure_ascii=False, sort_keys=True)
    return value if isinstance(value, str) else as_json(value)


def points(resolved: Mapping[str, Any]) -> list[Point]:
    """Return the points in an experiment's frozen settings, in the config's order.

    Settings that list no points are those of the one default point.
    """
    if "points" not in resolved:
        return [Point("", {}, resolved)]
    return [Point(p["case"], dict(p["varied"]), p["settings"]) for p in resolved["points"]]


def read_points(config: Document, overridden: Collection[str]) -> list[Point]:
    """Cross a config's cases with its grid.

    Parameters
    ----------
    config : Document
        The config. One with neither section has one point, which sets nothing.
    overridden : collection of str
        The keys that `--set` gives. The grid does not vary them.

    Returns
    -------
    list of Point
        Each one's `settings` are the entries of its case and of the grid, still to be checked.
    """
    axes = {key: axis for key, axis in _axes(config).items() if key not in overridden}
    cases = {name: read_entries(config, "cases", name) for name in config.section("cases") or [""]}
    if (count := len(cases) * math.prod(map(len, axes.values()))) > MAX_POINTS:
        raise InputError(
            f"{config.where('grid')}: the grid has {count:,} points, and the limit is "
            f"{MAX_POINTS:,}. List fewer values, or split it over several configs."
        )
    for entries in cases.values():
        for key, entry in entries.items():
            if key in axes:
                raise InputError(f"{entry.where}: {key} is also under 'grid:'. Keep one.")
    combinations = [dict(zip(axes, chosen, strict=True)) for chosen in product(*axes.values())]
    return [
        Point(case, settings.values(varied), entries | varied)
        for (case, entries), varied in product(cases.items(), combinations)
    ]


@dataclass(frozen=True)
class GridSettings:
    """The settings of a study whose layers are its defaults, common, a case, the grid and --set.

    A setting whose default is a mapping is merged entry by entry, and `NAME.entry` sets one entry.

    Attributes
    ----------
    schema : mapping
        Each setting's type.
    defaults : mapping
        Each setting's value where no config gives one.
    """

    schema: Schema
    defaults: Mapping[str, Any]

    def resolve(
        self, config: Document, overrides: Mapping[str, Any], check: Callable[[Layer], None]
    ) -> Resolved:
        """Merge and check the layers of every point.

        Parameters
        ----------
        config : Document
            The study's config.
        overrides : mapping
            The `--set` values. Those that the schema lacks are left to other studies.
        check : callable
            Is given each point's merged layer, to refuse it or to complete it in place. For a
            mapping, `LocatedValue.item(entry)` is the place where that entry was written.

        Returns
        -------
        Resolved
            Settings that `points` reads.
        """
        for key in config.data.keys() & self.schema.keys():
            raise InputError(f"{config.where(key)}: {key} belongs under 'common:'. Move it there.")
        config.allow_only(SECTIONS)
        defaults = {k: LocatedValue(v, lambda *_: config.where()) for k, v in self.defaults.items()}
        known = [key for key in overrides if key.partition(".")[0] in self.schema]
        overridden = settings.override_layer(overrides, dict.fromkeys(known, Any))
        common, frozen = read_entries(config, "common"), []
        for point in read_points(config, overridden):
            layer = dict(defaults)
            for entries in (common, point.settings, overridden):
                for key, entry in entries.items():
                    self._apply(layer, key, entry)
            check(layer)
            frozen.append(point.freeze(settings.values(layer)))
        return Resolved({"points": frozen}, [*self.schema, *overridden])

    def _apply(self, layer: Layer, key: str, entry: LocatedValue) -> None:
        """Check one entry and put it in the layer, merging it into a mapping that is there."""
        name, dot, inner = key.partition(".")
        below = layer.get(name)
        if not (below and isinstance(self.defaults.get(name), dict)):
            layer[key] = check_value(self.schema, key, entry.value, entry.item, entry.text)
            return
        changes = {inner: entry.value} if dot else {} if entry.value is None else entry.value
        above = LocatedValue(changes, lambda *keys: entry.item(*keys[bool(dot) :]))
        merged = merge_entries(below, above) if isinstance(changes, dict) else above
        layer[name] = check_value(self.schema, name, merged.value, merged.item)


def merge_entries(below: LocatedValue, above: LocatedValue) -> LocatedValue:
    """Merge two mappings entry by entry. Each entry keeps the place where it was written."""

    def place(*keys: Any) -> str:
        return (below if keys and keys[0] not in above.value else above).item(*keys)

    return LocatedValue(below.value | above.value, place)


def _axes(config: Document) -> dict[str, list[LocatedValue]]:
    axes: dict[str, list[LocatedValue]] = {}
    for key, axis in read_entries(config, "grid").items():
        if key == JOB_TIMEOUT:
            raise InputError(
                f"{axis.where}: {key} changes no result, so a grid cannot vary it. "
                "Put one value under 'common:', or in a case."
            )
        if not isinstance(axis.value, list) or not axis.value:
            raise InputError(
                f"{axis.where}: under 'grid:', {key} needs a list of values, such as [0, 1]. "
                "One value belongs under 'common:'."
            )
        axes[key] = []
        for position, value in enumerate(axis.value):
            place = functools.partial(axis.item, position)
            if value in axis.value[:position]:
                raise InputError(f"{place()}: {value!r} is listed twice. Keep one.")
            axes[key].append(LocatedValue(value, place, axis.text[position]))
    return axes
