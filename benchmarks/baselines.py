"""The published baselines on raw features: their encoding, their cost, and Superhuman's drift.

`authors` reads Adult's original file from the folder that FRWO_TEST_DATA names.
"""

import os
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import TargetEncoder
from threadpoolctl import threadpool_limits

import frwo
from benchmarks.measure import run_parts
from frwo.classifiers.inputs.raw_encoder import RawEncoder
from frwo.core.reuse import Memo, reusing
from frwo.data.builtin import load_dataset
from frwo.data.splits import SplitRule
from frwo.studies.imitation.trial import Split, Trial, draw_splits

DATA = os.environ.get("FRWO_TEST_DATA")
DEVELOPMENT = ["COMPAS", "Adult", "GermanCredit", "BankMarketing"]


def raw_splits(name: str, trial: int = 0) -> dict[str, Split]:
    return draw_splits(Trial(load_dataset(name, "raw"), SplitRule(42), trial, 50))


def compare_on_validation(algorithms: list[str], cases: dict[str, dict[str, Any]]) -> None:
    """Print each case's validation subdominance and share decided 1, on the development data."""
    common = {
        "ALGORITHMS": algorithms,
        "FEATURES": "raw",
        "TUNING": "none",
        "EXPERT_FIT": "full",
        "N_TRIALS": 2,
        "N_RESTARTS": 1,
    }
    experts = ["PostProcDemo", "OptAcc"]
    config = {"SELECTED_DATASETS": DEVELOPMENT, "EXPERT_ALGOS": experts, "common": common}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / "cases.yaml"
        path.write_text(yaml.safe_dump(config | {"cases": cases}))
        runs = frwo.run(path, root=scratch, jobs=1, quiet=True)
    for column in ("sum_abs_subdominance_val", "positive_share_val"):
        table = runs.pivot_table(column, ["ALGORITHM", "CASE"], "DATASET")[DEVELOPMENT]
        print(column, table.round(2).to_string(), sep="\n")


def encodings() -> None:
    """Print a logistic regression's validation accuracy under each encoding, over three trials."""
    targets = TargetEncoder(target_type="binary")
    text = make_column_selector(dtype_include="category")
    encoders = {
        "published": frwo.BaselineEncoder(min_people=1),
        "target encoding": make_pipeline(
            make_column_transformer((targets, text), remainder="passthrough"), RawEncoder()
        ),
        "raw": RawEncoder(min_people=1),
    }
    rows = []
    for name in DEVELOPMENT:
        for trial in range(3):
            splits = raw_splits(name, trial)
            train, val = splits["train"], splits["val"]
            for title, encoder in encoders.items():
                x = encoder.fit(train.people.inputs, train.y).transform(train.people.inputs)
                model = LogisticRegression(C=100, solver="newton-cholesky").fit(x, train.y)
                accuracy = model.score(encoder.transform(val.people.inputs), val.y)
                rows.append((name, title, accuracy, x.shape[1]))
    table = pd.DataFrame(rows, columns=["dataset", "encoding", "accuracy", "columns"])
    print(table.groupby(["dataset", "encoding"], sort=False).mean().round(3))


def costs() -> None:
    """Print the CPU time of each fit on raw Adult, for one expert and then for a second."""
    train = raw_splits("Adult")["train"]
    table, y, z = train.people.inputs, train.y, train.people.z
    x = RawEncoder(min_people=1).fit_transform(table)
    loop: dict[str, Any] = {"encoder": RawEncoder(min_people=1)}
    network: dict[str, Any] = loop | {"base_fit_epochs": 1000, "device": "cpu"}
    models = {
        "Superhuman": frwo.SuperhumanClassifier(**loop),
        "Fixed": frwo.SuperhumanClassifier(fixed=True, **loop),
        "NN": frwo.SuperhumanNetworkClassifier(**network),
        "NN Fixed": frwo.SuperhumanNetworkClassifier(fixed=True, **network),
        "Post Proc DP": frwo.PostProcessingClassifier(),
        "Post Proc EqOdds": frwo.PostProcessingClassifier(constraint="equalized_odds"),
        "Fair LogLoss DP": frwo.FairLogLossClassifier(random_init=True),
        "Fair LogLoss EqOdds": frwo.FairLogLossClassifier(
            constraint="equalized_odds", random_init=True
        ),
    }
    print(f"{len(y):,} rows and {x.shape[1]} columns")
    with reusing(Memo()):
        for title, model in models.items():
            seconds = []
            for error_rate in (0.15, 0.2):
                past = y ^ (np.random.default_rng(0).random(len(y)) < error_rate)
                shown = {"demonstrations": past, "demonstration_rows": train.demonstrations}
                X, more = (table, shown) if hasattr(model, "encoder") else (x, {})
                start = time.process_time()
                model.set_params(random_state=0).fit(X, y, sensitive_features=z, **more)
                seconds.append(time.process_time() - start)
            print(f"{title}: {seconds[0]:.2f} s, and then {seconds[1]:.2f} s")


def rates() -> None:
    """Compare learning rates of the two linear variants. The first of each is the published one."""
    pairs = [(0.01, 0.01), (0.001, 0.03), (0.0003, 0.1), (0.0001, 0.3)]
    cases = {
        f"{rate}, Fixed {fixed}": {"SH_LR_THETA": rate, "SH_FIXED_LR_THETA": fixed}
        for rate, fixed in pairs
    }
    compare_on_validation(["Superhuman Fairness", "Superhuman Fairness Fixed"], cases)


def authors() -> None:
    """Approximate the authors' experiment on Adult, in which a fifth of the inputs are flipped."""
    path = Path(str(DATA), "adult", "adult.data.gz")
    table = pd.read_csv(path, header=None, skipinitialspace=True, na_values="?").dropna()
    table = table.rename(columns={9: "sex", 14: "income"})
    y, z = table.pop("income").eq(">50K").to_numpy(int), table.pop("sex").eq("Male").to_numpy(int)
    numbers, text = table.select_dtypes("number"), table.select_dtypes(exclude="number")
    # Their program scales the numbers, and codes men as 1 and women as 2.
    columns: list[Any] = [(numbers - numbers.mean()) / numbers.std(), pd.get_dummies(text), 2 - z]
    x = np.column_stack(columns).astype(float)
    measures, rows = ["inacc", "dp", "eqodds", "prp"], []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        # They train on 22,611 rows. This file holds only two thirds of their data.
        train, test = np.split(rng.permutation(len(y)), [22_611])
        label_flips, group_flips, decision_flips = rng.random((3, len(train))) < 0.2
        expert = frwo.PostProcessingClassifier(random_state=seed)
        expert.fit(x[train], y[train] ^ label_flips, sensitive_features=z[train])
        past = expert.predict(x[train], sensitive_features=z[train] ^ group_flips, row_ids=train)
        model = frwo.SuperhumanClassifier(measures=measures, n_restarts=1, random_state=seed)
        model.fit(
            x[train], y[train], sensitive_features=z[train], demonstrations=past ^ decision_flips
        )
        decided = model.predict(x[test])
        losses = frwo.measures.losses(y[test], decided, sensitive_features=z[test], names=measures)
        rows.append([*losses, decided.mean(), y[test].mean()])
    print(pd.DataFrame(rows, columns=[*measures, "decided 1", "base rate"]).mean().round(3))


if __name__ == "__main__":
    with threadpool_limits(1):
        run_parts("baselines", [encodings, costs, rates, *([authors] if DATA else [])])
