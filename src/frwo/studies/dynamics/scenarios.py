"""Runs gathered by case and grid point, and their means over trials."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from frwo.core.intervals import Interval, mean_interval
from frwo.pipeline.grid import Point
from frwo.pipeline.jobs import Run
from frwo.studies.dynamics.labels import HEADLINES

_MAX_HEADLINES = 4


@dataclass(frozen=True, eq=False)
class Scenario:
    """One case at one point of the grid, with its converged runs by trial."""

    case: str
    varied: Mapping[str, Any]
    runs: Mapping[int, Run]

    @property
    def place(self) -> str:
        """The grid's values, without the prefixes that say whose they are."""
        short = {key.rpartition(".")[2]: value for key, value in self.varied.items()}
        named = short if len(short) == len(self.varied) else self.varied
        return Point("", named, {}).name if named else ""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, [self.case, self.place])) or self.sample["ALGORITHM"]

    @property
    def sample(self) -> Run:
        return next(iter(self.runs.values()))

    @property
    def measures(self) -> list[str]:
        return distinct(name for run in self.runs.values() for name in run["measures"].split("\n"))

    def values(self, measure: str) -> list[Any]:
        return [run[measure] for run in self.runs.values() if measure in run]

    def interval(self, measure: str) -> Interval | None:
        return mean_interval(own) if (own := self.values(measure)) else None

    def minus(self, other: "Scenario", measure: str, comparisons: int = 1) -> Interval | None:
        """Trial by trial, since equal trials share their luck."""
        pairs = [(run, other.runs.get(trial, {})) for trial, run in self.runs.items()]
        gaps = [a[measure] - b[measure] for a, b in pairs if measure in a and measure in b]
        return mean_interval(gaps, comparisons) if gaps else None


def distinct(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def arrange(runs: Sequence[Run]) -> dict[str, list[Scenario]]:
    """The scenarios of each kind of environment, in the config's order."""
    gathered: dict[tuple[str, str, str], dict[int, Run]] = {}
    for run in runs:
        if run["converged"]:
            key = run["family"], run["CASE"], repr(run["VARIED"])
            gathered.setdefault(key, {})[run["TRIAL"]] = run
    families: dict[str, list[Scenario]] = {}
    for (family, case, _), trials in gathered.items():
        varied = dict(next(iter(trials.values()))["VARIED"])
        families.setdefault(family, []).append(Scenario(case, varied, trials))
    return families


def measures_of(scenarios: Sequence[Scenario]) -> list[str]:
    return distinct(name for scenario in scenarios for name in scenario.measures)


def headlines(family: str, scenarios: Sequence[Scenario]) -> list[str]:
    known = [name for name in measures_of(scenarios) if not name.startswith("curve/")]
    return [name for name in HEADLINES.get(family, known[:_MAX_HEADLINES]) if name in known]


def digits_for(intervals: Iterable[Interval | None]) -> int:
    """Enough places for three figures of the largest, and at most three."""
    sizes = [abs(own.estimate) for own in intervals if own and math.isfinite(own.estimate)]
    largest = max(sizes, default=0)
    return min(3, max(0, 2 - math.floor(math.log10(largest)))) if largest else 3


def plus_minus(interval: Interval | None, digits: int, signed: bool = False) -> str:
    if interval is None or math.isnan(interval.estimate):
        return "" if interval is None else "undefined"
    rounded, reach = round(interval.estimate, digits) + 0.0, interval.high - interval.estimate
    text = f"{rounded:{'+' if signed and rounded else ''},.{digits}f}".replace(
        "-", "\N{MINUS SIGN}"
    )
    return text if math.isnan(reach) else f"{text} ± {reach:,.{digits}f}"
