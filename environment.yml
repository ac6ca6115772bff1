# The programs of the crest and paper workflows. The default workflow needs neither.
name: nhc-programs
channels:
  - conda-forge
  - nodefaults
dependencies:
  - crest>=3.0.2
  - xtb>=6.7
