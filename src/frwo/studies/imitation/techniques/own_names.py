"""The settings of a user's own estimator."""

import re

from frwo.core.signatures import argument_names


def setting_names(technique: str, estimator: type) -> dict[str, str]:
    """Each setting with its constructor argument: `depth` of "My Method" is MY_METHOD_DEPTH."""
    prefix = re.sub(r"\W+", "_", technique).strip("_")
    arguments = [name for name in argument_names(estimator) if name != "random_state"]
    return {f"{prefix}_{name}".upper(): name for name in arguments}
