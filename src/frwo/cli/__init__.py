"""Argument parsing and printing. Heavy imports wait until the arguments are known."""
