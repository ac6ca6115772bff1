"""Choosing ligands: ranking candidates with a model, near neighbours, and diverse sets."""
