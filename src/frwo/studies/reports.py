"""The report of a stored session, of any study."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from frwo.core.caller import for_caller
from frwo.core.errors import InputError
from frwo.core.signatures import wanted_by
from frwo.measures.catalog import check_margin
from frwo.pipeline.config.project import config_name, find_project
from frwo.pipeline.config.user_code import code_named_in
from frwo.pipeline.config.yaml_files import dump_yaml
from frwo.pipeline.jobs import Run, load_function
from frwo.pipeline.storage.lazy_rows import lazy_rows
from frwo.pipeline.storage.lookup import find_session, open_store
from frwo.pipeline.storage.records import Link, Result, Session
from frwo.pipeline.storage.results import loss_notices, session_notices
from frwo.report.document import Findings, Report, Section
from frwo.studies.registry import REPORTERS
from frwo.studies.trials import method_of

_MAX_WARNINGS, _MAX_NAMED = 5, 4
DAMAGE_NOTICE = (
    "Part of the store is damaged, and what cannot be read is left out. Running the same command "
    "again computes the lost runs, and frwo-sync --repair rebuilds the store."
)


def build_report(
    config: str = "main",
    session: str | None = None,
    root: str | Path | None = None,
    *,
    algorithm: str | None = None,
    margin: float | None = None,
) -> Report:
    """Build the report of a config's latest session, or of a chosen one.

    Parameters
    ----------
    config : str
        The config's name, or its file.
    session : str, optional
        A session's name, its id or the start of its id. By default, the latest that ran the config.
    root : str or Path, optional
        The project folder.
    algorithm : str, optional
        The technique whose own figures are drawn. By default, FRWO.
    margin : float, optional
        In the imitation study, how much worse than the expert a measure may be and still count
        as no worse. By default, 0.02. The other studies give no such verdict.

    Returns
    -------
    Report
        It holds the `tables` and `figures`. Its `save` method writes them, and the page.

    Examples
    --------
    >>> report = build_report("main")  # doctest: +SKIP
    >>> report.findings.answer  # doctest: +SKIP
    >>> page = report.save()  # doctest: +SKIP
    """
    if margin is not None:
        check_margin(margin)
    project, config = find_project(root), config_name(config)
    with open_store(project) as store:
        chosen = find_session(store, config, session)
        if chosen.kind != "run":
            how = for_caller("`--config tuning`", 'frwo.write_reports("tuning")')
            raise InputError(f"Session {chosen.id} is a sweep. Report it with {how}.")
        links = [link for link in store.links(chosen.id) if link.config == config]
        runs = lazy_rows(chosen, store.runs(chosen.id, config, arrays=True))
        failures = failed_runs(store.runs(chosen.id, config))
    (experiment,) = (e for e in chosen.experiments if e["name"] == config)
    notices = session_notices(chosen, config, len(runs))
    if store.met_damage:
        notices.append(DAMAGE_NOTICE)
    if n_failed := sum(map(len, failures.values())):
        notices.append(f"{n_failed} of {len(runs)} runs failed, and are left out of every mean.")
    findings = Findings(["There is no answer yet: no run of this session has converged."])
    if any(run["converged"] for run in runs):
        reporter = load_function(REPORTERS[experiment["study"]])
        options = {} if margin is None else wanted_by(reporter, margin=margin)
        findings = reporter(runs, algorithm, **options).noting(notices)
    notes = experiment["settings"].get("notes", ())
    findings = with_run_warnings(replace(findings, limits=[*notes, *findings.limits]), runs)
    notices = [*notices, *loss_notices(chosen, links), *chosen.warnings_of(config)]
    checksums = {run["DATASET"]: run["DATA_CHECKSUM"] for run in runs if "DATA_CHECKSUM" in run}
    sources = provenance([chosen], experiment["settings"], checksums)
    return Report(config, chosen.id, project.output, findings, notices, failures, sources)


def with_run_warnings(findings: Findings, runs: Sequence[Run]) -> Findings:
    """Add the runs' warnings: the first few beside the answer, and the rest in a section."""
    lines = _warning_lines(runs)
    caveats, sections = [*findings.caveats, *lines[:_MAX_WARNINGS]], list(findings.sections)
    if rest := lines[_MAX_WARNINGS:]:
        caveats.append(f"The section 'More warnings' has {len(rest):,} more.")
        sections.append(Section("More warnings", [], rest))
    return replace(findings, caveats=caveats, sections=sections)


def _warning_lines(runs: Sequence[Run]) -> list[str]:
    """List each warning with the runs that gave it. The first few cover as many runs as can be."""
    warned_runs: dict[str, set[int]] = {}
    for number, run in enumerate(runs):
        for line in run["warnings"].splitlines():
            warned_runs.setdefault(line, set()).add(number)
    rest = sorted(warned_runs, key=lambda line: -len(warned_runs[line]))
    first, covered = list[str](), set[int]()
    while rest and len(first) < _MAX_WARNINGS:
        first.append(max(rest, key=lambda line: len(warned_runs[line] - covered)))
        rest.remove(first[-1])
        covered |= warned_runs[first[-1]]
    lines = []
    for line in (*first, *rest):
        subjects = list(dict.fromkeys(_subject(runs[n]) for n in sorted(warned_runs[line])))
        more = " and more" if len(subjects) > _MAX_NAMED else ""
        named = "; ".join(subjects[:_MAX_NAMED]) + more
        lines.append(f"{len(warned_runs[line])} of {len(runs)} runs warned ({named}): {line}")
    return lines


def _subject(run: Run) -> str:
    method = method_of(run)
    return f"{method} on {run['DATASET']}" if run.get("DATASET") else method


def failed_runs(stored: Iterable[tuple[Link, Result]]) -> dict[str, list[str]]:
    """Gather the names of the failed runs under their error."""
    failures: dict[str, list[str]] = {}
    for link, result in stored:
        if not result.converged:
            failures.setdefault(result.metrics["error"], []).append(link.name)
    return failures


def provenance(
    sessions: Sequence[Session], settings: Any, checksums: Mapping[str, str]
) -> dict[str, str]:
    """Give what is needed to reproduce some sessions, as text under headings."""
    environment = sessions[-1].environment
    versions = {key: environment[key] for key in ("python", "platform", "git_commit", "packages")}
    parts = {
        "Command": "\n".join(dict.fromkeys(shlex.join(session.command) for session in sessions)),
        "To verify it: export it here, and then check that file anywhere": _verifying(sessions),
        "Data checksums": dump_yaml(dict(checksums)) if checksums else "",
        "Settings, as frozen when it began": dump_yaml(settings),
        "Versions" + (", of the latest" if len(sessions) > 1 else ""): dump_yaml(versions),
    }
    return {heading: text.strip() for heading, text in parts.items() if text}


def _verifying(sessions: Sequence[Session]) -> str:
    """Give the commands that export some sessions and verify them, with the code that they name."""
    file = f"frwo-{sessions[-1].id}.sqlite"
    chosen = [word for session in sessions for word in ("--session", session.id)]
    code = code_named_in([each["settings"] for session in sessions for each in session.experiments])
    trusted = [word for name in code for word in ("--trusted", name)]
    commands = ["frwo-sync", "--export", file, *chosen], ["frwo-verify", file, *trusted]
    return "\n".join(map(shlex.join, commands))
