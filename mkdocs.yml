site_name: trace-reward
site_description: Rewards for the structure of a chain of thought, for TRL and other trainers
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: "hooks.py"
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections, navigation.footer, search.highlight]

extra_css: [style.css]

markdown_extensions:
  - toc: {permalink: true, toc_depth: 3}
  - pymdownx.highlight
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}

nav:
  - Home: index.md
  - quickstart.md
  - Guides:
      - own-script.md
      - training.md
      - experiments.md
      - verifier.md
      - watch.md
      - trainers.md
      - score.md
      - best-of-n.md
      - train-tagger.md
  - How it works:
      - method.md
      - mixes.md
      - gaming.md
      - results.md
      - performance.md
  - Reference:
      - rewards.md
      - scorer.md
      - files.md
      - commands.md
      - api.md
      - model-card.md
      - data.md
      - upgrading.md
      - contributing.md
