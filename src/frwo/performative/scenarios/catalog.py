"""The built-in scenarios by name."""

from collections.abc import Callable

from frwo.performative.scenario import Scenario
from frwo.performative.scenarios.credit import credit
from frwo.performative.scenarios.synthetic import cosine, linear, mixture, nonlinear, pricing

BUILDERS: dict[str, Callable[..., Scenario]] = {
    build.__name__: build for build in (linear, nonlinear, mixture, pricing, cosine, credit)
}
