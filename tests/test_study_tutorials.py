"""The tutorials on comparing techniques and on long-term effects, followed in an empty folder."""

import runpy
import shutil

import numpy as np
import pytest

import frwo
from tests.test_docs import ROOT, blocks, run_commands

PICTURES = runpy.run_path(str(ROOT / "scripts/draw_study_pictures.py"))


@pytest.fixture
def follow(lab, monkeypatch, capsys):
    """Save a page's files, run its commands and its last snippet, and check the quoted output."""

    def follow_page(page):
        shutil.rmtree(lab.root / "configs")
        for name, text in PICTURES["files_of"](page).items():
            lab.write(name, text)
        printed = run_commands(lab, page)
        monkeypatch.chdir(lab.root)
        exec(blocks(page, "python")[-1], {})
        printed += " " + " ".join(capsys.readouterr().out.split())
        quoted = [" ".join(text.split()) for text in blocks(page, "text")]
        assert quoted and [text for text in quoted if text not in printed] == []
        return printed

    return follow_page


@pytest.mark.slow
def test_equal_opportunity_is_ahead_at_first_and_behind_at_the_end(follow, lab):
    follow("long-term-tutorial.md")
    runs = frwo.load_results("bank", arrays=True)
    curves = {
        (case, group): np.mean(list(own[f"curve/credit/group {group}"]), axis=0)
        for case, own in runs.groupby("CASE")
        for group in (0, 1)
    }
    lead = curves["equal opportunity", 1] - curves["maximum reward", 1]
    steps = runs["curve/step"][0]
    assert (lead[(steps >= 1000) & (steps <= 4000)] > 0).all() and lead[-1] < 0
    assert all(curve[-1] < curve[0] for curve in curves.values())
    page = (lab.root / "experiment_output/frwo/reports/bank.html").read_text("utf-8")
    assert "Over time" in page and "Is the difference real?" in page
    assert list(lab.root.rglob("lending_curve_credit.png"))


def test_a_technique_of_ones_own_joins_the_stored_comparison(follow, lab):
    printed = follow("comparing-tutorial.md")
    assert "12 runs, 9 stored, 3 jobs to run" in printed and "cannot tell" in printed
    runs = frwo.load_results("mine")
    means = runs.groupby("ALGORITHM")[["muL_test_NegPredPar", "muE_test_NegPredPar"]].mean()
    assert len(means) == 4 and (means["muL_test_NegPredPar"] < means["muE_test_NegPredPar"]).all()
    assert (lab.root / "experiment_output/frwo/reports/mine.html").exists()
    assert list(lab.root.rglob("minus_expert*.png"))
    changed = lab.ok("--config", "mine.yaml", "--set", "QUOTA_SHARE=0.4", "--dry-run")
    assert "3 jobs to run" in changed.out


@pytest.mark.parametrize(
    "name",
    [pytest.param("performative-paths", marks=pytest.mark.needs_torch), "counterfactual-worlds"],
)
def test_the_other_pictures_can_be_drawn_again(name):
    assert PICTURES["PICTURES"][name]().startswith(b"\x89PNG")
