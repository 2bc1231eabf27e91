"""`frwo-fit`: the command line of `frwo.fit_table`."""

from pathlib import Path
from typing import Any

import frwo
from frwo.cli.common import command
from frwo.cli.options import flag, option, repeatable
from frwo.cli.table_options import COLUMNS, READING, WEIGHTS, under

_MEASURES = (
    "the measures on which the model must be no worse (default: Acc BalAcc AccPar DemPar EqOpp "
    "TNRPar); write your own as NAME=KIND:RATE, as in 'FdrGap=gap:fp/(fp+tp)'"
)
_MODEL = under(
    "the model",
    None,
    option("--measures", "NAME", _MEASURES, action="extend", nargs="+"),
    option(
        "--margin",
        "LOSS",
        "how much worse a measure may be and still count as no worse (default: 0.02)",
        type=float,
    ),
    option(
        "--technique",
        "NAME",
        "how to fit the model: rule (the default), frwo, another built-in technique, or your own "
        "as module:Class",
    ),
    option("--seed", "N", "the number that fixes every random choice (default: 0)", type=int),
    flag(
        "--labelled-only",
        "if some outcomes were never seen, fit on the rows whose outcome is known",
    ),
)
_RULE = under(
    "the rule",
    "The default model. It gives each person a score and compares that with a cut-off, so it "
    "decides nothing at random.",
    repeatable(
        "--limit",
        "NAME=LOSS",
        "the most that a measure's loss may be, as in DemPar=0.02 or ImpactRatio=0.2",
    ),
    option(
        "--selection-rate",
        "SHARE",
        "the share of people who get a positive decision, or 'past' for the same share as before",
    ),
    repeatable(
        "--cost",
        "KIND=COST",
        "the cost of a false positive or a false negative, as in fp=5 or fn=2 (default: 1)",
    ),
    option(
        "--group-use",
        "WHEN",
        "when the rule may use a person's group: training (the default), or decision, which gives "
        "each group its own cut-off",
    ),
)
_TEST = under(
    "an out-of-time test",
    "Judge the model on later cases. Without such a test, each row is decided by a model that was "
    "fitted on other rows.",
    option("--test", "FILE", "a file of later cases"),
    option(
        "--split", "COLUMN", "instead of a file, the column that marks the later cases in the table"
    ),
    option(
        "--test-value",
        "VALUE",
        "that column's value in the later cases, or a cut such as '>=2024' or '>=2024-07-01'",
    ),
)


@command(
    "frwo-fit",
    "Audit past decisions, and fit a rule that aims to be no worse on any measure.",
    option("table", "FILE", "past cases, as CSV, Excel or Parquet"),
    option(
        "--out",
        "FILE",
        "where to save the model; the audit's page goes beside it (default: %(default)s)",
        default="model.frwo",
    ),
    option("--json", "FILE", "also write every figure of the audit here"),
    COLUMNS,
    WEIGHTS,
    _RULE,
    _MODEL,
    _TEST,
    READING,
    epilog="example: frwo-fit cases.csv --label repaid --positive yes --group sex "
    "--decisions approved --decision-positive yes",
)
def main(out: str, json: str | None, **options: Any) -> None:
    """Fit and audit, and print the findings and the files' names."""
    from frwo.api.display import Display

    result, model = frwo.fit_table(out=out, json=json, **options), Path(out).expanduser()
    Display().summary("Audit", result.summary)
    print(f"\n{result}\n\nAudit: {model.with_suffix('.html')}")
    if json:
        print(f"Figures: {Path(json).expanduser()}")
    if result.model:
        print(f"Model: {model}")
