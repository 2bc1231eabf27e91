"""Skips the tests that need an optional package which is not installed, as torch on Intel Macs.

A test that imports such a package, or fails on frwo's word that it is missing, is skipped by that.
A test that would fail in another way without torch is marked `needs_torch`. This file is at the
root so that it also reaches the doctests under src/.
"""

import pytest

from frwo.core.errors import is_installed

EXTRAS = {"torch": "nn", "catboost": "boosting", "xgboost": "boosting"}
REASONS = {
    package: f"needs {package}, of the '{extra}' extra, which is not installed"
    for package, extra in EXTRAS.items()
    if not is_installed(package)
}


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
            f"skipped, because {package} is not installed",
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
