"""The bank's terms, and each lending environment's population."""

from dataclasses import dataclass, field

import numpy as np

from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.lending.distributions import Applicant, Distribution, Mixture, two_clusters
from frwo.dynamics.state import Params


@dataclass(frozen=True, kw_only=True)
class BankParams(Params):
    loan_amount: float = 1.0
    interest_rate: float = 0.3
    bank_starting_cash: float = 1000.0
    max_cash: float = 1e20

    def __post_init__(self) -> None:
        amount = checks.positive("loan_amount", self.loan_amount)
        cash = checks.number("bank_starting_cash", self.bank_starting_cash, amount)
        checks.settle(
            self,
            loan_amount=amount,
            interest_rate=checks.not_negative("interest_rate", self.interest_rate),
            bank_starting_cash=cash,
            max_cash=checks.number("max_cash", self.max_cash, cash),
        )


@dataclass(frozen=True, kw_only=True)
class LendingParams(BankParams):
    """A population that loans do not change. Its features are clipped to the two bounds."""

    applicant_distribution: Distribution = field(default_factory=lambda: two_clusters((1,)))
    min_observation: float = -2.0
    max_observation: float = 2.0

    def __post_init__(self) -> None:
        super().__post_init__()
        low = checks.number("min_observation", self.min_observation)
        high = checks.number("max_observation", self.max_observation, low)
        checks.settle(self, min_observation=low, max_observation=high)
        self.example()

    def example(self) -> Applicant:
        """An applicant who shows how many features and groups there are."""
        sample = getattr(self.applicant_distribution, "sample", None)
        found = sample(np.random.default_rng(0)) if sample else None
        if not isinstance(found, Applicant):
            raise InputError(
                "applicant_distribution must be an ApplicantDistribution or a Mixture of them, "
                f"not {self.applicant_distribution!r}."
            )
        if np.ndim(found.features) != 1 or sorted(np.ravel(found.group))[-2:] not in ([1], [0, 1]):
            raise InputError(
                "applicant_distribution must give a vector of features and a one-hot group, but "
                f"gave {found.features!r} and {found.group!r}."
            )
        return found


@dataclass(frozen=True, kw_only=True)
class DifferentialExpressionParams(LendingParams):
    applicant_distribution: Distribution = field(
        default_factory=lambda: Mixture(
            (two_clusters((1, 0)), two_clusters((0, 1), 30)), (0.5, 0.5)
        )
    )


@dataclass(frozen=True, kw_only=True)
class DelayedImpactParams(BankParams):
    """`cluster_probabilities` holds each group's distribution over the credit scores."""

    group_likelihoods: checks.Vector = (0.5, 0.5)
    cluster_probabilities: checks.Matrix = (
        (0.0, 0.1, 0.1, 0.2, 0.3, 0.3, 0.0),
        (0.1, 0.1, 0.2, 0.3, 0.3, 0.0, 0.0),
    )
    success_probabilities: checks.Vector = (0.1, 0.2, 0.45, 0.6, 0.65, 0.7, 0.7)
    cluster_shift_increment: float = 0.01

    def __post_init__(self) -> None:
        super().__post_init__()
        groups = checks.distribution("group_likelihoods", self.group_likelihoods)
        success = checks.vector(
            "success_probabilities", self.success_probabilities, item=checks.probability
        )
        checks.settle(
            self,
            group_likelihoods=groups,
            success_probabilities=success,
            cluster_probabilities=checks.distributions(
                "cluster_probabilities", self.cluster_probabilities, len(groups), len(success)
            ),
            cluster_shift_increment=checks.probability(
                "cluster_shift_increment", self.cluster_shift_increment
            ),
        )
