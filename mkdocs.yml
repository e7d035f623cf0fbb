site_name: fca-q
site_dir: build/site
strict: true
exclude_docs: "*.py*"
use_directory_urls: false  # so that the site opens from a folder
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from elsewhere
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            extensions: [docs/lazy_exports.py]
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            inherited_members: true
            merge_init_into_class: true
            show_bases: false
            show_root_heading: true
            show_source: false
nav:
  - Start:
      - Install: index.md
      - tutorial.md
      - from-r.md
      - input.md
      - command.md
  - Tasks:
      - check.md
      - audit.md
      - attribute-advice.md
      - structure.md
      - tagging.md
      - panel.md
      - calibration.md
      - validation.md
      - models.md
      - sampling.md
      - score-reports.md
      - paper-figures.md
      - occasions.md
      - irt.md
      - neural.md
      - partial-credit.md
      - assembly.md
      - simulation.md
      - lattices.md
  - Look up:
      - reference.md
      - limits.md
      - benchmarks.md
  - Change the code:
      - How check works: how-check-works.md
      - architecture.md
