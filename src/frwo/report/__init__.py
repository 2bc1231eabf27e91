"""Tables, figures and a page, for any study and for the audit.

A study says what they hold, and this package how they look. It builds each `tables.Table` and
`charts.Chart`, and gathers them in a `document.Findings`. A `document.Report` writes them as LaTeX,
CSV, PDF and PNG, and as one page from the HTML templates that `templating` loads. `rendering`
spreads the figures over the cores, and `fonts` makes their PDF files quick to write. `text` keeps
users' words plain in all of those, and `verdict_text` puts a verdict into sentences.
"""
