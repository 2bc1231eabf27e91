"""A person's rows stay on one side of every split, so that remembering people earns nothing."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import frwo
from frwo import performative as pp

STILL = {"epsilon": 0, "response": "search", "rounds": 1}
STUDY = """STUDY: performative
common: {SCENARIO: table, PATH: visits.csv, LABEL: coin, POSITIVE: 1, GROUP: town, ID: patient,
  MODEL: 'sklearn.neighbors:KNeighborsClassifier', MODEL_PARAMS: {n_neighbors: 1},
  RESPONSE: search, EPSILON: 0, ROUNDS: 1}
grid: {N_DATASET_SAMPLES: [null, 1200]}
"""


@pytest.fixture(scope="module")
def visits():
    """Four nearly equal rows for each of 400 people, whose label is a coin's."""
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.normal(size=(400, 3)), columns=["a", "b", "c"]).assign(
        patient=[f"P{number}" for number in range(400)],
        town=rng.choice(["north", "south"], 400),
        coin=rng.integers(2, size=400),
    )
    rows = people.iloc[rng.permutation(1600) % 400].reset_index(drop=True)
    return rows.assign(a=rows["a"] + rng.normal(0, 0.001, 1600))


def play(visits, estimator=None, **options):
    estimator = estimator or KNeighborsClassifier(1)
    X, y, z = visits[["a", "b", "c"]], visits["coin"], visits["town"]
    return pp.simulate_strategic(X, y, sensitive_features=z, estimator=estimator, **STILL | options)


def test_a_nearest_neighbour_cannot_beat_a_coin(visits):
    assert play(visits).overall["accuracy"].min() > 0.95
    run = play(visits, row_ids=visits["patient"])
    assert run.overall["accuracy"].max() < 0.62
    assert set(visits["patient"][run.shifted_rows().index].value_counts()) == {4}


def test_ids_that_never_repeat_change_nothing(visits):
    named = play(visits, row_ids=[f"row {number}" for number in range(1600, 0, -1)])
    assert named.shifted_rows().equals(play(visits).shifted_rows())


def test_the_estimator_is_told_whose_each_row_is(visits):
    class Told(KNeighborsClassifier):
        def fit(self, X, y, row_ids):
            self.labels_by_person = pd.Series(y).groupby(row_ids)
            return super().fit(X, y)

    told = play(visits, Told(), row_ids=visits["patient"]).model.labels_by_person
    assert set(told.size()) == {4} and set(told.nunique()) == {1}


def test_a_mask_may_not_divide_a_person(visits):
    with pytest.raises(frwo.InputError, match="not every row with its id"):
        play(visits, row_ids=visits["patient"], test=visits.index < 400)
    whole = visits["patient"].str.endswith("7")
    assert len(play(visits, row_ids=visits["patient"], test=whole).shifted_rows()) == 160


def test_ids_that_would_be_lost_or_misread_are_refused(visits):
    with pytest.raises(frwo.InputError, match="argument of its own"):
        play(visits, fit_params={"row_ids": visits["patient"]})
    with pytest.raises(frwo.InputError, match=r"row_ids.*missing"):
        play(visits, row_ids=visits["patient"].where(visits.index > 0))


def test_the_study_follows_the_tables_id(lab, visits):
    lab.write("visits.csv", visits.to_csv(index=False))
    lab.write("configs/studies/visits.yaml", STUDY)
    lab.ok("--config", "visits")
    runs = lab.results("visits")
    assert len(runs) == 2 and runs["static_accuracy"].max() < 0.62
    for rows in runs["shifted_index"]:
        assert set(visits["patient"][rows].value_counts()) == {4}
    fewest_people = min(counts.min() for counts in runs["group_rows"]) / 4
    limits = " ".join(frwo.build_report("visits", root=lab.root).findings.limits)
    assert f"standard error of up to {0.5 / fewest_people**0.5:.3f}" in limits
