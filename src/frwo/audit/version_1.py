"""How the parts that `frwo-fit` saved in a version 1 file become today's."""

from collections.abc import Callable
from typing import Any

Fields = dict[str, Any]

# By tag, a function from a part's fields in version 1 to its constructor's arguments today.
# The parts that those fields hold have already been upgraded and rebuilt.
UPGRADES: dict[str, Callable[[Fields], Fields]] = {}
