"""The stored jobs that a method asks of one geometry."""

import asyncio
from collections.abc import Sequence

from nhc_descriptors.core.calculation import Calculation, energies_by_level
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.descriptors.table import Described
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.execution.store import Store
from nhc_descriptors.pipelines.compute import jobs
from nhc_descriptors.settings.method import Method
from nhc_descriptors.structures.perception import Structure, as_species, perceive
from nhc_descriptors.structures.species import FREE, Species
from nhc_descriptors.study.manifest import Manifest

#: The families that need more of an engine than its energies.
_ELECTRONIC = ("atomic", "global", "solvation")


class GeometryWork:
    def __init__(self, manifest: Manifest, method: Method, store: Store) -> None:
        self._workflow, self._definitions = manifest.workflow, manifest.definitions
        self._method, self._store = method, store

    async def optimised(self, start: Structure, engines: Sequence[Engine]) -> Conformer:
        """Each engine starts where the last one ended."""
        found = Conformer(start.geometry, 0.0)
        for engine in engines if len(start.geometry) > 1 else ():
            found = await self._store.result(jobs.optimise, engine, start.species.molecule(found.geometry), start.bonds)
        return found

    async def optimised_if_new(
        self, start: Structure, engines: Sequence[Engine], found: list[Conformer], window: float
    ) -> Conformer | None:
        """The last engine gives up where it would end among the minima ``found``, or above their ``window``."""
        molecule = start.species.molecule((await self.optimised(start, engines[:-1])).geometry)
        return await self._store.result(jobs.optimise_if_new, engines[-1], molecule, start.species, found, window)

    async def described(self, structure: Structure) -> Described:
        species, engines, plugins = structure.species, self._method.properties, self._workflow.plugins.descriptors
        needs_more = any(map(species.gets, (*_ELECTRONIC, *plugins)))
        # Only a free carbene has its own orbitals looked for.
        probe_atoms = (structure.roles["C2"],) if species.is_free_carbene else ()
        own = await self._calculations(
            [engine if needs_more else engine.for_reactions for engine in engines], structure.molecule, probe_atoms
        )
        bound = []
        if species.atoms and species.gets("energy") and FREE in self._workflow.chemistry.species:
            ligand = Molecule.of(structure.geometry.subset(structure.ligand_atoms))
            bound = await self._calculations([engine.for_strain for engine in engines], ligand)
        values, symmetry_order = await self._store.result(
            jobs.descriptors, structure, own, self._workflow.sterics.radii, plugins, self._definitions
        )
        return Described(values, energies_by_level(own), energies_by_level(bound), symmetry_order)

    async def reference_energies(self, isomers: Sequence[Species]) -> dict[str, float]:
        """Return a reference species' energy by level, from its lowest isomer. All ligands share its stored jobs."""

        async def energies(template: Species) -> dict[str, float]:
            structure = perceive((await self.lowest_of_template(template)).geometry, isomers)
            if final := self._method.final_optimiser:
                structure = perceive((await self.optimised(structure, [final])).geometry, isomers)
            engines = [engine.for_reactions for engine in self._method.properties]
            return energies_by_level(await self._calculations(engines, structure.molecule))

        # The optimiser may have a correction that is fitted to conformers, which says nothing of isomers.
        ranking = self._method.properties[0].level.in_gas.name
        return min(await asyncio.gather(*map(energies, isomers)), key=lambda isomer: isomer[ranking])

    async def lowest_of_template(self, template: Species) -> Conformer:
        """Optimise a reference species from its template, and from the turns about its bonds to the metal."""
        engines = self._method.optimisers
        first = await self.optimised(as_species(template.fragment(), template), engines)
        turns = await self._store.result(jobs.turned, [first], template, 1) if len(first.geometry) > 3 else []
        turned = [await self.optimised(perceive(turn, template.isomers), engines) for turn in turns]
        return min([first, *turned], key=lambda isomer: isomer.energy)

    async def _calculations(
        self, engines: Sequence[Engine | None], molecule: Molecule, probe_atoms: tuple[int, ...] = ()
    ) -> list[Calculation]:
        return [
            calculation
            for engine in filter(None, engines)
            for calculation in await self._store.result(jobs.calculate, engine, molecule, probe_atoms)
        ]
