"""The values that each built-in measure can take. Its intervals are cut to them."""

import math

from frwo.pipeline.jobs import Run

UNBOUNDED = (-math.inf, math.inf)
_SHARE, _AMOUNT = (0.0, 1.0), (0.0, math.inf)
_LENDING_SHARES = (
    *("approval", "recall", "precision", "promised_approval", "pooled_recall_gap"),
    *(
        f"{when}{rate}_gap"
        for when in ("", "promised_", "last_", "audited_")
        for rate in ("approval", "recall")
    ),
)
_RANGES = {
    "lending": dict.fromkeys(_LENDING_SHARES, _SHARE)
    | dict.fromkeys(("loans", "credit", "credit_gap"), _AMOUNT),
    "allocation": dict.fromkeys(
        ("discovery_gap", "largest_planned_gap", "attention", "found_share"), _SHARE
    )
    | dict.fromkeys(("discovered", "missed", "rate"), _AMOUNT),
    "college": {"accuracy": _SHARE, "admitted": _SHARE, "social_burden": _AMOUNT},
    "disease": dict.fromkeys(("ever_sick", "peak_prevalence", "final_prevalence", "share"), _SHARE)
    | dict.fromkeys(("sick_person_steps", "sick_steps"), _AMOUNT),
}


def range_of(measure: str, run: Run) -> tuple[float, float]:
    """The least and the greatest value of a measure, of any group's part of it, or of its curve.

    A run records, under "ranges", those that depend on its environment.
    """
    name = measure.removeprefix("curve/").partition("/")[0]
    known = _RANGES.get(run["family"], {}) | run.get("ranges", {})
    least, most = known.get(name, UNBOUNDED)
    return least, most
