"""What of an imitation run on a user's own table may be sent to W&B.

A user's measure may be named after a group, and the arguments of a user's expert or bias may quote
a cell. So only built-in measures are sent, and a label keeps its arguments only if they are plain.
"""

import re
from collections.abc import Mapping
from typing import Any

from frwo.measures.catalog import OBJECTIVES, PAPER_LOSSES
from frwo.pipeline.mirror.shareable import ANY_TEXT, Shareable
from frwo.studies.imitation.named_measures import MEASURE_KEYS
from frwo.techniques import TECHNIQUES

_MEASURE = rf"({'|'.join([*OBJECTIVES, *PAPER_LOSSES])}|(PR|NR|TPR|TNR|FPR|FNR)_Z\d+)"
_SPLIT = "(train|val|test)"
_NUMBER = r"-?\d+(\.\d+)?(e[-+]\d+)?"
_ARGUMENT = rf"({_MEASURE}=)?({_NUMBER}|true|false|MLP|SVM|CatBoost|XGBoost|gaussian|uniform)"
# Such as "Noise(gaussian, 0.2) on labels". With other arguments, only "Noise" matches.
_LABEL = rf"[^(]*(\(({_ARGUMENT}(, {_ARGUMENT})*)?\)( on labels)?\Z)?"
_CHOICES = {
    parameter.key: rf"({'|'.join(map(re.escape, parameter.choices))})\Z"
    for technique in TECHNIQUES.values()
    for parameter in technique.parameters
    if parameter.choices
}


class _WithTestSplit(Shareable):
    def run_name(self, filtered_settings: Mapping[str, Any]) -> str:
        """Name a run, with its test set unless that is the first."""
        name, split = super().run_name(filtered_settings), filtered_settings.get("TEST_SPLIT")
        return f"{name} / test split {split}" if split else name


SHAREABLE = _WithTestSplit(
    naming=("DATASET", "CASE", "EXPERT_ALGO", "ALGORITHM", "BIAS_TYPE", "WEIGHT_ADJUST", "TRIAL"),
    settings={
        **dict.fromkeys(["DATASET", "DATA_CHECKSUM", "CASE", "ALGORITHM"], ANY_TEXT),
        **dict.fromkeys(["EXPERT_FIT", "OPT_DEBIAS_OPTIMIZER", "DATA_SPLIT_FRACTIONS"], ANY_TEXT),
        **dict.fromkeys(["TUNING", "FEATURES", "DATASET_ROLE"], ANY_TEXT),
        **dict.fromkeys(["EXPERT_ALGO", "BIAS_TYPE", "WEIGHT_ADJUST"], _LABEL),
        **dict.fromkeys([*MEASURE_KEYS, "FEAT_EXP_OBJECTIVE_NAMES"], _MEASURE),
        **_CHOICES,
    },
    figures=rf"""
        (unbiased_)? ((sum|max)_(abs|rel)_subdominance | dominance_rate | positive_share) _{_SPLIT}
        | (unbiased_)? mu[LE]_{_SPLIT}_{_MEASURE} (_mean)?
        | bias_changed_share_{_SPLIT} | wL_{_MEASURE} | policy/(share|rho)_Z\d+
        | restart/(objective_\d+ | kept) | training_objective | seconds
        | curve/(subdominance | best | subdom_sum | positive_share | (loss|gamma|alpha)_{_MEASURE})
        """,
)
