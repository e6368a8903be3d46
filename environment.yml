# conda env create -f environment.yml, from the top of the checkout. It holds washa and what its tests need.
name: washa
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11,<3.14
  - click>=8.2
  - filelock
  - ipykernel
  - ipywidgets>=8.1
  - jinja2
  - joblib>=1.4
  - jupyterlab>=4.2
  - matplotlib-base>=3.9
  - numba>=0.61
  - llvmlite>=0.44
  - numpy>=2.0
  - pandas>=2.2
  - pip>=25.1
  - platformdirs
  - pooch
  - pytest
  - pyyaml
  - scikit-learn>=1.6
  - scipy>=1.14
  - threadpoolctl
  - tqdm
  - pip:
      - --editable .[neural,dask]
      - hatchling
      - hypothesis
      - onnx
      - praatio
      - pyannote.metrics
      - pytest-xdist
