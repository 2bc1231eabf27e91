import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from frwo import InputError
from frwo.data.builtin import load_dataset, read_packaged
from frwo.data.splits import SplitRule, random_halves, split_rows

# The number of features and the favourable share, then each group's name, rows and share.
FIGURES = {
    "GermanCredit": (20, 0.700, ("25 or under", 190, 0.579), ("over 25", 810, 0.728)),
    "TaiwanCredit": (22, 0.779, ("male", 11888, 0.758), ("female", 18112, 0.792)),
    "BankMarketing": (14, 0.117, ("married", 27214, 0.101), ("single", 12790, 0.149)),
    "CommunitiesCrime": (
        *(96, 0.672),
        *(("higher Black share", 970, 0.466), ("lower Black share", 1023, 0.868)),
    ),
    "PortugueseStudents": (29, 0.846, ("male", 266, 0.812), ("female", 383, 0.869)),
    "SUPPORT2": (25, 0.661, ("not White", 659, 0.659), ("White", 2622, 0.662)),
}
# Columns that give the outcome away, or are known only after the decision.
LEAKS = {
    "GermanCredit": "risk good_risk",
    "TaiwanCredit": "ID defaulted default-payment-next-month",
    "BankMarketing": "duration y subscribed",
    "CommunitiesCrime": "ViolentCrimesPerPop high_crime communityname fold racepctblack",
    "PortugueseStudents": "G1 G2 class passed",
    "SUPPORT2": "sno death d.time hospdead slos charges totcst totmcst avtisst dnr dnrday sfdm2 "
    "prg2m prg6m surv2m surv6m sps adlp adls alive_at_2_months",
}


@pytest.mark.parametrize("name", FIGURES)
def test_a_packaged_dataset_has_its_known_rows_and_rates_and_no_leak(name):
    data, (n_features, base_rate, *groups) = load_dataset(name), FIGURES[name]
    favoured = data.y == data.favourable_label
    found = [
        (group, (data.z == z).sum(), round(favoured[data.z == z].mean(), 3))
        for z, group in enumerate(data.group_names)
    ]
    assert found == groups and len(data) == sum(rows for _, rows, _ in groups)
    assert round(favoured.mean(), 3) == base_rate
    assert data.name == name and data.features.shape == (len(data), n_features)
    assert not set(LEAKS[name].split()) & set(data.features)
    assert (data.logged_decisions is not None) == (name == "SUPPORT2")


def test_support2s_doctors_have_their_known_errors_and_selection_rates():
    data = load_dataset("SUPPORT2")
    groups = [data.z == 0, data.z == 1]
    errors, selected = data.logged_decisions != data.y, data.logged_decisions == 1
    assert [round(errors[rows].mean(), 3) for rows in groups] == [0.231, 0.227]
    assert [round(selected[rows].mean(), 3) for rows in groups] == [0.713, 0.761]


@pytest.mark.parametrize("name", FIGURES)
def test_every_cut_feature_still_tells_rows_apart(name):
    data = load_dataset(name)
    inputs = data.model_inputs(np.arange(len(data)))
    assert data.cuts
    for column, quantiles in data.cuts.items():
        assert any(0.05 < inputs[f"{column}<=q{q}"].mean() < 0.95 for q in quantiles), column


def test_the_published_datasets_keep_the_checksums_that_stored_results_have():
    assert load_dataset("COMPAS").checksum.startswith("ffeefffec802530c8e3f")
    assert load_dataset("Adult").checksum.startswith("8f3710834cb2ddd5e613")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["COMPAS", "Adult", *FIGURES])
def test_raw_features_are_uncut_and_describe_the_same_people(name):
    published, raw = load_dataset(name), load_dataset(name, features="raw")
    assert_frame_equal(raw.model_inputs(np.arange(10)), raw.features)
    assert_frame_equal(raw.features[published.features.columns], published.features)
    added = ["occupation", "hours_per_week"] if name == "Adult" else []
    assert list(raw.features) == [*published.features, *added]
    assert raw != published == replace(raw, features=published.features, cuts=published.cuts)


def test_adults_work_belongs_to_the_right_rows():
    features = load_dataset("Adult", features="raw").features
    assert features["occupation"][features["workclass"].isna()].isna().all()
    in_forces = features[features["occupation"] == "Armed-Forces"]
    assert set(in_forces["workclass"]) == {"Federal-gov"}


def test_an_unknown_form_of_features_is_refused():
    with pytest.raises(InputError, match="or \"raw\", not 'Raw'"):
        load_dataset("COMPAS", features="Raw")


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


@pytest.mark.parametrize("in_wheel", [False, True])
def test_the_build_script_refuses_a_file_that_is_not_the_publishers(tmp_path, in_wheel):
    if in_wheel:
        with zipfile.ZipFile(tmp_path / "some.whl", "w") as wheel:
            wheel.writestr("data/compas-scores-two-years.csv", "id\n1\n")
    else:
        (tmp_path / "compas-scores-two-years.csv").write_text("id\n1\n")
    script = Path(__file__).parents[2] / "scripts" / "build_datasets.py"
    command = [sys.executable, script, tmp_path, "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1 and "SHA-256" in done.stderr
    assert not (tmp_path / "out").exists()
