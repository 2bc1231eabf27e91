"""The examples of docs/api.md and the notebook's cells, as they are written."""

import nbformat
import pytest
from nbclient import NotebookClient

import frwo
from tests.lab import FRWO, pausing_after
from tests.test_docs import ROOT, blocks
from tests.tuning.test_tune import sweep


@pytest.mark.filterwarnings("ignore:Session .* is paused, so by default")
def test_the_examples_run(make_lab, use_pool, monkeypatch):
    lab = make_lab(ALGORITHMS=["Fair LogLoss DP"])
    lab.ok("--set", "RANDOM_SEED=1", pool=pausing_after(1))
    monkeypatch.chdir(lab.root)
    names = {}
    for code in blocks("api.md", "python"):
        if "frwo.tune" in code:
            sweep(lab, "fair_logloss_dp", {"FAIR_LOGLOSS_DP_C": {"values": [1, 2]}}, method="grid")
        exec(code, names)
    assert names["sessions"]["state"].tolist() == ["paused", "finished"]
    assert frwo.list_sessions()["state"].tolist() == ["finished"] * 3
    assert names["model"].technique == "Fair LogLoss DP"
    assert (lab.root / "configs/tuned_hyperparameters.yaml").is_file()


@pytest.mark.slow
def test_the_notebook_runs_a_config_that_has_no_results_and_shows_progress(make_lab):
    lab = make_lab(ALGORITHMS=[FRWO], EXPERT_ALGOS=["Dummy"], N_TRIALS=1)
    notebook = nbformat.read(ROOT / "notebooks/plots.ipynb", as_version=4)
    # The report's tests run the cells that draw.
    cells = {c.id: c for c in notebook.cells if c.id not in ("tables", "figures", "save")}
    notebook.cells = list(cells.values())
    NotebookClient(notebook, resources={"metadata": {"path": lab.root}}).execute()
    (bar,) = (out["data"]["text/html"] for out in cells["run"].outputs if "data" in out)
    assert "<progress" in bar and "2/2 jobs" in bar
    assert not any(out.get("name") == "stderr" for out in cells["run"].outputs)
    assert "finished" in cells["sessions"].outputs[0]["data"]["text/plain"]
    assert frwo.list_sessions(lab.root)["state"].tolist() == ["finished"]
