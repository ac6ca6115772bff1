"""Whose outputs these are: the ligands' names, and the ligand of a job that failed before it gave a geometry."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from rdkit import Chem

from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import unnamed

if TYPE_CHECKING:  # it loads scipy, which a rerun does without
    from nhc_descriptors.pipelines.collect.joining import Group


def named(found: Collection[str], names: Sequence[Ligand]) -> dict[Ligand, str]:
    """Each ligand with the SMILES that its geometries show: the user's in their order, then the others by name."""
    flat = defaultdict(list)
    for smiles in found:
        flat[Chem.MolToSmiles(Chem.MolFromSmiles(smiles), isomericSmiles=False)].append(smiles)
    ligands = {}
    for ligand in names:
        # A SMILES without its stereochemistry names the one isomer that is there.
        isomers = [ligand.smiles] if ligand.smiles in found else flat.get(ligand.smiles, [])
        if len(isomers) == 1:
            ligands[Ligand(ligand.name, isomers[0])] = isomers[0]
    taken, known = {ligand.name.casefold() for ligand in [*ligands, *names]}, set(ligands.values())
    for ligand in sorted((unnamed(smiles) for smiles in found if smiles not in known), key=lambda each: each.name):
        name = ligand.name if ligand.name.casefold() not in taken else f"{ligand.name} (catalogue)"
        ligands[Ligand(name, ligand.smiles)] = ligand.smiles
    return ligands


class Neighbourhood:
    """Which ligands' jobs lie in each folder, at any depth."""

    def __init__(self, groups: Iterable["Group"]) -> None:
        self._below: dict[str, set[tuple[str, str]]] = defaultdict(set)
        for group in groups:
            owner = (group.identity.smiles, group.identity.species) if group.identity else ("", "")
            for path in [each.path for each in group.records] + [each.path for each in group.refused]:
                while owner not in self._below[path]:
                    self._below[path].add(owner)
                    path = os.path.dirname(path)  # noqa: PTH120

    def owner(self, path: str) -> tuple[str, str]:
        """The SMILES and the species that the nearest jobs all share. Each is empty if they share none."""
        while not self._below.get(path) and path != (path := os.path.dirname(path)):  # noqa: PTH120
            pass
        smiles, species = ({owner[n] for owner in self._below.get(path, ())} for n in range(2))
        return (smiles.pop(), species.pop() if len(species) == 1 else "") if len(smiles) == 1 else ("", "")
