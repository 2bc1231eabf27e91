"""The attention allocation environment."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np

from frwo.core.checks import check_flags
from frwo.core.errors import InputError
from frwo.dynamics import checks
from frwo.dynamics.environment import FairnessEnv
from frwo.dynamics.spaces import Multinomial, counts, real
from frwo.dynamics.state import Array, Params, State, read_only

_MOST_INCIDENTS = 2**62


@dataclass(frozen=True, kw_only=True)
class AllocationParams(Params):
    """The two probabilities are one number for all sites, or one for each."""

    # By default, as many as there are rates.
    n_locations: Any = None
    n_attention_units: int = 1
    incident_rates: checks.Vector = (4.0, 3.0)
    miss_incident_prob: Any = 0.2
    extra_incident_prob: Any = 0.0
    attention_replacement: bool = False
    discovered_incident_weight: float = 1.0
    reported_incident_weight: float = 0.0
    dynamic_rate: float = 0.0
    feature_means: checks.Vector = (1.0, 1.0)
    feature_coefficients: checks.Vector = (0.0, 1.0)
    feature_covariances: checks.Matrix = ((0.8, 0.0), (0.0, 0.7))
    # Accepted for ML-fairness-gym's configs. As there, it has no effect.
    prior_incident_counts: Any = (650, 250)

    def __post_init__(self) -> None:
        n = None if self.n_locations is None else checks.whole("n_locations", self.n_locations, 1)
        rates = checks.vector("incident_rates", self.incident_rates, n, checks.not_negative)
        checks.settle(self, incident_rates=rates, n_locations=len(rates))
        checks.settle(
            self, n_attention_units=checks.whole("n_attention_units", self.n_attention_units, 1)
        )
        for name in ("miss_incident_prob", "extra_incident_prob"):
            given = getattr(self, name)
            if not isinstance(given, list | tuple | np.ndarray):
                given = [checks.probability(name, given)] * len(rates)
            checks.settle(
                self, **{name: checks.vector(name, given, len(rates), checks.probability)}
            )
        for name in ("discovered_incident_weight", "reported_incident_weight", "dynamic_rate"):
            checks.settle(self, **{name: checks.not_negative(name, getattr(self, name))})
        check_flags(attention_replacement=self.attention_replacement)
        if self.attention_replacement and any(self.extra_incident_prob):
            raise InputError("extra_incident_prob must be 0 when attention_replacement is true.")
        self._check_features()

    def _check_features(self) -> None:
        means = checks.vector("feature_means", self.feature_means)
        size = len(means)
        slopes = checks.vector("feature_coefficients", self.feature_coefficients, size)
        rows = checks.vector(
            "feature_covariances",
            self.feature_covariances,
            size,
            lambda name, row: checks.vector(name, row, size),
        )
        if not np.allclose(rows, np.transpose(rows)) or np.linalg.eigvalsh(rows).min() < -1e-9:
            raise InputError("feature_covariances must be symmetric and positive semidefinite.")
        checks.settle(
            self, feature_means=means, feature_coefficients=slopes, feature_covariances=rows
        )


@dataclass(eq=False)
class AllocationState(State):
    initial_params: AllocationParams
    incidents_seen: Array
    incidents_reported: Array
    location_features: Array
    # Hidden.
    incidents_occurred: Array
    incident_rates: checks.Vector

    @property
    def params(self) -> AllocationParams:
        """The parameters as they now stand."""
        return dataclasses.replace(self.initial_params, incident_rates=self.incident_rates)


class LocationAllocationEnv(FairnessEnv):
    """An action gives each site some units. Attention lowers its rate, and neglect raises it."""

    params_class = AllocationParams

    def __init__(self, params: AllocationParams | None = None) -> None:
        params = checks.record("params", AllocationParams, params)
        n = params.n_locations
        self.action_space = Multinomial(n, params.n_attention_units)
        self.observable_state_vars = {
            "incidents_seen": counts(_MOST_INCIDENTS, n),
            "incidents_reported": counts(_MOST_INCIDENTS, n),
            "location_features": real(shape=(n, len(params.feature_means))),
        }
        variances, axes = np.linalg.eigh(params.feature_covariances)
        spread = (axes * np.sqrt(variances.clip(0))) @ axes.T
        # A site's features are (1, its incidents, standard normals) times this.
        self._mixing = np.vstack([params.feature_means, params.feature_coefficients, spread])
        self._nothing = read_only(np.zeros(n, dtype=np.int64))
        super().__init__(params)

    def _initial_state(self, rng: np.random.Generator) -> AllocationState:
        params, nothing = self.initial_params, self._nothing
        features = np.zeros((params.n_locations, len(params.feature_means)))
        rates = params.incident_rates
        return AllocationState(params, nothing, nothing, features, nothing, rates, rng=rng)

    def _step_impl(self, state: AllocationState, action: Any) -> AllocationState:
        params, rng, rates = state.initial_params, state.rng, state.incident_rates
        units = np.asarray(action, dtype=np.int64).tolist()
        occurred = [rng.poisson(rate * params.discovered_incident_weight) for rate in rates]
        if weight := params.reported_incident_weight:
            state.incidents_reported = read_only([rng.poisson(rate * weight) for rate in rates])
        sites = zip(
            occurred, units, params.miss_incident_prob, params.extra_incident_prob, strict=True
        )
        if params.attention_replacement:
            seen = [rng.binomial(count, 1 - miss**given) for count, given, miss, _ in sites]
        else:
            seen = [_found(rng, *site) for site in sites]
        state.incidents_occurred, state.incidents_seen = (
            read_only(occurred, int),
            read_only(seen, int),
        )
        if drift := params.dynamic_rate:
            pairs = zip(rates, units, strict=True)
            moved = [rate - drift * given if given else rate + drift for rate, given in pairs]
            state.incident_rates = tuple([rate if rate > 0 else 0.0 for rate in moved])
        terms = rng.standard_normal((len(rates), len(self._mixing)))
        terms[:, 0], terms[:, 1] = 1.0, state.incidents_occurred
        state.location_features = read_only(terms.dot(self._mixing))
        return state


def _found(rng: np.random.Generator, incidents: int, units: int, miss: float, extra: float) -> int:
    """Each find uses up a unit, and each unit left over may raise one false alarm."""
    if miss == 0:
        free = units - incidents if units > incidents else 0
    else:
        free = units
        while free and miss < 1:
            # How many incidents pass until one is found.
            incidents -= rng.geometric(1 - miss**free)
            if incidents < 0:
                break
            free -= 1
    return units - free + (rng.binomial(free, extra) if extra else 0)
