"""The settings of a user's own estimator."""

import inspect
import re
from typing import Any


def named_parameters(function: Any) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    return [p.name for p in parameters if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]


def setting_names(technique: str, estimator: type) -> dict[str, str]:
    """Each setting with its constructor argument: `depth` of "My Method" is MY_METHOD_DEPTH."""
    prefix = re.sub(r"\W+", "_", technique).strip("_")
    arguments = [name for name in named_parameters(estimator) if name != "random_state"]
    return {f"{prefix}_{name}".upper(): name for name in arguments}
