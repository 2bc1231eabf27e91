"""Verifying an export: running its frozen settings again, and comparing the results."""

import re
import tempfile
import time
from collections.abc import Generator, Iterable, Sequence
from contextlib import closing, nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from frwo.api.display import Display
from frwo.api.lifecycle.arguments import as_names
from frwo.api.lifecycle.steps import Call
from frwo.api.user_modules import current_code, importable
from frwo.comparison.figures import VERDICTS
from frwo.comparison.replanning import Replanner
from frwo.comparison.verification import Verifier, sample_jobs
from frwo.core import checks
from frwo.core.caller import for_caller
from frwo.core.errors import InputError, first_few, suggest
from frwo.core.grouping import grouped
from frwo.core.plurals import counted
from frwo.pipeline import sessions
from frwo.pipeline.changes import Change, in_order, listed
from frwo.pipeline.config.project import Project, find_project
from frwo.pipeline.environment import describe_environment
from frwo.pipeline.execution.dispatch import Loss, Steering
from frwo.pipeline.execution.execute import failed_result
from frwo.pipeline.jobs import Job
from frwo.pipeline.session_references import as_references
from frwo.pipeline.storage import lookup
from frwo.pipeline.storage.records import Result, Session
from frwo.pipeline.storage.store import Store
from frwo.pipeline.storage.transfer import reading_export

_MAX_RUNS_SHOWN, _MAX_CHANGES_SHOWN = 10, 8
_HEADINGS = {"setting": "Settings", "data": "Data", "version": "Versions", "code": "Code"}
_UNEXPLAINED = (
    "What is left: another processor's rounding, a file or a variable that a technique reads for "
    "itself, or an edit of the export."
)
# Text from the file must not steer the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")


@dataclass(frozen=True)
class Verification:
    """What `verify_export` found. Printing it gives the text that `frwo-verify` ends with.

    Attributes
    ----------
    verdict : {"identical", "close", "different"}
        The worst verdict of any run.
    runs : DataFrame
        One row for each run that was compared, and for each trial of a sweep: `SESSION_ID`,
        `CONFIG_NAME`, `name`, `verdict`, the largest `gap` in any figure, and a `detail` in words.
    changes : DataFrame
        One row for each input that differs: its `kind` ("setting", "data", "version" or "code"),
        its `name`, and its value `before`, in the export, and `after`, here.
    unseeded : list of str
        The techniques, experts and biases that gave two results for one job on this machine.
    notes : list of str
        Sentences on what was not compared.
    """

    verdict: str
    runs: pd.DataFrame
    changes: pd.DataFrame
    unseeded: list[str]
    notes: list[str]

    def __str__(self) -> str:
        lines = []
        for verdict in ("different", "close"):
            rows = self.runs[self.runs["verdict"] == verdict].to_dict("records")
            shown = rows[:_MAX_RUNS_SHOWN]
            lines += [f"{verdict}: {r['CONFIG_NAME']}: {r['name']}: {r['detail']}" for r in shown]
            if len(rows) > len(shown):
                lines.append(f"{verdict}: {len(rows) - len(shown)} more")
        lines += [
            f"unseeded: {name} ignores its seed. The same job, run twice here, gave two results."
            for name in self.unseeded
        ]
        changes = [Change(*row) for row in self.changes.itertuples(index=False)]
        for alike in grouped(changes, lambda change: change.kind):
            lines.append(
                f"{_HEADINGS[alike[0].kind]} changed: {listed(alike, _MAX_CHANGES_SHOWN)}."
            )
        if not changes:
            lines.append("The settings, data, code and versions are those of the export.")
            if self.verdict != "identical" and not self.unseeded:
                lines.append(_UNEXPLAINED)
        counts = self.runs["verdict"].value_counts()
        tally = ", ".join(
            f"{counts[verdict]} {verdict}" for verdict in VERDICTS if verdict in counts
        )
        lines += [*self.notes, f"Verdict: {self.verdict} ({tally})."]
        return "\n".join(_CONTROL_CHARACTERS.sub(" ", line) for line in lines)


def verify_export(
    file: str | Path,
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    jobs: int | None = None,
    *,
    config: str | Iterable[str] | None = None,
    sample: int | None = None,
    seed: int = 0,
    tolerance: float = 1e-6,
    trusted: str | Iterable[str] | None = None,
    quiet: bool = False,
) -> Verification:
    """Run an export's frozen settings again and compare the results, as `frwo-verify` does.

    No config is read, and no store is read or written, so it works in an empty folder.

    Parameters
    ----------
    file : str or Path
        A file that `export_results` wrote.
    session : str or list of str, optional
        The names or ids of the sessions to verify. By default, all in the file.
    root : str or Path, optional
        The folder that holds the tables and the modules that the sessions need. By default, the
        project folder, or else the current one.
    jobs : int, optional
        The number of local workers. By default, one for each usable core.
    config : str or list of str, optional
        Verify only these configs or sweeps.
    sample : int, optional
        Run only so many jobs, drawn from each technique in turn.
    seed : int
        The seed of that sample.
    tolerance : float
        How far a figure may move and still be close. For one above 1, it is a share of the figure.
    trusted : str or list of str, optional
        The "module:name" of each class or function that the file names and that may be run.
    quiet : bool
        Print no progress and no summary.

    Returns
    -------
    Verification
        Its `verdict` is "identical", "close" or "different", and its tables say why.

    Raises
    ------
    InputError
        If the file is no export, needs a table that is not here, or names code that is not
        `trusted`. Nothing has then been run. Also if a job needs a library that is not installed.

    Examples
    --------
    >>> import frwo
    >>> _ = frwo.export_results("paper.sqlite")
    >>> frwo.verify_export("paper.sqlite", config="main", sample=1, quiet=True).verdict
    'identical'
    """
    n_workers = checks.optional(checks.count)(for_caller("--jobs", "jobs"), jobs)
    sample = checks.optional(checks.count)(for_caller("--sample", "sample"), sample)
    checks.require("seed", seed, isinstance(seed, int), "a whole number")
    is_valid = checks.is_number(tolerance) and 0 <= tolerance < 1
    checks.require(for_caller("--tolerance", "tolerance"), tolerance, is_valid, "from 0 to below 1")
    project, display, allowed = find_project(root), Display(quiet), as_names("trusted", trusted)
    with (
        reading_export(Path(file).expanduser()) as export,
        tempfile.TemporaryDirectory(prefix="frwo-verify-") as folder,
    ):
        scratch = Project(Path(folder))
        verifier = Verifier(export, tolerance, describe_environment(scratch.root))
        chosen = _chosen(export, session, as_names("config", config), verifier.notes)
        importing = project if allowed else scratch
        with importable(importing):
            with current_code(project) if allowed else nullcontext():
                replanner = Replanner(project, scratch, allowed)
                for each, experiment in chosen:
                    verifier.add(each, experiment, replanner)
                replanner.check()
                planned = verifier.jobs
            if not (planned or verifier.checks):
                raise InputError(f"{file} holds no finished run to verify.")
            drawn = sample_jobs(planned, sample, seed) if sample else planned
            if len(drawn) < len(planned):
                drawn_of = f"{len(drawn)} of {counted(len(planned), 'job')}"
                verifier.notes.append(
                    f"This is a sample of {drawn_of}, drawn with the seed {seed}."
                )
            display.say(f"Verifying {file}: {counted(len(drawn), 'job')} to run.")
            call = Call(scratch, None, n_workers, None, display, lambda: 0, time.time())
            verifier.rerun(drawn, partial(_run_afresh, call, chosen[0][0]))
    verification = _conclusion(verifier)
    display.say(str(verification))
    return verification


def _chosen(
    export: Store, session: str | Iterable[str] | None, configs: Sequence[str], notes: list[str]
) -> list[tuple[Session, dict[str, Any]]]:
    """Return each experiment to verify, with its session, and note those that cannot be."""
    ids = (lookup.identify(export, each, is_export=True) for each in as_references(session))
    named = [lookup.find_session(export, None, each) for each in dict.fromkeys(ids)]
    if not named:
        notes += lookup.reduced_notices(export)
    whole = named or [each for each in export.sessions() if not each.is_reduced]
    known = {name for each in whole for name in each.config_names}
    for name in configs:
        if name not in known:
            raise InputError(
                f"No session to verify ran the config {name!r}. {suggest(name, known)}"
            )
    if not whole:
        raise InputError(" ".join(["The export holds no session to verify.", *notes]))
    return [(s, e) for s in whole for e in s.experiments if not configs or e["name"] in configs]


def _run_afresh(
    call: Call, session: Session, jobs: Sequence[Job], what: str
) -> Generator[tuple[Job, Result], None, None]:
    """Run jobs in new workers, for a call whose project and store will be thrown away."""
    fresh = replace(session, fresh=True)
    with (
        closing(call.open_pool(jobs)) as pool,
        Store(call.project.store_file) as store,
        closing(sessions.run_jobs(store, fresh, {"": jobs}, pool, Steering())) as attempts,
        call.display.progress(what, len(jobs), sum(job.cost for job in jobs)) as advance,
    ):
        for job, outcome in attempts:
            if isinstance(outcome, Loss):
                if not outcome.is_final:
                    continue
                outcome = failed_result(job, f"The job was given up: {outcome}.")
            yield job, outcome
            advance(job.cost)


def _conclusion(verifier: Verifier) -> Verification:
    rows = [
        (c.session.id, c.config, c.name, c.agreement.verdict, c.agreement.gap, c.agreement.detail)
        for c in verifier.checks
    ]
    runs = pd.DataFrame(
        rows, columns=["SESSION_ID", "CONFIG_NAME", "name", "verdict", "gap", "detail"]
    )
    notes = list(dict.fromkeys(verifier.notes))
    if n_failed := sum(bool(detail) for *_, verdict, _, detail in rows if verdict == "identical"):
        notes.append(f"{counted(n_failed, 'run')} failed both then and now.")
    if dropped := sorted({name for c in verifier.checks for name in c.agreement.dropped}):
        notes.append(
            f"This frwo no longer computes {first_few(dropped, 5)}, so they are not compared."
        )
    verdict = max(runs["verdict"], key=VERDICTS.index)
    return Verification(verdict, runs, change_table(verifier.changes), verifier.unseeded, notes)


def change_table(changes: Iterable[Change]) -> pd.DataFrame:
    """Return a row for each distinct change."""
    rows = map(asdict, in_order(changes))
    return pd.DataFrame(rows, columns=["kind", "name", "before", "after"])
