"""The runs and sweeps that are running, paused or interrupted, as their state files tell.

This reads no store, so a pause or a status can use it and still answer at once.
"""

from typing import NamedTuple

from frwo.pipeline.config.project import Project
from frwo.pipeline.execution.control import Control, SessionState


class Unfinished(NamedTuple):
    """A session's state, its `kind` ("run" or "tune"), and the folder that holds the state."""

    state: SessionState
    kind: str
    control: Control

    @property
    def session_id(self) -> str:
        """Its id in the store. A sweep's state goes by the sweep's name instead."""
        return self.state.session or self.state.id


def find_unfinished(project: Project) -> list[Unfinished]:
    """List the unfinished runs and then the sweeps, each with the longest standing first."""
    controls = {"run": Control(project.run_state), "tune": Control(project.tuning_state)}
    return [
        Unfinished(state, kind, control)
        for kind, control in controls.items()
        for state in control.states()
    ]
