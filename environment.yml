# conda-forge supplies the large packages. pip then installs this checkout, with the rest
# of what pyproject.toml declares.
name: lossbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - jupyter-book>=1.0.4,<2
  - jupyterlab
  - matplotlib-base
  - numpy
  - papermill
  - scipy
  - sympy
  - pip
  - pip:
      - --editable .
