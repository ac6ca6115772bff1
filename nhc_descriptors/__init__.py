"""Conformer-aware descriptors for N-heterocyclic carbene ligands and their palladium complexes."""

import lazy_loader

__version__ = "0.4.0"

# The stub beside this file declares the API. Each name is imported on first use, so a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
