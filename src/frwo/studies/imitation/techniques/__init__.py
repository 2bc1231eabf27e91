"""Each technique as a function from a Task to a Fitted. `catalog.py` registers them."""
