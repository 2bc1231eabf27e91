"""A whole report, and writing it as tables, figures and one page."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from frwo.core import checks
from frwo.core.outputs import Outputs
from frwo.core.tracebacks import failure_cause
from frwo.report.charts import Chart
from frwo.report.rendering import render_all
from frwo.report.tables import Table
from frwo.report.templating import render
from frwo.report.text import file_name

FIGURE_FORMATS = ("pdf", "png")
# Version 1 of a report's folders lists their files here, by name alone.
_LISTING = ".written.json"


@dataclass(frozen=True)
class Section:
    """Tables, figures and lines of text under a heading. The page leaves out an empty section."""

    title: str
    items: Sequence[Table | Chart]
    lines: Sequence[str] = ()


@dataclass(frozen=True)
class Findings:
    """What a study makes of its runs.

    Attributes
    ----------
    answer : sequence of str
        The sentences that open the page.
    details : mapping of str to sequence of str
        Further sentences, under headings.
    caveats : sequence of str
        Definitions and limits that a reader must know.
    sections : sequence of Section
    footnote : str
        What must stay with a table or a figure when it is taken out of the page.
    limits : sequence of str
        What must be read with the answer itself.
    figure : Chart or None
        A figure to open with, which is in no section. The `details` and `caveats` then fold away.
    explanation : sequence of str
        Sentences that give the grounds for the answer. They follow the opening figure.
    has_several_answers : bool
        Whether each item of `answer` is a whole answer, and so a paragraph of its own.
    """

    answer: Sequence[str]
    details: Mapping[str, Sequence[str]] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    sections: Sequence[Section] = ()
    footnote: str = ""
    limits: Sequence[str] = ()
    figure: Chart | None = None
    explanation: Sequence[str] = ()
    has_several_answers: bool = False

    def noting(self, notices: Sequence[str]) -> "Findings":
        """Put the footnote and these notices on every table and figure."""
        note = " ".join([self.footnote, *notices]).strip()
        sections = [
            replace(section, items=[replace(item, footnote=note) for item in section.items])
            for section in self.sections
        ]
        figure = self.figure and replace(self.figure, footnote=note)
        return replace(self, sections=sections, figure=figure)


@dataclass(frozen=True)
class Report:
    """A session's findings, with all else that its page shows.

    Attributes
    ----------
    name, session_id : str
        The config and the session that it covers.
    output : Path
        The folder under which `save` writes.
    findings : Findings
    notices : sequence of str
        Whatever makes it less than a whole, clean session.
    failures : mapping of str to sequence of str
        The names of the failed runs, under their error.
    provenance : mapping of str to str
        What is needed to reproduce it, under headings.
    subtitle : str
        The line under the title, where it is not that of a session.
    """

    name: str
    session_id: str
    output: Path
    findings: Findings
    notices: Sequence[str] = ()
    failures: Mapping[str, Sequence[str]] = field(default_factory=dict)
    provenance: Mapping[str, str] = field(default_factory=dict)
    subtitle: str = ""

    @property
    def tables(self) -> list[Table]:
        """Every table, in the page's order."""
        return [i for s in self.findings.sections for i in s.items if isinstance(i, Table)]

    @property
    def figures(self) -> list[Chart]:
        """Every figure, in the page's order."""
        items = [self.findings.figure, *(i for s in self.findings.sections for i in s.items)]
        return [item for item in items if isinstance(item, Chart)]

    def save(self, formats: str | Iterable[str] = FIGURE_FORMATS) -> Path:
        """Write the tables, the figures and the page, and return the page's path.

        Each figure gets a file in each of the `formats`, which are "pdf" and "png".

        An earlier report's files are replaced or removed. If one of them has been edited, or
        another file has a name that is needed, an InputError is raised and nothing is written.
        """
        formats = check_formats(formats)
        render_all(self.figures, formats)
        name = file_name(self.name)
        tables, figures = self.output / "exp_tables" / name, self.output / "exp_plots" / name
        files: dict[Path, str | bytes] = {}
        for stem, table in zip(_stems(self.tables), self.tables, strict=True):
            files[tables / f"{stem}.tex"] = table.to_latex(f"{name}-{stem}")
            # Excel needs the byte-order mark to read UTF-8.
            csv = table.to_csv()
            files[tables / f"{stem}.csv"] = csv.encode("ascii" if csv.isascii() else "utf-8-sig")
        for stem, chart in zip(_stems(self.figures), self.figures, strict=True):
            files |= {figures / f"{stem}.{kind}": chart.rendered[kind] for kind in formats}
        page = self.output / "reports" / f"{name}.html"
        # A message can quote a file name that is not valid UTF-8.
        files[page] = self.page().encode(errors="backslashreplace")
        outputs = Outputs("frwo-report", recognise=_is_from_version_1)
        outputs.write(files)
        for folder in (tables, figures):
            outputs.remove_others(folder, keep=files)
            if _listed_names(folder):
                (folder / _LISTING).unlink()
        return page

    def page(self) -> str:
        """Render the page, as HTML that needs no other file."""
        return render("page.html", report=self, cause=failure_cause)

    def _repr_html_(self) -> str:
        return render("answer.html", report=self)


def check_formats(formats: str | Iterable[str], name: str = "formats") -> list[str]:
    """List the formats of figures. An unknown one is refused, as a value of `name`."""
    listed = [formats] if isinstance(formats, str) else formats
    return [checks.choice(name, each, FIGURE_FORMATS) for each in listed]


def _stems(items: Sequence[Table | Chart]) -> list[str]:
    """Make readable file names, numbered where two would be the same if case were ignored."""
    stems: dict[str, str] = {}
    for position, item in enumerate(items):
        # A name can end in that of a user's file, and a table's file gets a suffix of its own.
        stem = file_name(re.sub(r"(?i)(\.csv)+$", "", item.name), unique=False)
        while stem.casefold() in stems:
            stem += f"-{position}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def _is_from_version_1(path: Path) -> bool:
    if path.suffix == ".html":
        return b"frwo report of session" in path.read_bytes()
    return path.name in _listed_names(path.parent)


def _listed_names(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / _LISTING).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
