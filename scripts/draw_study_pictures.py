"""Draw the pictures of two tutorials, and of the performative and counterfactual pages.

    uv run python scripts/draw_study_pictures.py [PICTURE ...]

A picture's name is the stem of its file in docs/. With no name, all are drawn.
"""

import re
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from frwo.report.charts import BLACK, Chart, SeriesStyle, line_style, panels

DOCS = Path(__file__).parents[1] / "docs"


def files_of(page: str) -> dict[str, str]:
    """The files that a tutorial asks its reader to save. Each names itself in a first comment."""
    found = re.findall(r"```\w+\n(# (\w+\.\w+)\n.*?)```", (DOCS / page).read_text("utf-8"), re.S)
    return {name: text for text, name in found}


def from_tutorial(page: str, figure: str) -> bytes:
    """Follow a tutorial in an empty folder, and return one figure of its report."""
    commands = "".join(re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S))
    with tempfile.TemporaryDirectory() as folder:
        for name, text in files_of(page).items():
            Path(folder, name).write_text(text, "utf-8")
        for command in commands.splitlines():
            subprocess.run(shlex.split(command), cwd=folder, check=True)
        (path,) = Path(folder).rglob(f"{figure}*.png")
        return path.read_bytes()


def performative_paths() -> Figure:
    """The risk of the page's first example, and its three optimizers' paths."""
    from frwo.performative import landscape, linear, simulate

    scenario = linear(a0=0.5)
    styles = {name: line_style(n) for n, name in enumerate(("RGD", "PerfGDReparam", "RRM"))}
    figure, (left, right) = panels(2, 1.7, styles)
    risks = landscape(scenario, span=(-0.8, 0.3))
    left.plot(risks.grid, risks.performative, color=BLACK)
    for name, (theta,), optimizer, offset in (
        ("stable point", scenario.stable, "RGD", (0, 7)),
        ("optimum", scenario.optimum, "PerfGDReparam", (-17, 9)),
    ):
        risk = np.interp(theta, risks.grid, risks.performative)
        SeriesStyle(styles[optimizer].colour, "o").plot(left, theta, risk)
        left.annotate(name, (theta, risk), offset, textcoords="offset points")
    left.set(xlabel="Model θ", ylabel="Performative risk")
    for name, style in reversed(styles.items()):
        path = simulate(scenario, name, rounds=40).thetas[:, 0]
        style.plot(right, np.arange(len(path)), path, alpha=0.35 if name == "RRM" else 1)
    right.set(xlabel="Round", ylabel="Model θ")
    return figure


def counterfactual_worlds() -> Figure:
    """The first individual of the page's log, at both levels."""
    from frwo import counterfactual as cf

    zs = np.arange(500) % 2
    log = cf.sample_trajectory(cf.published_environment(), zs, 1, 10, cf.BehaviourAgent())
    states, _ = cf.SequentialPreprocessor([[0], [1]], num_actions=2).train_preprocessor(*log)
    styles = {
        "at level 0, as logged": line_style(0, marker=True),
        "at level 1, as estimated": line_style(1, marker=True),
    }
    figure, (axes,) = panels(1, 1.4, styles)
    for style, world in zip(styles.values(), states[0].T, strict=True):
        style.plot(axes, np.arange(len(world)), world)
    axes.set(xlabel="Step", ylabel="State")
    return figure


def as_png(title: str, draw: Callable[[], Figure]) -> bytes:
    """Draw a figure in the style of frwo's reports."""
    return Chart("", title, "", draw).render(["png"])["png"]


PICTURES = {
    "long-term-credit": lambda: from_tutorial("long-term-tutorial.md", "lending_curve_credit"),
    "comparing-measures": lambda: from_tutorial("comparing-tutorial.md", "minus_expert"),
    "performative-paths": lambda: as_png("Where three optimizers end up", performative_paths),
    "counterfactual-worlds": lambda: as_png("One individual in two worlds", counterfactual_worlds),
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PICTURES):
        sys.exit(f"There is no picture {min(unknown)!r}. Choose from {', '.join(PICTURES)}.")
    for picture in sys.argv[1:] or PICTURES:
        (DOCS / f"{picture}.png").write_bytes(PICTURES[picture]())
