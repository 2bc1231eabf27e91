"""Writing files from stored sessions: reports, and a counterfactual study's tables and policies."""

from collections.abc import Iterable
from pathlib import Path

from frwo.api.display import Display
from frwo.api.user_modules import current_code, importable
from frwo.core.caller import for_caller
from frwo.pipeline.config.project import config_name, find_project, shown
from frwo.pipeline.storage.lookup import find_session, identify_all, open_store


def write_reports(
    config: str | Iterable[str] | None = None,
    session: str | Iterable[str] | None = None,
    root: str | Path | None = None,
    *,
    margin: float | None = None,
    formats: str | Iterable[str] | None = None,
    quiet: bool = False,
) -> dict[str, Path]:
    """Write tables, figures and a page for each config in the store, as `frwo-report` does.

    Parameters
    ----------
    config : str or list of str, optional
        Only these configs, by name or by file. "tuning" stands for the sweeps.
    session : str or list of str, optional
        A session's name, its id or the start of its id. By default, the latest that ran each
        config. Several are set side by side, on a page for each config that all of them ran. If
        they have none in common, one page has all their configs.
    root, margin
        See `build_report`, which returns one config's report and writes nothing.
    formats : str or list of str, optional
        Write the figures' files only as "png" or only as "pdf". The default is both.
    quiet : bool
        Do not print each report's answer.

    Returns
    -------
    dict
        The path of each page, by the report's name. For one session, that is the config's.

    Examples
    --------
    >>> import frwo
    >>> frwo.write_reports("main", quiet=True)["main"].name  # doctest: +SKIP
    'main.html'
    """
    from frwo.api.choosing_reports import Reporter
    from frwo.measures.catalog import check_margin
    from frwo.report.document import FIGURE_FORMATS, check_formats

    if margin is not None:
        check_margin(margin, for_caller("--margin", "margin"))
    formats = FIGURE_FORMATS if formats is None else formats
    formats = check_formats(formats, for_caller("--format", "formats"))
    project, display, pages = find_project(root), Display(quiet), {}
    asked_for = [config] if isinstance(config, str) else config or ()
    configs = list(dict.fromkeys(map(config_name, asked_for)))
    with open_store(project) as store:
        named = [find_session(store, None, each) for each in identify_all(store, session)]
        # Every name is checked before any file is written.
        reporter = Reporter(project, store, margin)
        builders = (
            reporter.of_several(named, configs) if named[1:] else reporter.of_one(named, configs)
        )
        for build in builders:
            report = build()
            pages[report.name] = page = report.save(formats)
            answer = [*report.notices, *report.findings.answer, report.findings.footnote]
            between = "\n  " if report.findings.has_several_answers else " "
            display.say(between.join([f"{report.name}:", *answer]).strip())
            counts = f"tables: {len(report.tables)}, figures: {len(report.figures)}"
            if report.session_id and not report.subtitle:
                counts = f"session {report.session_id}; {counts}"
            display.say(f"  {shown(page)} ({counts}; as files in exp_tables/ and exp_plots/)")
    return pages


def export_study(
    config: str, folder: str | Path, session: str | None = None, root: str | Path | None = None
) -> list[Path]:
    """Write the tables and policies of a counterfactual study, as `frwo-export` does.

    Parameters
    ----------
    config : str
        A config of the preprocess or the learn workflow that has been run.
    folder : str or Path
        Where the files go.
    session, root
        See `load_results`.

    Returns
    -------
    list of Path
        A CSV file for each run, and a saved policy for each run that learned one.

    Examples
    --------
    >>> import frwo
    >>> files = frwo.export_study("my_study", "exported")  # doctest: +SKIP
    """
    from frwo.studies.counterfactual.export import export

    project = find_project(root)
    with importable(project), current_code(project):
        return export(config, folder, project.root, session)
