"""Every shipped config from an empty store. A folder given as the argument keeps the results."""

import sys
import tempfile
from pathlib import Path

from benchmarks.measure import command, measure

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else scratch)
        folder.mkdir(exist_ok=True)
        print(f"frwo: {measure(command('frwo', '--jobs', '2'), folder)}")
