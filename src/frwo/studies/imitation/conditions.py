"""Stored runs, arranged for the summary and the report.

A *condition* is one dataset, expert, bias and point of the config's grid. Techniques are compared
only within one. A *variant* is one technique with one weight search and adjustment, and makes one
line of a table. A *repetition* is one trial on one test set.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from frwo.core.grouping import grouped
from frwo.core.intervals import Interval
from frwo.core.overlapping import Mean
from frwo.core.plurals import counted
from frwo.measures.catalog import PAPER_LOSSES
from frwo.measures.measure import Measure
from frwo.measures.verdict import is_nearly_constant
from frwo.pipeline.jobs import Run
from frwo.studies.imitation.experts.catalog import built_in_expert
from frwo.studies.imitation.named_measures import find_measures, subdominance_measures
from frwo.studies.imitation.plan import UNBIASED, expert_name
from frwo.studies.imitation.technique_runs import ADJUSTMENTS, adjustment_label
from frwo.studies.trials import Trials
from frwo.techniques import FRWO, TECHNIQUES, Technique

# The column by which techniques are ranked.
HEADLINE = "sum_abs_subdominance_test"
_COORDINATES = ("dataset", "expert", "bias")
EASY_EXPERTS = (
    "Fitted experts learn from fewer rows than the techniques do, which makes them "
    "easier to beat. EXPERT_FIT: full gives them as many."
)
NEARLY_CONSTANT = "Decides nearly everyone alike"


def split_of(run: Run) -> int:
    """Return the number of a run's test set. A run that was stored without one had the first."""
    return int(run.get("TEST_SPLIT", 0))


def repetition(run: Run) -> tuple[int, int]:
    """Return the numbers of a run's test set and trial."""
    return split_of(run), run["TRIAL"]


@dataclass(frozen=True, eq=False)
class Variant(Trials):
    """One technique with one weight search and adjustment, under one condition.

    Attributes
    ----------
    name, runs
        What tables call it, and its converged runs. There are none if every trial failed.
    algorithm : str
        The technique's name in the config.
    n_failed : int
    search : str or None
        The optimizer and budget of its weight search, if it has one.
    adjustment_key : str or None
        Which of `plan.ADJUSTMENTS` steers it, if any.
    is_bagged : bool
        Whether its search averages several policies.
    """

    algorithm: str
    n_failed: int
    search: str | None
    adjustment_key: str | None
    is_bagged: bool

    @property
    def technique(self) -> Technique:
        """The technique's declaration, or a bare one for a user's."""
        return _technique(self.algorithm)

    @property
    def has_equal_weights(self) -> bool:
        """Whether it is the run without a search of a technique that can search for weights."""
        return self.technique.searches_weights and not self.search

    @property
    def short_name(self) -> str:
        """What a sentence calls it, if no adjustment steers it."""
        label = self.technique.label or self.technique.name
        return f"{label} with equal weights" if self.has_equal_weights else label

    @cached_property
    def by_split(self) -> dict[int, list[Run]]:
        """Its runs on each test set, in the order of those."""
        in_order = sorted(self.runs, key=repetition)
        return {split_of(runs[0]): runs for runs in grouped(in_order, split_of)}

    @cached_property
    def n_nearly_constant(self) -> int:
        """In how many runs it decides nearly all of the test rows alike."""
        return sum(map(is_nearly_constant, self.values("confusion_test")))

    def interval(self, column: str) -> Interval | None:
        """Give a column's mean with its 95% interval: over the test sets, or else the trials."""
        if len(self.by_split) < 2:
            return super().interval(column)
        means = [Trials(self.name, runs).interval(column) for runs in self.by_split.values()]
        known = [mean.estimate for mean in means if mean and math.isfinite(mean.estimate)]
        if len(known) < 2:
            return super().interval(column)
        return Mean.over_splits(known, size_ratio(self.first)).interval()

    def loss(self, measure: Measure, prefix: str = "muL") -> float:
        """Average a test loss over the runs: the model's, or with "muE" the expert's."""
        value = self.mean(f"{prefix}_test_{measure.name}")
        return value if measure.name in PAPER_LOSSES else 1 - value

    def lead(self, measure: Measure) -> float:
        """Subtract its loss from the expert's, so that the result is above 0 where it is better."""
        return round(self.loss(measure, "muE") - self.loss(measure), 12)  # A tie stays a tie.


@dataclass(frozen=True, eq=False)
class Condition:
    """The variants that met one expert on one dataset, under one bias, at one point of the grid.

    `point` is empty if the config has no grid and no cases. `failed` names the variants that
    `without_failures` took out.
    """

    dataset: str
    expert: str
    bias: str
    point: str
    variants: dict[str, Variant]
    failed: tuple[str, ...] = ()

    @property
    def coordinates(self) -> tuple[str, str, str, str]:
        """Its dataset, expert, bias and point."""
        return self.dataset, self.expert, self.bias, self.point

    @property
    def is_biased(self) -> bool:
        """Whether a bias altered the labels or the expert's decisions."""
        return self.bias != UNBIASED

    def values(self, name: str, column: str) -> list[float]:
        """List a column of one variant's results, by run. It is empty if that did not run."""
        return self.variants[name].values(column) if name in self.variants else []

    def title(self, *coordinates: str, separator: str = ", ") -> str:
        """Name the point and some of its dataset, expert and bias, or else all, for a reader."""
        shown = [c for c in coordinates or _COORDINATES if c != "bias" or self.is_biased]
        return separator.join(filter(None, [*(getattr(self, c) for c in shown), self.point]))

    def stem(self, *coordinates: str) -> str:
        """Name the same for a file. The report makes the text safe and distinct."""
        names = [getattr(self, coordinate) for coordinate in coordinates or _COORDINATES]
        return "-".join(filter(None, [*names, self.point]))

    @property
    def name(self) -> str:
        """All of its coordinates, for a reader."""
        return self.title()

    @property
    def any_run(self) -> Run:
        """A run, from which to read what all of them share."""
        return next(run for variant in self.variants.values() for run in variant.runs)

    @cached_property
    def repetitions(self) -> list[Run]:
        """A run of each repetition, in order, from which to read its expert and its test rows."""
        runs = {repetition(run): run for each in self.variants.values() for run in each.runs}
        return [runs[key] for key in sorted(runs)]

    @property
    def n_test_sets(self) -> int:
        """On how many test sets some variant converged."""
        return len(set(map(split_of, self.repetitions)))

    def is_complete(self, variant: Variant) -> bool:
        """Tell whether a variant has every run. If not, those that it has may be its luckiest."""
        return not variant.n_failed and len(variant.runs) == len(self.repetitions)

    @cached_property
    def measures(self) -> list[Measure]:
        """The measures of subdominance and of the verdict."""
        return subdominance_measures(self.any_run)

    @cached_property
    def reported_measures(self) -> list[Measure]:
        """Those and then the others that were scored, without second names for one measure."""
        others = find_measures(self.any_run["PERF_MEAS_OBJECTIVE_NAMES"], self.any_run)
        twins = grouped([*self.measures, *others], lambda measure: measure.definition)
        return [first for first, *_ in twins]

    @property
    def unadjusted(self) -> list[Variant]:
        """The variants that no adjustment steers."""
        return [each for each in self.variants.values() if not each.adjustment_key]

    def main_variant(self, algorithm: str = FRWO) -> Variant | None:
        """Get the variant that stands for a technique. With several searches, it is the first."""
        options = [each for each in self.unadjusted if each.algorithm == algorithm]
        return next((each for each in options if each.search), next(iter(options), None))

    def ranked(self) -> list[Variant]:
        """List each technique's main variant, best first. One that lacks a run is left out."""
        algorithms = dict.fromkeys(each.algorithm for each in self.variants.values())
        entrants = [each for each in map(self.main_variant, algorithms) if each and each.runs]
        complete = (each for each in entrants if len(each.runs) == len(self.repetitions))
        return sorted(complete, key=lambda each: each.mean(HEADLINE))

    def best_rival(self) -> Variant | None:
        """Get the best technique that is not of FRWO's family."""
        family = TECHNIQUES[FRWO].family
        return next((each for each in self.ranked() if each.technique.family != family), None)

    def without_failures(self) -> "Condition":
        """Move the variants whose every run failed from `variants` to `failed`."""
        kept = {name: each for name, each in self.variants.items() if each.runs}
        return replace(self, variants=kept, failed=tuple(n for n in self.variants if n not in kept))


def find_conditions(runs: Sequence[Run]) -> list[Condition]:
    """Arrange runs into conditions in the plan's order, with variants in the catalog's order."""
    alike = grouped(runs, lambda run: (run["DATASET"], run["ALGORITHM"], run.get("POINT")))
    names_searches = any(len({*map(_search, each)} - {None}) > 1 for each in alike)

    def coordinates(run: Run) -> tuple[str, str, str, str]:
        return run["DATASET"], run["EXPERT_ALGO"], run["BIAS_TYPE"], run.get("POINT", "")

    conditions = []
    for members in grouped(runs, coordinates):
        members.sort(key=lambda run: _catalog_position(run["ALGORITHM"]))
        by_variant = grouped(members, lambda run: _variant_name(run, names_searches))
        variants = (_variant(trials, names_searches) for trials in by_variant)
        conditions.append(Condition(*coordinates(members[0]), {v.name: v for v in variants}))
    return conditions


def sharing(conditions: Sequence[Condition], *coordinates: str) -> list[list[Condition]]:
    """Gather the conditions that share these coordinates and their point."""
    return grouped(conditions, lambda each: (each.point, *(getattr(each, c) for c in coordinates)))


def variant_names(conditions: Sequence[Condition]) -> list[str]:
    """List the variants of all these conditions, in the catalog's order."""
    algorithms = {name: v.algorithm for each in conditions for name, v in each.variants.items()}
    return sorted(algorithms, key=lambda name: _catalog_position(algorithms[name]))


def size_ratio(run: Run) -> float:
    """Return the number of a run's test rows over the number of its training rows."""
    train, _, test = run["DATA_SPLIT_FRACTIONS"]
    return float(test / train)


def nearly_constant(variants: Iterable[Variant]) -> dict[str, str]:
    """Name the variants that decide nearly everyone alike in some run, and say in how many."""
    by_name = grouped(variants, lambda each: each.name)
    return {alike[0].name: share for alike in by_name if (share := share_nearly_constant(alike))}


def count_nearly_constant(variants: Sequence[Variant]) -> tuple[int, int]:
    """Count the runs in which they decide nearly everyone alike, and then all of their runs."""
    return sum(v.n_nearly_constant for v in variants), sum(len(v.runs) for v in variants)


def share_nearly_constant(variants: Sequence[Variant]) -> str:
    """Say in how many of their runs they decide nearly everyone alike, unless that is none."""
    count, n_runs = count_nearly_constant(variants)
    return f"{count} of {counted(n_runs, 'run')}" if count else ""


def in_catalog_order(algorithms: Iterable[str]) -> list[str]:
    """Sort the names of techniques as the catalog lists them, without repeats."""
    return sorted(dict.fromkeys(algorithms), key=_catalog_position)


def variants_of(conditions: Iterable[Condition]) -> list[Variant]:
    """List the variants of all these conditions."""
    return [variant for each in conditions for variant in each.variants.values()]


def has_easy_experts(runs: Sequence[Run]) -> bool:
    """Tell whether `EASY_EXPERTS` applies to some run."""
    experts = (expert_name(run) for run in runs if run["EXPERT_FIT"] == "per_split")
    return any(built_in_expert(name).learns for name in experts)


def _is_bagged(run: Run) -> bool:
    """Tell whether a run of FRWO averaged several policies. Table states never do."""
    return run.get("FRWO_SEARCH") == "bagged" and run["FRWO_STATES"] == "score"


def _technique(algorithm: str) -> Technique:
    return TECHNIQUES.get(algorithm) or Technique("", name=algorithm)


def _catalog_position(algorithm: str) -> int:
    return [*TECHNIQUES, algorithm].index(algorithm)


def _search(run: Run) -> str | None:
    is_searched = "OPT_DEBIAS_OPTIMIZER" in run
    return f"{run['OPT_DEBIAS_OPTIMIZER']}/{run['OPT_DEBIAS_BUDGET']}" if is_searched else None


def _variant(runs: list[Run], names_searches: bool) -> Variant:
    converged, first = [run for run in runs if run["converged"]], runs[0]
    name, n_failed = _variant_name(first, names_searches), len(runs) - len(converged)
    if any(map(_has_reduced_budget, converged or runs)):
        name += " (reduced budget)"
    adjustment_key = next((key for key in ADJUSTMENTS if key in first), None)
    algorithm, search = first["ALGORITHM"], _search(first)
    return Variant(name, converged, algorithm, n_failed, search, adjustment_key, _is_bagged(first))


def _has_reduced_budget(run: Run) -> bool:
    """Tell whether a run had less than its technique's published budget, after any tuning."""
    tuned: Run = run.get("tuned_values") or {}
    return any(
        (tuned if parameter.key in tuned else run)[parameter.key] < parameter.published_budget
        for parameter in _technique(run["ALGORITHM"]).parameters
        if parameter.published_budget
    )


def _variant_name(run: Run, names_searches: bool) -> str:
    """Give a technique's label, with FRWO's states and weights."""
    technique = _technique(run["ALGORITHM"])
    label = technique.label or technique.name
    if not technique.searches_weights:
        return label
    details, search = f"{run['FRWO_STATES']} states", _search(run)
    if names_searches or not search:
        details += f", {search or 'equal weights'}"
    if _is_bagged(run):
        details += ", bagged"
    return f"{label} ({details}){adjustment_label(run)}"
