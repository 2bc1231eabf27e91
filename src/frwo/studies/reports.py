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
from frwo.pipeline.yaml_files import dump_yaml
from frwo.report.document import Findings, Report
from frwo.studies.registry import REPORTERS

_MAX_WARNINGS, _MAX_NAMED = 5, 4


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
    if n_failed := sum(map(len, failures.values())):
        notices.append(f"{n_failed} of {len(stored)} runs failed, and are left out of every mean.")
    findings = Findings(["There is no answer yet: no run of this session has converged."])
    if n_failed < len(stored):
        findings = load_function(REPORTERS[experiment["study"]])(runs, algorithm).noting(notices)
        findings = replace(
            findings,
            limits=[*experiment["settings"].get("notes", ()), *findings.limits],
            caveats=[*findings.caveats, *_warning_caveats(runs)],
        )
    checksums = {run["DATASET"]: run["DATA_CHECKSUM"] for run in runs if "DATA_CHECKSUM" in run}
    sources = provenance([chosen], experiment["settings"], checksums)
    return Report(config, chosen.id, project.output, findings, notices, failures, sources)


def _warning_caveats(runs: Sequence[Run]) -> list[str]:
    """The commonest warnings, with who gave them. Those of runs not yet heard from come first."""
    givers: dict[str, list[Run]] = {}
    for run in runs:
        for line in dict.fromkeys(run["warnings"].splitlines()):
            givers.setdefault(line, []).append(run)
    caveats, heard = list[str](), set[int]()
    while givers and len(caveats) < _MAX_WARNINGS:
        line = max(givers, key=lambda own: (len({*map(id, givers[own])} - heard), len(givers[own])))
        own = givers.pop(line)
        heard.update(map(id, own))
        who = list(dict.fromkeys(map(_subject, own)))
        named = "; ".join(who[:_MAX_NAMED]) + " and more" * (len(who) > _MAX_NAMED)
        caveats.append(f"{len(own)} of {len(runs)} runs warned ({named}): {line}")
    if givers:
        caveats.append(f"The `warnings` column of frwo.load_results has {len(givers):,} more.")
    return caveats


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
