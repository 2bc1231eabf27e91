"""`frwo-audit`: the command line of `frwo.audit_table`."""

from pathlib import Path
from typing import Any

import frwo
from frwo.cli.common import DONE, FAILED, command, complain
from frwo.cli.options import flag, option, repeatable
from frwo.cli.table_options import GROUP, OTHER_DECISIONS, OUTCOMES, READING, UNSEEN, WEIGHTS, under

_WHAT = under(
    "what to audit",
    "Name the groups, and what to compare between them: decisions, a score or a model.",
    GROUP,
    option("--decisions", "COLUMN", "the column of decisions"),
    repeatable(
        "--decision-positive", "VALUE", "the decision to count, such as yes, or a cut such as '>=6'"
    ),
    OTHER_DECISIONS,
    option("--favourable", "VALUE", "the outcome or decision that is good for the person"),
    option(
        "--score",
        "COLUMN",
        "a column of scores, which are audited at their median and at each cut-off",
    ),
    option("--better-score", "END", "which scores are good for the person: high or low"),
    option("--model", "FILE", "a model from frwo-fit, to audit on these rows"),
    repeatable(
        "--trusted", "NAME", "allow this code of your own, which the model's file names, to run"
    ),
    repeatable(
        "--by",
        "COLUMN",
        "also compare the groups within each value of this column, such as a job or a branch, and "
        "pool those comparisons",
    ),
    option(
        "--id", "COLUMN", "the column that identifies a person, if some people have several rows"
    ),
)
_OUTCOMES = under(
    "outcomes",
    "If you name what really happened, the audit adds error rates and calibration.",
    *OUTCOMES,
    UNSEEN,
)
_THRESHOLDS = under(
    "thresholds",
    None,
    option(
        "--fail-under", "RATIO", "exit with status 1 if an impact ratio is under RATIO", type=float
    ),
    option(
        "--min-share",
        "SHARE",
        "the smallest share of the rows that the reference group may have (default: 0.02)",
        type=float,
    ),
    option(
        "--min-people",
        "N",
        "the fewest people that a group needs for its rates to be shown (default: 10)",
        type=int,
    ),
    flag(
        "--for-publication",
        "also prevent readers from working out the hidden rates of smaller groups by subtraction",
    ),
)


@command(
    "frwo-audit",
    "Audit decisions or scores for disparities between groups. It uses every row, and fits no "
    "model.",
    option("table", "FILE", "the cases, as CSV, Excel or Parquet"),
    option(
        "--out",
        "FILE",
        "where to write the page; an .xlsx workbook goes beside it (default: %(default)s)",
        default="audit.html",
    ),
    option("--json", "FILE", "also write every figure here"),
    _WHAT,
    _OUTCOMES,
    WEIGHTS,
    _THRESHOLDS,
    READING,
    epilog="example: frwo-audit applicants.csv --group sex --group race --decisions hired "
    "--decision-positive yes",
)
def main(out: str, json: str | None, **options: Any) -> int:
    """Audit, and print the impact ratios, the findings and the files' names."""
    from frwo.api.display import Display

    result, page = frwo.audit_table(out=out, json=json, **options), Path(out).expanduser()
    for summary in result.summaries:
        Display().summary("Selected", summary)
    print(f"{result}\n\nAudit: {page}\nTables: {page.with_suffix('.xlsx')}")
    if json:
        print(f"Figures: {Path(json).expanduser()}")
    for failure in result.failures:
        complain(f"failed: {failure}")
    return FAILED if result.failures else DONE
