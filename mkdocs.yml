site_name: trimtab
site_description: Find the design that engineers would choose, in as few simulations as possible.
theme:
  name: readthedocs
  highlightjs: false
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
nav:
  - Overview: index.md
  - Getting started: getting-started.md
  - Guides:
      - Connecting a simulator: simulators.md
      - Stating preferences: stating.md
      - Eliciting preferences: eliciting.md
      - Experts, dashboard and report: browser.md
      - Spreadsheets: spreadsheets.md
      - Clusters: clusters.md
      - Cheap simulators: nsga2.md
      - Optuna, pymoo and OpenMDAO: integrations.md
  - Tutorial:
      - Collision avoidance: acas.md
  - Reference:
      - Study file: toml.md
      - Command line: cli.md
      - Python: python.md
  - Background:
      - Methods: methods.md
      - Benchmarks: benchmarks.md
      - Architecture: architecture.md
