"""Small tools that every other package may use, and that import none of them.

- Bad input and warnings: `errors`, `checks`, `fields`, `caller`, `warning_log` and `tracebacks`.
- Repeatable numbers: `hashing`, `seeds`, and `reuse` for work that jobs share.
- Arrays and statistics: `arrays`, `columns`, `grouping`, `intervals`, `bootstrap` and
  `group_thresholds`.
- Files: `files` writes atomically, `outputs` protects users' files, and `saved` stores models as
  data. `typed_text` cleans the text of configs, and `streams` survives closed pipes.
- Parallel work: `machine` counts the usable cores, and keeps OpenMP to one thread.
- Figures in words: `plurals`, `durations` and `sizes`.
- Users' code: `signatures` and `predictions`.
"""
