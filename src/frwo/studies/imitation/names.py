"""What a table calls a run's technique."""

from collections.abc import Mapping
from typing import Any

from frwo.studies.imitation.catalog import TECHNIQUES
from frwo.studies.imitation.plan import EQUAL_WEIGHTS

_PUBLISHED_NODES, _PUBLISHED_EPOCHS = 512, 15_000


def row_name(run: Mapping[str, Any], with_optimizer: bool = False) -> str:
    """FRWO rows say their states and weights; networks below the published size say so."""
    name = str(run["ALGORITHM"])
    technique = TECHNIQUES.get(name)
    if technique and technique.network:
        nodes, epochs = (
            run[technique.network + key] for key in ("HIDDEN_NODES", "BASE_FIT_EPOCHS")
        )
        reduced = nodes < _PUBLISHED_NODES or epochs < _PUBLISHED_EPOCHS
        return name.replace("Neural Network", "NN") + (" (reduced budget)" if reduced else "")
    if not (technique and technique.searches_weights):
        return name
    weights, _, adjustment = run["WEIGHT_ADJUST"].partition(" + ")
    details = [f"{run['FRWO_STATES']} states"]
    if weights == EQUAL_WEIGHTS:
        details.append("equal weights")
    elif with_optimizer:
        details.append(weights.removeprefix("opt_debias/"))
    short = name if technique.is_control else "FRWO"
    return f"{short} ({', '.join(details)})" + (f" + {adjustment}" if adjustment else "")
