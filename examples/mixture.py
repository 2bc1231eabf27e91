"""The loss is theta x, and x mixes two Gaussians that follow theta in opposite ways.

RRM jumps between the ends of the domain. Try --optimizer RegRRM, which damps that.
"""

from frwo.performative.script import run_script

if __name__ == "__main__":
    raise SystemExit(run_script("mixture", __doc__))
