"""Make the pictures of the two audit tutorials again, in docs/pictures/.

    uv run python scripts/tutorial_pictures.py

It follows both tutorials in a temporary folder, and copies the pictures out of the pages that
their commands write. So the manual shows just what a reader will see.
"""

import base64
import re
import subprocess
import tempfile
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
# For each picture, the page that holds it and its place among that page's pictures.
PICTURES = {
    "impact-ratios.svg": ("audit.html", 0),
    "berkeley.svg": ("berkeley.html", 0),
    "error-and-gaps.png": ("compas.html", 0),
    "alternatives.png": ("compas.html", 1),
}


def code_blocks(page: str, language: str) -> str:
    return "".join(re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S))


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "berkeley.csv").write_text(code_blocks("audit-tutorial.md", "csv"), "utf-8")
        for tutorial in ("audit-tutorial.md", "tutorial.md"):
            subprocess.run(["bash", "-ec", code_blocks(tutorial, "sh")], cwd=folder, check=True)
        for name, (page, place) in PICTURES.items():
            html = Path(folder, page).read_text("utf-8")
            encoded = re.findall(r'<img src="data:image/[^,]+,([^"]+)"', html)[place]
            (DOCS / "pictures" / name).write_bytes(base64.b64decode(encoded))


if __name__ == "__main__":
    main()
