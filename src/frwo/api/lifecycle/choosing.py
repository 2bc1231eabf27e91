"""Finding the unfinished work that a pause, a resume or a discard means."""

from collections.abc import Iterable

from frwo.api.unfinished import find_unfinished
from frwo.core.caller import for_caller
from frwo.core.errors import InputError
from frwo.pipeline.config.project import Project
from frwo.pipeline.execution.control import Control, SessionState
from frwo.pipeline.session_references import as_references


def choose_unfinished(
    project: Project, session: str | Iterable[str] | None, tuning: bool | None, running: bool
) -> list[tuple[Control, SessionState]]:
    """Return the state of each run and sweep that is meant, with the folder that holds it."""
    if session is None:
        return _default(project, tuning, running)
    named = (_named(project, session_id, running) for session_id in _ids(project, session))
    return list({state.id: (control, state) for control, state in named}.values())


def _ids(project: Project, sessions: str | Iterable[str]) -> list[str]:
    """Turn names and starts of ids into ids. A session that the store lacks is known by its id."""
    known = [each.state.id for each in find_unfinished(project)]
    references = as_references(sessions)
    if not project.store_file.is_file() or all(each in known for each in references):
        return references
    # The store is slow to import, and a pause must answer at once.
    from frwo.pipeline.storage import lookup
    from frwo.pipeline.storage.store import Store

    with Store(project.store_file) as store:
        return [each if each in known else lookup.identify(store, each) for each in references]


def _named(project: Project, session_id: str, running: bool) -> tuple[Control, SessionState]:
    """Find a session among the sweeps, which also answer to their names, or else among the runs."""
    runs, sweeps = Control(project.run_state), Control(project.tuning_state)
    sweep = next((s for s in sweeps.states() if session_id in (s.id, s.session)), None)
    control, state_id = (sweeps, sweep.id) if sweep else (runs, session_id)
    return control, (control.session_to_pause if running else control.session_to_resume)(state_id)


def _default(
    project: Project, tuning: bool | None, running: bool
) -> list[tuple[Control, SessionState]]:
    """Find the running or else the stopped work that a bare command means: one run, or sweeps."""
    runs, sweeps = Control(project.run_state), Control(project.tuning_state)

    def eligible(control: Control) -> list[SessionState]:
        return [state for state in control.states() if (state.status == "running") == running]

    may_be_tuning = not eligible(runs) if tuning is None else tuning
    if may_be_tuning and (states := eligible(sweeps)):
        return [(sweeps, state) for state in states]
    if not tuning:
        return [(runs, (runs.session_to_pause if running else runs.session_to_resume)(None))]
    start = for_caller("frwo-tune", "frwo.tune")
    if running:
        go_on = for_caller("frwo-tune-resume", "frwo.resume")
        raise InputError(f"No {start} is running here. {go_on} continues a paused one.")
    raise InputError(f"There is no paused or interrupted sweep here. {start} starts some.")
