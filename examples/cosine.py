"""The loss is x cos(theta), and x has the mean a1 theta, so the risk has several minima.

Try --theta0 2 and --theta0 -2, which end in different ones.
"""

from frwo.performative.script import run_script

if __name__ == "__main__":
    raise SystemExit(run_script("cosine", __doc__))
