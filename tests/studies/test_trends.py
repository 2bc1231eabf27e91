"""The figures and tables along a setting, on measurements whose values are known."""

import csv
import io
import math
from itertools import pairwise, product

import pytest

from frwo.core.intervals import Interval
from frwo.report.charts import Chart
from frwo.studies import trends as module
from frwo.studies.setting_axis import SettingAxis
from frwo.studies.trends import Measurement, trends


def measured(method, loss, case="", **varied):
    return Measurement(method, varied, {"Loss": Interval(loss, loss - 1, loss + 2)}, 3, case)


def along(values):
    return list(trends([measured("A", n, x=value) for n, value in enumerate(values)], "Method"))


def drawn(axes):
    """The points of each piece of line in a panel, in the legend's order."""
    pieces = (bars.lines[0].get_xydata().tolist() for bars in reversed(axes.containers))
    return [[tuple(point) for point in piece if not math.isnan(point[1])] for piece in pieces]


def legend(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def rows(table):
    return list(csv.DictReader(io.StringIO(table.to_csv())))


def test_each_axis_is_drawn_at_each_value_of_the_others_with_its_numbers():
    factors = {"A": 1, "B": 2}
    found = [
        measured(method, factor * (size + 10 * flag), size=size, flag=flag, fixed=1)
        for size, flag, (method, factor) in product([3, -1, 2], [False, True], factors.items())
    ]
    items = list(trends(found, "Method"))
    assert [chart.title for chart in items[::2]] == [
        *(f"Results by size: flag={flag}, fixed=1" for flag in ("false", "true")),
        *(f"Results by flag: size={size}, fixed=1" for size in (3, -1, 2)),
    ]
    figure, table = items[2].laid_out(), items[3]
    assert legend(figure) == ["A", "B"]
    assert drawn(figure.axes[0]) == [[(-1, 9), (2, 12), (3, 13)], [(-1, 18), (2, 24), (3, 26)]]
    bar = figure.axes[0].containers[-1].lines[2][0].get_segments()[0]
    assert bar.tolist() == [[-1, 8], [-1, 11]]
    assert list(rows(table)[3].values()) == ["B", "-1", "3", "18", "17", "20"]
    assert table.name == items[2].name and len(table.row_names) == 6


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ([0.1, 0.2, 0.4], "linear"),
        (list(range(1, 31)), "linear"),
        ([0, 0.01, 0.025, 0.05], "linear"),
        ([100, 200, 500, 1000, 2000], "log"),
        ([1e-6, 1e-3, 1], "log"),
        ([0, 0.001, 0.1, 10], "symlog"),
        ([-100, -1, 0, 1, 100], "symlog"),
    ],
)
def test_numbers_stand_at_their_own_values_and_their_labels_never_touch(values, scale):
    chart, _ = along(values)
    (axes,) = chart.laid_out().axes
    assert axes.get_xscale() == scale and ("logarithmic" in chart.how_to_read) == ("log" in scale)
    assert [x for x, _ in drawn(axes)[0]] == values
    low, high = axes.get_xlim()
    assert low < values[0] and values[-1] < high
    boxes = [label.get_window_extent() for label in axes.get_xticklabels() if label.get_text()]
    assert len(boxes) >= 3 and all(left.x1 < right.x0 for left, right in pairwise(boxes))


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["score", "table"], ["score", "table"]),
        ([True, False], ["true", "false"]),
        ([None, 5], ["null", "5"]),
        ([["Acc"], ["Acc", "EqOpp"], []], ["[Acc]", "[Acc, EqOpp]", "[]"]),
        ([{"b": 1, "a": 2}, {}], ["{a: 2, b: 1}", "{}"]),
        (["$x$", "=1+1"], ["$x$", "=1+1"]),
    ],
)
def test_other_values_are_evenly_spaced_in_the_configs_order(values, labels):
    chart, table = along(values)
    (axes,) = chart.laid_out().axes
    assert [label.get_text() for label in axes.get_xticklabels()] == labels
    assert drawn(axes) == [[(n, n) for n in range(len(values))]]
    assert not any(row["x"].startswith("=") for row in rows(table))


@pytest.mark.parametrize(
    "key", ["SUBDOMINANCE_FAIR_METRICS_LIST", "ENV_PARAMS.recovery_probability"]
)
def test_a_long_key_and_long_values_stay_inside_the_figure(key):
    results = dict.fromkeys("ABC", Interval(1, 0, 2))
    values = [["AccPar", "DemPar", "EqOpp", "TNRPar"], ["DemPar"], ["EqOpp", "TNRPar"], []]
    found = [Measurement("A", {key: value}, results, 3) for value in values]
    figure = next(trends(found, "Method")).laid_out()
    for text in (t for axes in figure.axes for t in (axes.xaxis.label, *axes.get_xticklabels())):
        box = text.get_window_extent()
        assert box.x0 >= 0 and box.x1 <= figure.bbox.x1


def test_a_value_that_is_no_number_stands_beside_the_scale_and_is_not_joined():
    positions = SettingAxis(["auto", 100, 1, 10, None]).positions
    assert list(positions) == ["auto", "1", "10", "100", "null"]
    assert 0 < positions["auto"] < 1 and positions["null"] > 100
    (axes,) = along([2, None, 1])[0].laid_out().axes
    assert [[y for _, y in piece] for piece in drawn(axes)] == [[1], [2, 0]]


def test_a_method_that_the_setting_does_not_reach_is_marked_and_a_lacking_point_is_a_gap():
    found = [measured("Reached", x, x=x) for x in (1, 2, 3)]
    found += [measured("Unreached", 5, x=x) for x in (1, 2, 3)]
    found += [measured("Failed once", 7, x=x) for x in (1, 3)]
    figure = next(trends(found, "Method")).laid_out()
    assert legend(figure) == ["Reached", "Unreached (no change)", "Failed once"]
    failed, unreached, reached = (bars.lines[0] for bars in figure.axes[0].containers)
    assert (reached.get_linestyle(), unreached.get_linestyle()) == ("-", ":")
    assert math.isnan(failed.get_xydata()[1, 1])


def test_cases_are_the_lines_only_if_each_has_one_method():
    found = [measured("A", x, case, x=x) for case in ("old", "new") for x in (1, 2)]
    _, table = trends(found, "Method")
    assert (table.corner, table.row_names) == ("Case", ["old", "old", "new", "new"])
    found.append(measured("B", 0, "old", x=1))
    titles = [table.title for table in list(trends(found, "Method"))[1::2]]
    assert titles == ["Results by x: old", "Results by x: new"]


def test_one_run_has_no_interval_and_an_undefined_result_says_so():
    results = [Interval(0.5, math.nan, math.nan), Interval(math.nan, math.nan, math.nan), None]
    found = [
        Measurement("A", {"x": x}, {"Loss": r, "Never": None}, 1) for x, r in enumerate(results)
    ]
    chart, table = trends(found, "Method")
    assert [cell.text for cell in table.columns[-1].cells] == ["0.500", "undefined", ""]
    assert "nan" not in table.to_csv() and drawn(*chart.laid_out().axes) == [[(0, 0.5)]]


def test_a_large_grid_keeps_every_table_and_says_which_figures_are_left_out(monkeypatch):
    monkeypatch.setattr(module, "MAX_FIGURES", 2)
    found = [measured("A", x * y, x=x, y=y) for x in (1, 2) for y in (1, 2, 3)]
    items = list(trends(found, "Method", keys=["x"]))
    assert [isinstance(item, Chart) for item in items] == [True, False, True, False, False]
    assert "Of the 3 tables of x, the first 2 are drawn" in items[-1].how_to_read
