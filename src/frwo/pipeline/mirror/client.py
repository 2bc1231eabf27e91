"""The wandb package, set up to talk to the chosen destination and to nothing else."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from frwo.core.errors import FrwoError
from frwo.pipeline.mirror.destination import Destination, MirrorError, check_reachable

# The file in each W&B run that holds its full record, as an export, for `frwo-sync --pull`.
RECORD_FILE = "frwo-record.sqlite"
TIMEOUT_SECONDS = 20

# Error reports go to a third party, and system statistics probe a cloud metadata address.
_PRIVATE = {
    "WANDB_ERROR_REPORTING": "false",
    "WANDB__DISABLE_STATS": "true",
    "WANDB__DISABLE_META": "true",
    "WANDB__DISABLE_MACHINE_INFO": "true",
    "WANDB__STATS_COREWEAVE_METADATA_BASE_URL": "http://127.0.0.1:1",
    "WANDB_DISABLE_GIT": "true",
    "WANDB_DISABLE_CODE": "true",
    "WANDB_CONSOLE": "off",
    "WANDB_SILENT": "true",
}


@contextmanager
def wandb_client(destination: Destination) -> Iterator[tuple[Any, Path]]:
    """The module and a scratch folder. Any failure of wandb's becomes a MirrorError."""
    check_reachable(destination)
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="frwo-wandb-", ignore_cleanup_errors=True) as scratch:
        os.environ.update(_PRIVATE, WANDB_MODE="online" if destination.url else "offline")
        if destination.url:
            os.environ["WANDB_BASE_URL"] = destination.url
        # Under an agent's sweep id, wandb ignores the run ids that make sending repeatable.
        os.environ.pop("WANDB_SWEEP_ID", None)
        import wandb

        try:
            yield wandb, Path(scratch)
        except FrwoError:
            raise
        except Exception as error:  # Its errors have no common base.
            cause = str(error).strip().split("\n")[0].rstrip(".") or type(error).__name__
            raise MirrorError(f"W&B at {destination} failed ({cause}).") from None
        finally:
            with suppress(Exception):
                wandb.teardown(exit_code=1)  # The code of any run that a failure left open.
            os.environ.clear()
            os.environ.update(before)
