"""Which jobs a workflow asks of one geometry."""

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.descriptors.table import Described
from nhc_descriptors.engines.levels import CORRECTED
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.pipelines.compute import jobs
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.execution.store import Store


class Method:
    def __init__(self, manifest: Manifest, store: Store) -> None:
        self._workflow, self._programs, self._store = manifest.workflow, manifest.programs, store
        self._definitions = manifest.definitions

    async def optimised(self, start: Geometry) -> Conformer:
        level = self._workflow.xtb_level
        if self._workflow.conformers.optimiser == "xtb":
            found = await self._store.result(jobs.optimise_by_program, start, "gfn2" if level == "gfn2" else "gfn1")
            if level != CORRECTED:
                return found
            start = found.geometry  # the program lacks the correction, so our optimiser takes the last steps
        return await self._store.result(jobs.optimise, start, level)

    @property
    def optimises_again(self) -> bool:
        return bool(self._workflow.pyscf and self._workflow.pyscf.optimisation_level)

    async def optimised_again(self, start: Geometry) -> Conformer:
        assert self._workflow.pyscf
        return await self._store.result(jobs.optimise_with_dft, start, self._workflow.pyscf.optimisation_level)

    async def described(self, geometry: Geometry) -> Described:
        workflow, structure = self._workflow, perceive(geometry)
        ligand = geometry.subset(structure.ligand_atoms) if structure.species.atoms else None
        if workflow.pyscf:
            own = await self._store.result(jobs.dft_points, geometry, workflow.pyscf.levels)
            strain_levels = workflow.pyscf.strain_levels
            bound = await self._store.result(jobs.dft_points, ligand, strain_levels) if ligand else []
        else:
            found = await self._store.result(jobs.properties, geometry, workflow.properties)
            own, bound = found.calculations, found.bound_ligand
        if workflow.cpcmx and workflow.cpcmx.solvents:
            own = own + await self._store.result(jobs.solvation, geometry, workflow.cpcmx.solvents)
        found = jobs.Properties(
            own + await self._by_plugins(geometry), bound + (await self._by_plugins(ligand) if ligand else [])
        )
        return await self._store.result(
            jobs.descriptors, found, workflow.sterics, workflow.plugins.descriptors, self._definitions
        )

    async def energies(self, geometry: Geometry) -> list[Calculation]:
        """For a reference species."""
        if self._workflow.pyscf:
            own = await self._store.result(jobs.dft_points, geometry, self._workflow.pyscf.levels)
        else:
            own = await self._store.result(jobs.energies, geometry, self._workflow.properties.full_levels)
        return own + await self._by_plugins(geometry)

    async def _by_plugins(self, geometry: Geometry) -> list[Calculation]:
        return [
            calculation
            for name in self._workflow.plugins.engines
            for calculation in await self._store.result(
                jobs.plugin_points, geometry, name, self._programs[f"engines {name}"]
            )
        ]
