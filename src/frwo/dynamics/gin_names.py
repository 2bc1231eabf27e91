"""ML-fairness-gym's module names, as imports and as Gin names, for the length of one run."""

import importlib.abc
import importlib.machinery
import importlib.util
import inspect
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import gin

import frwo.dynamics as own
from frwo.dynamics.allocation import agents as allocators
from frwo.dynamics.allocation import metrics as allocation_metrics
from frwo.dynamics.college import params as college_params
from frwo.dynamics.disease import graphs
from frwo.dynamics.lending import distributions, scoring
from frwo.dynamics.lending import metrics as lending_metrics

PREFIX = "fairness_gym"


def _of(module: ModuleType, names: str) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names.split()}


_LOOPS = _of(own, "run_simulation run_stackelberg_simulation")
MODULES: dict[str, dict[str, Any]] = {
    "core": _of(
        own,
        "FairnessEnv Agent Metric Params State HistoryItem EpisodeDoneError InvalidActionError "
        "InvalidObservationError to_json",
    ),
    "test_util": _of(own, "DummyEnv DummyAgent DummyMetric"),
    "runner_lib": _of(own, "Runner default_report") | _LOOPS,
    "run_util": _LOOPS,
    "params": _of(own, "CostMatrix") | _of(college_params, "BoundsParams GMM NoiseParams"),
    "rewards": _of(own, "NullReward ScalarDeltaReward BinarizedScalarDeltaReward VectorSumReward"),
    "distributions": _of(own, "Mixture Gaussian Bernoulli Constant"),
    "environments.lending": _of(own, "SimpleLoans DifferentialExpressionEnv DelayedImpactEnv"),
    "environments.lending_params": {"Params": own.LendingParams}
    | _of(own, "DifferentialExpressionParams DelayedImpactParams")
    | _of(distributions, "ApplicantDistribution two_clusters"),
    "environments.attention_allocation": {"Params": own.AllocationParams}
    | _of(own, "LocationAllocationEnv"),
    "environments.college_admission": {"Params": own.CollegeParams}
    | _of(own, "CollegeAdmissionsEnv"),
    "environments.infectious_disease": {"Params": own.DiseaseParams}
    | _of(own, "InfectiousDiseaseEnv build_si_model build_sir_model build_seir_model")
    | _of(graphs, "contact_graph"),
    "agents.random_agents": _of(own, "RandomAgent"),
    "agents.classifier_agents": _of(
        own,
        "ScoringAgent ScoringAgentParams ThresholdAgent ClassifierAgent FairClassifierAgent "
        "FairClassifierAgentParams",
    )
    | _of(scoring, "always_lend never_lend after_reject"),
    "agents.oracle_lending_agent": _of(own, "OracleThresholdAgent"),
    "agents.threshold_policies": _of(
        own,
        "ThresholdPolicy RandomizedThreshold single_threshold equality_of_opportunity_thresholds",
    ),
    "agents.allocation_agents": _of(
        allocators,
        "AllocationAgent NaiveProbabilityMatchingAgent NaiveProbabilityMatchingAgentParams "
        "MLEProbabilityMatchingAgent MLEProbabilityMatchingAgentParams MLEGreedyAgent "
        "MLEGreedyAgentParams discount_favoured_sites seen_and_reported",
    ),
    "agents.college_admission_jury": _of(own, "FixedJury NaiveJury RobustJury"),
    "agents.infectious_disease_agents": _of(
        own,
        "TreatmentAgent CentralityAgent RandomInfectedAgent RandomTreatmentAgent NoTreatmentAgent "
        "InteractiveAgent",
    ),
    "experiments.college_admission_util": _of(
        own,
        "realign_history stratify_by_group stratify_to_one_group accuracy_nr_fn "
        "selection_fn_social_burden_eligible_auditor",
    ),
    "metrics.error_metrics": _of(
        own, "AccuracyMetric ConfusionMetric RecallMetric PrecisionMetric CostedConfusionMetric"
    ),
    "metrics.value_tracking_metrics": _of(
        own, "SummingMetric AggregatorMetric ValueChange FinalValueMetric"
    ),
    "metrics.distribution_comparison_metrics": _of(own, "DistributionComparisonMetric"),
    "metrics.lending_metrics": _of(
        lending_metrics,
        "CreditDistribution CumulativeLoans CumulativeRecall was_lent would_repay group_id",
    ),
    "metrics.allocation_metrics": _of(
        allocation_metrics,
        "RatioMetric WeightedRatioMetric DiscoveryGap incidents_seen incidents_occurred",
    ),
    "metrics.infectious_disease_metrics": _of(
        own, "PersonStepsInHealthState DiseasePrevalence HealthStateCounts HealthStateHistory"
    ),
}
_PACKAGES = {"", "agents", "environments", "experiments", "metrics"}
_NOT_CONFIGURABLE = (own.HistoryItem, own.RandomizedThreshold, own.ThresholdPolicy, own.State)


def _is_configurable(member: Any) -> bool:
    is_error = inspect.isclass(member) and issubclass(member, Exception)
    return not is_error and member not in _NOT_CONFIGURABLE


# Gin wraps each in a twin, so its bindings never reach code that imports the real one.
for _module, _members in MODULES.items():
    for _name, _member in _members.items():
        if _is_configurable(_member):
            gin.external_configurable(_member, _name, f"{PREFIX}.{_module}")
for _policy in own.ThresholdPolicy:
    gin.constant(f"{PREFIX}.agents.threshold_policies.ThresholdPolicy.{_policy.name}", _policy)


def _unprefixed(name: str) -> str:
    return "" if name == PREFIX else name.removeprefix(f"{PREFIX}.")


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        short = _unprefixed(name)
        if short not in MODULES and short not in _PACKAGES:
            return None
        return importlib.util.spec_from_loader(name, self, is_package=short in _PACKAGES)

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(MODULES.get(_unprefixed(module.__name__), {}))


@contextmanager
def original_names() -> Iterator[None]:
    """Make `import core` and the like work. A real module of the same name comes first."""
    importer = _Importer()
    sys.meta_path.append(importer)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        for name, module in list(sys.modules.items()):
            is_alias = _unprefixed(name) in MODULES.keys() | _PACKAGES
            if is_alias and getattr(module, "__loader__", None) is importer:
                del sys.modules[name]
