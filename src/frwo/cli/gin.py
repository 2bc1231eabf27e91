"""`frwo-gin`: run an ML-fairness-gym Gin config."""

import argparse
import functools
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import frwo
from frwo.cli.common import DONE, run_command, say
from frwo.core.errors import InputError
from frwo.core.outputs import Outputs


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="frwo-gin",
        description="Run the simulation that a Gin config describes, and report it as JSON.",
        allow_abbrev=False,
    )
    parser.add_argument(
        "--gin_config_path", required=True, type=Path, metavar="FILE", help="the config"
    )
    parser.add_argument(
        "--output_path", type=Path, metavar="FILE", help="write the report here (default: print it)"
    )
    parser.add_argument(
        "--gin_bindings",
        action="append",
        default=[],
        metavar="BINDING",
        help="a line to apply after the config, such as 'Runner.seed = 2'; repeatable",
    )
    return run_command(parser, argv, _run)


@functools.cache
def _register_classifiers() -> None:
    """As @frwo.FRWOClassifier() and so on. Each is imported only if a config uses it."""
    import gin

    def builder(name: str) -> Callable[..., Any]:
        return lambda **params: getattr(frwo, name)(**params)

    for name in frwo.__all__:
        if name.endswith("Classifier"):
            gin.external_configurable(builder(name), name, "frwo")


def _is_report(path: Path) -> bool:
    """Whether the file is a default report, laid out as this command writes it."""
    content = path.read_bytes()
    try:
        keys = list(json.loads(content))
    except (ValueError, TypeError):
        return False
    return keys == ["agent", "environment", "metrics"] and content.startswith(b'{\n  "agent"')


def _run(arguments: argparse.Namespace) -> int:
    from frwo.dynamics.gin_config import run_gin_config
    from frwo.dynamics.jsonable import to_json

    config, output = arguments.gin_config_path, arguments.output_path
    if output and (output.is_dir() or output.resolve() == config.resolve()):
        raise InputError(f"--output_path {output} is a folder or the config. Name another file.")
    outputs = Outputs("frwo-gin", recognise=_is_report)
    outputs.check([output] if output else [])
    _register_classifiers()
    report = run_gin_config(config, arguments.gin_bindings)
    # A user's report_fn may give finished text.
    text = report if isinstance(report, str) else to_json(report, indent=2)
    if output:
        outputs.write({output: text + "\n"})
    say(f"Wrote {output}" if output else text)
    return DONE
