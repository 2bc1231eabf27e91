"""An audit as the terminal sees it: how the file was read, the verdict, and the files."""

import argparse
import contextlib
import re
from pathlib import Path

from frwo.audit.reading import column_roles, mappings
from frwo.cli.common import DONE, say
from frwo.cli.display import show_summary
from frwo.cli.reading import check_output, read_options
from frwo.core.errors import InputError, suggest, warn
from frwo.core.files import write_atomically
from frwo.data.cases import Cases, read_cases
from frwo.data.roles import Roles
from frwo.data.suspicions import suspicions
from frwo.measures import DEFAULT_MEASURES, find_measure
from frwo.pipeline.study import Summary

_MARK_WITHIN = 2_000
_NOT_FOR_MODELS = {".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".parquet", ".zip", ".html"}


def fit_and_audit(arguments: argparse.Namespace) -> int:
    model_path, page_path = _outputs(arguments.out.expanduser(), Path(arguments.table).expanduser())
    measures = _measures(arguments.measures)
    cases = read_cases(arguments.table, _roles(arguments), read_options(arguments))
    _check_groups(cases, measures)
    # Only now, so that a bad file is refused without the wait for scikit-learn.
    from frwo.audit.fitting import fit
    from frwo.audit.page import Audit
    from frwo.audit.tables import loss_tables
    from frwo.audit.techniques import find_technique
    from frwo.classifiers.saving import save_model

    technique, doubts = find_technique(arguments.technique), _describe(cases)
    wants_model = cases.seen.all() or arguments.labelled_only
    if not wants_model and cases.decisions is None:
        raise InputError(
            f"{cases.sheet.place(cases.label.column, ~cases.seen)}: the outcome is missing, in "
            f"{(~cases.seen).sum():,} rows in all. Name the past decisions with --decisions to "
            "audit them within bounds, or add --labelled-only to fit a model on the other rows."
        )
    fitted = None
    if wants_model:
        say(f"\nFitting {technique}...")
        fitted = fit(cases, technique, measures, arguments.seed)
    audit = Audit.of(cases, fitted, measures, arguments.seed)
    page = audit.page(arguments.command, doubts)
    if fitted:
        save_model(audit.stamped(fitted.model), model_path)
    write_atomically(page_path, page)

    table = next(loss_tables(cases, audit.compared))
    rows = [[name, *(cell.text for cell in cells)] for name, cells in table.rows()]
    header = [table.corner, *(column.name for column in table.columns)]
    show_summary("Audit", Summary(table.title.lower(), header, rows, [table.how_to_read]))
    say("\n" + " ".join(audit.verdict))
    # The warnings have scrolled away by now, and any one of them can void the verdict.
    for limit in [*(f"Check this first. {doubt}" for doubt in doubts), *audit.limits]:
        say(f"\n{limit}")
    say(f"\nAudit: {page_path}")
    if fitted:
        say(f"Model: {model_path}")
    elif model_path.exists():
        warn(f"{model_path} is from an earlier fit. This audit is not about it.")
    return DONE


def _outputs(out: Path, table: Path) -> tuple[Path, Path]:
    check_output(out, table)
    if out.suffix.lower() in _NOT_FOR_MODELS:
        raise InputError(
            f"--out names the model's file, which is no {out.suffix} file. "
            f"Use {out.with_suffix('.frwo')}; the audit goes beside it."
        )
    page = out.with_suffix(".html")
    check_output(page, table)
    for path, mark in ((out, b"frwo.json"), (page, b": frwo report</title>")):
        with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
            if mark not in file.read(_MARK_WITHIN):
                raise InputError(
                    f"--out: {path} is there already, and frwo-fit did not write it. Move it "
                    "aside, or choose another name."
                )
    return out, page


def _measures(given: list[str] | None) -> list[str]:
    names = re.split(r"[\s,]+", " ".join(given or DEFAULT_MEASURES).strip(" ,"))
    try:
        # Two names for one measure count once.
        return list({find_measure(name): name for name in names}.values())
    except InputError as error:
        raise InputError(f"--measures: {error}") from None


def _check_groups(cases: Cases, measures: list[str]) -> None:
    for name in measures:
        if find_measure(name).group >= len(cases.groups.names):
            known = [f"Z{n} ({group})" for n, group in enumerate(cases.groups.names)]
            raise InputError(
                f"--measures: {name} needs a group that is not there. {suggest('', known)}"
            )


def _roles(arguments: argparse.Namespace) -> Roles:
    return Roles(
        arguments.label,
        arguments.positive,
        tuple(arguments.group),
        arguments.favourable,
        arguments.decisions,
        arguments.decision_positive and tuple(arguments.decision_positive),
        arguments.id,
        tuple(arguments.drop),
        arguments.unseen_if,
        tuple(arguments.decision_negative),
    )


def _describe(cases: Cases) -> list[str]:
    """Print how the file was read, and return what is doubtful about it."""
    notes = [f"{heading}: {line}" for heading, line in mappings(cases).items()]
    title = f"{len(cases):,} rows, read as {cases.sheet.form}"
    header = ["Column", "Role", "Type", "Empty"]
    show_summary(cases.sheet.name, Summary(title, header, column_roles(cases), notes))
    doubts = list(suspicions(cases))
    for doubt in doubts:
        warn(doubt)
    return doubts
