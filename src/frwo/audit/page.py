"""The audit as a whole: past decisions beside the model and the plain forest."""

import hashlib
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path

import numpy as np

from frwo.audit import tables, verdict
from frwo.audit.charts import frontier_chart
from frwo.audit.comparison import FOREST, MODEL, PAST, Comparison, compare
from frwo.audit.fitting import Fit
from frwo.audit.model import TableModel
from frwo.audit.reading import mappings
from frwo.audit.words import definitions
from frwo.core.arrays import Ints
from frwo.data.cases import Cases
from frwo.report.document import Findings, Report, Section


@dataclass(frozen=True)
class Audit:
    cases: Cases
    # None where no model was fitted. The past decisions are then judged on every row.
    fit: Fit | None
    compared: Comparison

    @classmethod
    def of(cls, cases: Cases, fit: Fit | None, measures: Sequence[str], seed: int) -> "Audit":
        rows = fit.held_out if fit else np.ones(len(cases), dtype=bool)
        deciders: dict[str, Ints] = {}
        if cases.decisions is not None:
            deciders[PAST] = cases.decisions[rows]
        if fit:
            deciders |= {MODEL: fit.decisions, FOREST: (fit.forest_scores > 0.5).astype(int)}
        y, groups, n_groups = cases.y[rows], cases.groups.of_row[rows], len(cases.groups.names)
        return cls(cases, fit, compare(y, groups, n_groups, deciders, measures, seed))

    @property
    def verdict(self) -> list[str]:
        return verdict.verdict(self.cases, self.compared)

    @property
    def limits(self) -> list[str]:
        practice = [" ".join(verdict.use_in_practice(self.fit))] if self.fit else []
        return [*practice, *verdict.limits(self.cases, self.compared, self.fit)]

    def stamped(self, model: TableModel) -> TableModel:
        """The model with this audit's figures, which are on the held-out rows with an outcome."""
        losses = {decider: dict(own) for decider, own in self.compared.losses.items()}
        counts = {decider: seen.tolist() for decider, seen in self.compared.seen.items()}
        figures = {"verdict": self.verdict, "limits": self.limits, "losses": losses}
        return replace(model, audit=figures | {"confusion_counts": counts})

    def page(self, command: Sequence[str], warnings: Sequence[str]) -> str:
        cases, compared, fit = self.cases, self.compared, self.fit
        chart = frontier_chart(cases, compared, fit) if fit else None
        has_weights = fit and hasattr(fit.model.classifier, "weights_")
        sections = [
            Section("Error and gaps", list(tables.loss_tables(cases, compared))),
            Section("The trade-off", [chart] if chart else []),
            Section(
                "Group by group", [tables.group_table(cases, compared, d) for d in compared.seen]
            ),
            Section("The rule", [tables.weights_table(cases, fit)] if fit and has_weights else []),
            Section("How the file was read", [tables.columns_table(cases)]),
        ]
        details = {heading: [line] for heading, line in mappings(cases).items()}
        findings = Findings(
            self.verdict, details, [definitions(cases)], sections, limits=self.limits
        )
        path = Path(cases.sheet.name).expanduser()
        provenance = {"Command": shlex.join(command), "Versions": _versions()}
        if path.is_file():
            with path.open("rb") as file:
                provenance["The file's SHA-256"] = hashlib.file_digest(file, "sha256").hexdigest()
        subtitle = f"{len(cases):,} cases"
        if fit:
            subtitle += (
                f". The model ({fit.model.technique}) and a plain random forest were fitted on "
                f"{len(fit.pool.y):,}, and all figures are on {int(fit.held_out.sum()):,} others."
            )
        title = f"Audit of {path.name}"
        return Report(title, "", path.parent, findings, warnings, {}, provenance, subtitle).page()


def _versions() -> str:
    return ", ".join(f"{name} {metadata.version(name)}" for name in ("frwo", "scikit-learn"))
