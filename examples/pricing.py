"""A seller sets the prices of d goods, and demand falls as they rise.

RGD raises them until nobody buys. Try --optimizer PerfGDReparam, which charges half as much.
"""

from frwo.performative.script import run_script

if __name__ == "__main__":
    raise SystemExit(run_script("pricing", __doc__))
