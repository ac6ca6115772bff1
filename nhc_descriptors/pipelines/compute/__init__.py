"""Computing a study from its ligands: the calls behind ``nhc run``, ``build``, ``conformers`` and ``estimate``."""
