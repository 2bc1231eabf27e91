"""Running an ML-fairness-gym Gin config, as `frwo-gin` does."""

import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gin

from frwo.core.encodable import encodable
from frwo.core.errors import InputError
from frwo.core.outputs import Outputs
from frwo.dynamics.gin.config import run_gin_config
from frwo.dynamics.simulation.serialization import to_json
from frwo.pipeline.jobs import load_function
from frwo.studies.dynamics.catalog import FAIR_CLASSIFIERS


def run_gin(
    config: str | Path, bindings: Sequence[str] = (), output_path: str | Path | None = None
) -> Any:
    r"""Run the simulation that a Gin config describes.

    The config may import modules from the current folder and from its own. Like a script, it can
    run any code, so run only configs that you trust.

    Parameters
    ----------
    config : str or Path
        The Gin file, which configures a `frwo.dynamics.Runner`.
    bindings : sequence of str
        Lines to apply after the file, such as ``"Runner.seed = 2"``.
    output_path : str or Path, optional
        A file to write the report to, as JSON. Only an earlier report is ever replaced.

    Returns
    -------
    object
        What the runner's `report_fn` returns. By default that is a dict with the keys "agent",
        "environment" and "metrics".

    Examples
    --------
    >>> import pathlib, tempfile
    >>> lines = [
    ...     "Runner.env_class = @DummyEnv",
    ...     "Runner.agent_class = @RandomAgent",
    ...     "Runner.metric_classes = {'steps': @DummyMetric}",
    ... ]
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     config = pathlib.Path(folder, "dummy.gin")
    ...     _ = config.write_text("\n".join(lines))
    ...     run_gin(config, ["Runner.num_steps = 3"])["metrics"]
    {'steps': 3}
    """
    output = None if output_path is None else Path(output_path)
    if output and (output.is_dir() or output.resolve() == Path(config).resolve()):
        raise InputError(f"The output path {output} is a folder or the config. Name another file.")
    outputs = Outputs("frwo-gin", recognise=_is_report)
    outputs.check([output] if output else [])
    _register_classifiers()
    report = run_gin_config(config, [bindings] if isinstance(bindings, str) else bindings)
    if output:
        outputs.write({output: encodable(report_text(report)) + "\n"})
    return report


def report_text(report: Any) -> str:
    """Return a report as JSON, unless a user's `report_fn` has already made it text."""
    return report if isinstance(report, str) else to_json(report, indent=2)


@functools.cache
def _register_classifiers() -> None:
    """Offer frwo's classifiers as @frwo.FRWOClassifier() and so on, each imported on first use."""
    for name, estimator in FAIR_CLASSIFIERS.items():
        gin.external_configurable(_builder(estimator), name, "frwo")


def _builder(target: str) -> Callable[..., Any]:
    return lambda **params: load_function(target)(**params)


def _is_report(path: Path) -> bool:
    """Tell whether the file is a default report, laid out as `run_gin` writes it."""
    content = path.read_bytes()
    try:
        keys = list(json.loads(content))
    except (ValueError, TypeError):
        return False
    return keys == ["agent", "environment", "metrics"] and content.startswith(b'{\n  "agent"')
