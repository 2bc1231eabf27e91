import os
import re
import signal
import sys

import matplotlib
import pytest

from frwo.report.charts import Chart, VectorChart, panels
from frwo.report.rendering import render_all
from tests.lab import has_ended, wait_until

SCRIPT = """
import os, sys, time
from pathlib import Path
import joblib
from frwo.report.charts import Chart, panels
from frwo.report.rendering import render_all

def chart(number):
    def draw():
        Path(f"{os.getpid()}.pid").touch()
        if sys.argv[1] == "fail" and number == 4:
            raise ValueError("no such series")
        while Path("hold").exists():
            time.sleep(0.01)
        figure, (axes,) = panels(1, 1)
        axes.plot([0, number])
        return figure
    return Chart(str(number), f"Figure {number}", "", draw)

joblib.cpu_count = lambda: 2
charts = [chart(number) for number in range(6)]
render_all(charts, ["png", "pdf"])
assert not Path(f"{os.getpid()}.pid").exists()
for number in (0, 5):
    assert charts[number].rendered == chart(number).render(["png", "pdf"])
"""
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def start(lab, mode):
    lab.write("draw.py", SCRIPT)
    return lab.start("draw.py", mode, command=[sys.executable], process_group=0)


def held_helpers(lab):
    lab.write("hold", "")
    process = start(lab, "draw")
    wait_until(lambda: len(list(lab.root.glob("*.pid"))) == 2)
    return process, [int(path.stem) for path in lab.root.glob("*.pid")]


@on_linux
def test_helpers_give_each_chart_the_bytes_that_it_renders_alone(lab):
    lab.finish(start(lab, "draw"))


@on_linux
def test_a_helpers_error_reaches_the_caller(lab):
    assert start(lab, "fail").communicate()[1].endswith("ValueError: no such series\n")


@on_linux
def test_helpers_end_when_their_parent_is_killed(lab):
    process, helpers = held_helpers(lab)
    process.kill()
    wait_until(lambda: all(map(has_ended, helpers)))


@on_linux
def test_only_the_parent_answers_ctrl_c(lab):
    process, helpers = held_helpers(lab)
    os.killpg(process.pid, signal.SIGINT)
    lab.release()
    assert process.communicate()[1].count("KeyboardInterrupt") == 1
    assert all(map(has_ended, helpers))


def test_only_the_formats_asked_for_are_written(make_lab):
    lab = make_lab(N_TRIALS=1, ALGORITHMS=["Post Proc DP"], EXPERT_ALGOS=["Dummy"])
    lab.ok()
    output = lab.root / "experiment_output/frwo"
    pages = set()
    for asked in (["pdf"], ["png"], []):
        lab.ok(*(f"--format={each}" for each in asked), command="frwo-report")
        written = {path.suffix[1:] for path in (output / "exp_plots/main").glob("[!.]*")}
        assert written == set(asked or ["pdf", "png"])
        pages.add((output / "reports/main.html").read_bytes())
    assert len(pages) == 1
    refusal = lab.refused("--format", "jpg", command="frwo-report")
    assert "--format cannot be 'jpg'. Did you mean 'png'?" in refusal


def chart_of(words, kind=Chart):
    def draw():
        figure, (axes,) = panels(1, 1)
        axes.set_xlabel(words, fontweight="bold")
        axes.plot([-1, 1])
        return figure

    return kind("name", words, "", draw)


def embedded_fonts(chart):
    return set(re.findall(rb"/FontName /\w+\+([\w-]+)", chart.render(["pdf"])["pdf"]))


def test_a_pdf_embeds_the_latin_copy_and_the_whole_font_only_for_other_letters(caplog):
    latin = {b"FrwoLatin", b"FrwoLatin-Bold"}
    assert embedded_fonts(chart_of("Zürich † 1 ± 2")) == latin
    assert embedded_fonts(chart_of("Łódź, Київ")) == latin | {b"DejaVuSans", b"DejaVuSans-Bold"}
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_font_that_the_user_chose_is_kept():
    with matplotlib.rc_context({"font.family": "DejaVu Serif"}):
        assert embedded_fonts(chart_of("Words")) == {b"DejaVuSerif", b"DejaVuSerif-Bold"}


def test_a_chart_is_rendered_only_for_its_page_and_in_the_formats_asked_for():
    charts = [chart_of("Words"), chart_of("Words", VectorChart)]
    render_all(charts, ["pdf"])
    assert [set(chart.rendered) for chart in charts] == [{"png", "pdf"}, {"svg", "pdf"}]


@pytest.mark.parametrize(
    ("run_as", "report_as"), [("own/mine", "own/mine"), ("own/mine.yaml", "mine.yaml")]
)
def test_both_commands_take_a_config_by_its_name_or_its_file(make_lab, run_as, report_as):
    lab = make_lab(ALGORITHMS=["Post Proc DP"], N_TRIALS=1, EXPERT_ALGOS=["OptAcc"])
    lab.write("own/mine.yaml", {"SELECTED_DATASETS": ["COMPAS"]})
    lab.ok("--config", run_as)
    out = lab.ok("--config", report_as, "--format", "png", command="frwo-report").out
    (session,) = set(lab.results("mine")["SESSION_ID"])
    assert f"mine.html (session {session};" in out
    assert "Post Proc DP has the lowest subdominance." in out
    page = (lab.root / "experiment_output/frwo/reports/mine.html").read_text("utf-8")
    assert "FRWO is Fairness" not in page and "A control is" not in page
