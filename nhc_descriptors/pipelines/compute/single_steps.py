"""Building and searching on their own: the calls behind ``nhc build`` and ``nhc conformers``."""

import asyncio
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from ase import Atoms

from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError, NhcError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.files import PathLike, as_list, check_not_input, folder_name, write_atomically
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.own_files import OwnFiles
from nhc_descriptors.core.structure_files import NON_XYZ_SUFFIXES, ensemble_text, xyz_text
from nhc_descriptors.execution.libraries import library_version
from nhc_descriptors.execution.workers import Workers
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.ligands.sources import LigandSource, LigandSources, resolve_one, resolve_some
from nhc_descriptors.settings.loading import load_workflow
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.versions import needed_versions
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.structures.species import Species


class Built(NamedTuple):
    """GFN-FF structures by ligand name and species, and what could not be built."""

    structures: dict[str, dict[str, Atoms]]
    failures: list[Failure]


def build(
    ligands: LigandSources,
    output: PathLike | None = None,
    *,
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
    jobs: int | None = None,
) -> Built:
    """Build every species of each ligand, relaxed with GFN-FF alone.

    Args:
        ligands: Catalogue names, SMILES, structure files, tables or `Ligand` objects.
        output: A folder, in which each structure is written as ``<name>/<species>.xyz``. A file there that the user has
            changed is left as it is, and is listed among the failures.
        workflow: A shipped workflow's name or a TOML file. The default is ``xtb``.
        settings: Changes to the workflow, such as ``{"search.effort": 2}``.
        jobs: The number of cores to use. The default is all.

    Returns:
        The ``structures`` as ASE atoms in Å, by ligand name and species, and the ``failures``.

    Example:
        >>> built = nhc.build("IMe", settings={"paper_species": "trans"})
        >>> built.structures["IMe"]["trans"].get_chemical_formula()
        'C7H14Cl2N2PdS'
    """
    sources = as_list(ligands)
    found, refusals = resolve_some(sources)
    chosen = load_workflow(workflow, settings)
    if chosen.search.builder == "aarontools":
        library_version("AaronTools")
    workers = Workers(jobs, chosen.limits.job_seconds)
    work = [(ligand, name) for ligand in found for name in chosen.chemistry.species]
    paths = {(ligand, name): Path(output or "", folder_name(ligand.name), f"{name}.xyz") for ligand, name in work}
    written = None if output is None else OwnFiles(Path(output), "build")
    check_not_input(paths.values() if written else [], sources)

    async def one(ligand: Ligand, name: str) -> Geometry | Failure:
        species = chosen.chemistry.species[name]
        try:
            geometry = await workers.call(_built_geometry, ligand.smiles, species, chosen.seed, chosen.search.builder)
            if written:
                written.write(paths[ligand, name], xyz_text([(geometry, f"{species.formula}, GFN-FF")]))
        except NhcError as error:
            return Failure(ligand.name, species.name, "build", "failed", str(error))
        return geometry

    async def everything() -> list[Geometry | Failure]:
        return await asyncio.gather(*(one(*item) for item in work))

    built = Built({}, refusals)
    outcomes = workers.drive(everything())
    for (ligand, name), outcome in zip(work, outcomes, strict=True):
        if isinstance(outcome, Failure):
            built.failures.append(outcome)
        else:
            built.structures.setdefault(ligand.name, {})[name] = outcome.to_atoms()
    return built


def search_conformers(
    ligand: LigandSource,
    species: str = "trans",
    output: PathLike | None = None,
    *,
    workflow: PathLike | Workflow | None = None,
    settings: Mapping[str, object] | None = None,
) -> list[Atoms]:
    """Search one species' conformers with a force field, without optimising them further.

    Args:
        ligand: One catalogue name, SMILES, structure file or `Ligand`.
        species: The species' name.
        output: An XYZ file to write the conformers to, in CREST's layout.
        workflow: A shipped workflow's name or a TOML file. The default is ``xtb``.
        settings: Changes to the workflow, such as ``{"search.effort": 2}``.

    Returns:
        The conformers as ASE atoms in Å, the lowest first. Each has its energy in ``info["energy_hartree"]``.

    Example:
        >>> len(nhc.search_conformers("IMe", "free"))
        1
    """
    found, chosen = resolve_one(ligand), load_workflow(workflow, settings)
    wanted, method = chosen.chemistry.named(species), Method.of(chosen)
    if output is not None and (Path(output).is_dir() or Path(output).suffix.lower() in NON_XYZ_SUFFIXES):
        raise InputError(f"{output}: the conformers go in one XYZ file; give a name such as conformers.xyz")
    check_not_input([Path(output)] if output else [], [ligand, workflow])
    workers = Workers(1, chosen.limits.job_seconds)
    needed_versions(chosen, method)
    try:
        conformers = workers.drive(workers.call(_searched, found.smiles, wanted, chosen, method))
    except NhcError as error:
        raise type(error)(f"{found.name}, {wanted.name}: {error}") from error
    if output is not None:
        write_atomically(Path(output), ensemble_text(conformers))
    return [
        Atoms(each.geometry.numbers, each.geometry.positions, info={"energy_hartree": each.energy})
        for each in conformers
    ]


def _searched(smiles: str, species: Species, workflow: Workflow, method: Method) -> list[Conformer]:
    from nhc_descriptors.pipelines.compute.pipeline import search_job  # only a worker needs the search's libraries

    job, *arguments = search_job(smiles, species, workflow, method)
    return job(*arguments).conformers


def _built_geometry(smiles: str, species: Species, seed: int, builder: str) -> Geometry:
    from nhc_descriptors.structures.building import build_structure

    return build_structure(smiles, species, seed, builder).geometry
