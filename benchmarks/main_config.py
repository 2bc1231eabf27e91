"""`frwo --config main`: cold and stored, on one worker and two, and mirrored to W&B.

A new folder given as the argument keeps the results.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.measure import command, measure
from tests.wandb_stand_in import StandIn

MAIN = command("frwo", "--config", "main")
ROUNDS = 3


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


def one_round(folder: Path) -> tuple[float, float, float]:
    """The run on two workers lies between those that it is compared with, since speed drifts."""
    one = measure([*MAIN, "--jobs", "1", "--fresh"], folder)
    two = measure([*MAIN, "--jobs", "2", "--fresh"], folder)
    printed, uploaded = mirrored(folder)
    print(f"One worker: {one}\nTwo workers: {two}\nStored: {measure(MAIN, folder)}")
    print(f"Mirrored: results after {printed:.1f} s, uploads by {uploaded:.1f} s")
    return two.seconds, one.seconds / two.seconds, printed / two.seconds - 1


def main() -> None:
    for name in [name for name in os.environ if name.startswith("WANDB_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        folder.mkdir(exist_ok=True)
        os.environ["WANDB_CONFIG_DIR"] = scratch
        rounds = [one_round(folder) for _ in range(ROUNDS)]
    seconds, speed_up, extra = map(statistics.median, zip(*rounds, strict=True))
    print(f"Medians: {seconds:.1f} s; two workers {speed_up:.2f} times one; mirroring {extra:+.0%}")


if __name__ == "__main__":
    main()
