"""`frwo`: run experiment configs."""

import re
import sys
from collections.abc import Sequence
from typing import Any

import frwo
from frwo.cli.common import BAD_INPUT, DONE, command, complain, exit_status
from frwo.cli.options import FOR_RUNNING, FRESH, ROOT, SET, flag, option, repeatable
from frwo.core.plurals import counted

_OTHER_COMMANDS = (
    "Other commands: frwo-report, frwo-sessions, frwo-pause, frwo-resume, frwo-tune, frwo-sync, "
    "frwo-verify, frwo-init; for a table of your own, frwo-audit, frwo-fit and frwo-predict; for "
    "studies, frwo-gin and frwo-export."
)


def main(argv: Sequence[str] | None = None) -> int:
    """Run `frwo`, or answer a first word that was meant as a subcommand or as a config."""
    word = next(iter(sys.argv[1:] if argv is None else argv), "-")
    if word.startswith("-"):
        return _run(argv)
    if word in re.findall(r"frwo-(\w+)", _OTHER_COMMANDS):
        complain(f"error: that command is frwo-{word}")
    else:
        complain(f"error: a config is named with --config, as in: frwo --config {word}")
    return BAD_INPUT


@command(
    "frwo",
    "Run the experiments that configs describe. Without --config, run main and the other default "
    "configs in configs/experiments/.",
    ROOT,
    flag("--list", "list the configs, and run none"),
    repeatable("--config", "NAME_OR_PATH", "a config that --list names, or a file"),
    SET,
    option(
        "--name", "NAME", "what to call the session (default: a name taken from its first config)"
    ),
    repeatable("--annotate", "KEY=VALUE", "record a note with each run; it changes no result"),
    flag("--dry-run", "list the jobs and why each would run, and run none"),
    FRESH,
    flag(
        "--allow-untuned",
        "where a technique has no tuned values, use its defaults or the values in base.yaml",
    ),
    flag("--no-pause", "ignore frwo-pause and frwo-resume, unless they name this session"),
    flag("--version", "print frwo's version"),
    *FOR_RUNNING,
    epilog=_OTHER_COMMANDS,
)
def _run(**options: Any) -> int:
    if options.pop("version"):
        from importlib.metadata import version

        print(f"frwo {version('frwo')}")
        return DONE
    if options.pop("list"):
        for kind, configs in frwo.list_configs(options["root"]).items():
            print(f"{kind}:")
            for name, question in configs.items():
                print(f"  {name:<28}{question}".rstrip())
        return DONE
    from frwo.pipeline.config.settings import parse_assignments

    options["overrides"] = parse_assignments("--set", options.pop("set") or ())
    options["annotate"] = parse_assignments("--annotate", options["annotate"] or ())
    runs = frwo.run(**options)
    if not options["dry_run"]:
        return exit_status(runs)
    for run in runs.itertuples():
        place = f"{run.CONFIG_NAME}: {run.name}"
        print(f"stored  {place}" if run.stored else f"to run  {place}  [{run.reason}]")
    jobs = counted(runs.loc[~runs["stored"], "key"].nunique(), "job")
    print(f"{counted(len(runs), 'run')}: {runs['stored'].sum():,} stored, {jobs} to run.")
    return DONE
