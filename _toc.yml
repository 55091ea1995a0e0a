# A page named on-DATASET is made during the build, from its chapter's method.ipynb.
format: jb-book
root: chapters/index
parts:
  - caption: The findings
    chapters:
      - file: chapters/verdicts
      - file: chapters/compare/index
        sections:
          - file: chapters/compare/on-kaghan
      - file: chapters/compare/units
  - caption: Using a map
    chapters:
      - file: chapters/use/planning
      - file: chapters/use/moving
      - file: chapters/use/scoring
      - file: chapters/use/own-model
  - caption: The five papers
    chapters:
      - file: chapters/duwen/index
        sections:
          - file: chapters/duwen/method
          - file: chapters/duwen/on-longmen
          - file: chapters/duwen/audit
      - file: chapters/xiaojin/index
        sections:
          - file: chapters/xiaojin/method
          - file: chapters/xiaojin/on-ecuador
          - file: chapters/xiaojin/audit
      - file: chapters/hong_kong/index
        sections:
          - file: chapters/hong_kong/method
          - file: chapters/hong_kong/on-hong-kong-entli
          - file: chapters/hong_kong/on-hong-kong-table
          - file: chapters/hong_kong/audit
      - file: chapters/wushan/index
        sections:
          - file: chapters/wushan/method
          - file: chapters/wushan/on-three-gorges-wushan
          - file: chapters/wushan/on-kaghan
          - file: chapters/wushan/audit
      - file: chapters/yunyang/index
        sections:
          - file: chapters/yunyang/method
          - file: chapters/yunyang/on-three-gorges-yunyang
          - file: chapters/yunyang/on-hong-kong
          - file: chapters/yunyang/indices
          - file: chapters/yunyang/audit
  - caption: Guide
    chapters:
      - file: chapters/guide/walk-through
      - file: chapters/guide/gather
      - file: chapters/guide/study-file
        sections:
          - file: chapters/guide/drafts
          - file: chapters/guide/ground
          - file: chapters/guide/landslides
          - file: chapters/guide/checks
          - file: chapters/guide/factors
      - file: chapters/guide/units
      - file: chapters/guide/parameters
      - file: chapters/guide/outputs
      - file: chapters/guide/paper
      - file: chapters/guide/planning
      - file: chapters/guide/languages
      - file: chapters/guide/using
      - file: chapters/guide/stored-model
      - file: chapters/guide/batches
      - file: chapters/guide/datasets
      - file: chapters/guide/twins
      - file: chapters/guide/speed
      - file: chapters/guide/glossary
      - file: chapters/guide/api
        sections:
          - file: chapters/guide/api/studies
          - file: chapters/guide/api/terrain
          - file: chapters/guide/api/samples
          - file: chapters/guide/api/statistics
          - file: chapters/guide/api/screening
          - file: chapters/guide/api/models
          - file: chapters/guide/api/scores
          - file: chapters/guide/api/maps
          - file: chapters/guide/api/figures
          - file: chapters/guide/api/using
          - file: chapters/guide/api/notebooks
      - file: chapters/guide/developing
      - file: chapters/guide/versions
      - file: chapters/guide/references
