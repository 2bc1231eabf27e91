# The manual as a site. `uv run --group docs mkdocs serve` shows it, and `mkdocs build` writes site/.
site_name: frwo
site_description: Audit decisions, fit a fairer rule, and compare fair methods.
strict: true
use_directory_urls: false  # The pages then also open from a folder, with no server.
hooks: [scripts/site_pages.py]
watch: [src]

nav:
  - Start:
      - index.md
      - getting-started.md
      - limits.md
      - Changelog: repository/CHANGELOG.md
  - Auditing a table:
      - Tutorial:
          - "Part 1: are today's decisions disparate?": audit-tutorial.md
          - "Part 2: could a rule do better?": tutorial.md
      - Guides:
          - own-data.md
          - verdict.md
          - rule.md
      - Reference:
          - audit.md
          - tables.md
          - measures.md
          - python.md
  - Comparing methods:
      - Tutorial: comparing-tutorial.md
      - Guides:
          - findings.md
          - benchmark.md
          - running.md
          - sessions.md
          - tuning.md
          - techniques.md
          - extending.md
          - verify.md
          - wandb.md
      - Reference:
          - study.md
          - methods.md
          - frwo.md
          - baselines.md
          - data.md
          - configs.md
          - results.md
          - ranks.md
          - api.md
  - Long-term effects:
      - Tutorial: long-term-tutorial.md
      - Guides:
          - dynamics-guide.md
          - performative-fairness.md
          - counterfactual-guide.md
      - Reference:
          - dynamics.md
          - performative.md
          - counterfactual.md
  - Working on frwo:
      - repository/CONTRIBUTING.md
      - architecture.md
      - Speed and memory: benchmarks.md
  # scripts/site_pages.py makes each of these pages from the docstrings of the package in its name.
  - Python reference:
      - frwo: reference/frwo.md
      - frwo.measures: reference/frwo.measures.md
      - frwo.dynamics: reference/frwo.dynamics.md
      - frwo.performative: reference/frwo.performative.md
      - frwo.counterfactual: reference/frwo.counterfactual.md

# Source files and examples get a page when the manual links to them.
not_in_nav: /repository/

# Each of these is a warning, which a strict build turns into an error.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # The reader's own fonts, so that no page asks another host for anything.
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default}
    - {media: "(prefers-color-scheme: dark)", scheme: slate}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - sane_lists  # A numbered list keeps its numbers after a block of code.
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            allow_inspection: false  # Read the source and import nothing, so torch is not needed.
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false
