"""The training loop on performativeGYM's workloads, and PerfGDReinforce's growth with the rows.

python -m benchmarks.performative [--credit cs-training.csv]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import torch

from frwo import FrwoWarning
from frwo import performative as pp
from frwo.performative.credit_data import Source, load_credit
from frwo.performative.settings import OPTIMIZERS

# performativeGYM's loop in CPU seconds, in the order of OPTIMIZERS. It was measured separately, on
# one core of a shared AMD EPYC, and includes its compilation, logging and data loading.
SYNTHETIC = {
    "linear": (0.86, 1.08, 1.78, 3.38, 1.97, 2.36, 1.97),
    "nonlinear": (1.18, 1.14, 1.69, 2.8, 1.75, 1.88, 1.76),
    "mixture": (1.63, 41.83, None, 7.81, 3.19, 5.16, 3.14),
    "pricing": (9.33, 36.96, None, 16.86, 9.25, 11.33, 10.03),
    "cosine": (5.25, 4.94, 5.22, 7.42, 4.94, 5.0, 4.67),
}
# The model, the optimizer, the rounds and those seconds.
CREDIT = (
    ("logistic", "RGD", 50, 8.31),
    ("logistic", "RRM", 2, 4.81),
    ("logistic", "PerfGDReinforce", 8, 6.97),
    ("logistic", "PerfGDReparam", 50, 9.39),
    ("logistic", "DPerfGD", 50, 11.75),
    ("logistic", "DFO", 5, 6.88),
    ("NN", "RGD", 3, 11.86),
    ("NN", "PerfGDReparam", 3, 12.23),
    ("NN", "DPerfGD", 3, 13.12),
    ("NN", "DFO", 3, 18.22),
)


def speed_up(name: str, build: Callable[[], pp.Scenario], original: float, **run: object) -> float:
    """Building the scenario, reading its data and recording every round all count."""
    start = time.process_time()
    pp.simulate(build(), **run)
    seconds = time.process_time() - start
    print(f"{name:34}{seconds:7.3f} s{original:7.2f} s{original / seconds:7.1f}x")
    return original / seconds


def synthetic() -> list[float]:
    ratios = []
    for name, originals in SYNTHETIC.items():
        for optimizer, original in zip(OPTIMIZERS, originals, strict=True):
            few = {"n": 100 if name == "pricing" else 1000}
            build = partial(getattr(pp, name), **(few if optimizer == "PerfGDReinforce" else {}))
            if original:
                ratios.append(speed_up(f"{name} {optimizer}", build, original, optimizer=optimizer))
    return ratios


def credit(data: Source) -> list[float]:
    ratios = []
    for model, optimizer, rounds, original in CREDIT:
        n = 500 if optimizer == "PerfGDReinforce" else None
        build, name = partial(pp.credit, data, model=model, n=n), f"credit {model} {optimizer}"
        ratios.append(speed_up(name, build, original, optimizer=optimizer, rounds=rounds))
    return ratios


def reinforce(n: int) -> None:
    pp.simulate(pp.linear(a0=0.5, n=10))
    start = time.process_time()
    pp.simulate(pp.linear(a0=0.5, n=n))
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    print(f"PerfGDReinforce, 30 rounds, {n:>9,} rows: {seconds:.2f} s, {gigabytes:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--credit", metavar="PATH", help="the credit data; without it, skipped")
    parser.add_argument("--reinforce", type=int, metavar="ROWS", help="only this memory check")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    warnings.simplefilter("error", FrwoWarning)
    if arguments.reinforce:
        return reinforce(arguments.reinforce)
    # First, since a child inherits its parent's peak memory.
    for n in (10_000, 100_000, 1_000_000):
        subprocess.run([sys.executable, "-m", __spec__.name, "--reinforce", str(n)], check=True)
    # The original's times leave out its imports too.
    pp.simulate(pp.linear(n=2), rounds=1)
    print(f"{'CPU time':34}{'frwo':>9}{'original':>9}")
    results = {"synthetic (target 10x)": synthetic()}
    if arguments.credit:
        results["credit, reading the given file each time (target 20x)"] = credit(arguments.credit)
        print("From a table in memory:")
        table = load_credit(arguments.credit)
        results["credit, with the file read once"] = credit(table)
        with tempfile.TemporaryDirectory() as folder:
            cached = Path(folder, "credit.parquet")
            table.to_parquet(cached, index=False)
            print("From Parquet, as a download is kept:")
            results["credit, reading Parquet each time"] = credit(cached)
    for name, ratios in results.items():
        print(f"{name}: geometric mean {geometric_mean(ratios):.1f}x, lowest {min(ratios):.1f}x")
    print("The original was timed separately, on one core of a shared AMD EPYC.")
    return None


if __name__ == "__main__":
    main()
