import re
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


@pytest.mark.parametrize(
    ("number", "printed"),
    [(0, r"\{'profit': .*'recall': \{0: 0\."), (1, r"\d+\n"), (2, r"-?1.0 1")],
)
def test_the_guides_snippets(number, printed, capsys):
    exec(blocks("dynamics-guide.md", "python")[number], {"__name__": "__main__"})
    assert re.match(printed, capsys.readouterr().out)


def test_the_config_example(lab):
    lab.write("configs/studies/example.yaml", blocks("dynamics.md", "yaml")[0])
    assert "20 runs" in lab.ok("--config", "example", "--dry-run").out
