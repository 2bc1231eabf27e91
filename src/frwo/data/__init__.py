"""Users' tables, the built-in datasets, and how their rows are split."""
