import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from frwo.data.builtin import load_dataset, read_packaged
from frwo.data.splits import SplitRule, random_halves, split_rows


def test_compas_has_propublicas_counts_and_no_outcome_among_its_features():
    data, table = load_dataset("COMPAS"), read_packaged("compas")
    assert (len(data), data.z.sum(), data.y.sum()) == (7214, 2454, 3471)
    assert (table["screened_near_arrest"].sum(), table["two_year_recid"].sum()) == (6172, 3251)
    assert not {"is_recid", "two_year_recid", "decile_score", "race"} & set(data.features)
    assert data.favourable_label == 0


def test_adult_keeps_every_positive_and_its_gaps():
    data = load_dataset("Adult")
    assert (len(data), data.y.sum()) == (39513, 7841 + 3846)
    gaps = data.features.isna().sum()
    assert set(gaps[gaps > 0].index) == {"workclass", "native_country"}


@pytest.mark.parametrize("stratify", ["zy", "y", False])
@pytest.mark.parametrize("n_samples", [None, 1001])
def test_trials_share_their_test_rows_and_redraw_the_rest(stratify, n_samples):
    data, rule = load_dataset("COMPAS"), SplitRule(42, stratify=stratify, n_samples=n_samples)
    first, second = (split_rows(data, rule, trial) for trial in (0, 1))
    assert [len(rows) for rows in first.values()] == (
        [601, 200, 200] if n_samples else [4328, 1443, 1443]
    )
    assert len(set(np.concatenate(list(first.values())))) == (n_samples or len(data))
    assert np.array_equal(first["test"], second["test"])
    assert not np.array_equal(first["val"], second["val"])
    assert not np.array_equal(first["test"], split_rows(data, replace(rule, seed=1), 0)["test"])


def test_strata_keep_their_proportions():
    data = load_dataset("Adult")
    strata = data.z * 2 + data.y
    for rows in split_rows(data, SplitRule(0), 0).values():
        expected = np.bincount(strata) * len(rows) / len(data)
        assert np.bincount(strata[rows]) == pytest.approx(expected, abs=2)


def test_cuts_are_placed_on_the_training_rows_alone():
    data = load_dataset("COMPAS")
    young = np.flatnonzero(data.features["age"] < 30)
    inputs = data.model_inputs(young)
    cut = np.quantile(data.features["age"].to_numpy()[young], 0.75)
    assert inputs["age<=q0.75"].equals((data.features["age"] <= cut).rename("age<=q0.75"))
    assert "age" not in inputs


def test_any_change_to_the_data_changes_its_checksum():
    data = load_dataset("COMPAS")
    older = data.features.assign(age=data.features["age"] + (data.features.index == 5))
    changes = [{}, {"y": 1 - data.y}, {"z": 1 - data.z}, {"features": older}, {"cuts": {}}]
    assert len({replace(data, **change).checksum for change in changes}) == len(changes)


def test_demonstrations_are_different_halves():
    halves = random_halves(101, 20, np.random.default_rng(0))
    assert set(halves.sum(axis=1)) == {50} and len(np.unique(halves, axis=0)) == 20


def test_the_build_script_refuses_a_file_that_is_not_the_publishers(tmp_path):
    (tmp_path / "compas-scores-two-years.csv").write_text("id\n1\n")
    script = Path(__file__).parents[2] / "scripts" / "build_datasets.py"
    command = [sys.executable, script, tmp_path, "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "SHA-256" in done.stderr
    assert not (tmp_path / "out").exists()
