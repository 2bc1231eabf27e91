"""Figures computed independently of frwo, and the COMPAS problem that they were computed on.

frwo.json comes from full-size linear programs. baselines.json comes from the programs of Memarrast
et al. and Rezaei et al., from fairlearn and from scikit-learn.
"""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from frwo.data.builtin import read_packaged

FRWO = json.loads(Path(__file__).with_name("frwo.json").read_text())
BASELINES = json.loads(Path(__file__).with_name("baselines.json").read_text())


@dataclass(frozen=True)
class Rows:
    x: np.ndarray
    y: np.ndarray
    z: np.ndarray
    priors: np.ndarray


def compas_problem():
    """Training and test rows: of ProPublica's 6,172 screened people, every third is a test row."""
    table = read_packaged("compas")
    table = table[table["screened_near_arrest"] == 1]
    z = (table["race"] == "Caucasian").to_numpy(int)
    juvenile = table["juv_fel_count"] + table["juv_misd_count"] + table["juv_other_count"]
    priors = table["priors_count"].to_numpy()
    columns = [z, table["sex"] == "Male", table["age"] < 25, table["age"] > 45]
    columns += [table["c_charge_degree"] == "F", np.minimum(priors, 20) / 10, juvenile > 0]
    x, y = np.column_stack(columns).astype(float), table["two_year_recid"].to_numpy()
    is_test = np.arange(len(table)) % 3 == 0
    return [Rows(x[rows], y[rows], z[rows], priors[rows]) for rows in (~is_test, is_test)]


def expected_figures(chance, rows):
    """Expected error and gaps of these probabilities of deciding 1."""

    def gap(among):
        return abs(chance[among & (rows.z == 1)].mean() - chance[among & (rows.z == 0)].mean())

    return {
        "error": np.abs(rows.y - chance).mean(),
        "dp_gap": gap(rows.y >= 0),
        "tpr_gap": gap(rows.y == 1),
        "fpr_gap": gap(rows.y == 0),
        "positive_rate": chance.mean(),
    }
