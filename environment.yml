# Programs that the tests and benchmarks compare with. The default workflow needs none of them.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - xtb>=6.7
