"""An audit's figures, against published ones, other libraries, plain formulas and simulations."""

import numpy as np
import pandas as pd
import pytest
from fairlearn import metrics
from pytest import approx
from scipy import stats
from sklearn.metrics import precision_score, roc_auc_score

import frwo
from frwo.audit.disparity.groupings import Grouping
from frwo.audit.disparity.impact import Comparer
from frwo.audit.disparity.sample import Sample, Shares
from frwo.audit.disparity.scores import Scores
from frwo.audit.disparity.statistics import equal_rates_p, mantel_haenszel

COMPAS = frwo.read_packaged("compas")
RISK = {"decisions": "decile_score", "decision_positive": ">=5"}
RECID = {"label": "two_year_recid", "positive": 1}
HIRED = {"decisions": "hired", "decision_positive": "yes"}
COUNTED = HIRED | {"weight": "n", "weight_type": "counts"}
# Men admitted and refused, then women, in the six largest departments (Bickel et al., 1975).
BERKELEY = {
    "A": (512, 313, 89, 19),
    "B": (353, 207, 17, 8),
    "C": (120, 205, 202, 391),
    "D": (138, 279, 131, 244),
    "E": (53, 138, 94, 299),
    "F": (22, 351, 24, 317),
}


def counts(*cells, columns=("g",)):
    """A table of counts, from each cell's values followed by how many were hired and not."""
    rows = [
        (*c[:-2], word, n) for c in cells for word, n in zip(("yes", "no"), c[-2:], strict=True)
    ]
    return pd.DataFrame(rows, columns=[*columns, "hired", "n"])


def berkeley():
    men = [(name, "men", *n[:2]) for name, n in BERKELEY.items()]
    women = [(name, "women", *n[2:]) for name, n in BERKELEY.items()]
    return counts(*men, *women, columns=("department", "sex"))


def groups(table, group="g", **options):
    return frwo.audit_table(table, group=group, **options).groups.droplevel("by")


@pytest.mark.parametrize("favourable", [None, 0])
def test_propublicas_error_rates(favourable):
    found = groups(COMPAS, "race", **RISK, **RECID, favourable=favourable)
    rates = (100 * found.loc[["African-American", "Caucasian"], ["fpr", "fnr"]]).round(2)
    assert rates.to_numpy().tolist() == [[44.85, 27.99], [23.45, 47.72]]


def test_the_berkeley_reversal():
    audit = frwo.audit_table(berkeley(), group="sex", by="department", weight="n", **HIRED)
    women = audit.groups.loc[("sex", "women")]
    assert (audit.figures["rows"], women["rows"], women["selected"]) == (4526, 1835, 557)
    assert women["impact_ratio"] == approx((557 / 1835) / (1198 / 2691))
    assert women["shortfall"] == approx(1835 * 1198 / 2691 - 557)
    men = audit.tables["pooled"].set_index("group").loc["men"]
    # R's mantelhaen.test(UCBAdmissions, correct=FALSE).
    assert (men["odds_ratio"], men["p_value"]) == approx((0.9047, 0.2169), abs=5e-5)
    assert men["impact_ratio_low"] < men["impact_ratio"] < 1 < men["impact_ratio_high"]
    assert "but it is met once department is allowed for" in audit.finding
    assert "The order reverses" in str(audit) and "“men” in A (0.75)" in str(audit)


def test_a_disparity_that_only_the_strata_show():
    cells = [("easy", "a", 90, 10), ("easy", "b", 540, 360), ("hard", "a", 450, 450)]
    table = counts(*cells, ("hard", "b", 30, 70), columns=("job", "g"))
    audit = frwo.audit_table(table, group="g", by="job", fail_under=0.8, **COUNTED)
    assert audit.groups["impact_ratio"].min() > 0.9
    assert audit.failures == [
        "The pooled impact ratio of “b” is 0.64, under 0.8.",
        "The impact ratio of “b” in easy is 0.67, under 0.8.",
        "The impact ratio of “b” in hard is 0.60, under 0.8.",
    ]


def test_strata_that_lack_a_group_or_a_selection_add_nothing():
    cells = [("x", "a", 30, 20), ("x", "b", 20, 30), ("y", "a", 10, 40), ("y", "b", 5, 45)]
    empty = [("only a", "a", 500, 0), ("nobody", "a", 0, 0), ("only c", "c", 20, 20)]
    empty += [("closed", "a", 0, 15), ("closed", "b", 0, 15), (None, "b", 7, 7)]
    plain, padded = (
        frwo.audit_table(counts(*c, columns=("job", "g")), group="g", by="job", **COUNTED)
        for c in (cells, cells + empty)
    )
    before, after = (audit.tables["pooled"].set_index("group") for audit in (plain, padded))
    same = ["impact_ratio", "odds_ratio", "p_value"]
    assert after.loc["b", same].tolist() == approx(before.loc["b", same].tolist())
    assert after.loc["b", "impact_ratio"] == approx(25 / 40)
    assert after.loc["c", "strata"] == 0 and np.isnan(after.loc["c", "impact_ratio"])
    assert padded.figures["strata"]["unknown"] == 14 and "too few strata shared" in padded.page


@pytest.mark.parametrize("weighted", [False, True])
def test_rates_equal_those_of_metric_frame(weighted):
    table = COMPAS.assign(w=np.random.default_rng(0).lognormal(size=len(COMPAS)) if weighted else 1)
    options = RISK | RECID | {"score": "decile_score", "weight": "w"}
    audit = frwo.audit_table(table, group=["age_cat", "sex"], **options)
    rates = {
        "selection_rate": metrics.selection_rate,
        "fpr": metrics.false_positive_rate,
        "fnr": metrics.false_negative_rate,
        "ppv": precision_score,
    }
    y, decided = table["two_year_recid"], (table["decile_score"] >= 5).astype(int)
    for by in (["sex"], ["age_cat", "sex"]):
        frame = metrics.MetricFrame(
            metrics=rates,
            y_true=y,
            y_pred=decided,
            sensitive_features=table[by],
            sample_params={name: {"sample_weight": table["w"]} for name in rates},
        )
        ours = audit.groups.loc[", ".join(by)]
        np.testing.assert_allclose(ours[list(rates)], frame.by_group)
        assert ours["impact_ratio"].min() == approx(frame.ratio()["selection_rate"])
        areas = [
            roc_auc_score(g["two_year_recid"], g["decile_score"], sample_weight=g["w"])
            for _, g in table.groupby(by)
        ]
        assert ours["auc"].tolist() == approx(areas)


def test_the_whole_file_shows_the_students_gap(outside_data):
    path = outside_data("student_humans/students_with_predictions.csv")
    found = groups(path, "sex", decisions="PredictedGrade", decision_positive=">=10")
    assert np.ptp(found["selection_rate"]) == approx(0.150, abs=5e-4)
    assert 1e-8 < found["p_corrected"].max() < 1e-7


def test_intervals_and_tests_equal_scipys():
    found = groups(counts(("a", 40, 20), ("b", 9, 21), ("c", 0, 25)), **COUNTED)
    for name, hired, refused in (("b", 9, 21), ("c", 0, 25)):
        ends = stats.binomtest(hired, hired + refused).proportion_ci(method="wilson")
        assert found.loc[name, ["selection_rate_low", "selection_rate_high"]].tolist() == approx(
            ends
        )
        exact = stats.fisher_exact([[hired, refused], [40, 20]]).pvalue
        # Any of three pairs might have been the one with the reference in it.
        assert found.loc[name, ["p_value", "p_corrected"]].tolist() == approx([exact, 3 * exact])
    assert found.loc["c", "impact_ratio_low"] == 0 < found.loc["c", "impact_ratio_high"] < 0.3


@pytest.mark.parametrize("most", [12, 300, 20_000, 3_000_000])
def test_p_values_equal_scipys_at_every_size(most):
    rng = np.random.default_rng(0)
    for number in range(60):
        # Groups of one size make tables that are exactly as likely as each other.
        sizes = rng.integers(1, most, 2) if number % 2 else np.repeat(rng.integers(1, most), 2)
        true = np.clip(rng.random() + rng.normal(0, 3 / most**0.5, 2), 0, 1)
        hits = rng.binomial(sizes, true)
        table, rates = np.column_stack([hits, sizes - hits]), hits / sizes
        exact = stats.fisher_exact(table).pvalue
        assert equal_rates_p(rates, sizes, True) == approx(exact, rel=1e-6, abs=1e-290)
        if table.sum(axis=0).all():
            rough = stats.chi2_contingency(table).pvalue
            assert equal_rates_p(rates, sizes, False) == approx(rough, rel=1e-6, abs=1e-290)


def test_a_large_samples_ratio_has_the_textbook_interval():
    found = groups(counts(("a", 6000, 4000), ("b", 2000, 3000)), **COUNTED).loc["b"]
    ends = stats.contingency.relative_risk(2000, 5000, 6000, 10000).confidence_interval()
    assert found[["impact_ratio_low", "impact_ratio_high"]].tolist() == approx(ends, abs=3e-4)


def test_counts_give_what_their_rows_would():
    columns = ["race", "sex", "decile_score", "two_year_recid"]
    options = RISK | RECID | {"group": "race", "by": "sex", "score": "decile_score"}
    rows = frwo.audit_table(COMPAS, **options).tables
    tallied = COMPAS.groupby(columns).size().rename("n").reset_index()
    of_counts = frwo.audit_table(tallied, weight="n", **options).tables
    assert rows.keys() == of_counts.keys() and len(rows) == 7
    for name, table in rows.items():
        pd.testing.assert_frame_equal(table, of_counts[name])


def test_a_surveys_weights_add_no_evidence():
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"g": ["a", "b"] * 100, "hired": rng.choice(["yes", "no"], 200)})
    table["w"] = rng.integers(50, 400, 200)
    with pytest.warns(frwo.FrwoWarning, match="read as a survey's weights"):
        whole = groups(table, weight="w", **HIRED)
    scaled = groups(table.assign(w=table["w"] / 777), weight="w", **HIRED)
    same = ["rows", "selection_rate_low", "impact_ratio_low", "p_value"]
    np.testing.assert_allclose(whole[same], scaled[same])
    assert whole["rows"].tolist() == [100, 100] and whole["p_value"].max() > 0.05


def test_a_persons_repeated_rows_add_no_evidence():
    once = COMPAS.head(300).rename_axis("person").reset_index()
    plain = groups(once, "sex", id="person", **RISK)
    repeated = groups(pd.concat([once] * 5), "sex", id="person", **RISK)
    ends = ["selection_rate_low", "impact_ratio_low", "impact_ratio_high"]
    np.testing.assert_allclose(repeated[ends], plain[ends])
    assert groups(pd.concat([once.head(9)] * 5), "sex", id="person", **RISK)["is_shown"].sum() == 0


def covers(interval, truth):
    return interval.low <= truth <= interval.high


@pytest.mark.parametrize(
    ("rates", "sizes"),
    [([0.5, 0.35], [60, 40]), ([0.1, 0.03], [300, 100]), ([0.4] * 7 + [0.3], [40] * 8)],
    ids=["two", "rare", "a lucky reference"],
)
def test_intervals_cover_the_truth(rates, sizes):
    rng, n, found = np.random.default_rng(0), np.array(sizes, float), []
    labels = [((str(g),), str(g)) for g in range(len(n))]
    for _ in range(400):
        shares = Shares(n, n, n, rng.binomial(sizes, rates).astype(float), n, np.zeros(len(n), int))
        found.append(Comparer(0.02, False, 1).compare(labels, shares, n > 0, n.sum()))
    for group in (0, -1):
        rate, ratio = rates[group], rates[group] / max(rates)
        assert 0.92 < np.mean([covers(f[group].selection_rate, rate) for f in found]) < 0.99
        assert np.mean([covers(f[group].impact_ratio, ratio) for f in found]) > 0.93


def test_equal_groups_are_seldom_called_different_although_the_luckiest_is_the_reference():
    rng, n = np.random.default_rng(0), np.full(8, 80.0)
    labels, corrected, plain = [((str(g),), str(g)) for g in range(8)], [], []
    for _ in range(150):
        shares = Shares(n, n, n, rng.binomial(80, 0.4, 8).astype(float), n, np.zeros(8, int))
        found = Comparer(0.02, True, 1).compare(labels, shares, n > 0, n.sum())
        corrected.append(any(group.is_significant for group in found))
        plain.append(any(group.p_value < 0.05 for group in found))
    assert np.mean(corrected) <= 0.05 and np.mean(plain) > 0.25


def test_intervals_cover_with_weights_that_go_with_the_decision():
    rng, covered = np.random.default_rng(0), []
    for _ in range(400):
        is_heavy = rng.random(300) < 0.2
        hit = (rng.random(300) < np.where(is_heavy, 0.5, 0.1)).astype(int)
        shares = Sample(np.where(is_heavy, 8.0, 1.0), True).shares(np.zeros(300, int), 1, hit)
        covered.append(covers(shares.intervals[0], (1.6 * 0.5 + 0.8 * 0.1) / 2.4))
    assert 0.92 < np.mean(covered) < 0.98


def test_the_intervals_of_the_pooled_ratio_and_of_auc_cover():
    rng, pooled, areas = np.random.default_rng(0), [], []
    sizes, rates = np.array([[80, 10, 30], [15, 90, 30]]), np.outer([0.7, 1], [0.8, 0.3, 0.5])
    y, everyone = np.arange(120) % 3 // 2, Grouping.of([], 120)
    for _ in range(400):
        pooled.append(covers(mantel_haenszel(rng.binomial(sizes, rates) / sizes, sizes).ratio, 0.7))
        (area,) = Scores("s", rng.normal(y), True, Sample(np.ones(120))).auc(everyone, y)
        areas.append(covers(area, stats.norm.cdf(0.5**0.5)))
    assert 0.92 < np.mean(pooled) < 0.98 and 0.92 < np.mean(areas) < 0.98


def test_a_small_group_is_listed_but_is_not_the_reference():
    table = counts(("a", 500, 500), ("b", 400, 600), ("small", 27, 3), ("tiny", 9, 0))
    found = groups(table, **COUNTED)
    assert found["impact_ratio"].tolist() == approx([1, 0.8, 1.8, np.nan], nan_ok=True)
    assert not found.loc["b", "under_four_fifths"] and found.loc["tiny", "rows"] == 9
    assert found.loc["tiny", ["selected", "selection_rate", "shortfall"]].isna().all()
    assert groups(table, min_share=0, **COUNTED)["is_reference"].idxmax() == "small"
    assert groups(table, min_share=0, min_people=9, **COUNTED)["is_reference"].idxmax() == "tiny"


def test_where_every_group_is_small_any_may_be_the_reference():
    table = counts(*((f"g{n}", 20 + n, 80 - n) for n in range(60)))
    audit = frwo.audit_table(table, group="g", **COUNTED)
    assert audit.groups["impact_ratio"].min() == approx(
        20 / 79
    ) and "a smaller group is used" in str(audit)


def test_a_ratio_just_under_four_fifths_is_not_printed_as_four_fifths():
    audit = frwo.audit_table(counts(("a", 5000, 5000), ("b", 3999, 6001)), group="g", **COUNTED)
    assert "is not met" in audit.finding and "ratio of 0.7998." in audit.finding


def test_the_favourable_decision_is_the_one_that_is_counted():
    by_outcome = groups(COMPAS, "race", **RISK, **RECID, favourable=0)
    by_decision = groups(COMPAS, "race", **RISK, favourable="<5")
    low = (COMPAS["decile_score"] < 5).groupby(COMPAS["race"]).mean()
    for found in (by_outcome, by_decision):
        assert found["impact_ratio"].tolist() == approx((low / low["Other"]).tolist())
    assert 'add favourable="<5"' in str(frwo.audit_table(COMPAS, group="race", **RISK))


def test_unknown_rows_are_counted_and_change_no_other_figure():
    table = COMPAS.head(900).astype({"decile_score": float})
    table.loc[:29, "race"], table.loc[20:39, "sex"], table.loc[100:106, "decile_score"] = [
        np.nan
    ] * 3
    audit = frwo.audit_table(table, group=["race", "sex"], **RISK)
    figures, known = audit.figures, table.dropna(subset=["sex", "decile_score"])
    assert (figures["rows"], figures["unknown_decisions"]) == (900, 7)
    assert figures["unknown"] == {"race": 30, "sex": 20}
    assert figures["unknown_selection_rate"]["race"] == approx(
        (table.decile_score[:30] >= 5).mean()
    )
    by_sex, same = audit.groups.loc["sex"], ["rows", "selection_rate", "impact_ratio_low"]
    np.testing.assert_allclose(by_sex[same], groups(known, "sex", **RISK)[same])
    assert by_sex["unknown_decisions"].sum() == 7
    assert audit.groups.loc["race, sex", "rows"].sum() == 900 - 40 - 7
    assert "race in 30 rows, sex in 20 rows and decile_score in 7 rows" in audit.page


def test_the_scoring_rate_is_strictly_above_the_whole_samples_median():
    table = COMPAS.assign(sex=COMPAS["sex"].where(COMPAS["decile_score"] != 1))
    audit, score = frwo.audit_table(table, group="sex", score="decile_score"), table["decile_score"]
    figures = audit.figures["score"]
    assert (figures["median"], figures["ties"]) == (score.median(), (score == score.median()).sum())
    for name, passed in (("scoring", score > 4), ("scoring_with_ties", score >= 4)):
        rates = passed.groupby(table["sex"]).mean()
        assert audit.tables[name]["impact_ratio"].tolist() == approx((rates / rates.max()).tolist())
    assert audit.groups["impact_ratio"].tolist() == audit.tables["scoring"]["impact_ratio"].tolist()


def test_an_even_samples_median_lies_between_two_scores():
    table = pd.DataFrame({"g": ["a", "b"] * 20, "s": range(40)})
    assert frwo.audit_table(table, group="g", score="s").figures["score"]["median"] == 19.5


@pytest.mark.parametrize(
    "options", [{"better_score": "low"}, RECID | {"favourable": 0}, RISK | {"favourable": "<5"}]
)
def test_a_risk_score_is_better_when_it_is_low(options):
    tables = frwo.audit_table(COMPAS, group="sex", score="decile_score", **options).tables
    score, sex = COMPAS["decile_score"], COMPAS["sex"]
    assert tables["scoring"]["selection_rate"].tolist() == approx(
        list((score < 4).groupby(sex).mean())
    )
    assert tables["cut_offs"]["cut_off"].tolist() == list(range(1, 10))
    for _, cut_off, lowest in tables["cut_offs"].itertuples(index=False):
        rates = (score <= cut_off).groupby(sex).mean()
        assert lowest == approx(rates.min() / rates.max())


def test_calibration_is_the_outcome_rate_at_each_score():
    audit = frwo.audit_table(COMPAS, group="race", score="decile_score", **RECID)
    found = audit.tables["calibration"].set_index(["group", "lowest"])["outcome_rate"].dropna()
    cells = COMPAS.groupby(["race", "decile_score"])["two_year_recid"]
    np.testing.assert_allclose(found, cells.mean()[found.index])
    assert cells.size()[found.index].min() >= 10 and len(found["Caucasian"]) == 10
    withheld = cells.size().drop(found.index).groupby("race").sum()
    assert withheld.min() >= 10


def test_unseen_outcomes_give_bounds_that_hold_the_truth():
    truth = groups(COMPAS, "sex", **RISK, **RECID)
    found = groups(COMPAS, "sex", **RISK, **RECID, unseen_if=">=5")
    assert found[["fpr", "fnr"]].isna().all(axis=None)
    for rate in ("fpr", "fnr", "error_rate"):
        assert (
            (found[f"{rate}_least"] < truth[rate]) & (truth[rate] < found[f"{rate}_most"])
        ).all()
    assert found["npv"].tolist() == truth["npv"].tolist()
    women = COMPAS.query("sex == 'Female'")
    held, true_negatives = (
        women.decile_score >= 5,
        (women.decile_score < 5) & (women.two_year_recid == 0),
    )
    assert found.loc["Female", "fpr_most"] == approx(held.sum() / (held | true_negatives).sum())


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (counts(("a", 20, 20)), COUNTED),
        (counts(("a", 20, 20), ("b", 2, 3)), COUNTED),
        (counts(("a", 0, 20), ("b", 0, 30), ("c", 1, 0)), COUNTED),
        (pd.DataFrame({"g": ["a", "b"] * 20, "s": [1] * 5 + [9] * 35}), {"score": "s"}),
    ],
    ids=["one group", "one large group", "nobody selected", "the median is the top score"],
)
def test_no_comparison_is_never_a_pass(table, options):
    audit = frwo.audit_table(table, group="g", fail_under=0.8, **options)
    assert audit.groups["impact_ratio"].isna().all()
    assert audit.failures == [audit.finding] and "No groups can be compared" in audit.page


def test_a_batch_in_which_everyone_was_selected_passes():
    table = pd.DataFrame({"g": ["a", "b"] * 20, "hired": "yes"})
    audit = frwo.audit_table(table, group="g", fail_under=0.8, **HIRED)
    assert audit.groups["impact_ratio"].tolist() == [1, 1] and not audit.failures


def test_counts_that_were_not_named_get_a_hint():
    audit = frwo.audit_table(counts(("a", 20, 20), ("b", 9, 30)), group="g", **HIRED)
    assert "stands for several people, name the column of counts with weight" in str(audit)


@pytest.mark.parametrize("seed", range(12))
def test_ragged_tables_give_a_whole_audit(seed, recwarn):
    rng = np.random.default_rng(seed)
    n = rng.choice([14, 40, 150])
    table = pd.DataFrame({name: rng.geometric(0.6, n) for name in ("g", "h", "job", "s")})
    table = table.assign(d=rng.integers(2, size=n), y=rng.integers(2, size=n))
    table = table.mask(rng.random(table.shape) < 0.15)
    table["w"] = rng.integers(3, size=n) * (0.7 if seed % 2 else 1)
    table["person"] = rng.integers(n, size=n)
    options = {"decisions": "d", "decision_positive": 1} if seed % 3 else {}
    options |= {"id": "person"} if seed % 4 == 1 else {}
    options |= {"min_people": int(rng.choice([1, 10])), "for_publication": bool(rng.integers(2))}
    audit = frwo.audit_table(
        table, group=["g", "h"], by="job", score="s", label="y", positive=1, weight="w", **options
    )
    for found in audit.tables.values():
        for name in {"selection_rate", "impact_ratio", "fpr", "auc"} & set(found):
            assert not (found[name] < found[f"{name}_low"] - 1e-9).any()
            assert not (found[name] > found[f"{name}_high"] + 1e-9).any()
    assert not [w for w in recwarn if issubclass(w.category, RuntimeWarning)]
    assert "nan" not in str(audit).replace("“", " ").split()
    if seed % 4 == 0:
        assert ">nan" not in audit.page
