"""What both kinds of run store alike."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from frwo.performative.verdict import Verdict


def verdict_metrics(verdict: Verdict) -> dict[str, Any]:
    return {"verdict": verdict.kind, "period": verdict.period, "verdict_text": str(verdict)}


def exported(rows: pd.DataFrame, settings: Mapping[str, Any]) -> dict[str, Any]:
    """The first trial's shifted rows, up to EXPORT_ROWS."""
    if settings["TRIAL"] or settings["EXPORT_ROWS"] == 0:
        return {}
    kept = rows.iloc[: settings["EXPORT_ROWS"]]
    return {
        "shifted_rows": kept.to_numpy(dtype=float),
        "shifted_columns": np.array(list(rows.columns), dtype=str),
        "shifted_index": kept.index.to_numpy(dtype=np.int64),
    }
