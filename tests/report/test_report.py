import csv
import os
import re
import shutil
import subprocess
import threading
from functools import partial
from html.parser import HTMLParser
from http.server import HTTPServer, SimpleHTTPRequestHandler
from itertools import combinations
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from nbclient import NotebookClient

import frwo
from frwo.report.charts import Chart, heat_map
from frwo.report.document import Findings, Report, Section
from frwo.report.tables import Column, Table, marked, spread_cell
from frwo.studies.reports import with_run_warnings
from tests.lab import FRWO, InlinePool, Lab, sets

OUTPUT = "experiment_output/frwo"
NAMES = [
    "a_b & <i>",
    "$x",
    "$x^$",
    "=1+1",
    "../x",
    r"[50%] \end{table} #~ é ą 中 --",
    "<script>f()</script>",
]
SEARCHED = "FRWO (score states)"


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    algorithms = [FRWO, "Superhuman Fairness Fixed", "Forest"]
    lab = Lab(
        tmp_path_factory.mktemp("report"), ALGORITHMS=algorithms, EXPERT_ALGOS=["PostProcDemo"]
    )
    lab.write("configs/experiments/main.yaml", {"SELECTED_DATASETS": ["COMPAS", "Adult"]})
    lab.experiment(
        "steered",
        N_TRIALS=1,
        ALGORITHMS=[FRWO],
        DATASET_BIAS_TYPE_LIST=["dataset_balanced_redlining"],
        MANUAL_WEIGHT_ADJUST_LIST=[{"Acc": 1, "DemPar": 1}],
        SUBDOM_WEIGHT_ADJUST_LIST=[{"Acc": 2}],
    )
    lab.ok()
    parameters = {"SH_FIXED_ITERS": {"values": [1, 2]}, "SH_FIXED_LAMDA": {"min": 0.1, "max": 0.2}}
    sweep = {"method": "random", "metric": {"name": "sum_abs_subdominance_val"}, "run_cap": 3}
    lab.write("configs/sweeps/superhuman_fairness_fixed.yaml", sweep | {"parameters": parameters})
    lab.ok("--dataset", "COMPAS", command="frwo-tune")
    lab.ok(command="frwo-report")
    return lab


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    """A report in which every name is one that could be taken for markup."""
    columns = [
        Column(name, marked([spread_cell([-1, 2])] * len(NAMES), min, 1), ("mean", "sd"))
        for name in NAMES
    ]
    items = [Table(name, name, name, name, NAMES, columns) for name in NAMES]
    values = np.zeros((len(NAMES), 2))
    items += [
        Chart(name, name, name, partial(heat_map, values, NAMES, ["$x^$", name[:5]], 1))
        for name in NAMES[2:5]
    ]
    findings = Findings(NAMES, dict.fromkeys(NAMES, NAMES), NAMES, [Section(NAMES[0], items)])
    output = tmp_path_factory.mktemp("hostile") / "inner"
    same = dict.fromkeys(NAMES, NAMES)
    Report(
        "../x", NAMES[0], output, findings, NAMES, same, dict(zip(NAMES, NAMES, strict=True))
    ).save()
    return output


def table(lab, name, config="main"):
    return pd.read_csv(lab.root / OUTPUT / "exp_tables" / config / f"{name}.csv", index_col=0)


def test_table_cells_equal_plain_pandas(lab):
    runs = frwo.load_results(root=lab.root).query("WEIGHT_ADJUST != 'equal'")
    runs = runs.assign(row=runs["ALGORITHM"].replace(FRWO, SEARCHED))
    by_cell = runs.groupby(["row", "DATASET"])
    rows = sorted(set(runs["row"]))

    def check(got, expected):
        np.testing.assert_allclose(got[rows], expected[rows], atol=1e-12)

    score = by_cell["sum_abs_subdominance_test"]
    means, scores = score.mean().unstack(), table(lab, "subdominance-PostProcDemo-unbiased")
    check(scores["Geometric mean"], np.sqrt(means.prod(axis=1)))
    for name in ("COMPAS", "Adult"):
        check(scores[f"{name} mean"], means[name])
        check(scores[f"{name} sd"], score.std().unstack()[name])
        dominance = table(lab, "dominance-PostProcDemo-unbiased")
        check(dominance[f"{name} mean"], by_cell["dominance_rate_test"].mean().unstack()[name])
        check(table(lab, "seconds")[name], by_cell["seconds"].mean().unstack()[name])
        measures = table(lab, f"measures-{name}-PostProcDemo-unbiased")
        check(measures["Accuracy"], by_cell["muL_test_Acc"].mean().unstack()[name])
        gaps = measures["DemPar: gap in selection rate"]
        check(gaps, 1 - by_cell["muL_test_DemPar"].mean().unstack()[name])
        assert 1 - gaps["The expert"] == pytest.approx(
            by_cell["muE_test_DemPar"].mean()["Forest", name]
        )
        differences = table(lab, "differences-PostProcDemo-unbiased")[f"{name} difference"]
        assert differences["Forest"] == pytest.approx(means[name][SEARCHED] - means[name]["Forest"])


def test_biases_adjustments_one_trial_and_tuning(lab):
    runs = frwo.load_results("steered", root=lab.root).query("WEIGHT_ADJUST == 'equal'")
    column = "unbiased_sum_abs_subdominance_test"
    across = table(lab, f"across_biases-{column}-COMPAS-PostProcDemo", "steered").iloc[0]
    assert across.tolist() == pytest.approx([*runs[column], runs[column].mean()])
    assert table(lab, "subdominance-PostProcDemo-unbiased", "steered")["COMPAS sd"].isna().all()
    best = table(lab, "sweeps", "tuning")["Best objective"]
    assert best.tolist() == pytest.approx([frwo.load_sweeps(lab.root)["objective"].min()])

    plots = lab.root / OUTPUT / "exp_plots"
    kinds = {path.stem.split("-")[0] for path in plots.glob("*/*.png")}
    assert kinds == {
        *("pareto", "minus_expert", "across_biases", "along_the_way", "weights", "curves"),
        *("dose_response", "best_so_far", "parameters", "overview"),
    }
    for path in plots.glob("*/*.png"):
        pdf = path.with_suffix(".pdf").read_bytes()
        assert b"/FontFile2" in pdf and b"/Type3" not in pdf


def test_points_of_a_grid_stay_apart_and_a_users_measure_is_on_the_page(make_lab):
    lab = make_lab(ALGORITHMS=[FRWO, "Post Proc DP"], EXPERT_ALGOS=["PostProcDemo"])
    measures = {
        "FdrGap": {"kind": "gap", "rate": "fp / (fp + tp)"},
        "WorstFpr": {"kind": "worst", "rate": "fp / (fp + tn)"},
    }
    common = {"MEASURES": measures, "FEAT_EXP_OBJECTIVE_NAMES": ["Acc", "WorstFpr"]}
    cases = {
        "a/b": {"SUBDOMINANCE_FAIR_METRICS_LIST": ["FdrGap", "ImpactRatio"], "N_TRIALS": 1},
        "a b": {"SUBDOMINANCE_FAIR_METRICS_LIST": ["DemPar"], "RANDOM_SEED": 1},
    }
    config = {"SELECTED_DATASETS": ["COMPAS"], "common": common, "cases": cases}
    lab.write("configs/experiments/main.yaml", config)
    assert "a/b" in lab.ok().out
    report, runs = frwo.build_report(root=lab.root), lab.results()
    tables = {each.name: each for each in report.tables}
    for point, at_point in runs.query("ALGORITHM == 'Post Proc DP'").groupby("POINT"):
        _, (cell,) = tables[f"subdominance-PostProcDemo-unbiased-{point}"].rows()[-1]
        assert cell.values[0] == pytest.approx(at_point["sum_abs_subdominance_test"].mean())
        assert sum(line.startswith(f"With {point}: ") for line in report.findings.answer) == 1
    assert [column.name for column in tables["seconds"].columns] == ["COMPAS, a/b", "COMPAS, a b"]

    column = tables["measures-COMPAS-PostProcDemo-unbiased-a/b"].columns[1]
    assert column.name == "FdrGap:\ngap in false discovery rate"
    objective = runs.query("ALGORITHM == 'Post Proc DP' and POINT == 'a/b'")["muL_test_FdrGap"]
    assert column.cells[-1].values == pytest.approx((1 - objective.item(),))

    assert report.findings.footnote.startswith("From 1 to 2 trials on one test set.")
    assert "WorstFpr is a measure that the config declares" in report.save().read_text("utf-8")
    assert len(list(lab.root.glob(f"{OUTPUT}/exp_tables/main/*.csv"))) == len(report.tables)


def test_no_panel_legend_title_or_footnote_overlaps_another_or_the_edge(lab):
    for chart in frwo.build_report("steered", root=lab.root).figures[:7]:
        figure = chart.laid_out()
        boxes = [part.get_tightbbox() for part in (*figure.axes, *figure.legends, *figure.texts)]
        assert not any(a.overlaps(b) for a, b in combinations(boxes, 2)), chart.name
        assert all(figure.bbox.contains(*corner) for box in boxes for corner in box.corners())


def test_bold_and_underline_are_judged_as_printed():
    cells = marked([spread_cell([value]) for value in (0.504, 0.496, 0.996, 0.994)], min, 1)
    assert [(c.bold, c.underline) for c in cells] == [(1, 1), (1, 1), (0, 0), (0, 1)]


def test_names_stay_text_in_spreadsheets_and_inside_the_folder(hostile):
    assert [path.name for path in hostile.parent.iterdir()] == ["inner"]
    files = list(hostile.glob("exp_tables/*/*.csv"))
    assert len(files) == len(NAMES) and len(list(hostile.glob("exp_plots/*/*.png"))) == 3
    rows = list(csv.reader(files[0].read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows[1:]] == [name.replace("=", "'=") for name in NAMES]
    assert not any(cell.startswith("=") for cell in rows[0]) and rows[1][1] == "0.5"


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_tables_compile_with_no_package(lab, hostile, tmp_path):
    files = [*lab.root.glob(f"{OUTPUT}/exp_tables/*/*.tex"), *hostile.glob("exp_tables/*/*.tex")]
    body = "".join(f"{path.read_text('utf-8')}\\clearpage\n" for path in files)
    source = f"\\documentclass{{article}}\\begin{{document}}\n{body}\\end{{document}}"
    (tmp_path / "all.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert f"({len(files)} pages" in done.stdout and len(files) > 25


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = set(), []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, data):
        self.text.append(data)


def browse(page, profile):
    """The page as Chromium holds it, what its console said, and the requests made."""
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.path)

    server = HTTPServer(("127.0.0.1", 0), partial(Handler, directory=page.parent))
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
        "--enable-logging=stderr",
        "--dump-dom",
    ]
    flags += [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={profile}",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    url = f"http://127.0.0.1:{server.server_port}/{page.name}"
    with server:
        done = subprocess.run(
            ["chromium", *flags, url], capture_output=True, text=True, timeout=120
        )
        server.shutdown()
    return Page(done.stdout), re.findall(".*CONSOLE.*", done.stderr), requests


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not installed")
def test_the_page_opens_with_no_error_and_no_request(lab, hostile, tmp_path):
    path = lab.root / OUTPUT / "reports" / "main.html"
    page, console, requests = browse(path, tmp_path / "profile")
    assert (console, requests) == ([], ["/main.html"]) and {"table", "img"} <= page.tags
    text, runs = " ".join(page.text), lab.results()
    assert text.index("came closest, at") < text.index("Test subdominance against")
    assert all(words in text for words in (runs["DATA_CHECKSUM"][0], "scikit-learn", "N_TRIALS"))

    page, console, _ = browse(next(hostile.glob("reports/*.html")), tmp_path / "profile")
    assert not console and not {"i", "script"} & page.tags and set(NAMES) <= set(page.text)

    # The check itself can fail: a page that asks for anything is caught.
    leaky = tmp_path / "leaky.html"
    leaky.write_text(path.read_text("utf-8").replace("<h1>", '<img src="x.png"><h1>'), "utf-8")
    assert browse(leaky, tmp_path / "profile")[1]


@pytest.mark.slow
def test_the_notebook_runs_and_saves_the_same_files(lab, tmp_path):
    shutil.copytree(lab.root, tmp_path / "copy", ignore=shutil.ignore_patterns("exp_*", "reports"))
    notebook = nbformat.read(Path(__file__).parents[2] / "notebooks" / "plots.ipynb", as_version=4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    (tmp_path / "copy" / "notebooks").mkdir()
    NotebookClient(
        notebook, resources={"metadata": {"path": tmp_path / "copy/notebooks"}}
    ).execute()
    shown = [
        out.get("data", {}).get("text/html", "")
        for c in notebook.cells
        for out in c.get("outputs", [])
    ]
    assert any("<img" in html for html in shown)
    for path in lab.root.glob(f"{OUTPUT}/exp_*/main/*"):
        assert (tmp_path / "copy" / path.relative_to(lab.root)).read_bytes() == path.read_bytes()


def test_the_notebooks_choice_of_technique(lab):
    report = frwo.build_report(root=lab.root, algorithm="Forest")
    titles = [chart.title for chart in report.figures]
    assert "From the expert to Forest: Adult" in titles and not any("weights" in t for t in titles)
    with pytest.raises(frwo.InputError, match="Did you mean 'Forest'"):
        frwo.build_report(root=lab.root, algorithm="Forrest")


def test_unknown_names_and_an_empty_store(lab, make_lab):
    assert "no results" in make_lab().refused(command="frwo-report")
    assert "Did you mean 'main'" in lab.refused("--config", "mian", command="frwo-report")
    assert "no session" in lab.refused("--session", "x", command="frwo-report")


def test_failed_and_unfinished_sessions_say_so_and_are_never_mixed(make_lab):
    lab = make_lab(ALGORITHMS=["Probe", "Post Proc DP"], EXPERT_ALGOS=["Dummy"])
    lab.add_probe()
    lab.write("fail", "")

    def page():
        lab.ok(command="frwo-report")
        return (lab.root / OUTPUT / "reports" / "main.html").read_text("utf-8")

    lab.call()
    assert "2 of 4 runs failed" in (html := page()) and "told to fail" in html
    assert table(lab, "subdominance-Dummy-unbiased").index.tolist() == ["Post Proc DP"]
    mine = lab.write(f"{OUTPUT}/exp_tables/main/mine.tex", "mine")

    lab.call(*sets(ALGORITHMS=["Probe"]))
    assert "no run of this session has converged" in page()
    assert list(mine.parent.glob("[!.]*")) == [mine]

    class Pausing(InlinePool):
        def submit(self, worker, task):
            lab.ok(command="frwo-pause")
            return super().submit(worker, task)

    (lab.root / "fail").unlink()
    lab.ok("--fresh", pool=Pausing)
    assert "not finished: 1 of 4 runs" in page()


def test_many_warnings_from_some_runs_do_not_crowd_out_anothers():
    def run(name, lines):
        return {"ALGORITHM": name, "DATASET": "D", "warnings": "\n".join(lines)}

    runs = [run("A", "uvwxyz"), run("B", "uvwxyz"), run("C", "zq"), run("E", "r"), run("F", "")]
    findings = with_run_warnings(Findings([]), runs)
    assert findings.caveats == [
        "3 of 5 runs warned (A on D; B on D; C on D): z",
        "1 of 5 runs warned (E on D): r",
        *(f"2 of 5 runs warned (A on D; B on D): {line}" for line in "uvw"),
        "The section 'More warnings' has 3 more.",
    ]
    page = Report("main", "session", Path(), findings).page()
    assert all(f"): {line}<" in page for line in "qruvwxyz")


def test_a_table_named_after_a_csv_file_has_one_suffix_and_its_own_file(tmp_path):
    tables = [Table(name, "", "", "", [], []) for name in ("rows_loans.CSV", "rows_loans")]
    Report("main", "session", tmp_path, Findings([], sections=[Section("", tables)])).save()
    written = {path.name for path in (tmp_path / "exp_tables/main").glob("*.csv")}
    assert written == {"rows_loans.csv", "rows_loans-1.csv"}
