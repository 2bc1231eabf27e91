"""Filling a store from the records that its mirror holds."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from frwo.core.errors import InputError, warn
from frwo.pipeline.mirror.client import RECORD_FILE, TIMEOUT_SECONDS, wandb_client
from frwo.pipeline.mirror.destination import Destination, MirrorError
from frwo.pipeline.store import Store
from frwo.pipeline.transfer import import_sessions


def pull(store: Store, destination: Destination) -> Iterator[int]:
    """Fetch each W&B run that the store lacks. Yields the number to fetch, after each one."""
    if destination.url is None:
        raise InputError("--pull needs a server, but W&B is in offline mode. Unset WANDB_MODE.")
    with wandb_client(destination) as (wandb, scratch):
        api = wandb.Api(timeout=TIMEOUT_SECONDS)
        found = {kind: _runs(api, destination, kind) for kind in ("run", "tune")}
        if not any(found.values()):
            raise MirrorError(
                f"W&B at {destination} has no runs of frwo's in the project {destination.project}. "
                "Set WANDB_ENTITY and WANDB_PROJECT to those that the results were sent to."
            )
        known = {kind: store.mirrored(destination.name_for(kind)) for kind in found}
        new = [(kind, run) for kind in found for run in found[kind] if run.id not in known[kind]]
        for kind, run in new:
            try:
                _fetch(store, destination.name_for(kind), run, scratch)
            except InputError as error:
                warn(f"The W&B run {run.name} is left out: {error}")
            yield len(new)


def _runs(api: Any, destination: Destination, kind: str) -> list[Any]:
    path = f"{destination.entity or api.default_entity}/{destination.project_for(kind)}"
    try:
        runs = list(api.runs(path, include_sweeps=False))
    except ValueError as error:
        if "find project" not in str(error):
            raise
        return []
    return [run for run in runs if run.job_type in ("run", "trial")]


def _fetch(store: Store, place: str, run: Any, scratch: Path) -> None:
    file = next((file for file in run.files(names=[RECORD_FILE]) if file.size), None)
    if file is None:
        warn(f"The W&B run {run.name} has no {RECORD_FILE}, and is left out.")
        return
    file.download(str(scratch), replace=True).close()
    with store.writing():
        import_sessions(store, scratch / RECORD_FILE)
        store.mark_mirrored(place, run.id, run.id)
        if run.sweep_name:
            store.mark_mirrored(place, run.group, run.sweep_name)
