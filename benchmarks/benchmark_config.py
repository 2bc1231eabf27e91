"""`frwo --config benchmark`, cold, on two workers: untuned, with nested tuning, and at less size.

The targets are 15 minutes untuned and 90 with nested tuning, within 3 GB. If FRWO_BENCHMARK_FOLDER
names a folder, the results are kept there, and `frwo-report` can read them.
"""

import json
import os
import tempfile
from pathlib import Path

from benchmarks.measure import Usage, command, measure, run_parts


def _run(folder: Path, **settings: object) -> Usage:
    words = command("frwo", "--config", "benchmark", "--jobs", "2", "--fresh")
    for key, value in settings.items():
        words += ["--set", f"{key}={json.dumps(value)}"]
    folder.mkdir(parents=True, exist_ok=True)
    return measure(words, folder)


def untuned(folder: Path) -> None:
    print(f"TUNING=none: {_run(folder / 'untuned', TUNING='none')}")


def nested(folder: Path) -> None:
    print(f"TUNING=nested: {_run(folder / 'nested')}")


def growth(folder: Path) -> None:
    """The cost should grow in step with the test sets, and add up over the datasets."""
    one, other = "COMPAS", "GermanCredit"
    for datasets, n_splits in (([one], 2), ([one], 8), ([other], 8), ([one, other], 8)):
        size = {"SELECTED_DATASETS": datasets, "N_TEST_SPLITS": n_splits}
        usage = _run(folder / "growth", TUNING="none", **size)
        print(f"{' and '.join(datasets)}, {n_splits} test sets: {usage}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(os.environ.get("FRWO_BENCHMARK_FOLDER", scratch))
        run_parts("benchmark_config", [untuned, nested, growth], kept)
