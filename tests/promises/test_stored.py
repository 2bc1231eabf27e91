"""What each release stored opens whole in this one."""

import json
import re
import zipfile

import pandas as pd
import pytest

import frwo
from frwo import counterfactual as cf
from frwo.pipeline.yaml_files import read_yaml
from tests.classifiers.test_contract import decide
from tests.promises.freeze import FOLDER, actions, content, digest

ARCHIVES = sorted(FOLDER.glob("*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def old(request, make_lab):
    lab = make_lab()
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(lab.root)
    lab.expected = json.loads((lab.root / "expected.json").read_text())
    return lab


def test_every_format_version_has_an_archive():
    source = FOLDER.parents[2] / "src"
    texts = (path.read_text("utf-8") for path in source.rglob("*.py"))
    versions = {v for text in texts for v in re.findall(r"^FORMAT_VERSION = (\d+)", text, re.M)}
    assert {f"v{version}" for version in versions} <= {path.stem for path in ARCHIVES} != set()


def test_the_store_and_the_export_hold_every_run(old, make_lab):
    other = make_lab()
    other.ok("--import", str(old.root / "export.sqlite"), command="frwo-sync")
    for lab in (old, other):
        for config, columns in old.expected["runs"].items():
            assert content(lab.results(config), columns) == columns


def test_every_studys_report_is_made_from_them(old):
    for config in old.expected["runs"]:
        report = frwo.build_report(config, root=old.root)
        assert report.tables and report.findings.answer and not report.failures


@pytest.mark.filterwarnings("ignore:Part of this session ran after")
def test_a_paused_run_goes_on_with_its_tuned_values_and_keeps_what_it_had(old):
    before = old.results("paused")
    old.ok("--allow-changed", command="frwo-resume")
    runs = old.results("paused").set_index(["ALGORITHM", "WEIGHT_ADJUST"])
    assert len(before) == 1 and runs["converged"].tolist() == [True] * 3
    assert before["seconds"][0] in runs["seconds"].tolist()
    tuned = read_yaml(old.root / "configs/tuned_hyperparameters.yaml").data["COMPAS"]
    value = tuned["Fair LogLoss DP"]["values"]["FAIR_LOGLOSS_DP_C"]
    assert runs["FAIR_LOGLOSS_DP_C"].dropna().tolist() == [value]
    old.ok("--config", "main")
    assert old.results()["FAIR_LOGLOSS_DP_C"].dropna().tolist() == [value]


def test_a_paused_sweep_goes_on_from_its_finished_trials(old):
    before = frwo.load_sweeps(old.root)
    assert "starts over" not in old.ok("--allow-changed", command="frwo-tune-resume").err
    after = frwo.load_sweeps(old.root)
    assert len(before) == 6 and after["state"].tolist() == ["finished"] * 8
    pd.testing.assert_frame_equal(after[:6], before)


def test_saved_models_decide_as_they_did(old, held_out):
    for name, decisions in old.expected["decisions"].items():
        model = frwo.load_model(old.root / f"{name}.frwo")
        assert digest(decide(model, held_out).tolist()) == decisions, name
    old.ok("model.frwo", "loans.csv", command="frwo-predict")
    assert (old.root / "decided.csv").read_bytes() == (old.root / "decided-then.csv").read_bytes()
    assert actions(cf.load(old.root / "agent.frwo")) == old.expected["actions"]
