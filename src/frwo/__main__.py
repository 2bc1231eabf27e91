"""`python -m frwo` is `frwo`."""

import sys

from frwo.cli.run import main

if __name__ == "__main__":
    sys.exit(main())
