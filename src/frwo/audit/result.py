"""What `frwo.fit_table` returns."""

import html
from collections.abc import Mapping
from dataclasses import astuple, replace
from functools import cached_property
from itertools import chain
from json import dumps
from pathlib import Path
from typing import Any

import pandas as pd

from frwo.audit.disparity.drift import summarise_features
from frwo.audit.evaluation.audit import Audit
from frwo.audit.files import FIT_OUTPUTS, FitPaths, PathLike, check_fit_paths
from frwo.audit.models.table_model import TableModel
from frwo.audit.page import sentences
from frwo.audit.page.as_data import DECIDER_KEYS, audit_as_data, groups_as_data, model_summary
from frwo.audit.page.document import audit_report
from frwo.audit.page.tables import loss_tables
from frwo.audit.page.wording import describe_columns
from frwo.classifiers.saving import save_model
from frwo.core.encodable import encodable
from frwo.core.errors import warn
from frwo.core.intervals import Interval
from frwo.pipeline.study import Summary
from frwo.report.document import Report


class FitResult:
    """A model that was fitted on a table, and its audit. `frwo.fit_table` has an example.

    A notebook shows it as the audit's page, and `print` gives the verdict and its limits. In the
    DataFrames, the deciders are called "past", "model" and "accuracy_only". For any technique but
    the rule, "forest" takes the place of the last.

    Attributes
    ----------
    model : TableModel or None
        The fitted model. It is None where outcomes are unseen and `labelled_only` was not set.
    verdict : {"better", "not better", "cannot tell"}
        The model against the past decisions.
    answer, limits : list of str
        The verdict with its reasons, and what a reader must know before acting on it.
    warnings, doubts : list of str
        Every warning, and those among them that doubt the columns' roles.
    losses : pandas.DataFrame
        By decider and measure, the loss as `estimate`, with `low` and `high`. Those are a 95%
        interval or, where outcomes are unseen, the best and the worst case.
    differences : pandas.DataFrame
        The model's losses minus each other decider's, in the same form.
    groups : pandas.DataFrame
        By decider and group, the `rows`, the `selection_rate` and the confusion counts.
    columns : pandas.DataFrame
        How each column was read.
    figures : dict
        Every figure of the page, as `--json` writes them.
    page : str
        The audit as one HTML page.
    summary : Summary
        The table of losses that `frwo-fit` prints.
    audit : Audit
        The findings that all of these are made from.
    provenance : mapping of str to str
        What the page says on how to make it again.
    """

    def __init__(
        self, audit: Audit, warnings: list[str], doubts: list[str], provenance: Mapping[str, str]
    ) -> None:
        self.audit, self.provenance = audit, provenance
        self.warnings, self.doubts = warnings, doubts
        self.model = _model_to_save(audit, doubts)
        self.verdict = audit.outcome
        self.answer, self.limits = sentences.answer(audit), sentences.limits(audit)
        self.losses = _intervals_frame(audit.comparison.ranges)
        self.differences = _intervals_frame(audit.comparison.differences)
        self.groups = _groups_frame(audit)
        self.columns = pd.DataFrame(describe_columns(audit.table)).set_index("name")

    @cached_property
    def figures(self) -> dict[str, Any]:
        return audit_as_data(self.audit, self.warnings)

    @property
    def page(self) -> str:
        return encodable(self._report.page())

    @property
    def summary(self) -> Summary:
        table = loss_tables(self.audit)[0]
        rows = [[name, *(cell.text for cell in cells)] for name, cells in table.rows()]
        header = [table.corner, *(column.name for column in table.columns)]
        notes = [table.how_to_read, sentences.how_judged(self.audit)]
        return Summary(table.title.lower(), header, rows, notes)

    @cached_property
    def _report(self) -> Report:
        return audit_report(self.audit, self.warnings, self.provenance)

    def save(self, out: PathLike | None = None, *, json: PathLike | None = None) -> FitPaths:
        """Write the files that `frwo-fit` writes. Only an earlier fit's files are replaced.

        Parameters
        ----------
        out : str or Path, optional
            The model's file, such as "model.frwo". The page goes beside it, as .html.
        json : str or Path, optional
            A file for `figures`.

        Returns
        -------
        FitPaths
            The paths of the `model`, the `page` and the `json` file, or None for one not written.
        """
        paths, result = check_fit_paths(out, json, self.audit.table.raw.name), self
        if paths.model and self.model is None and paths.model.exists():
            stale = f"{paths.model} is from an earlier fit. This audit is not about it."
            warn(stale)
            result = FitResult(self.audit, [*self.warnings, stale], self.doubts, self.provenance)
        files: dict[Path, str] = {paths.page: result.page} if paths.page else {}
        if paths.json:
            files[paths.json] = dumps(result.figures, indent=1) + "\n"
        if paths.model and self.model:
            save_model(self.model, paths.model)
        FIT_OUTPUTS.write(files)
        return paths if self.model else paths._replace(model=None)

    def __str__(self) -> str:
        # Any one of the doubts can void the verdict, so they must be read with it.
        doubts = [f"Check this first. {doubt}" for doubt in self.doubts]
        return encodable("\n\n".join([" ".join(self.answer), *doubts, *self.limits]))

    def __repr__(self) -> str:
        return encodable(f"<FitResult for {self.audit.table.raw.name}: {self.verdict}>")

    def _repr_html_(self) -> str:
        """Give the page's content without its styles, which would change the whole notebook's."""
        parts = [f"<p>{html.escape(self._report.subtitle)}</p>", self._report._repr_html_()]
        for section in self._report.findings.sections:
            parts += [f"<h3>{section.title}</h3>"] if section.items or section.lines else []
            parts += [item._repr_html_() for item in section.items]
            parts += [f"<p>{html.escape(line)}</p>" for line in section.lines]
        return encodable("\n".join(parts))


def _model_to_save(audit: Audit, doubts: list[str]) -> TableModel | None:
    """Give the model the audit's summary, and what a later audit needs to find drift."""
    if audit.model is None:
        return None
    rows = audit.training_rows
    features = summarise_features(audit.table.features[rows], audit.people[rows])
    return replace(audit.model, audit=model_summary(audit, doubts), feature_summary=features)


def _groups_frame(audit: Audit) -> pd.DataFrame:
    rows = []
    for decider in audit.comparison.seen:
        for group in groups_as_data(audit, decider):
            figures = [group["rows"], group["selection_rate"], *chain(*group["confusion_counts"])]
            rows.append([DECIDER_KEYS[decider], group["group"], *figures])
    headings = ["decider", "group", "rows", "selection_rate", "tn", "fp", "fn", "tp"]
    return pd.DataFrame(rows, columns=headings).set_index(headings[:2])


def _intervals_frame(by_decider: dict[str, dict[str, Interval]]) -> pd.DataFrame:
    rows = [
        (DECIDER_KEYS[decider], measure, *astuple(interval))
        for decider, intervals in by_decider.items()
        for measure, interval in intervals.items()
    ]
    headings = ["decider", "measure", "estimate", "low", "high"]
    return pd.DataFrame(rows, columns=headings).set_index(headings[:2])
