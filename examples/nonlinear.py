"""The loss is theta x, and x has the mean sqrt(a0 + a1 theta).

RGD ends at the stable point -1. Try --optimizer PerfGDReparam, which finds the optimum -2/3.
"""

from frwo.performative.script import run_script

if __name__ == "__main__":
    raise SystemExit(run_script("nonlinear", __doc__))
