"""Ranks, aims and the answer over several datasets and test sets."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import frwo
from benchmarks import coverage
from frwo.studies.imitation.aims import find_aims
from frwo.studies.imitation.conditions import HEADLINE, NEARLY_CONSTANT, find_conditions
from frwo.studies.imitation.inference import make_inference
from frwo.studies.imitation.report import rank_tables
from frwo.studies.imitation.sharing import SHAREABLE
from frwo.studies.imitation.standings import standings_by_point
from frwo.studies.imitation.summary import summarise
from frwo.techniques import TECHNIQUES
from tests.lab import FRWO, Lab, sets
from tests.report.made_up import SEARCH, made_up_run

DP, ODDS, RIVAL = "Forest Post Proc DP", "Forest Post Proc EqOdds", "Post Proc DP"
SEARCHED, EQUAL = "FRWO (score states)", "FRWO (score states, equal weights)"
WINNING = {SEARCHED: 0.5, EQUAL: 0.8, DP: 1.2, ODDS: 1.8, RIVAL: 2.7}
NOBODY = np.array([[[300, 0], [100, 0]]] * 2)


def benchmark(levels, noise=0.1, n_datasets=8, seed=0):
    """Each dataset has its own scale, and two experts. The first four are for development."""
    rng, runs = np.random.default_rng(seed), []
    for dataset, expert, split in np.ndindex(n_datasets, 2, 5):
        place = {"DATASET": f"D{dataset}", "EXPERT_ALGO": f"E{expert}", "TEST_SPLIT": split}
        place["DATASET_ROLE"] = "development" if dataset < 4 else "held out"
        for name, level in levels.items():
            score = level * (1 + dataset) * np.exp(noise * rng.normal())
            algorithm, more = name, {"row": name}
            if name in (SEARCHED, EQUAL):
                algorithm, more = FRWO, more | (SEARCH if name == SEARCHED else {})
            runs.append(made_up_run(algorithm, score, **place, **more))
    return runs


def standings_of(runs):
    (standings,) = standings_by_point(find_conditions(runs))
    return standings


def mean_ranks(runs, scope="all"):
    return {entrant.name: rank for entrant, rank in standings_of(runs).mean_ranks(scope).items()}


def logs_of(runs):
    table = pd.DataFrame(runs)
    return table.assign(log=np.log(table[HEADLINE] + 0.1))


def opening(runs):
    (summary,) = summarise(runs)
    return summary.title.partition("\n\n")[0].splitlines()


def test_ranks_equal_plain_pandas_in_each_half():
    runs = benchmark(WINNING, noise=2)
    ranks = logs_of(runs).groupby(["DATASET", "row"])["log"].mean().unstack().rank(axis=1)
    for scope, rows in {"all": ranks, "development": ranks[:4], "held out": ranks[4:]}.items():
        assert mean_ranks(runs, scope) == pytest.approx(rows.mean().to_dict())


@pytest.mark.parametrize("fault", ["failed", "missing", "all failed"])
def test_losing_its_worst_run_never_improves_a_techniques_rank(fault):
    runs = benchmark(WINNING, noise=2, n_datasets=3)
    before = mean_ranks(runs)
    for name in WINNING:
        own = [run for run in runs if run["row"] == name]
        lost = own if fault == "all failed" else [max(own, key=lambda run: run[HEADLINE])]
        rest = [run for run in runs if not any(run is each for each in lost)]
        rest += [] if fault == "missing" else [run | {"converged": False} for run in lost]
        assert mean_ranks(rest)[name] >= before[name]
        standings = standings_of(rest)
        (entrant,) = (each for each in standings.entrants if each.name == name)
        dataset = list(standings.datasets).index(lost[0]["DATASET"])
        assert standings.ranking().ranks[dataset, standings.entrants.index(entrant)] == 5
        assert "failed or are missing" in " ".join(summarise(rest)[0].notes)


def test_the_aims_equal_the_formulas_with_experts_averaged_first():
    runs = benchmark(WINNING, noise=0.5)
    logs = logs_of(runs).groupby(["DATASET", "TEST_SPLIT", "row"])["log"].mean().unstack()
    by_dataset = (logs[SEARCHED] - logs[EQUAL]).groupby("DATASET")
    variances, means = by_dataset.var() * (1 / 5 + 1 / 3), by_dataset.mean()
    degrees = variances.sum() ** 2 / (variances**2 / 4).sum()
    half_width = stats.t.ppf(1 - 0.025 / 3, degrees) * np.sqrt(variances.sum()) / 8
    overall, *_, each = rank_tables.aim_tables(standings_of(runs))
    assert overall.row_names[0] == "FRWO against equal weights" and len(overall.row_names) == 3
    expected = np.exp(means.mean() + half_width * np.array([0, -1, 1]))
    assert overall.columns[0].cells[0].values == pytest.approx(expected)
    half_width = stats.t.ppf(1 - 0.025 / 24, 4) * np.sqrt(variances["D2"])
    expected = np.exp(means["D2"] + half_width * np.array([0, -1, 1]))
    assert each.columns[0].cells[2].values == pytest.approx(expected)


def test_a_lead_on_these_datasets_is_no_lead_on_datasets_in_general():
    runs = benchmark(WINNING | {SEARCHED: 0.8}, noise=0.01)
    for run in runs:
        if run["row"] == SEARCHED and run["DATASET"] in ("D0", "D1"):
            run[HEADLINE] /= 4
    table = next(rank_tables.aim_tables(standings_of(runs)))
    assert [table.columns[k].cells[0].text for k in (1, 3)] == ["ahead", "cannot tell"]


@pytest.mark.parametrize(
    ("changes", "first", "second"),
    [
        (
            {},
            "FRWO has the best mean rank over 8 datasets (1.0 of 5), but the ranks cannot tell it "
            "from 2 others.",
            "On these datasets, FRWO's search beats equal weights; FRWO leads its like-for-like "
            "controls beyond the noise.",
        ),
        (
            {EQUAL: 0.3, DP: 0.5},
            "Our techniques do not win: FRWO with equal weights has the best mean rank",
            "On these datasets, FRWO's search loses to equal weights; FRWO is not shown to lead",
        ),
        (
            {ODDS: 0.3, EQUAL: 0.5},
            f"Our techniques do not win: {ODDS} has the best mean rank",
            "On these datasets, FRWO's search is not shown to beat equal weights; FRWO is behind "
            f"its like-for-like control {ODDS}.",
        ),
    ],
    ids=["a win", "equal weights win", "a control wins"],
)
def test_the_two_opening_sentences(changes, first, second):
    sentences = opening(benchmark(WINNING | changes))
    assert len(sentences) == 2
    assert sentences[0].startswith(first) and sentences[1].startswith(second)


def test_the_published_search_and_the_rule_have_their_aims():
    published, controls = "FRWO Published Search", TECHNIQUES["Rule"].controls
    runs = benchmark(WINNING | {published: 0.3, "Rule": 0.2} | dict.fromkeys(controls, 1))
    runs = [run | SEARCH if run["row"] == published else run for run in runs]
    assert "published search" not in opening(runs)[1]
    runs = [run | {"FRWO_SEARCH": "bagged"} if run["row"] == SEARCHED else run for run in runs]
    first, second = opening(runs)
    assert first.startswith("Rule has the best mean rank over 8 datasets (1.0 of 9; FRWO has 3.0)")
    assert second == (
        "On these datasets, FRWO's search beats equal weights and loses to the published search; "
        "FRWO and Rule lead their like-for-like controls beyond the noise."
    )


def test_no_lead_is_claimed_over_a_control_that_lacks_runs_or_did_not_run():
    runs = benchmark(WINNING)
    for rest in (runs[:2] + runs[3:], [run for run in runs if run["row"] != DP]):
        assert opening(rest)[1].endswith("FRWO is not shown to lead its like-for-like controls.")


def test_one_test_set_says_so_and_has_no_aims():
    runs = [run for run in benchmark({DP: 1, RIVAL: 2}) if run["TEST_SPLIT"] == 0]
    assert opening(runs)[1].startswith("On one test set for each dataset, ")
    assert not find_aims(standings_of([r for r in benchmark(WINNING) if r["TEST_SPLIT"] == 0]))


def test_trials_on_a_test_set_do_not_count_as_more_test_sets():
    runs = benchmark(WINNING, noise=0.5, n_datasets=1)

    def figures(runs):
        condition = find_conditions(runs)[0]
        first, second = (condition.variants[name] for name in (SEARCHED, DP))
        ratio = find_aims(standings_of(runs))[0].on_these(["D0"], 1)
        difference = make_inference(condition).difference(first, second)
        return [each.high for each in (ratio, difference, first.interval(HEADLINE))]

    copies = [run | {"TRIAL": trial} for trial in range(3) for run in runs]
    assert figures(copies) == pytest.approx(figures(runs))


def test_a_nearly_constant_winner_is_flagged_in_the_answer_and_the_terminal():
    runs = benchmark(WINNING | {RIVAL: 0.1})
    runs = [run | {"confusion_test": NOBODY} if run["row"] == RIVAL else run for run in runs]
    assert f"{RIVAL}, which decides nearly everyone alike in 80 of 80 runs," in opening(runs)[0]
    for datasets in ({"D0"}, {"D0", "D1", "D2"}):
        (summary,) = summarise([run for run in runs if run["DATASET"] in datasets])
        assert [row[0] for row in summary.rows if "†" in row[0]] == [f"{RIVAL} †"]


def test_a_network_has_one_line_whichever_size_nested_tuning_chose():
    sizes = {"SH_NN_HIDDEN_NODES": 512, "SH_NN_BASE_FIT_EPOCHS": 15_000}
    runs = [
        made_up_run("Superhuman Fairness Neural Network", 1, TEST_SPLIT=k, tuned_values=v, **sizes)
        for k, v in enumerate([{}, {"SH_NN_HIDDEN_NODES": 16}])
    ]
    assert list(find_conditions(runs[:1])[0].variants) == ["Superhuman Fairness NN"]
    assert list(find_conditions(runs)[0].variants) == ["Superhuman Fairness NN (reduced budget)"]


@pytest.mark.slow
def test_intervals_cover_the_truth_for_models_fitted_on_overlapping_splits():
    simulation = coverage.simulate(n_repeats=24, n_rows=1000)
    shares = coverage.subdominance_coverage(simulation)
    assert shares.pop(coverage.UNCORRECTED) < 0.94 and min(shares.values()) >= 0.92
    covered, verdicts = coverage.verdict_coverage(simulation)
    assert covered.to_numpy().mean() >= 0.95 and verdicts["better"].max() <= 0.05


def test_runs_on_a_users_table_keep_their_test_set_on_wandb():
    sent = [
        SHAREABLE.filter_settings({"DATASET": "D", "TRIAL": 1, "TEST_SPLIT": k, "TUNING": "nested"})
        for k in (0, 1)
    ]
    assert list(map(SHAREABLE.run_name, sent)) == ["D / 1", "D / 1 / test split 1"]
    assert sent[0]["TUNING"] == "nested" and not SHAREABLE.is_figure("test_scores")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """A real session, in which a technique decides everyone alike."""
    lab = Lab(
        tmp_path_factory.mktemp("test_sets"),
        ALGORITHMS=[FRWO, DP, "Fair LogLoss DP", "Nobody"],
        TECHNIQUES={"Nobody": "sklearn.dummy:DummyClassifier"},
        EXPERT_ALGOS=["PostProcDemo"],
        **{"N_TRIALS": 1, "N_TEST_SPLITS": 3, "TUNING": "none", "N_RESTARTS": 1},
    )
    lab.edit_dataset("GermanCredit", {})
    config = {"SELECTED_DATASETS": ["COMPAS", "Adult", "GermanCredit"]}
    lab.write("configs/experiments/main.yaml", config | {"DEVELOPMENT_DATASETS": ["COMPAS"]})
    lab.printed = lab.ok().out
    lab.session = lab.results()["SESSION_ID"][0]
    return lab


def test_a_real_report_opens_with_ranks_and_flags_every_table(lab):
    report = frwo.build_report(session=lab.session, root=lab.root)
    assert len(report.findings.answer) == 2 and "\n".join(report.findings.answer) in lab.printed
    assert report.figures[0].name == "ranks" and report.figures[0].render(["png"])["png"]
    labels = [label.get_text() for label in report.figures[0].laid_out().axes[0].get_yticklabels()]
    assert "Nobody †\N{NO-BREAK SPACE}9/9" in labels
    tables = {table.name: table for table in report.tables}
    assert {"ranks", "ranks-held out", "aims", "aims-development", "aims_by_dataset"} <= {*tables}
    for table in (each for each in report.tables if "Nobody" in each.row_names):
        assert "Nobody †" in table._repr_html_() and r"Nobody $\dagger$" in table.to_latex("x")
        assert NEARLY_CONSTANT in table.to_csv().splitlines()[0]

    runs = frwo.load_results(session=lab.session, root=lab.root)
    runs = runs.assign(log=np.log(runs[HEADLINE] + 0.1))
    logs = runs.groupby(["ALGORITHM", "WEIGHT_ADJUST", "DATASET"])["log"].mean().unstack()
    found = dict(tables["ranks"].rows())
    assert found[DP][0].values == pytest.approx((logs.rank().mean(axis=1)[DP, "none"],))
    assert (tables["ranks"].columns[3].name, found["Nobody"][3].text) == ("Better", "0")


def test_diff_pairs_test_sets_and_allows_for_their_overlap(lab):
    lab.ok(*sets(ALGORITHMS=["Fair LogLoss DP"], SELECTED_DATASETS=["COMPAS"], FAIR_LOGLOSS_DP_C=1))
    after = lab.results()
    before = frwo.load_results(session=lab.session, root=lab.root)
    before = before.query("ALGORITHM == 'Fair LogLoss DP' and DATASET == 'COMPAS'")
    diff = frwo.diff_sessions(lab.session, after["SESSION_ID"][0], lab.root, quiet=True)
    (move,) = diff.results.query("figure == @HEADLINE").itertuples()
    changes = after[HEADLINE].to_numpy() - before[HEADLINE].to_numpy()
    half_width = stats.t.ppf(0.975, 2) * np.sqrt((1 / 3 + 1 / 3) * changes.var(ddof=1))
    assert (move.trials, move.covers, diff.counts["moved"]) == (3, "test sets", 3)
    assert (move.difference, move.high) == pytest.approx(changes.mean() + np.array([0, half_width]))


def test_load_fitted_gives_the_winner_of_nested_tuning_on_each_test_set(lab):
    only = sets(ALGORITHMS=["Fair LogLoss DP"], SELECTED_DATASETS=["COMPAS"])
    lab.ok(*only, *sets(TUNING="nested", TUNING_BUDGET=4))
    rows = [row for _, row in lab.results().iterrows()]
    winners = [row["tuned_values"].get("FAIR_LOGLOSS_DP_C", 0.005) for row in rows]
    assert [frwo.load_fitted(row, lab.root).estimator.C for row in rows] == winners
    assert set(winners) != {0.005}
