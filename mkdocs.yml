site_name: trace-reward
site_description: Rewards for the structure of a chain of thought, for TRL and other trainers
strict: true
use_directory_urls: false
hooks: [docs/hooks.py]
exclude_docs: "*.py"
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

nav:
  - Home: index.md
  - quickstart.md
  - Guides:
      - own-script.md
      - thinking-models.md
      - training.md
      - experiments.md
      - verifier.md
      - watch.md
      - trainers.md
      - frameworks.md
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
      - glossary.md
      - rewards.md
      - scorer.md
      - files.md
      - commands.md
      - api.md
      - model-card.md
      - data.md
      - upgrading.md
      - contributing.md
