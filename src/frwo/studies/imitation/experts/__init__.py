"""Each expert as a function from training rows to a decider. `catalog.py` registers them."""
