"""Turning a user's features into the numbers that a model takes.

`features` checks a table, numbers its text values, and makes indicator columns of them.
`baseline_encoder` is the coarse encoding that the published baselines use, `raw_encoder` is one for
them that loses nothing, and `column_encoder` is what the two share. `containers` takes rows and
columns from an X that is passed on untouched, such as images or texts.
"""
