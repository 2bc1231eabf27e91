"""Sending stored runs to W&B. An item counts as sent only once its upload has finished."""

import contextlib
import io
import shutil
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from frwo.core.files import write_atomically
from frwo.pipeline.mirror.client import RECORD_FILE, TIMEOUT_SECONDS, wandb_client
from frwo.pipeline.mirror.destination import TUNING_PROJECT, Destination, check_reachable
from frwo.pipeline.mirror.items import Item, trial_id
from frwo.pipeline.records import Link, Session, SweepTrial, trial_number, unpack_arrays
from frwo.pipeline.results import run_row, trial_row
from frwo.pipeline.store import Store
from frwo.pipeline.transfer import copy_session

_CURVE = "curve/"
# Finishing a run mostly waits for the server, so several may do so at once.
_FINISHING = 4
_MAX_FAILURES = 3
_MAX_TAG, _MAX_NAME = 64, 128


@dataclass(frozen=True)
class _Content:
    name: str
    config: dict[str, Any]
    summary: dict[str, Any]
    failed: bool
    curves: dict[str, Any] = field(default_factory=dict)


def send(store: Store, destination: Destination, items: Sequence[Item]) -> Iterator[Item]:
    """Yields each item once the destination has it."""
    if not items:
        return
    failures: list[Exception] = []
    with wandb_client(destination) as (wandb, scratch), ThreadPoolExecutor(_FINISHING) as threads:
        waiting, finishing = deque(items), deque[tuple[Item, Future[None]]]()
        while (waiting and len(failures) < _MAX_FAILURES) or finishing:
            has_room = waiting and len(failures) < _MAX_FAILURES and len(finishing) < _FINISHING
            try:
                if has_room and not (finishing and finishing[0][1].done()):
                    item = waiting.popleft()
                    folder = scratch / item.id if destination.url else store.path.parent
                    run, failed = _start(wandb, store, destination, item, folder)
                    discard = folder if destination.url else None
                    finishing.append((item, threads.submit(_finish, run, failed, discard)))
                    continue
                item, future = finishing.popleft()
                future.result()
            except Exception as error:
                # A run that the server refuses must not hold up those behind it.
                check_reachable(destination)
                failures.append(error)
                continue
            store.mark_mirrored(destination.name_for(item.session.kind), item.id, item.id)
            yield item
        if failures:
            raise failures[0]


def _start(
    wandb: Any, store: Store, destination: Destination, item: Item, folder: Path
) -> tuple[Any, bool]:
    session, is_trial = item.session, isinstance(item.content, SweepTrial)
    sweep_id = _sweep_id(wandb, store, destination, session)
    if isinstance(item.content, SweepTrial):
        content = _trial_content(session, item.content)
    else:
        content = _run_content(store, session, item.content, sweep_id)
    folder.mkdir(exist_ok=True)
    algorithm = content.config.get("ALGORITHM")
    run = wandb.init(
        id=item.id,
        resume="allow" if destination.url else None,
        reinit="create_new",
        entity=destination.entity,
        project=destination.project_for(session.kind),
        group=session.id,
        job_type="trial" if is_trial else "run",
        name=content.name[-_MAX_NAME:],
        tags=[algorithm[:_MAX_TAG]] if algorithm else [],
        config=content.config,
        dir=folder,
        settings=wandb.Settings(
            sweep_id=sweep_id if is_trial else None,
            init_timeout=TIMEOUT_SECONDS,
            finish_timeout=TIMEOUT_SECONDS,
            finish_timeout_raises=True,
            x_save_requirements=False,
        ),
    )
    # A resumed run ignores the steps that it already has.
    for step in range(max(map(len, content.curves.values()), default=0)):
        run.log({k: float(v[step]) for k, v in content.curves.items() if step < len(v)}, step=step)
    run.summary.update(content.summary)
    record = Path(run.dir) / RECORD_FILE
    with Store(record, in_memory=True) as export:
        if isinstance(item.content, SweepTrial):
            copy_session(store, export, session, [], [item.content])
        else:
            copy_session(store, export, session, [item.content], [])
        write_atomically(record, export.as_export())
    run.save(str(record), base_path=run.dir, policy="end")
    return run, content.failed


def _finish(run: Any, failed: bool, discard: Path | None) -> None:
    run.finish(exit_code=int(failed))
    if discard:
        shutil.rmtree(discard, ignore_errors=True)


def _run_content(store: Store, session: Session, link: Link, sweep_id: str | None) -> _Content:
    result = store.result(str(link.result_id))
    summary = {"converged": result.converged, **result.metrics}
    config = {k: v for k, v in run_row(session, link, result).items() if k not in summary}
    if sweep_id:  # There they go by the server's ids.
        config |= {"SWEEP_ID": sweep_id, "SWEEP_RUN_ID": trial_id(session, trial_number(link))}
    arrays = unpack_arrays(store.result(result.id, arrays=True).arrays)
    curves = {name: values for name, values in arrays.items() if name.startswith(_CURVE)}
    return _Content(link.name, config, summary, not result.converged, curves)


def _trial_content(session: Session, trial: SweepTrial) -> _Content:
    config = trial_row(session, trial)
    metric = session.experiments[0]["settings"]["wandb"]["metric"]["name"]
    summary = {"state": config.pop("state"), "objective": config.pop("objective")}
    name = config.pop("SWEEP_RUN_ID")
    del config["SWEEP_ID"]
    return _Content(name, config, {**summary, metric: trial.objective}, trial.state == "failed")


def _sweep_id(wandb: Any, store: Store, destination: Destination, session: Session) -> str | None:
    """The server chooses a sweep's id, so the store remembers it."""
    if session.kind != "tune" or destination.url is None:
        return None
    place = destination.name_for(session.kind)
    if store.remote_id(place, session.id) is None:
        sweep = session.experiments[0]["settings"]
        config = {**sweep["wandb"], "name": sweep["id"], "controller": {"type": "local"}}
        with contextlib.redirect_stdout(io.StringIO()):
            created = wandb.sweep(config, entity=destination.entity, project=TUNING_PROJECT)
        store.mark_mirrored(place, session.id, created)
    return store.remote_id(place, session.id)
