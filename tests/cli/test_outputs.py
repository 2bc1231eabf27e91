"""Each command replaces its own earlier output, and no other file."""

import json
from pathlib import Path

import pytest

from frwo import InputError
from frwo.report.document import Findings, Report, Section
from frwo.report.tables import Column, Table, number_cell
from tests.promises.freeze import STUDIES

GIN = (Path(__file__).parents[2] / "examples/gin/lending.gin").read_text("utf-8")


def save_report(folder, value, names=("first", "second")):
    columns = [Column("Value", [number_cell(value, 0)])]
    tables = [Table(name, name, "", "Row", ["row"], columns) for name in names]
    findings = Findings([f"It is {value}."], sections=[Section("Tables", tables)])
    return Report("main", "session", folder, findings).save()


@pytest.mark.parametrize("name", ["reports/main.html", "exp_tables/main/first.tex"])
def test_a_report_spares_a_file_that_was_edited(tmp_path, name):
    save_report(tmp_path, 1)
    assert "It is 2." in save_report(tmp_path, 2).read_text()
    (tmp_path / name).write_text((tmp_path / name).read_text() + "mine")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(InputError, match=name):
        save_report(tmp_path, 3)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_report_takes_over_the_files_of_version_1(tmp_path):
    page, folder = save_report(tmp_path, 1), tmp_path / "exp_tables/main"
    for record in list(tmp_path.rglob(".frwo-written")):
        record.unlink()
    listing = {"format_version": 1, "files": [path.name for path in folder.iterdir()]}
    (folder / ".written.json").write_text(json.dumps(listing))
    (folder / "mine.csv").write_text("mine")
    save_report(tmp_path, 2, names=["first"])
    assert "It is 2." in page.read_text()
    names = {path.name for path in folder.iterdir()}
    assert names == {".frwo-written", "first.csv", "first.tex", "mine.csv"}


def run_gin(lab, config, seed=1):
    bindings = [
        "--gin_bindings",
        "Runner.num_steps = 20",
        "--gin_bindings",
        f"Runner.seed = {seed}",
    ]
    words = ["--gin_config_path", config, "--output_path", "report.json", *bindings]
    return lab.call(*words, command="frwo-gin")


def test_frwo_gin_spares_a_file_that_it_did_not_write(lab):
    lab.write("own.gin", GIN)
    mine = lab.write("report.json", '{"agent": 1, "environment": 2, "metrics": 3}')
    assert run_gin(lab, "own.gin").status == 2 and json.loads(mine.read_text())["agent"] == 1
    mine.unlink()
    assert [run_gin(lab, "own.gin", seed).status for seed in (1, 2)] == [0, 0]
    (lab.root / ".frwo-written").unlink()  # Version 1 kept no record.
    assert run_gin(lab, "own.gin", 3).status == 0


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_gin_config_and_one_that_it_includes_as_people_save_them(lab, encoding):
    lab.write("clean.gin", GIN)
    run_gin(lab, "clean.gin")
    expected = (lab.root / "report.json").read_text()
    (lab.root / "report.json").unlink()
    pasted = "# café\n" + GIN.replace(" = ", "\xa0= ")
    for name, text in {"inner.gin": pasted, "outer.gin": "include “inner.gin”\n"}.items():
        (lab.root / name).write_text(text, encoding, newline="\r\n")
    assert run_gin(lab, "outer.gin").status == 0
    assert (lab.root / "report.json").read_text() == expected


def test_frwo_export_spares_a_file_that_it_did_not_write(lab):
    common = STUDIES["counterfactual"] | {"N_TRIALS": 1, "WORKFLOW": "learn"}
    lab.write("configs/studies/own.yaml", {"STUDY": "counterfactual", "common": common})
    for seed in (1, 2):
        lab.ok("--config", "own", "--set", f"RANDOM_SEED={seed}")
        table, policy = lab.ok("own", "out", command="frwo-export").out.splitlines()
    (lab.root / table).unlink()
    mine = lab.write(policy, "mine")
    assert policy in lab.refused("own", "out", command="frwo-export")
    assert mine.read_text() == "mine" and not (lab.root / table).exists()
    assert "is a file" in lab.refused("own", policy, command="frwo-export")


def test_frwo_init_leaves_a_link_that_leads_nowhere(lab):
    link = lab.root / "new/configs/base.yaml"
    link.parent.mkdir(parents=True)
    link.symlink_to("elsewhere.yaml")
    assert "base.yaml" in lab.refused("new", command="frwo-init")
    assert link.is_symlink() and not link.exists()


def test_the_margin_reaches_the_reports_verdict(make_lab, monkeypatch):
    lab = make_lab(N_TRIALS=1, ALGORITHMS=["Post Proc DP"], EXPERT_ALGOS=["Dummy"])
    lab.ok()
    monkeypatch.setattr(
        Report, "save", lambda report, formats: lab.write("said", report._repr_html_())
    )
    lab.ok("--margin", "0.173", command="frwo-report")
    assert "0.173" in (lab.root / "said").read_text()
    assert "--margin must be" in lab.refused("--margin", "2", command="frwo-report")
