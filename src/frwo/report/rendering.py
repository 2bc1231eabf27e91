"""Rendering a report's figures on all the cores.

A chart draws itself through a closure over the runs, which cannot be sent to another process. So
the helpers are forks, which have the charts already. Forking is safe only on Linux, and only while
no other thread runs. Elsewhere, as in a notebook, the figures are rendered one after another.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from frwo.core.machine import usable_cores
from frwo.report.charts import Chart

# Each helper must load the fonts, and that pays only if it then has a few figures to render.
_CHARTS_PER_HELPER = 3
# In a helper, the charts of its report.
_charts: list[Chart] = []


def render_all(charts: Sequence[Chart], formats: Sequence[str]) -> None:
    """Render the charts for the page and in these formats. Each keeps that in its `rendered`."""
    waiting = [c for c in charts if not c.rendered.keys() >= {c.page_format, *formats}]
    n_helpers = min(_forks_allowed(), len(waiting) // _CHARTS_PER_HELPER)
    if n_helpers < 2:
        for chart in waiting:
            chart.render([chart.page_format, *formats])
        return
    forking = multiprocessing.get_context("fork")
    with ProcessPoolExecutor(n_helpers, forking, _start_helper, (waiting,)) as helpers:
        results = helpers.map(partial(_render, formats), range(len(waiting)))
        for chart, rendered in zip(waiting, results, strict=True):
            chart.rendered.update(rendered)


def _forks_allowed() -> int:
    # A worker of a user's multiprocessing.Pool is a daemon, which may not have children.
    is_alone = threading.active_count() == 1 and not multiprocessing.current_process().daemon
    return usable_cores() if sys.platform == "linux" and is_alone else 0


def _start_helper(charts: Sequence[Chart]) -> None:
    _charts[:] = charts
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _render(formats: Sequence[str], position: int) -> dict[str, bytes]:
    chart = _charts[position]
    return chart.render([chart.page_format, *formats])
