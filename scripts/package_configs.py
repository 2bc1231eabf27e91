"""A build hook that puts the repository's configs and notebook into the wheel."""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PackageConfigs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # An editable install reads the checkout's own.
            return
        root = Path(self.root)
        for path in (*root.glob("configs/**/*.yaml"), *root.glob("notebooks/*.ipynb")):
            build_data["force_include"][str(path)] = f"frwo/{path.relative_to(root).as_posix()}"
