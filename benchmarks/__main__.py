"""Every benchmark in turn, each in a process of its own: `python -m benchmarks [--quick]`."""

import argparse
import subprocess
import sys
from pathlib import Path

# The first needs a second checkout, and the others are no benchmarks.
_LEFT_OUT = {"against_release", "measure", "textbook"}
# Each of these takes more than five minutes.
_LONG = {
    "all_configs",
    "baselines",
    "benchmark_config",
    "coverage",
    "fairlearn_rivals",
    "faults",
    "large_store",
    "main_config",
    "network_budget",
    "rule",
    "table",
    "tuning",
    "verdict",
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("--quick", action="store_true", help="leave out the long ones")
    left_out = _LEFT_OUT | (_LONG if parser.parse_args().quick else set())
    failed = []
    for path in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        if path.stem not in left_out:
            print(f"\n{path.stem}", flush=True)
            if subprocess.call([sys.executable, "-m", f"benchmarks.{path.stem}"]):
                failed.append(path.stem)
    if failed:
        print(f"\nFailed: {', '.join(failed)}", file=sys.stderr)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
