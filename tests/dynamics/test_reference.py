"""Against runs of ML-fairness-gym itself. The random streams differ, so the means must agree."""

import numpy as np
import pytest

from tests.dynamics.cases import CASES, figures


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_every_figure_agrees_with_the_original(name):
    case = CASES[name]
    runs = [figures(case, trial) for trial in range(150 if "disease" in name else 30)]
    for figure, reference in case["figures"].items():
        values = np.array([run[figure] for run in runs], dtype=float)
        error = np.hypot(values.std(ddof=1) / len(runs) ** 0.5, reference["se"])
        allowed = 4 * error + 0.005 * abs(reference["mean"]) + 1e-9
        assert abs(values.mean() - reference["mean"]) <= allowed, figure
