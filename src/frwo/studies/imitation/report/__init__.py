"""The imitation study's report.

`findings` puts it together from the study's `conditions`, an `Inference` for each, and their
`standings`. It opens with the `answer` and one of the `opening_charts`. `rank_tables` pool the
datasets. `sentences`, `tables`, `comparison_charts` and `technique_charts` cover single conditions,
with the colours and markers of `styles`.
"""
