"""`python src/frwo/FRWO_Experiments.py` is `frwo`, under the published program's name."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # Python puts this folder first on the path, where its packages would hide a user's `data`.
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    sys.path.append(str(here.parent))

    from frwo.cli.run import main

    sys.exit(main())
