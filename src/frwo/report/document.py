"""A whole report, and writing it as tables, figures and one page."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from frwo.core.files import write_atomically
from frwo.report.charts import Chart
from frwo.report.tables import Table
from frwo.report.templating import render
from frwo.report.text import file_name

_LISTING = ".written.json"


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Table | Chart]


@dataclass(frozen=True)
class Findings:
    """What a study makes of its runs."""

    answer: Sequence[str]
    # Sentences under a heading for each case, and limits that a reader must know.
    details: Mapping[str, Sequence[str]] = field(default_factory=dict)
    caveats: Sequence[str] = ()
    sections: Sequence[Section] = ()
    # What must stay with a table or a figure when it is taken out of the page.
    footnote: str = ""
    # What must be read with the answer itself.
    limits: Sequence[str] = ()

    def noting(self, notices: Sequence[str]) -> "Findings":
        """With the footnote and these notices on every table and figure."""
        note = " ".join([self.footnote, *notices]).strip()
        sections = [
            Section(own.title, [replace(item, footnote=note) for item in own.items])
            for own in self.sections
        ]
        return replace(self, sections=sections)


@dataclass(frozen=True)
class Report:
    name: str
    session_id: str
    output: Path
    findings: Findings
    # What makes it less than a whole, clean session.
    notices: Sequence[str] = ()
    # The names of the failed runs, under their error.
    failures: Mapping[str, Sequence[str]] = field(default_factory=dict)
    provenance: Mapping[str, str] = field(default_factory=dict)
    # The line under the title, where it is not that of a session.
    subtitle: str = ""

    @property
    def tables(self) -> list[Table]:
        return [i for s in self.findings.sections for i in s.items if isinstance(i, Table)]

    @property
    def figures(self) -> list[Chart]:
        return [i for s in self.findings.sections for i in s.items if isinstance(i, Chart)]

    def save(self) -> Path:
        """Write the tables, the figures and the page, and return the page's path."""
        own = file_name(self.name)
        tables: dict[str, str | bytes] = {}
        for stem, table in zip(_stems(self.tables), self.tables, strict=True):
            tables[f"{stem}.tex"] = table.to_latex(f"{own}-{stem}")
            # Excel needs the byte-order mark to read UTF-8.
            csv = table.to_csv()
            tables[f"{stem}.csv"] = csv.encode("ascii" if csv.isascii() else "utf-8-sig")
        figures = {
            f"{stem}.{kind}": content
            for stem, chart in zip(_stems(self.figures), self.figures, strict=True)
            for kind, content in chart.files.items()
        }
        _replace_files(self.output / "exp_tables" / own, tables)
        _replace_files(self.output / "exp_plots" / own, figures)
        page = self.output / "reports" / f"{own}.html"
        write_atomically(page, self.page())
        return page

    def page(self) -> str:
        return render("page.html", report=self)

    def _repr_html_(self) -> str:
        return render("answer.html", report=self)


def _stems(items: Sequence[Table | Chart]) -> list[str]:
    """Readable file names, numbered where two would be the same to a case-blind disk."""
    stems: dict[str, str] = {}
    for position, item in enumerate(items):
        stem = file_name(item.name, unique=False)
        while stem.casefold() in stems:
            stem += f"-{position}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def _replace_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Also remove what an earlier report wrote and this one does not. Other files stay."""
    try:
        earlier = set(json.loads((folder / _LISTING).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        earlier = set()
    for name, content in files.items():
        write_atomically(folder / name, content)
    for path in folder.glob("*"):
        if path.name in earlier and path.name not in files:
            path.unlink()
    write_atomically(folder / _LISTING, json.dumps({"format_version": 1, "files": list(files)}))
