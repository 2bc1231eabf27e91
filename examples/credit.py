"""Borrowers change their features to lower a classifier's estimate that they will default.

The data come from OpenML, or from --data. For a quick look, try --model logistic --rounds 200.
"""

from frwo.performative.script import run_script

if __name__ == "__main__":
    raise SystemExit(run_script("credit", __doc__))
