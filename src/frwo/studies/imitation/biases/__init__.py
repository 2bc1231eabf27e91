"""Each bias as a function from a Target to altered values. `catalog.py` registers them."""
