"""A whole report, and writing it as tables, figures and one page."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from frwo.core.outputs import Outputs
from frwo.core.tracebacks import failure_cause
from frwo.report.charts import Chart
from frwo.report.tables import Table
from frwo.report.templating import render
from frwo.report.text import file_name

# Version 1 of a report's folders lists their files here, by name alone.
_LISTING = ".written.json"


@dataclass(frozen=True)
class WarningList:
    """Warnings that are too many to stand beside the answer."""

    lines: Sequence[str]
    footnote: str = ""

    def _repr_html_(self) -> str:
        return render("warnings.html", warnings=self)


@dataclass(frozen=True)
class Section:
    title: str
    items: Sequence[Table | Chart | WarningList]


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

    def cause(self, error: str) -> str:
        """One line that sums up a key of `failures`."""
        return failure_cause(error)

    def save(self) -> Path:
        """Write the tables, the figures and the page, and return the page's path.

        An earlier report's files are replaced or removed. If one of them has been edited, or
        another file has a name that is needed, an InputError is raised and nothing is written.
        """
        own = file_name(self.name)
        tables, figures = self.output / "exp_tables" / own, self.output / "exp_plots" / own
        files: dict[Path, str | bytes] = {}
        for stem, table in zip(_stems(self.tables), self.tables, strict=True):
            files[tables / f"{stem}.tex"] = table.to_latex(f"{own}-{stem}")
            # Excel needs the byte-order mark to read UTF-8.
            csv = table.to_csv()
            files[tables / f"{stem}.csv"] = csv.encode("ascii" if csv.isascii() else "utf-8-sig")
        for stem, chart in zip(_stems(self.figures), self.figures, strict=True):
            files |= {figures / f"{stem}.{kind}": content for kind, content in chart.files.items()}
        page = self.output / "reports" / f"{own}.html"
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


def _is_from_version_1(path: Path) -> bool:
    if path.suffix == ".html":
        return b"frwo report of session" in path.read_bytes()
    return path.name in _listed_names(path.parent)


def _listed_names(folder: Path) -> set[str]:
    try:
        return set(json.loads((folder / _LISTING).read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
