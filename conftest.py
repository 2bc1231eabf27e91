"""Skips the tests that need an optional package which is not installed, as torch on Intel Macs.

A test that imports such a package, or fails on frwo's word that it is missing, is skipped by that.
A test that would fail in another way without torch is marked `needs_torch`. This file is at the
root so that it also reaches the doctests under src/.
"""

import shutil

import pytest

from frwo.core.errors import is_installed

EXTRAS = {"torch": "nn", "catboost": "boosting", "xgboost": "boosting"}
REASONS = {
    package: f"needs {package}, of the '{extra}' extra, which is not installed"
    for package, extra in EXTRAS.items()
    if not is_installed(package)
}


# The examples in these modules need a project that has results.
NEED_A_PROJECT = (
    "frwo.api.cleaning.",
    "frwo.api.diffing.",
    "frwo.api.running.",
    "frwo.api.sessions.",
    "frwo.api.status.",
    "frwo.api.stored.",
    "frwo.api.syncing.",
    "frwo.api.verifying.",
    "frwo.pipeline.storage.results.",
)


@pytest.fixture(scope="session")
def example_project(tmp_path_factory):
    """A tiny project with a paused run, a finished sweep and a finished run, in that order."""
    from tests.lab import Lab, pausing_after

    lab = Lab(tmp_path_factory.mktemp("example"), ALGORITHMS=["Fair LogLoss DP"])
    penalties = {"FAIR_LOGLOSS_DP_C": {"values": [0.1, 1]}}
    lab.ok(pool=pausing_after(1))
    sweep = {"method": "grid", "metric": {"name": "sum_abs_subdominance_val"}}
    lab.write("configs/sweeps/fair_logloss_dp.yaml", sweep | {"parameters": penalties})
    lab.ok(command="frwo-tune")
    lab.ok("--allow-untuned")
    tuned = lab.root / "configs/tuned_hyperparameters.yaml"
    tuned.with_suffix(".yaml.new").replace(tuned)
    return lab.root


@pytest.fixture(autouse=True)
def project_for_examples(request):
    if isinstance(request.node, pytest.DoctestItem) and request.node.name.startswith(
        NEED_A_PROJECT
    ):
        from tests.lab import InlinePool

        copy, patch = request.getfixturevalue("tmp_path"), request.getfixturevalue("monkeypatch")
        shutil.copytree(request.getfixturevalue("example_project"), copy, dirs_exist_ok=True)
        patch.chdir(copy)
        patch.setattr("frwo.api.lifecycle.steps.LocalPool", InlinePool)


def pytest_addoption(parser):
    parser.addoption(
        "--strict-extras",
        action="store_true",
        help="fail a test that misses an optional package, unless it is marked needs_torch",
    )


def pytest_ignore_collect(collection_path, config):
    """A source file with no doctest is not imported, since it may need an optional package."""
    if collection_path.is_relative_to(config.rootpath / "src") and collection_path.suffix == ".py":
        return ">>>" not in collection_path.read_text("utf-8") or None
    return None


def pytest_collection_modifyitems(items):
    for item in items:
        if "torch" in REASONS and item.get_closest_marker("needs_torch"):
            item.add_marker(pytest.mark.skip(reason=REASONS["torch"]))


def skip_if_an_extra_was_missed(report, node, error):
    if not report.failed or node.config.getoption("--strict-extras"):
        return
    for package, reason in REASONS.items():
        signs = (
            f"No module named '{package}'",
            f"needs {package}, which is not installed",
        )
        if any(sign in str(error) for sign in signs):
            report.outcome, report.longrepr = "skipped", (str(node.path), 1, reason)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    skip_if_an_extra_was_missed(report, collector, report.longrepr)
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    report = yield
    skip_if_an_extra_was_missed(report, item, call.excinfo and call.excinfo.value)
    return report
