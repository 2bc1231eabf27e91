"""What is recorded of a run.

A name holds a number, or with "curve/" in front a value for each logged step. "name/part" is that
measure for one group, site or health state.
"""
