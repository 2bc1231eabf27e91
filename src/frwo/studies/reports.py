"""A stored session of any study as a report."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from frwo.core.errors import InputError
from frwo.pipeline.jobs import Run, load_function
from frwo.pipeline.project import find_project
from frwo.pipeline.records import Link, Result, Session
from frwo.pipeline.results import find_session, open_store, run_row, session_notices
from frwo.pipeline.session_warnings import stored_warnings
from frwo.pipeline.yaml_files import dump_yaml
from frwo.report.document import Findings, Report, Section, WarningList
from frwo.studies.registry import REPORTERS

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
) -> Report:
    """The report of a config's latest session, or of a chosen one. Its `save` writes the files.

    `algorithm` chooses whose per-technique figures are drawn; by default FRWO's.
    """
    project = find_project(root)
    with open_store(project) as store:
        chosen = find_session(store, config, session)
        if chosen.kind != "run":
            raise InputError(f"Session {chosen.id} is a sweep. Report it with `--config tuning`.")
        stored = list(store.runs(chosen.id, config, arrays=True))
    (experiment,) = (e for e in chosen.experiments if e["name"] == config)
    runs = [run_row(chosen, link, result) for link, result in stored]
    failures, notices = failed_runs(stored), session_notices(chosen, config, len(stored))
    if store.met_damage:
        notices.append(DAMAGE_NOTICE)
    if n_failed := sum(map(len, failures.values())):
        notices.append(f"{n_failed} of {len(stored)} runs failed, and are left out of every mean.")
    findings = Findings(["There is no answer yet: no run of this session has converged."])
    if n_failed < len(stored):
        findings = load_function(REPORTERS[experiment["study"]])(runs, algorithm).noting(notices)
    notes = experiment["settings"].get("notes", ())
    findings = with_run_warnings(replace(findings, limits=[*notes, *findings.limits]), runs)
    notices = [*notices, *stored_warnings(chosen, config)]
    checksums = {run["DATASET"]: run["DATA_CHECKSUM"] for run in runs if "DATA_CHECKSUM" in run}
    sources = provenance([chosen], experiment["settings"], checksums)
    return Report(config, chosen.id, project.output, findings, notices, failures, sources)


def with_run_warnings(findings: Findings, runs: Sequence[Run]) -> Findings:
    """Add the runs' warnings: the first few beside the answer, and the rest in a section."""
    lines = _warning_lines(runs)
    caveats, sections = [*findings.caveats, *lines[:_MAX_WARNINGS]], list(findings.sections)
    if rest := lines[_MAX_WARNINGS:]:
        caveats.append(f"The section 'More warnings' has {len(rest):,} more.")
        sections.append(Section("More warnings", [WarningList(rest)]))
    return replace(findings, caveats=caveats, sections=sections)


def _warning_lines(runs: Sequence[Run]) -> list[str]:
    """Each warning with who gave it. The first few are chosen to speak for the most runs."""
    givers: dict[str, set[int]] = {}
    for number, run in enumerate(runs):
        for line in run["warnings"].splitlines():
            givers.setdefault(line, set()).add(number)
    rest = sorted(givers, key=lambda line: -len(givers[line]))
    first, heard = list[str](), set[int]()
    while rest and len(first) < _MAX_WARNINGS:
        first.append(max(rest, key=lambda line: len(givers[line] - heard)))
        rest.remove(first[-1])
        heard |= givers[first[-1]]
    lines = []
    for line in (*first, *rest):
        who = list(dict.fromkeys(_subject(runs[number]) for number in sorted(givers[line])))
        named = "; ".join(who[:_MAX_NAMED]) + (" and more" if len(who) > _MAX_NAMED else "")
        lines.append(f"{len(givers[line])} of {len(runs)} runs warned ({named}): {line}")
    return lines


def _subject(run: Run) -> str:
    method = next(filter(None, map(run.get, ("ALGORITHM", "MODEL", "OPTIMIZER", "SCENARIO"))))
    return f"{method} on {run['DATASET']}" if run.get("DATASET") else str(method)


def failed_runs(stored: Iterable[tuple[Link, Result]]) -> dict[str, list[str]]:
    failures: dict[str, list[str]] = {}
    for link, result in stored:
        if not result.converged:
            failures.setdefault(result.metrics["error"], []).append(link.name)
    return failures


def provenance(
    sessions: Sequence[Session], settings: Any, checksums: Mapping[str, str]
) -> dict[str, str]:
    environment = sessions[-1].environment
    versions = {key: environment[key] for key in ("python", "platform", "git_commit", "packages")}
    parts = {
        "Command": "\n".join(dict.fromkeys(shlex.join(session.command) for session in sessions)),
        "Data checksums": dump_yaml(dict(checksums)) if checksums else "",
        "Settings, as frozen when it began": dump_yaml(settings),
        "Versions" + (", of the latest" if len(sessions) > 1 else ""): dump_yaml(versions),
    }
    return {heading: text.strip() for heading, text in parts.items() if text}
