# From the repository's root:
#   conda env create -f environment.yml && conda activate lsmlib && jupyter-book build .
name: lsmlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --constraint requirements.lock
      - --editable .[book]
