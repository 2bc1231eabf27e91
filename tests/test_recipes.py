"""The recipes in docs/architecture.md, followed as written in a copy of the source."""

import shlex
import shutil
import textwrap
from pathlib import Path

import numpy as np
import pytest

import frwo
from frwo.pipeline.config.project import TUNED_FILE, shipped_configs
from frwo.pipeline.config.yaml_files import read_yaml
from tests.lab import sets
from tests.loans import ROLES, loans
from tests.test_docs import blocks

ESTIMATOR, DECLARATION, TAG, MEASURE = map(textwrap.dedent, blocks("architecture.md", "python"))
FIT = ["loans.csv", *ROLES]


@pytest.fixture
def package(lab, tmp_path):
    """A copy of the source, which the lab's commands use in place of the real one."""
    copy = tmp_path / "checkout/src/frwo"
    shutil.copytree(Path(frwo.__file__).parent, copy)
    shutil.copytree(shipped_configs(), tmp_path / "checkout/configs")
    lab.env["PYTHONPATH"] = str(copy.parent)
    lab.write("loans.csv", loans().to_csv(index=False))
    return copy


def insert(file, entry, before):
    text = file.read_text("utf-8")
    assert text.count(before) == 1
    file.write_text(text.replace(before, f"\n{entry.strip()},{before}"), "utf-8")


@pytest.mark.slow
def test_a_technique_takes_its_estimator_and_its_declaration(lab, package):
    lab.ok(*sets(ALGORITHMS=["Post Proc DP"]))
    before = lab.results()
    (package / "classifiers/shallow_tree.py").write_text(ESTIMATOR)
    insert(package / "techniques/catalog.py", DECLARATION, before="\n]\n\nTECHNIQUES = ")

    for line in blocks("architecture.md", "sh")[0].strip().splitlines():
        command, *words = shlex.split(line.strip().removeprefix("uv run "))
        if command == "mv":
            (lab.root / words[0]).replace(lab.root / words[1])
        else:
            lab.run(*words, "--jobs", "1", command=command)
    assert sorted(frwo.load_sweeps(lab.root)["TREE_DEPTH"]) == [1, 3]
    tuned = read_yaml(lab.root / "configs" / TUNED_FILE).section("COMPAS", "Shallow Tree")
    runs = lab.results()
    assert runs["converged"].all()
    assert set(runs["TREE_DEPTH"].dropna()) == {tuned["values"]["TREE_DEPTH"]}
    # The very same timings show that the other technique's results were reused.
    assert set(before["seconds"]) < set(runs["seconds"])

    lab.run("--config", "main", command="frwo-report")
    assert "Shallow Tree" in next(lab.root.rglob("main.html")).read_text("utf-8")
    lab.run("new", command="frwo-init")
    assert read_yaml(lab.root / "new/configs/base.yaml").section("common")["TREE_DEPTH"] == 2
    assert (lab.root / "new/configs/sweeps/shallow_tree.yaml").is_file()

    insert(package / "core/saved/parts.py", TAG, before="\n}\n")
    lab.run(*FIT, "--technique", "shallow-tree", command="frwo-fit")
    assert "repaid" in lab.run("model.frwo", "loans.csv", command="frwo-predict").out


@pytest.mark.slow
def test_a_measure_takes_one_line(lab, package):
    insert(package / "measures/catalog.py", MEASURE, before="\n)\n\n# The names of Memarrast")
    settings = sets(
        ALGORITHMS=["Fairness Reward Weight Optimization"],
        FEAT_EXP_OBJECTIVE_NAMES=["Acc", "WorstFpr"],
        SUBDOMINANCE_FAIR_METRICS_LIST=["WorstFpr"],
        PERF_MEAS_OBJECTIVE_NAMES=["WorstFpr", "FPR_Z0", "FPR_Z1"],
    )
    lab.run("--jobs", "1", *settings)
    runs = lab.results()
    worst = np.maximum(runs["muL_test_FPR_Z0"], runs["muL_test_FPR_Z1"])
    np.testing.assert_allclose(runs["muL_test_WorstFpr"], 1 - worst)

    lab.run("--config", "main", command="frwo-report")
    words = "group&#39;s false positive rate"
    assert words in next(lab.root.rglob("main.html")).read_text("utf-8")
    lab.run(*FIT, "--measures", "Acc", "WorstFpr", command="frwo-fit")
    assert words in (lab.root / "model.html").read_text("utf-8")
