"""What the networks' budget does to their subdominance: fewer epochs, and the published size."""

import json
import tempfile
from pathlib import Path

import frwo
from benchmarks.baselines import compare_on_validation
from benchmarks.measure import command, measure, run_parts
from frwo.techniques import TECHNIQUES

NETWORKS = ["Superhuman Fairness Neural Network", "Superhuman Fairness Neural Network Fixed"]
PREFIXES = ("SH_NN_", "SH_NN_FIXED_")


def epochs() -> None:
    """Compare two lengths of the supervised start, on raw features."""
    others = {"SH_NN_LR_THETA": 1e-5, "SH_NN_FIXED_LR_THETA": 1e-4}
    others |= {f"{prefix}BASE_FIT_LR": 1e-3 for prefix in PREFIXES}
    cases = {
        f"{count} epochs": others | {f"{prefix}BASE_FIT_EPOCHS": count for prefix in PREFIXES}
        for count in (100, 1000)
    }
    compare_on_validation(NETWORKS, cases)


def published_size() -> None:
    """Compare the tuned networks with those of the published size, on COMPAS."""
    defaults = {key: value for name in NETWORKS for key, value in TECHNIQUES[name].defaults.items()}
    size = {"HIDDEN_NODES": 512, "BASE_FIT_EPOCHS": 15_000, "BASE_FIT_LR": None, "LR_THETA": 1e-5}
    published = {prefix + key: value for prefix in PREFIXES for key, value in size.items()}
    cases = {"Tuned, reduced budget": {}, "Published size and defaults": defaults | published}
    with tempfile.TemporaryDirectory() as scratch:
        for case, changes in cases.items():
            settings = {"SELECTED_DATASETS": ["COMPAS"], "ALGORITHMS": NETWORKS, **changes}
            words = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
            usage = measure(command("frwo", "--config", "main", *words), Path(scratch))
            runs = frwo.load_results(root=scratch).groupby("ALGORITHM")
            print(f"{case}: {usage}")
            print(runs[["sum_abs_subdominance_val", "sum_abs_subdominance_test"]].mean().round(2))


if __name__ == "__main__":
    run_parts("network_budget", [epochs, published_size])
