"""A table, and its LaTeX and CSV forms. Its HTML form is in the page's templates."""

import csv
import io
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field, replace
from statistics import fmean, stdev

from frwo.core.intervals import Interval
from frwo.report.templating import render
from frwo.report.text import latex, spreadsheet_text, wrapped

FLAG = "\N{DAGGER}"
_HEADING_WIDTH = 9
_MANY_COLUMNS = 5


@dataclass(frozen=True)
class Cell:
    """One entry of a table. `text` is printed, and `values` go into the CSV in full precision."""

    text: str = ""
    values: tuple[float | None, ...] = ()
    # The leading figure, as printed. Bold and underline are judged on it.
    printed: float | None = None
    bold: bool = False
    underline: bool = False


@dataclass(frozen=True)
class Column:
    """A column's heading and its cells. In the CSV it becomes one column for each of `fields`."""

    name: str
    cells: Sequence[Cell]
    # A name for each of a cell's values. With none, the CSV takes the text.
    fields: tuple[str, ...] = ("",)


@dataclass(frozen=True)
class Table:
    """A table with its words. A notebook shows it as the page does.

    `name` is the stem of its files, and `title` and `how_to_read` make its caption. `corner` is the
    heading over the rows' names, and each column has a cell for every row. `footnote` ends the
    caption in LaTeX, for a reader who does not have the page. Each row that `flags` names gets a
    dagger, which `flag_caption` explains. The CSV has the flags' texts under `flag_meaning`.
    """

    name: str
    title: str
    how_to_read: str
    corner: str
    row_names: Sequence[str]
    columns: Sequence[Column]
    footnote: str = ""
    flag_meaning: str = ""
    flag_caption: str = ""
    flags: Mapping[str, str] = field(default_factory=dict)

    def flagging(
        self, meaning: str, flags: Mapping[str, str], listing: Mapping[str, str] | None = None
    ) -> "Table":
        """Flag the rows for which `flags` has some text. The caption lists those, or `listing`."""
        own = {name: flags[name] for name in self.row_names if flags.get(name)}
        caption = flag_note(meaning, listing or own) if own else ""
        return replace(self, flag_meaning=meaning, flag_caption=caption, flags=own)

    @property
    def caption(self) -> str:
        """How to read it, and what its flags mean."""
        return f"{self.how_to_read} {self.flag_caption}".strip()

    def shown(self, name: str) -> str:
        """Give a row's name with its flag."""
        return f"{name} {FLAG}" if name in self.flags else name

    def rows(self) -> list[tuple[str, list[Cell]]]:
        """List each row's name with its cells."""
        return [(name, [c.cells[i] for c in self.columns]) for i, name in enumerate(self.row_names)]

    def to_csv(self) -> str:
        """Write the table as CSV, with a column for each field of a cell."""
        out = io.StringIO()
        writer = csv.writer(out)
        headings = [
            f"{column.name} {part}".strip().replace("\n", " ")
            for column in self.columns
            for part in column.fields or ("",)
        ]
        headings += [self.flag_meaning] if self.flags else []
        writer.writerow(map(spreadsheet_text, [self.corner, *headings]))
        for name, cells in self.rows():
            entries: list[object] = [spreadsheet_text(name)]
            for column, cell in zip(self.columns, cells, strict=True):
                numbers = cell.values or (None,) * len(column.fields)
                entries += numbers if column.fields else [spreadsheet_text(cell.text)]
            entries += [spreadsheet_text(self.flags.get(name, ""))] if self.flags else []
            writer.writerow(entries)
        return out.getvalue()

    def to_latex(self, label: str) -> str:
        """Write a whole `table` that needs no package. With graphicx, a wide one shrinks to fit."""
        size = "footnotesize" if len(self.columns) < _MANY_COLUMNS else "scriptsize"
        headings = [
            r"\shortstack[r]{" + r"\\".join(map(latex, wrapped(c.name, _HEADING_WIDTH))) + "}"
            for c in self.columns
        ]
        body = [[latex(self.shown(name)), *map(_latex_cell, cells)] for name, cells in self.rows()]
        lines = [
            r"\begin{table}[htbp]",
            rf"\centering\{size}\setlength{{\tabcolsep}}{{3pt}}",
            rf"\caption{{{latex(f'{self.title}. {self.caption} {self.footnote}'.strip())}}}",
            rf"\label{{tab:{label}}}",
            r"\medskip\sbox0{%",
            rf"\begin{{tabular}}{{l{'r' * len(self.columns)}}}",
            r"\hline\noalign{\smallskip}",
            " & ".join([latex(self.corner), *headings]) + r" \\ \hline\noalign{\smallskip}",
            *(" & ".join(row) + r" \\" for row in body),
            r"\hline",
            r"\end{tabular}}%",
            r"\ifdefined\resizebox\ifdim\wd0>\linewidth",
            r"\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi",
            r"\makebox[\linewidth]{\usebox0}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def _repr_html_(self) -> str:
        return render("table.html", table=self)


def flag_note(meaning: str, flags: Mapping[str, str]) -> str:
    """Explain the flag, and give the text of each name that has it."""
    return f"{FLAG} {meaning}: {'; '.join(f'{name} in {text}' for name, text in flags.items())}."


def _latex_cell(cell: Cell) -> str:
    text = latex(cell.text)
    text = rf"\underline{{{text}}}" if cell.underline else text
    return rf"\textbf{{{text}}}" if cell.bold else text


def figure_text(value: float, digits: int, signed: bool = False, thousands: str = "") -> str:
    """Write a number to so many decimals, with a true minus sign and never as minus zero.

    `signed` adds a plus sign, and `thousands` is the separator between groups of three digits.
    """
    rounded = round(value, digits) + 0.0
    sign = "+" if signed and rounded else ""
    return f"{rounded:{sign}{thousands}.{digits}f}".replace("-", "\N{MINUS SIGN}")


def number_cell(value: float | None, digits: int = 2) -> Cell:
    """Make a cell of one number. None is blank, and NaN is "undefined"."""
    if value is None:
        return Cell()
    if math.isnan(value):
        return Cell("undefined")
    return Cell(figure_text(value, digits), (value,), round(value, digits))


def spread_cell(values: Sequence[float], digits: int = 2) -> Cell:
    """Make a cell of the mean and standard deviation. A single value gets no deviation."""
    if not all(map(math.isfinite, values)):
        return number_cell(math.nan)
    cell = number_cell(fmean(values) if values else None, digits)
    if cell.printed is None:
        return cell
    if len(values) == 1:
        return replace(cell, values=(*cell.values, None))
    spread = stdev(values)
    return replace(cell, text=f"{cell.text} ± {spread:.{digits}f}", values=(*cell.values, spread))


def spread_column(heading: str, rows: Iterable[Sequence[float]], digits: int = 3) -> Column:
    """Make a column with the mean and standard deviation of each row's values."""
    return Column(heading, [spread_cell(values, digits) for values in rows], ("mean", "sd"))


def text_column(heading: str, texts: Iterable[str]) -> Column:
    """Make a column of words, which the CSV takes as they are."""
    return Column(heading, list(map(Cell, texts)), ())


def interval_text(interval: Interval, digits: int = 2) -> str:
    """Write an estimate with its interval in brackets, all with signs."""
    estimate, low, high = (figure_text(v, digits, signed=True) for v in astuple(interval))
    return f"{estimate} [{low}, {high}]"


def interval_cell(interval: Interval | None) -> Cell:
    """Make a cell of an interval, which is bold if it leaves out zero."""
    if interval is None:
        return Cell()
    return Cell(interval_text(interval), astuple(interval), bold=interval.excludes_zero)


def marked(
    cells: Sequence[Cell], best: Callable[..., float], under: float = -math.inf
) -> list[Cell]:
    """Make the best cells bold, by `min` or `max`, and underline those below `under`."""
    top = best((cell.printed for cell in cells if cell.printed is not None), default=None)
    return [
        c if c.printed is None else replace(c, bold=c.printed == top, underline=c.printed < under)
        for c in cells
    ]
