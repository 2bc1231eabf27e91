"""The loss is theta x, and x has the mean a0 + a1 theta.

Try --a0 0.5 --rounds 100: RGD then stops at the stable point, and PerfGDReparam at the optimum.
"""

from frwo.performative.script import run_script

if __name__ == "__main__":
    raise SystemExit(run_script("linear", __doc__))
