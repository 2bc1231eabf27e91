import re
import shlex
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import frwo
from frwo.pipeline.config.yaml_edit import edit_yaml
from frwo.pipeline.config.yaml_files import parse_yaml
from tests.lab import FRWO, TINY, sets
from tests.loans import loans
from tests.promises.freeze import SWEEP
from tests.promises.surface import flags

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)


def block(page, language):
    return blocks(page, language)[0]


def run_commands(lab, page):
    """All that the page's commands print, on one line."""
    printed = ""
    for line in "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines():
        command, *arguments = shlex.split(line, comments=True)
        outcome = (lab.run if command == "python" else lab.ok)(*arguments, command=command)
        printed += outcome.out + outcome.err
    return " ".join(printed.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text("utf-8")):
        headings = re.findall(
            r"^#+ (.+)", (page.parent / (target or page.name)).read_text("utf-8"), re.M
        )
        assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [p.name for p in PAGES if p.name != "README.md" and f"{p.name})" not in readme] == []


def test_every_command_in_the_docs_takes_its_flags():
    lines = [
        shlex.split(line, comments=True)
        for page in PAGES
        for text in re.findall(r"```sh\n(.*?)```", page.read_text("utf-8"), re.S)
        for line in re.split(r"\n|&&", text.replace("\\\n", " ").replace("uv run ", ""))
        if line.strip().startswith("frwo")
    ]
    assert len(lines) > 20
    for command, *words in lines:
        has_subcommand = command == "frwo-sessions" and words[:1] and words[0].isalpha()
        known = flags(command, *words[:1]) if has_subcommand else flags(command)
        assert {w for w in words if w.startswith("--")} <= {flag.rstrip("=") for flag in known}


@pytest.mark.slow
def test_getting_started_runs_as_written(make_lab):
    lab = make_lab(N_TRIALS=1, N_DATASET_SAMPLES=300)
    shutil.rmtree(lab.root / "configs")
    lines = [
        line
        for line in "".join(blocks("getting-started.md", "sh")).splitlines()
        if line.startswith("frwo")
    ]
    lab.ok(*shlex.split(lines.pop(0), comments=True)[1:], command="frwo-init")
    lab.edit_base(**TINY | {"N_TRIALS": 1, "ALGORITHMS": ["Fair LogLoss DP"]})
    lab.write("configs/sweeps/fair_logloss_dp.yaml", SWEEP)
    lab.experiment("main")
    for command, *words in (shlex.split(line, comments=True) for line in lines):
        is_planned = command == "frwo" and words[1] != "main"
        if command not in ("frwo-pause", "frwo-resume"):
            lab.ok(*words, *["--dry-run"] * is_planned, command=command)
    assert (lab.root / "configs/tuned_hyperparameters.yaml.new").exists()
    assert list(lab.root.rglob("main.html"))


def test_the_sessions_page_runs_as_written(make_lab):
    lab = make_lab(ALGORITHMS=["Fair LogLoss DP"], EXPERT_ALGOS=["Dummy"])
    printed = run_commands(lab, "sessions.md")
    assert "main: quick vs longer:" in printed and "To be removed: session quick" in printed


def test_the_python_example_closes_the_real_tools_gaps(capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    exec("".join(blocks("python.md", "python")), names := {})
    assert list(names["model"].classes_) == [0, 1] and (tmp_path / "model.frwo").exists()
    tool, model = (
        np.array(line.strip("[]").split(), float) for line in capsys.readouterr().out.splitlines()
    )
    assert (model[1:] < tool[1:]).all() and model[0] < 0.4


def test_the_measures_examples_give_the_values_in_their_comments():
    examples = blocks("measures.md", "python")
    assert len(examples) == 2
    for example in examples:
        *setup, call, comment = example.splitlines()
        exec("\n".join(setup), names := {"array": np.array})
        np.testing.assert_allclose(eval(call, names), eval(comment.lstrip("# "), names))


def test_the_measures_config_declares_measures_that_a_run_reports(make_lab):
    lab = make_lab(N_TRIALS=1, ALGORITHMS=[FRWO], EXPERT_ALGOS=["Dummy"])
    example = parse_yaml(block("measures.md", "yaml")).data
    lab.ok(*sets(**example, SELECTED_DATASETS=["COMPAS"]))
    runs = lab.results()
    assert runs["converged"].all()
    assert runs[["muL_test_FdrGap", "muL_test_WorstFpr"]].notna().all(axis=None)


def planned(lab, text):
    """The names of the runs that a config of this text asks for."""
    lab.write("configs/studies/example.yaml", text)
    return sorted(frwo.run("example", dry_run=True, root=lab.root, quiet=True)["name"])


def test_the_example_experiment_gives_adult_its_own_number_of_trials(lab):
    assert planned(lab, block("configs.md", "yaml")) == sorted(
        f"{dataset} / OptAcc / {technique} / {bias} / none / {trial}"
        for dataset, n_trials in (("COMPAS", 5), ("Adult", 2))
        for technique in ("Post Proc DP", "Fair LogLoss DP")
        for bias in ("unbiased", "demo_noise_bias(0.1)")
        for trial in range(n_trials)
    )


def test_the_example_study_runs_its_whole_grid_in_every_case(lab):
    assert planned(lab, blocks("configs.md", "yaml")[1]) == sorted(
        f"{case}, ENV_PARAMS.num_treatments={n}, trial {trial}"
        for case, n, trial in product(("nobody", "central"), (1, 2, 3), range(2))
    )


def test_the_results_example_gives_the_means_that_the_command_printed(lab, monkeypatch):
    printed = lab.ok("--config", "main").out
    monkeypatch.chdir(lab.root)
    *setup, last = block("results.md", "python").splitlines()
    exec("\n".join(setup), names := {})
    assert len(names["runs"]) == 8
    for technique in ("Post Proc DP", "Fair LogLoss DP"):
        # The command prints a mean for each expert, to two decimals.
        (row,) = re.findall(rf"^{technique} .*", printed, re.M)
        shown = re.findall(r"([\d.]+) ±", row)
        assert len(shown) == 2
        mean = eval(last, names)["COMPAS", technique, "none"]
        assert mean == pytest.approx(np.array(shown, float).mean(), abs=0.005)


@pytest.mark.slow
def test_the_tutorial_prints_what_it_says(lab):
    printed = run_commands(lab, "tutorial.md")
    assert all(" ".join(text.split()) in printed for text in blocks("tutorial.md", "text"))
    rows = re.findall(
        r"^\| (.+?) \| ([\d.]+) \| ([\d.]+) \| ([\d.]+) \|$",
        (ROOT / "docs/tutorial.md").read_text("utf-8"),
        re.M,
    )
    assert len(rows) == 5
    for name, *figures in rows:
        assert re.search(rf"{name} \(\w+\)( \u2020)? " + r" \[[^]]*\] ".join(figures), printed)

    tutorial = (ROOT / "docs/tutorial.md").read_text("utf-8").replace("\N{MINUS SIGN}", "-")
    page = " ".join(re.sub("<[^>]+>", " ", (lab.root / "compas.html").read_text("utf-8")).split())
    steps = re.findall(r"^\| (Alternative \d \| \S+) \| (.+) \|$", tutorial, re.M)
    assert len(steps) == 4
    for start, end in ([re.escape(part.replace(" | ", " ")) for part in step] for step in steps):
        assert re.search(rf"{start} \S+ \S+ {end}", page)
    for figure in ("0.0343", "860 people", "and 860", "decide 209", "AUC of 0.67"):
        assert figure in " ".join(tutorial.replace("*", "").split()) and figure in page
    person = pd.read_csv(lab.root / "decided.csv", index_col="person").loc[2]
    decided = [2, person["predicted_two_year_recid"], f"{person['rule_score']:.3f}"]
    assert " | ".join(map(str, [*decided, *person["reason_1":"reason_3"]])) in tutorial


@pytest.mark.slow
def test_the_examples_for_a_table_of_ones_own(lab):
    lab.write("loans.csv", loans().to_csv(index=False))
    assert "Decisions: decided.csv" in run_commands(lab, "own-data.md")
    lab.write("later.csv", loans(seed=1).to_csv(index=False))
    assert "four-fifths rule" in run_commands(lab, "audit.md")
    entry = parse_yaml(block("own-data.md", "yaml")).data["datasets"]["Loans"]
    base = (lab.root / "configs/base.yaml").read_text("utf-8")
    lab.write("configs/base.yaml", edit_yaml(base, {("datasets", "Loans"): entry}))
    assert "Loans / Logged" in lab.ok("--set", 'SELECTED_DATASETS=["Loans"]', "--dry-run").out
