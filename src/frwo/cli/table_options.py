"""The options of the commands that read a user's table. Each is a keyword of its function."""

from argparse import SUPPRESS, ArgumentParser

from frwo.cli.options import Option, option, repeatable


def under(title: str, description: str | None, *options: Option) -> Option:
    """Declare options that the help shows together. The command gets only those that are given."""

    def add_all(parser: ArgumentParser) -> None:
        group = parser.add_argument_group(title, description, argument_default=SUPPRESS)
        for add_to in options:
            add_to(group)

    return add_all


_POSITIVE = "the outcome that counts as positive, such as yes, or a cut such as '>50000'"
_LABEL = "the column of outcomes; an empty cell means that the outcome was never seen"
OUTCOMES = option("--label", "COLUMN", _LABEL), option("--positive", "VALUE", _POSITIVE)
OTHER_DECISIONS = repeatable(
    "--decision-negative",
    "VALUE",
    "a decision that is not positive; if there are more than two decisions, name every one",
)
UNSEEN = option(
    "--unseen-if",
    "VALUE",
    "the past decision after which the outcome is never seen, such as a refused loan",
)
GROUP = repeatable(
    "--group",
    "COLUMN",
    "a protected attribute, or a cut such as 'age>=40'; with several, each combination of values "
    "is a group",
)
COLUMNS = under(
    "columns",
    "Every column that you do not name here is a feature.",
    option("--label", "COLUMN", _LABEL, required=True),
    option("--positive", "VALUE", _POSITIVE, required=True),
    option(
        "--favourable",
        "VALUE",
        "the outcome that is good for the person; without it, the audit's words are neutral",
    ),
    option("--decisions", "COLUMN", "the column of past decisions"),
    repeatable(
        "--decision-positive",
        "VALUE",
        "a past decision that predicted the positive outcome, or a cut such as '>=6'",
    ),
    OTHER_DECISIONS,
    UNSEEN,
    option(
        "--id",
        "COLUMN",
        "the column that identifies a person; it keeps their rows together, and fixes any random "
        "draw for them",
    ),
    GROUP,
    repeatable("--drop", "COLUMN", "a column that the model must not use"),
    repeatable(
        "--categorical",
        "COLUMN",
        "a column whose numbers are codes, such as postcodes, and not amounts",
    ),
)
WEIGHTS = under(
    "weights",
    None,
    option("--weight", "COLUMN", "how many people a row stands for, or a survey's weight"),
    option("--weight-type", "TYPE", "counts or survey (default: inferred from the table)"),
)
READING = under(
    "reading",
    "frwo works out how to read the file. Use these options only if a message asks for one.",
    option("--separator", "CHAR", "the character between cells, or 'tab'"),
    option("--decimal", "CHAR", "the decimal mark: . or ,"),
    option("--encoding", "NAME", "the text's encoding, such as cp1250"),
    option("--sheet", "NAME", "which sheet of a workbook, or which file of a zip archive, to read"),
    option("--header-row", "N", "the row that holds the columns' names, counted from 1", type=int),
    repeatable("--missing", "WORD", "a word that means no value, besides NA, null and the like"),
    repeatable("--not-missing", "WORD", "a word such as NA that is a real value in your table"),
)
