"""What each release stored opens whole in this one."""

import fnmatch
import json
import re
import subprocess
import sys
import zipfile

import pandas as pd
import pytest
import sklearn
from packaging.version import Version

import frwo
from frwo import counterfactual as cf
from frwo.cli import predict
from frwo.core import saved
from frwo.core.saved.parts import PARTS
from frwo.pipeline.config.yaml_files import read_yaml
from tests.classifiers.test_contract import decide
from tests.promises.freeze import FOLDER, actions, content, digest
from tests.promises.freeze_models import COMMANDS, answers

ARCHIVES = sorted(FOLDER.glob("v*.zip"))
MODEL_ARCHIVES = sorted(FOLDER.glob("models-v*.zip"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.stem)
def old(request, make_lab):
    lab = make_lab()
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(lab.root)
    lab.expected = json.loads((lab.root / "expected.json").read_text())
    return lab


def test_every_format_version_has_an_archive():
    source = FOLDER.parents[2] / "src"
    texts = (path.read_text("utf-8") for path in source.rglob("*.py") if "saved" not in path.parts)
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


@pytest.fixture(params=MODEL_ARCHIVES, ids=lambda path: path.stem)
def models(request, tmp_path):
    with zipfile.ZipFile(request.param) as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_the_archives_of_models_hold_every_tag():
    tags = set()
    for path in FOLDER.glob(f"models-v{saved.FORMAT_VERSION}*.zip"):
        with zipfile.ZipFile(path) as archive:
            for name in fnmatch.filter(archive.namelist(), "*.frwo"):
                records = zipfile.ZipFile(archive.open(name)).read("records.json").decode()
                tags.update(re.findall(r'"tag": "(.*?)"', records))
    assert set(PARTS) - tags == set()


def loaded_and_saved_again(path):
    """The file itself, and then today's file of what it holds."""
    yield path
    frwo.save_model(frwo.load_model(path), path.with_suffix(".again"))
    yield path.with_suffix(".again")


@pytest.mark.filterwarnings("ignore:Some rows are equal", "ignore:.*with scikit-learn")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
def test_every_classifier_decides_as_it_did(models):
    table = pd.read_csv(models / "new-plain.csv", dtype={"client": str})
    for name, then in json.loads((models / "python/expected.json").read_text()).items():
        # scikit-learn's own models, saved with 1.9, do not work in its earlier releases.
        if " over a " in name and Version(sklearn.__version__) < Version("1.9"):
            continue
        for path in loaded_and_saved_again(models / f"python/{name}.frwo"):
            now = answers(name, frwo.load_model(path), table)
            assert now == then | {"chances": pytest.approx(then["chances"], abs=1e-9)}, name


@pytest.mark.parametrize("name", COMMANDS)
def test_every_model_of_frwo_fit_decides_as_it_did(models, name):
    rows, out = models / f"new-{COMMANDS[name].split()[0]}", models / "decided.csv"
    form = {"sep": ";", "decimal": ","} if "european" in rows.name else {}
    if not (models / f"commands/{name}.frwo").exists():
        assert name.startswith("rule") and not (models / "python/rule.frwo").exists()
        pytest.skip("This archive is older than the rule.")
    n_read = pd.read_csv(rows, **form).shape[1]
    then = pd.read_csv(models / f"commands/{name}.csv", **form).iloc[:, n_read:]
    for path in loaded_and_saved_again(models / f"commands/{name}.frwo"):
        assert predict.main([str(path), str(rows), "--out", str(out)]) == 0
        pd.testing.assert_frame_equal(pd.read_csv(out, **form).iloc[:, n_read:], then, atol=1e-9)
        out.unlink()


@pytest.mark.filterwarnings("ignore::frwo.core.errors.FrwoWarning")
def test_a_stored_model_can_be_audited(models):
    table = pd.read_csv(models / "new-plain.csv", dtype={"client": str})
    then = pd.read_csv(models / "commands/post-proc-dp.csv")
    audit = frwo.audit_table(models / "new-plain.csv", model=models / "commands/post-proc-dp.frwo")
    rates = (then["predicted_repaid"] == "yes").groupby(table["sex"]).mean()
    assert audit.groups["selection_rate"].tolist() == pytest.approx(rates.tolist())
    assert "Since fitting" in audit.page


@pytest.mark.slow
def test_loading_and_deciding_import_no_heavy_library(models):
    program = """
import pathlib, sys, frwo
for path in pathlib.Path("commands").glob("[fs]*.frwo"):
    frwo.load_model(path).predict("new-plain.csv")
print(path.suffix, *sorted({"torch", "dask", "skops"} & set(sys.modules)))
"""
    command = [sys.executable, "-W", "ignore", "-c", program]
    assert subprocess.check_output(command, cwd=models, text=True).split() == [".frwo"]
