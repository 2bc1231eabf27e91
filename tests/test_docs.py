import re
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def block(page, language):
    return re.search(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[
        1
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_python_example_closes_the_real_tools_gaps(capsys):
    exec(block("python.md", "python"), {})
    tool, model = (
        np.array(line.strip("[]").split(), float) for line in capsys.readouterr().out.splitlines()
    )
    assert (model[1:] < tool[1:]).all() and model[0] < 0.4


def test_the_config_and_results_examples(lab, monkeypatch):
    lab.write("configs/experiments/example.yaml", block("configs.md", "yaml"))
    assert "28 runs" in lab.ok("--config", "example", "--dry-run").out
    lab.ok("--config", "main")
    monkeypatch.chdir(lab.root)
    names = {}
    exec(block("results.md", "python"), names)
    assert len(names["runs"]) == 8
