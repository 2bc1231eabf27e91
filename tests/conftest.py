import functools
import gc
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from frwo.pipeline import environment
from tests.lab import Lab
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


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of test ids. An archive's hold the time, and workers' ids must agree."""
    return argname if isinstance(val, bytes) else None


def pytest_collection_finish():
    """The libraries are loaded by now, and the garbage collector need not keep walking them."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session")
def train():
    return compas_problem()[0]


@pytest.fixture(scope="session")
def held_out():
    return compas_problem()[1]


@pytest.fixture(scope="session")
def outside_data():
    """Finds a file of other people's data, or skips the test."""

    def find(name):
        path = Path(os.environ.get("FRWO_TEST_DATA", ""), name)
        if "FRWO_TEST_DATA" not in os.environ or not path.exists():
            pytest.skip(f"needs {name} in the folder that FRWO_TEST_DATA names")
        return path

    return find


@pytest.fixture(scope="session", autouse=True)
def private_wandb(tmp_path_factory):
    """No test sees the user's W&B set-up, and wandb reaches nothing but loopback."""
    folder = tmp_path_factory.mktemp("wandb")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        for name in ("CONFIG_DIR", "CACHE_DIR", "DATA_DIR"):
            patch.setenv(f"WANDB_{name}", str(folder))
        for name in ("STATS", "META", "MACHINE_INFO"):
            patch.setenv(f"WANDB__DISABLE_{name}", "true")
        patch.setenv("WANDB_ERROR_REPORTING", "false")
        patch.setenv("WANDB__STATS_COREWEAVE_METADATA_BASE_URL", "http://127.0.0.1:1")
        yield


@pytest.fixture(scope="session", autouse=True)
def no_downloads(tmp_path_factory):
    """A test that asks for a dataset by mistake meets a closed local port, and an empty cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FRWO_DATA_DIR", str(tmp_path_factory.mktemp("cache")))
        for name in ("FRWO_ACS_URL", "https_proxy", "HTTPS_PROXY"):
            patch.setenv(name, "http://127.0.0.1:1")
        yield


@pytest.fixture(scope="session", autouse=True)
def packages_read_once():
    """Each session lists the installed packages, which is slow, and no test installs one."""
    with pytest.MonkeyPatch.context() as patch:
        once = functools.cache(environment.installed_packages)
        patch.setattr(environment, "installed_packages", once)
        yield


@pytest.fixture(scope="session", autouse=True)
def working_ctrl_c():
    """A shell starts background jobs with SIGINT ignored, and their children would inherit that."""
    if signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="module", autouse=True)
def forget_users_modules(tmp_path_factory):
    """Workers take the test files in any order, so none may leave its labs importable."""
    yield
    scratch = str(tmp_path_factory.getbasetemp())
    sys.path[:] = [entry for entry in sys.path if not entry.startswith(scratch)]
    for name, module in list(sys.modules.items()):
        if "." not in name and str(getattr(module, "__file__", "")).startswith(scratch):
            del sys.modules[name]


@pytest.fixture
def make_lab(tmp_path):
    labs = []

    def make(**common):
        labs.append(Lab(tmp_path / f"lab{len(labs)}", **common))
        return labs[-1]

    yield make
    for lab in labs:
        lab.close()


@pytest.fixture
def lab(make_lab):
    return make_lab(ALGORITHMS=["Post Proc DP", "Fair LogLoss DP"])
