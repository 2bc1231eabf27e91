"""`frwo --config main`: cold and stored, on one worker and two, and mirrored to W&B.

A new folder given as the argument keeps the results.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import command, measure
from tests.wandb_stand_in import StandIn

MAIN = command("frwo", "--config", "main")


def mirrored(folder: Path) -> tuple[float, float]:
    """Seconds until the results are printed, and until the last upload has ended."""
    server = StandIn()
    env = os.environ | {"WANDB_BASE_URL": server.url, "WANDB_API_KEY": "k" * 40}
    start, words = time.perf_counter(), [*MAIN, "--jobs", "2", "--fresh"]
    with subprocess.Popen(words, cwd=folder, env=env, stdout=subprocess.PIPE, text=True) as process:
        (printed,) = (time.perf_counter() for line in process.stdout if line.startswith("Results:"))
    server.stop()
    assert len(server.runs) == 180
    return printed - start, time.perf_counter() - start


def main() -> None:
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        folder.mkdir(exist_ok=True)
        os.environ["WANDB_CONFIG_DIR"] = scratch
        two = measure([*MAIN, "--jobs", "2"], folder)
        print(f"Cold, two workers: {two}")
        print(f"Stored: {measure(MAIN, folder)}")
        printed, uploaded = mirrored(folder)
        extra = printed / two.seconds - 1
        print(
            f"Mirrored: results after {printed:.1f} s ({extra:+.0%}), uploads by {uploaded:.1f} s"
        )
        one = measure([*MAIN, "--jobs", "1", "--fresh"], folder)
        print(f"Cold, one worker: {one}; two are {one.seconds / two.seconds:.2f} times as fast")


if __name__ == "__main__":
    main()
