"""Progress and tables, drawn on a terminal and written as plain lines elsewhere."""

import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from frwo.cli.common import say
from frwo.pipeline.study import Summary

_SECONDS_BETWEEN_LINES = 5
_WIDTH_OFF_TERMINAL = 160
# A figure, a sign, "failed" or "undefined".
_FIGURE = re.compile(r"[-+\N{MINUS SIGN}]?\d|failed|undefined|$")


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


@contextmanager
def progress(what: str, count: int, total_cost: float) -> Iterator[Callable[[float], None]]:
    """Gives a function to call with each finished item's cost."""
    start = last_line = time.monotonic()
    done, spent = 0, 0.0
    bar = Progress(
        BarColumn(),
        TextColumn("{task.description}", markup=False),
        disable=not sys.stdout.isatty(),
        transient=True,
        refresh_per_second=2,
        redirect_stderr=sys.stderr.isatty(),
    )
    task = bar.add_task(f"0/{count} {what}", total=total_cost)

    def advance(cost: float) -> None:
        nonlocal done, spent, last_line
        done, spent, now = done + 1, spent + cost, time.monotonic()
        left = (now - start) * (total_cost - spent) / spent
        line = f"{done}/{count} {what}, {duration(now - start)} so far"
        # The first job also pays for starting its worker, so says little of the pace.
        line += f", about {duration(left)} left" if 1 < done < count else ""
        bar.update(task, completed=spent, description=line)
        if bar.disable and (done in (1, count) or now - last_line >= _SECONDS_BETWEEN_LINES):
            last_line = now
            say(line)

    with nullcontext() if bar.disable else bar:
        yield advance


def show_summary(name: str, summary: Summary) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for position, heading in enumerate(summary.header):
        is_figures = position > 0 and all(_FIGURE.match(row[position]) for row in summary.rows)
        table.add_column(
            Text(heading),
            justify="right" if is_figures else "left",
            no_wrap=is_figures,
            overflow="fold",
        )
    for row in summary.rows:
        # Not every terminal has a minus sign.
        table.add_row(*(Text(cell.replace("\N{MINUS SIGN}", "-")) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_OFF_TERMINAL)
    with console.capture() as captured:
        console.print(table)
    say(f"\n{name}: {summary.title}\n")
    say("\n".join(line.rstrip() for line in captured.get().splitlines()) + "\n")
    for note in summary.notes:
        say(note)


@contextmanager
def sweep_progress(counts: Mapping[str, tuple[int, int]]) -> Iterator[Callable[[str, str], None]]:
    """A bar per sweep, from its ended and total trials. Gives a function to call at each trial."""
    start, done = time.monotonic(), {name: ended for name, (ended, _) in counts.items()}
    at_start, total = sum(done.values()), sum(cap for _, cap in counts.values())
    bars = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(12),
        TextColumn("{task.completed:.0f}/{task.total:.0f} {task.fields[news]}", markup=False),
        disable=not sys.stdout.isatty(),
        transient=True,
        refresh_per_second=1,
        redirect_stderr=sys.stderr.isatty(),
    )
    overall = bars.add_task("all", completed=at_start, total=total, news="")
    tasks = {n: bars.add_task(n, completed=c[0], total=c[1], news="") for n, c in counts.items()}

    def advance(name: str, news: str) -> None:
        done[name] += 1
        ended = sum(done.values())
        pace = (time.monotonic() - start) / (ended - at_start)
        left = f"about {duration(pace * (total - ended))} left"
        bars.update(tasks[name], advance=1, news=news)
        bars.update(overall, advance=1, news=left)
        if bars.disable:
            say(f"{name} {done[name]}/{counts[name][1]}, {news}; {ended}/{total} in all, {left}")

    with nullcontext() if bars.disable else bars:
        yield advance
