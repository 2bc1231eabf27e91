"""One reader for each format. Each gives a `RawTable`.

`delimited` reads CSV and its relatives, with `regular` to split an ordinary file and `quotes` to
split any other. `workbook` reads Excel and OpenDocument, with `xlsx` for what the library does not
report. `typed` reads Parquet and DataFrames. `parts` chooses among a workbook's sheets or an
archive's files.
"""
