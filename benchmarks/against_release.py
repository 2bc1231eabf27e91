"""This checkout's commands beside those of release 0.1.0, taking turns on one machine.

git worktree add ../frwo-0.1.0 1431620 && uv sync --project ../frwo-0.1.0
FRWO_RELEASE=../frwo-0.1.0 python -m benchmarks.against_release [main] [tuning] [experiments]
"""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.measure import Usage, measure, run_parts

RELEASED_EXPERIMENTS = (
    *("main", "controls", "dataset_bias"),
    *("demo_bias", "expert_irl", "manual_adjust"),
)


def compare(scripts: dict[str, Path], steps: dict[str, Sequence[str]], rounds: int = 1) -> None:
    """Run the steps in a new project of each side, and print each step's median time."""
    usages: dict[tuple[str, str], list[Usage]] = {}
    for _ in range(rounds):
        for side, folder in scripts.items():
            with tempfile.TemporaryDirectory() as project:
                measure([str(folder / "frwo-init"), "project"], Path(project))
                for step, (name, *words) in steps.items():
                    usage = measure([str(folder / name), *words], Path(project, "project"))
                    usages.setdefault((step, side), []).append(usage)
                    print(f"  {step}, {side}: {usage}", flush=True)
    for step in steps:
        before, now = (median(usage.seconds for usage in usages[step, side]) for side in scripts)
        print(f"{step}: {before:.1f} s at the release, {now:.1f} s now: {before / now:.2f} times")


def main(scripts: dict[str, Path]) -> None:
    steps = {
        "main": ["frwo", "--config", "main", "--jobs", "2"],
        "its report": ["frwo-report", "--config", "main"],
    }
    compare(scripts, steps, rounds=3)


def tuning(scripts: dict[str, Path]) -> None:
    compare(scripts, {"tuning on COMPAS": ["frwo-tune", "--dataset", "COMPAS", "--jobs", "2"]})


def experiments(scripts: dict[str, Path]) -> None:
    configs = [word for name in RELEASED_EXPERIMENTS for word in ("--config", name)]
    words = ["frwo", *configs, "--jobs", "2", "--set", "N_TRIALS=1"]
    compare(scripts, {"one trial of the six experiments": words})


if __name__ == "__main__":
    if "FRWO_RELEASE" not in os.environ:
        sys.exit(__doc__)
    release = Path(os.environ["FRWO_RELEASE"], ".venv", "bin").resolve()
    sides = {"release": release, "now": Path(sys.executable).parent}
    run_parts("against_release", [main, tuning, experiments], sides)
