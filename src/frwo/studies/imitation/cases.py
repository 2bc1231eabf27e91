"""Runs arranged for comparison: by dataset, expert and bias, then by a table's row."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from frwo.core.grouping import grouped
from frwo.measures import PAPER_LOSSES
from frwo.pipeline.jobs import Run
from frwo.studies.imitation.catalog import FRWO, FRWO_TABLE, TECHNIQUES
from frwo.studies.imitation.plan import EQUAL_WEIGHTS, UNBIASED

HEADLINE = "sum_abs_subdominance_test"
EASY_EXPERTS = (
    "With EXPERT_FIT: per_split, a learned expert decides the test rows after learning from part "
    "of them alone. That is fewer rows than any technique has, which makes it easier to beat."
)
ONE_ROW_EACH = "Each technique competes with one row: for FRWO, its plain search if it has one."
_PUBLISHED_NODES, _PUBLISHED_EPOCHS = 512, 15_000


@dataclass(frozen=True, eq=False)
class Row:
    """One technique with one weight adjustment: its converged runs, one for each trial."""

    name: str
    algorithm: str
    runs: list[Run]
    n_failed: int
    is_searched: bool
    is_adjusted: bool

    def values(self, column: str) -> list[float]:
        return [run[column] for run in self.runs]

    def mean(self, column: str) -> float:
        return fmean(self.values(column)) if self.runs else math.nan

    def loss(self, measure: str, of: str = "muL") -> float:
        """On the whole test split, for the model or, with "muE", the expert."""
        value = self.mean(f"{of}_test_{measure}")
        return value if measure in PAPER_LOSSES else 1 - value

    def lead(self, measure: str) -> float:
        """Above 0 where it is better than the expert. Rounding must not break a tie."""
        return round(self.loss(measure, "muE") - self.loss(measure), 12)


@dataclass(frozen=True)
class Case:
    dataset: str
    expert: str
    bias: str
    rows: dict[str, Row]
    failed: tuple[str, ...] = ()

    @property
    def parts(self) -> list[str]:
        return [self.dataset, self.expert, *([] if self.bias == UNBIASED else [self.bias])]

    @property
    def name(self) -> str:
        return ", ".join(self.parts)

    @property
    def stem(self) -> str:
        """For the names of its files."""
        return f"{self.dataset}-{self.expert}-{self.bias}"

    @property
    def sample(self) -> Run:
        """A run, for what all of them share."""
        return next(run for row in self.rows.values() for run in row.runs)

    def ranked(self) -> list[Row]:
        """Each technique's own row, best first. One that lacks some trial does not compete."""
        algorithms = dict.fromkeys(row.algorithm for row in self.rows.values())
        own = [row for row in map(self.row_of, algorithms) if row and row.runs]
        trials = max((set(row.values("TRIAL")) for row in own), key=len, default=set())
        complete = (row for row in own if set(row.values("TRIAL")) == trials)
        return sorted(complete, key=lambda row: row.mean(HEADLINE))

    def with_results(self) -> "Case":
        """Without the rows whose every run failed, which it then names as `failed`."""
        rows = {name: row for name, row in self.rows.items() if row.runs}
        return replace(
            self, rows=rows, failed=tuple(name for name in self.rows if name not in rows)
        )

    def best_rival(self) -> Row | None:
        """The best that is not FRWO in some form."""
        return next((r for r in self.ranked() if r.algorithm not in (FRWO, FRWO_TABLE)), None)

    def row_of(self, algorithm: str = FRWO) -> Row | None:
        """A technique's own row is its first plain search, never its luckiest on the test rows."""
        plain = [r for r in self.rows.values() if r.algorithm == algorithm and not r.is_adjusted]
        return next((row for row in plain if row.is_searched), next(iter(plain), None))


def arrange(runs: Sequence[Run]) -> list[Case]:
    """The cases in the order of the plan, each with its rows in the order of the catalog."""
    searches = defaultdict(set)
    for run in runs:
        if "OPT_DEBIAS_OPTIMIZER" in run:
            search = run["OPT_DEBIAS_OPTIMIZER"], run["OPT_DEBIAS_BUDGET"]
            searches[run["DATASET"], run["ALGORITHM"]].add(search)
    several_searches = any(len(own) > 1 for own in searches.values())

    def rows(own: list[Run]) -> dict[str, Row]:
        in_order = sorted(own, key=lambda run: catalog_place(run["ALGORITHM"]))
        name = partial(_row_name, with_optimizer=several_searches)
        return {name(alike[0]): _row(name(alike[0]), alike) for alike in grouped(in_order, name)}

    def place(run: Run) -> tuple[str, str, str]:
        return run["DATASET"], run["EXPERT_ALGO"], run["BIAS_TYPE"]

    return [Case(*place(own[0]), rows(own)) for own in grouped(runs, place)]


def has_easy_experts(runs: Sequence[Run]) -> bool:
    return any(
        run["EXPERT_FIT"] == "per_split" and run["EXPERT_ALGO"] not in ("Logged", "COMPAS", "Dummy")
        for run in runs
    )


def catalog_place(algorithm: str) -> int:
    return list(TECHNIQUES).index(algorithm) if algorithm in TECHNIQUES else len(TECHNIQUES)


def row_names(cases: Sequence[Case]) -> list[str]:
    rows = {name: row for case in cases for name, row in case.rows.items()}
    return sorted(rows, key=lambda name: catalog_place(rows[name].algorithm))


def _row(name: str, runs: list[Run]) -> Row:
    converged, first = [run for run in runs if run["converged"]], runs[0]
    adjusted = "MANUAL_WEIGHT_ADJUST" in first or "SUBDOM_WEIGHT_ADJUST" in first
    searched = "OPT_DEBIAS_OPTIMIZER" in first
    return Row(name, first["ALGORITHM"], converged, len(runs) - len(converged), searched, adjusted)


def _row_name(run: Run, with_optimizer: bool) -> str:
    """FRWO rows say their states and weights; networks below the published size say so."""
    name = str(run["ALGORITHM"])
    technique = TECHNIQUES.get(name)
    if technique and technique.network:
        nodes, epochs = (run[technique.network + k] for k in ("HIDDEN_NODES", "BASE_FIT_EPOCHS"))
        reduced = nodes < _PUBLISHED_NODES or epochs < _PUBLISHED_EPOCHS
        return name.replace("Neural Network", "NN") + (" (reduced budget)" if reduced else "")
    if not (technique and technique.searches_weights):
        return name
    weights, _, adjustment = run["WEIGHT_ADJUST"].partition(" + ")
    details = [f"{run['FRWO_STATES']} states"]
    if weights == EQUAL_WEIGHTS:
        details.append("equal weights")
    elif with_optimizer:
        details.append(weights.removeprefix("opt_debias/"))
    short = name if technique.is_control else "FRWO"
    return f"{short} ({', '.join(details)})" + (f" + {adjustment}" if adjustment else "")
