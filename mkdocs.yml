site_name: deadpan
site_description: Detects sarcasm, and tells what people really meant.
site_dir: build/site
strict: true
use_directory_urls: false  # so that the pages also open from the disk
exclude_docs: /figures/
hooks: [scripts/manual/hooks.py]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false  # its fonts would come from the network
  features: [navigation.sections, navigation.footer, content.code.copy]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: blue grey}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: blue grey}
extra_css: [manual.css]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: {permalink: true, toc_depth: 3}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            group_by_category: false
            show_signature_annotations: true
            docstring_section_style: list
            docstring_options: {warn_missing_types: false}

# A pattern stands for the pages that match it and are not named here.
nav:
  - Overview: index.md
  - Tutorial: tutorial.md
  - How to:
      - how-to/install.md
      - how-to/score.md
      - how-to/conversations.md
      - how-to/summarise.md
      - how-to/review.md
      - how-to/adapt.md
      - how-to/languages.md
      - how-to/*
      - how-to/python.md
      - how-to/train.md
      - how-to/evaluate.md
      - how-to/compare.md
      - how-to/audit.md
      - how-to/export.md
      - how-to/language-models.md
      - how-to/reproduce.md
      - how-to/corpus.md
  - Reference:
      - reference/commands.md
      - reference/api.md
      - reference/settings.md
      - reference/*
  - Explanation:
      - explanation/design.md
      - explanation/detectors.md
      - explanation/performance.md
      - explanation/dmmd.md
      - explanation/*
  - Model cards:
      - project/src/deadpan/bundled/*
  - Project:
      - project/CHANGELOG.md
      - project/CONTRIBUTING.md
      - project/recipes/data/README.md
