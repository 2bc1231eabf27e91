"""The W&B mirror beside a run or a tuning, and the wait for its last uploads."""

import contextlib
import subprocess
from collections.abc import Callable, Iterator, Sequence

from frwo.cli.common import say
from frwo.cli.display import progress
from frwo.pipeline.mirror.destination import find_destination
from frwo.pipeline.mirror.follower import start_follower
from frwo.pipeline.mirror.items import unsent
from frwo.pipeline.project import Project
from frwo.pipeline.store import Store

_POLL_SECONDS = 1


@contextlib.contextmanager
def mirroring(
    project: Project, store: Store, session_ids: Sequence[str], requested: bool
) -> Iterator[Callable[[Callable[[], bool]], None]]:
    """Gives a function that waits for the uploads, until its argument says to stop."""
    destination = find_destination(project.root, requested)
    if destination is None:
        yield lambda _: None
        return
    follower = start_follower(store.path, destination, session_ids)

    def count_unsent() -> int:
        assert destination
        return len(unsent(store, destination, filter(None, map(store.session, session_ids))))

    def finish(stop: Callable[[], bool]) -> None:
        assert follower.stdin
        with contextlib.suppress(BrokenPipeError):
            follower.stdin.write(b"\n")
        left = count_unsent()
        with progress("runs sent to W&B", left, left) as advance:
            while follower.poll() is None and not stop():
                with contextlib.suppress(subprocess.TimeoutExpired):
                    follower.wait(_POLL_SECONDS)
                for _ in range(left - count_unsent()):
                    left -= 1
                    advance(1)
        left = count_unsent()
        rest = f"lacks {left} of these runs. frwo-sync sends them" if left else "has every run"
        say(f"W&B ({destination}) {rest}.")

    with follower:
        try:
            yield finish
        finally:
            follower.kill()
