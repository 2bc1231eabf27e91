"""`frwo-sessions`: list what has run, and the subcommands that inspect it or make room."""

import sys
from collections.abc import Sequence
from typing import Any

import frwo
from frwo.cli.common import BAD_INPUT, command, complain
from frwo.cli.options import ROOT, SESSION_HELP, flag, option
from frwo.cli.status import status
from frwo.core.errors import first_few, suggest
from frwo.core.sizes import size_text


@command(
    "frwo-sessions rename",
    "Give a session a new name.",
    ROOT,
    option("session", "SESSION", SESSION_HELP),
    option("name", "NAME", "its new name"),
)
def _rename(session: str, name: str, root: str | None) -> None:
    print(f"Session {frwo.rename_session(session, name, root)} is now called {name}.")


@command(
    "frwo-sessions clean",
    "Remove the named sessions, and the results that no session uses. It asks first.",
    ROOT,
    option("session", "SESSION", SESSION_HELP, nargs="*"),
    flag("--yes", "do not ask"),
    flag("--dry-run", "only show what would be removed"),
)
def _clean(session: list[str], **options: Any) -> None:
    frwo.clean_sessions(session or None, **options)


@command(
    "frwo-sessions diff",
    "Show how two sessions differ in settings, data, code and versions, and which results changed.",
    ROOT,
    option("a", "A", SESSION_HELP),
    option("b", "B", "the session to compare it with"),
    flag("--all", "show every file and every figure that differs"),
)
def _diff(**options: Any) -> None:
    frwo.diff_sessions(**options)


SUBCOMMANDS = {
    "status": status,
    "diff": _diff,
    "rename": _rename,
    "clean": _clean,
}


@command(
    "frwo-sessions",
    "List the project's sessions, oldest first. A session holds the work of a frwo or frwo-tune "
    "command.",
    ROOT,
    epilog=f"Subcommands, each with its own --help: {', '.join(SUBCOMMANDS)}.",
)
def _list(root: str | None) -> None:
    from frwo.api.sessions import overviews
    from frwo.pipeline.config.project import find_project, shown

    project = find_project(root)
    rows = [
        [
            row.name,
            row.SESSION_ID,
            ("sweep " if row.kind == "tune" else "") + first_few(row.configs, 2),
            f"{row.started:%Y-%m-%d %H:%M}",
            row.state,
            f"{row.stored:,}/{row.planned:,}",
            f"{row.failed:,}",
            size_text(row.bytes),
        ]
        for _, row in overviews(project)
    ]
    if not rows:
        print(f"No session is stored in {project.root}. Start one with: frwo --config main")
        return
    _print_columns([["Name", "Id", "Config", "Started", "State", "Done", "Failed", "Size"], *rows])
    size = size_text(project.store_file.stat().st_size)
    print(f"\n{shown(project.store_file)} takes {size}. Sessions may share results.")


def _print_columns(rows: list[list[str]]) -> None:
    """Print aligned rows, whose last three columns are figures. No name is cut or folded."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(*map(str.ljust, row[:-3], widths), *map(str.rjust, row[-3:], widths[-3:]), sep="  ")


def main(argv: Sequence[str] | None = None) -> int:
    """Run the subcommand that the first word names, or else list the sessions."""
    words = list(sys.argv[1:] if argv is None else argv)
    position = 0
    if words and words[0].partition("=")[0] == "--root":  # It may come before the subcommand.
        position = 1 if "=" in words[0] else 2
    if position >= len(words) or words[position].startswith("-"):
        return _list(words)
    name = words.pop(position)
    if name not in SUBCOMMANDS:
        complain(f"error: frwo-sessions has no subcommand {name!r}. {suggest(name, SUBCOMMANDS)}")
        return BAD_INPUT
    return SUBCOMMANDS[name](words)
