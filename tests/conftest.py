import os

import pytest
from hypothesis import HealthCheck, settings

from tests.reference import compas_problem

settings.register_profile(
    "frwo",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("FRWO_TEST_EXAMPLES", "100")),
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("frwo")


@pytest.fixture(scope="session")
def train():
    return compas_problem()[0]


@pytest.fixture(scope="session")
def held_out():
    return compas_problem()[1]
