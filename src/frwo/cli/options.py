"""Ways to declare a command's options, and the options that several commands have."""

import argparse
from collections.abc import Callable
from typing import Any

# An option adds itself to a parser, or to a group of one.
Option = Callable[[Any], object]


def option(name: str, metavar: str, text: str, **settings: Any) -> Option:
    """Declare an argument that takes one value. The `settings` are those of `add_argument`."""
    return lambda parser: parser.add_argument(name, metavar=metavar, help=text, **settings)


def repeatable(name: str, metavar: str, text: str) -> Option:
    """Declare an option that may be given many times. Its value is a list, or None."""
    return option(name, metavar, f"{text}; repeatable", action="append")


def flag(name: str, text: str) -> Option:
    """Declare an option that takes no value, and is true if it is given."""
    return lambda parser: parser.add_argument(name, action="store_true", help=text)


def at_most_one(*options: Option) -> Option:
    """Declare options that exclude each other."""

    def add_all(parser: argparse.ArgumentParser) -> None:
        group = parser.add_mutually_exclusive_group()
        for add_to in options:
            add_to(group)

    return add_all


ROOT = option(
    "--root",
    "DIR",
    "the project folder (default: the nearest folder, from here upwards, that has "
    "configs/base.yaml, or else the current one)",
)
SESSION_HELP = "a session's name, its id, or the start of its id"


def sessions_option(default: str) -> Option:
    """Declare `--session`, which may name several sessions."""
    return repeatable("--session", "SESSION", f"{SESSION_HELP} (default: {default})")


SET = repeatable("--set", "KEY=VALUE", "override a setting; the value is JSON, or else text")
FRESH = flag("--fresh", "compute everything again, even if its result is stored")
FOR_PAUSING = at_most_one(
    flag("--now", "stop the running jobs at once; they start again when you resume"),
    flag("--cancel", "withdraw a request to pause that has not yet taken effect"),
)
JOBS = option(
    "--jobs", "N", "the number of local workers (default: one for each usable core)", type=int
)
FOR_RUNNING = (
    JOBS,
    option("--scheduler", "ADDRESS", "run on this Dask cluster instead"),
    flag("--wandb", "also send the results to Weights & Biases (W&B)"),
)
FOR_RESUMING = (
    flag(
        "--discard", "give up the unfinished work instead; the results that are already stored stay"
    ),
    flag(
        "--allow-changed", "resume even if the code or the libraries that the jobs use have changed"
    ),
    *FOR_RUNNING,
)
