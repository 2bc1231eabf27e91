"""FRWO beside fairlearn's two methods on Adult, all over one scikit-learn forest.

Arguments such as FRWOClassifier choose among the three.
"""

import sys
import time
import warnings
from typing import Any

import numpy as np
import pandas as pd
from fairlearn.postprocessing import ThresholdOptimizer
from fairlearn.reductions import EqualizedOdds, ExponentiatedGradient
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.preprocessing import scale

import frwo
from frwo.data.builtin import read_packaged
from frwo.measures import losses

FOREST = RandomForestClassifier(100, min_samples_leaf=10, random_state=0)
MEASURES = ["Acc", "DemPar", "EqOdds"]


def compare(X: Any, y: Any, z: Any) -> None:
    train, test = train_test_split(np.arange(len(y)), test_size=0.3, random_state=0, stratify=y)
    # FRWO's fit includes its weight search, against the decisions of a logistic regression.
    past = cross_val_predict(LogisticRegression(max_iter=1000), scale(X[train]), y[train], cv=2)
    rivals = {
        "FRWOClassifier": (frwo.FRWOClassifier(FOREST, random_state=0), {"demonstrations": past}),
        "ExponentiatedGradient": (ExponentiatedGradient(clone(FOREST), EqualizedOdds()), {}),
        "ThresholdOptimizer": (
            ThresholdOptimizer(estimator=FOREST, constraints="equalized_odds"),
            {},
        ),
    }
    for name in sys.argv[1:] or rivals:
        model, extra = rivals[name]
        start = time.process_time()
        model.fit(X[train], y[train], sensitive_features=z[train], **extra)
        seconds = time.process_time() - start
        groups = {} if name == "ExponentiatedGradient" else {"sensitive_features": z[test]}
        decided = model.predict(X[test], random_state=0, **groups)
        error, parity, odds = losses(y[test], decided, sensitive_features=z[test], names=MEASURES)
        print(
            f"{len(set(z))} groups, {name}: {seconds:.1f} CPU-s, accuracy {1 - error:.3f}, "
            f"DemPar gap {parity:.3f}, EqOdds gap {odds:.3f}",
            flush=True,
        )


def main() -> None:
    warnings.simplefilter("ignore")
    table = read_packaged("adult")
    X = pd.get_dummies(table.drop(columns="over_50k")).to_numpy(dtype=float)
    for z in (table["race"] == "White", table["race"].cat.codes):
        compare(X, table["over_50k"].to_numpy(dtype=int), z.to_numpy(dtype=int))


if __name__ == "__main__":
    main()
