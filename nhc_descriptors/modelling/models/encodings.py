"""What descriptors are compared with: one-hot parts, fingerprints and random numbers."""

import re
from collections.abc import Mapping, Sequence

import numpy as np

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.files import digest
from nhc_descriptors.core.text import listing

Facts = Mapping[str, Mapping[str, str]]


def parts(facts: Facts, kind: str, ligand: str) -> set[str]:
    """A ligand's core or its wingtips. ``Me/Mes`` is two wingtips, but a slash inside a SMILES marks a double bond."""
    text = facts.get(kind, {}).get(ligand, "")
    if kind != "wingtip" or "/" not in text:
        return {text} - {""}
    if "/*" in text:
        return set(re.split(r"/(?=\*)", text))
    return {text} if text.startswith("*") and _fingerprint(text) is not None else set(text.rsplit("/", 1))


def unseen_wingtips(facts: Facts, ligands: Sequence[str], seen: set[str]) -> list[bool | None]:
    """Whether each ligand has a wingtip outside ``seen``. None where that is not known."""
    own = (parts(facts, "wingtip", ligand) for ligand in ligands)
    return [bool(wingtips - seen) if wingtips and seen else None for wingtips in own]


def wingtips_of(facts: Facts, ligands: Sequence[str]) -> set[str]:
    return {wingtip for ligand in ligands for wingtip in parts(facts, "wingtip", ligand)}


def encodings(facts: Facts, ligands: Sequence[str], notes: list[str]) -> dict[str, Floats]:
    """`onehot` and `ecfp`, a row for each ligand, as far as the facts allow."""
    found = {}
    labels = {
        name: {(kind, part) for kind in ("core", "wingtip") for part in parts(facts, kind, name)} for name in ligands
    }
    if all(labels.values()):
        columns = sorted(set().union(*labels.values()))
        found["onehot"] = np.array([[column in own for column in columns] for own in labels.values()], dtype=float)
    elif any(labels.values()):
        notes.append(f"No one-hot model: no core or wingtip for {listing(n for n in ligands if not labels[n])}.")
    if structures := facts.get("smiles"):
        prints = {name: _fingerprint(structures.get(name, "")) for name in ligands}
        if unread := [name for name, bits in prints.items() if bits is None]:
            notes.append(f"No ECFP model: no readable SMILES or InChI for {listing(unread)}.")
        else:
            bits = np.array(list(prints.values()), dtype=float)
            found["ecfp"] = bits[:, bits.any(axis=0)]
    if not facts:
        notes.append("No one-hot or ECFP model to compare with: give cores, wingtips or SMILES with --ligands.")
    return found


def _fingerprint(structure: str) -> Floats | None:
    from rdkit import Chem, rdBase
    from rdkit.Chem.rdFingerprintGenerator import GetMorganGenerator

    with rdBase.BlockLogs():
        mol = (Chem.MolFromInchi if structure.startswith("InChI=") else Chem.MolFromSmiles)(structure)
    if mol is None or not mol.GetNumAtoms():
        return None
    return np.asarray(GetMorganGenerator(radius=2, fpSize=1024).GetFingerprintAsNumPy(mol))


def random_numbers(ligands: Sequence[str], count: int, seed: int) -> Floats:
    """Gaussian noise. A ligand keeps its numbers whichever others are there."""
    return np.array([np.random.default_rng([seed, int(digest(name), 16)]).normal(size=count) for name in ligands])
