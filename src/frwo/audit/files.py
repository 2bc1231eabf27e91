"""The files that `frwo-fit` may replace: its own models, pages and figures, and no others."""

import re
import warnings
from pathlib import Path

from frwo.audit.model import TableModel
from frwo.classifiers.saving import load_model
from frwo.core.errors import InputError
from frwo.core.outputs import Outputs

_START_BYTES = 2_000
_TEXT_MARK = re.compile(rb'<title>Audit of .*: frwo report</title>|^{\s*"kind": "frwo-fit audit"')


def _is_own(path: Path) -> bool:
    """Know a file by its content, so that one which was moved or copied is still ours."""
    with path.open("rb") as file:
        if _TEXT_MARK.search(file.read(_START_BYTES)):
            return True
    try:
        with warnings.catch_warnings(action="ignore"):
            return isinstance(load_model(path), TableModel)
    except InputError:
        return False


OUTPUTS = Outputs("frwo-fit", recognise=_is_own)
