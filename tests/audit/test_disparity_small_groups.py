"""An audit is exact, and a copy for publication gives away no group of fewer than ten people."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import linalg

import frwo
from tests.audit.test_disparity_figures import COMPAS, COUNTED, HIRED, RECID, RISK, counts

for_publication = partial(frwo.audit_table, for_publication=True)


def applicants(seed, n_rows):
    rng = np.random.default_rng(seed)
    shares = {"race": [0.55, 0.3, 0.1, 0.04, 0.01], "sex": [0.55, 0.44, 0.01], "job": [0.7, 0.3]}
    table = pd.DataFrame({name: rng.choice(len(p), n_rows, p=p) for name, p in shares.items()})
    table = table.astype(str).mask(rng.random(table.shape) < 0.01 * (seed % 2))
    return table.assign(hired=rng.choice(["yes", "no"], n_rows))


def listed_groups(table, figures):
    """Give each group of the figures, in strata too, with a mask of its rows."""
    for group in [*figures["groups"], *(figures["strata"] or {}).get("within", [])]:
        values = dict(zip(group["by"], group["group"], strict=True))
        values |= {"job": group["stratum"][0]} if "stratum" in group else {}
        yield group, (table[list(values)] == list(values.values())).all(axis=1).to_numpy()


def exact_sums(table, figures):
    exact = [rows for group, rows in listed_groups(table, figures) if group["selected"] is not None]
    lacking = [table[name].isna() for name, r in figures["unknown_selection_rate"].items() if r]
    return np.array([*exact, *lacking], float)


@pytest.mark.parametrize("by", [(), "job"])
@pytest.mark.parametrize("seed", range(4))
def test_an_audit_is_exact_and_says_when_subtraction_reveals_a_small_group(seed, by):
    table = applicants(seed, 150 * (seed + 1))
    audit = frwo.audit_table(table, group=["race", "sex"], by=by, **HIRED)
    for group, rows in listed_groups(table, audit.figures):
        expected = (table["hired"][rows] == "yes").mean() if rows.sum() >= 10 else None
        assert group["selection_rate"] == approx(expected)
    known = linalg.orth(exact_sums(table, audit.figures).T)
    small = [rows * 1.0 for _, rows in listed_groups(table, audit.figures) if 0 < rows.sum() < 10]
    assert any(np.allclose(known @ (known.T @ rows), rows) for rows in small)
    assert "Do not publish" in audit.page and "Do not publish" in str(audit)


def test_nothing_is_said_of_subtraction_where_it_finds_nobody():
    assert "Do not publish" not in frwo.audit_table(COMPAS, group="race", **RISK).page
    assert "Do not publish" not in for_publication(COMPAS, group=["race", "sex"], **RISK).page


@pytest.mark.slow
@pytest.mark.parametrize("by", [(), "job"])
@pytest.mark.parametrize("seed", range(8))
def test_no_sum_or_difference_of_the_figures_is_a_small_group(seed, by):
    table = applicants(seed, 150 * (seed + 1))
    figures = for_publication(table, group=["race", "sex"], by=by, **HIRED).figures
    known = linalg.orth(exact_sums(table, figures).T)
    small = [rows * 1.0 for _, rows in listed_groups(table, figures) if 0 < rows.sum() < 10]
    assert small and not any(np.allclose(known @ (known.T @ rows), rows) for rows in small)
    for group, rows in listed_groups(table, figures):
        hired = (table["hired"][rows] == "yes").sum()
        if rows.sum() < 10:
            assert group["selection_rate"] is None
        else:
            assert abs(group["selection_rate"] * rows.sum() - hired) <= group["blended_with"] + 1e-9


@pytest.mark.parametrize("unseen_if", [None, "no"])
def test_a_small_groups_decisions_can_change_and_leave_every_figure_as_it_was(unseen_if):
    cells = [("a", "f", 60, 50), ("a", "m", 70, 30), ("b", "f", 20, 30), ("b", "m", 15, 10)]
    table = counts(*cells, ("c", "f", 2, 0), ("c", "m", 14, 16), columns=("race", "sex"))
    table = table.loc[table.index.repeat(table["n"])].reset_index(drop=True)
    table["stayed"] = table.index % 3 > 0
    options = {
        "label": "stayed",
        "positive": True,
        "unseen_if": unseen_if,
        "group": ["race", "sex"],
    }

    def figures():
        return for_publication(table, **HIRED, **options).figures

    def redecide(race, sex, hired):
        """Change one person's decision. Four such changes keep each race's and sex's counts."""
        rows = table.query("race == @race and sex == @sex and hired != @hired and stayed")
        table.loc[rows.index[0], "hired"] = hired

    before = figures()
    blended = [group["name"] for group in before["groups"] if group["blended_with"]]
    assert blended == ["b, f", "b, m", "c, m"]
    for change in [("c", "f", "no"), ("c", "m", "yes"), ("b", "f", "yes"), ("b", "m", "no")]:
        redecide(*change)
    assert figures() == before


def test_a_blended_group_still_shows_its_disparity():
    cells = [("white", "f", 300, 200), ("white", "m", 330, 220), ("black", "m", 240, 160)]
    table = counts(*cells, ("black", "f", 90, 210), ("black", "x", 1, 0), columns=("race", "sex"))
    audit = for_publication(table, group=["race", "sex"], fail_under=0.8, **COUNTED)
    black = audit.groups.loc[("race", "black")]
    assert black["blended_with"] == 1 and np.isnan(black["selected"])
    assert black["selection_rate"] == approx(330 / 700) and black["under_four_fifths"]
    assert "“black” is 0.79" in audit.failures[0] and "“black” are approximate" in str(audit)


def test_single_attributes_stay_exact_where_intersections_can_be_blended():
    found = for_publication(COMPAS, group=["race", "sex"], **RISK).groups
    assert not found.loc[["race", "sex"], "blended_with"].any()
    assert not found.query("is_reference")["blended_with"].any()
    men = found.loc[("race, sex", "Asian, Male")]
    assert men["selection_rate"] == approx(found.loc[("race", "Asian"), "selection_rate"])
    everything = for_publication(COMPAS, group=["race", "sex"], min_people=1, **RISK).groups
    assert everything["is_shown"].all() and not everything["blended_with"].any()


def test_a_blended_group_has_no_auc():
    """Its denominator would tell how many of the group had each outcome."""
    options = RISK | RECID | {"group": ["race", "sex"], "score": "decile_score"}
    found = for_publication(COMPAS, **options).groups.query("is_shown")
    assert found["auc"].isna().tolist() == (found["blended_with"] > 0).tolist()
    assert found["auc"].isna().any()


def test_a_median_gives_no_small_group_away():
    """Half of everyone is above the median, so the small group would be what is left over."""
    table = pd.DataFrame({"g": ["a"] * 30 + ["b"] * 27 + ["x"] * 3, "s": np.arange(60) * 7 % 60})
    found = for_publication(table, group="g", score="s").groups
    assert sorted(found.query("is_shown")["blended_with"]) == [0, 3]


def test_a_pool_leaves_out_a_lone_small_cell_and_takes_in_many():
    large = [("x", "a", 30, 20), ("x", "b", 20, 30), ("y", "a", 10, 40), ("y", "b", 15, 45)]

    def pooled(small):
        table = counts(*large, *small, columns=("job", "g"))
        found = frwo.audit_table(table, group="g", by="job", **COUNTED).tables["pooled"]
        return found.set_index("group").loc["b"]

    assert pooled([("z", "a", 10, 10), ("z", "b", 0, 2)])["strata"] == 2
    pairs = [(job, *cell) for job in "abcdef" for cell in [("a", 2, 1), ("b", 1, 2)]]
    assert pooled(pairs)["strata"] == 8
