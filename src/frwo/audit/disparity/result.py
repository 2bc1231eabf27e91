"""What `frwo.audit_table` returns, and the files that it can be saved as."""

import io
import json as json_format
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from frwo.audit.disparity.audit import DisparityAudit
from frwo.audit.disparity.impact import FOUR_FIFTHS, GroupImpact, is_under
from frwo.audit.disparity.page import numbers, sentences, tables
from frwo.audit.disparity.page.as_data import audit_as_data, flat_tables
from frwo.audit.disparity.strata import PooledGroup
from frwo.audit.files import PathLike, check_output
from frwo.core.caller import for_caller
from frwo.core.encodable import encodable
from frwo.core.errors import InputError
from frwo.core.outputs import Outputs
from frwo.pipeline.study import Summary
from frwo.report.templating import render

_OUTPUTS = Outputs("frwo-audit")


class AuditPaths(NamedTuple):
    """The files of one audit. Each is None if it was not asked for."""

    page: Path | None
    workbook: Path | None
    json: Path | None


def check_audit_paths(out: PathLike | None, json: PathLike | None, *inputs: object) -> AuditPaths:
    """Work out where an audit's files go, and refuse a place that holds anything else.

    The workbook goes beside the page, `out`.
    """
    page, figures = check_output(out, "out", *inputs), check_output(json, "json", *inputs)
    if page and page.suffix.lower() not in (".html", ".htm"):
        raise InputError(
            f"{for_caller('--out', 'out')} names the page, so must end in .html. Use "
            f"{page.with_suffix('.html')}; the workbook goes beside it."
        )
    workbook = check_output(page and page.with_suffix(".xlsx"), "out", *inputs)
    if figures and figures.resolve() in [path.resolve() for path in (page, workbook) if path]:
        option = for_caller("--json", "json")
        raise InputError(f"{option}: {figures} is used for something else. Choose another name.")
    _OUTPUTS.check(filter(None, [page, workbook, figures]))
    return AuditPaths(page, workbook, figures)


class AuditResult:
    """An audit of a table's decisions or scores. `frwo.audit_table` has an example.

    `print` gives its findings in words, and a notebook shows the page.

    Attributes
    ----------
    finding : str
        The finding, in one sentence.
    groups : pandas.DataFrame
        A row for each group, indexed by the attributes that it is `by` and by its values.
    tables : dict of str to pandas.DataFrame
        Every table, as in the workbook.
    figures : dict
        Every figure as plain values, as in the JSON file.
    page : str
        The page, as HTML that needs no other file.
    failures : list of str
        A sentence for each way in which the audit fails `fail_under`. Without that, it is empty.
    warnings : list of str
    """

    def __init__(
        self,
        audit: DisparityAudit,
        warnings: Sequence[str],
        provenance: Mapping[str, str],
        fail_under: float | None = None,
    ) -> None:
        self.audit, self.warnings, self.provenance = audit, list(warnings), provenance
        self.finding = sentences.finding(audit)
        self.failures = [] if fail_under is None else self.failures_under(fail_under)
        check = {"fail_under": fail_under, "failures": self.failures}
        self.figures: dict[str, Any] = audit_as_data(audit, self.warnings, provenance) | check

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return flat_tables(self.figures)

    @property
    def groups(self) -> pd.DataFrame:
        return self.tables["groups"].set_index(["by", "group"]).sort_index()

    @cached_property
    def _page_parts(self) -> dict[str, Any]:
        from frwo.audit.disparity.page.document import page_parts  # It imports matplotlib.

        return page_parts(self.audit, self.warnings, self.provenance)

    @property
    def page(self) -> str:
        return encodable(render("audit.html", **self._page_parts))

    @property
    def summaries(self) -> list[Summary]:
        """The tables of impact ratios, for the terminal."""
        found = []
        for grouping in self.audit.groupings:
            table = tables.selection_table(self.audit, grouping)
            lines = [[table.corner, *(column.name for column in table.columns)]]
            lines += [[name, *(cell.text for cell in cells)] for name, cells in table.rows()]
            header, *rows = (list(map(_on_one_line, line)) for line in lines)
            found.append(Summary(_on_one_line(self.audit.selection.phrase(1)), header, rows))
        return found

    def failures_under(self, limit: float = FOUR_FIFTHS) -> list[str]:
        """Say which impact ratios are under a limit: overall, pooled, and at the median score.

        A single stratum's ratio counts only if it is also beyond chance, since some of many small
        strata are always low. An audit that could compare no groups fails: it has shown nothing.
        """
        audit = self.audit
        kinds: dict[str, list[GroupImpact] | list[PooledGroup]] = {
            "impact ratio": [g for impact in audit.impacts.values() for g in impact.compared],
            "pooled impact ratio": [g for each in audit.stratified for g in each.compared],
        }
        if audit.table.decision:
            at_median = [g for impact in audit.scoring.values() for g in impact.compared]
            kinds["impact ratio at the median score"] = at_median
        failures = [] if kinds["impact ratio"] else [self.finding]
        failures += [
            f"The {kind} of {sentences.quoted(group)} is "
            f"{numbers.ratio(group.impact_ratio.estimate, limit)}, under {limit:g}."
            for kind, groups in kinds.items()
            for group in groups
            if is_under(group.impact_ratio.estimate, limit)
        ]
        failures += [
            f"The impact ratio of {sentences.quoted(group)} in {stratum} is "
            f"{numbers.ratio(group.impact_ratio.estimate, limit)}, under {limit:g}."
            for stratum, group in audit.within_strata
            if is_under(group.impact_ratio.estimate, limit) and group.is_significant
        ]
        return list(map(_on_one_line, failures))

    def save(self, out: PathLike | None = None, *, json: PathLike | None = None) -> AuditPaths:
        """Write the files that `frwo-audit` writes. Only an earlier audit's files are replaced.

        Parameters
        ----------
        out : str or Path, optional
            The page's file, such as "audit.html". The workbook goes beside it, as .xlsx.
        json : str or Path, optional
            A file for `figures`.

        Returns
        -------
        AuditPaths
            The paths of the `page`, the `workbook` and the `json` file. One not written is None.
        """
        paths = check_audit_paths(out, json, self.audit.table.raw.name)
        files: dict[Path, str | bytes] = {}
        if paths.page and paths.workbook:
            files[paths.page] = self.page
            files[paths.workbook] = self._workbook()
        if paths.json:
            files[paths.json] = json_format.dumps(self.figures, indent=1) + "\n"
        _OUTPUTS.write(files)
        return paths

    def _workbook(self) -> bytes:
        from frwo.audit.disparity.workbook import write_sheets

        said = [("Finding", line) for line in self._paragraphs()]
        said += [("Warning", line) for line in self.warnings]
        said += [("Terms", line) for line in sentences.definitions(self.audit)]
        rows = [(head, encodable(text)) for head, text in (*said, *self.provenance.items())]
        about = pd.DataFrame(rows, columns=["about", "text"])
        write_sheets({**self.tables, "about": about}, file := io.BytesIO())
        return file.getvalue()

    def _paragraphs(self) -> list[str]:
        figures = self.figures
        details = [f"{head}. {' '.join(lines)}" for head, lines in figures["details"].items()]
        return [" ".join([self.finding, *figures["support"]]), *details, *figures["limits"]]

    def __str__(self) -> str:
        return "\n\n".join(map(_on_one_line, self._paragraphs()))

    def __repr__(self) -> str:
        return encodable(f"<AuditResult for {self.audit.table.raw.name}: {self.finding}>")

    def _repr_html_(self) -> str:
        """Give the page's content without its styles, which would change the whole notebook's."""
        return encodable(render("audit_body.html", **self._page_parts))


def _on_one_line(text: str) -> str:
    """Turn line breaks into spaces, and so too any codes that would steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", encodable(text))
