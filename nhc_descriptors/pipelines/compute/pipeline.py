"""One ligand's way from its SMILES to its descriptors. Each step starts as soon as its input is there."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

import numpy as np

from nhc_descriptors.conformers.metal_turns import metal_turns
from nhc_descriptors.conformers.selection import low_and_distinct, representatives
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import NhcError, StructureError
from nhc_descriptors.core.files import read_text
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.energy import REFERENCES
from nhc_descriptors.descriptors.table import Described, aggregate, energies_by_level
from nhc_descriptors.engines.levels import GAS, GeometryLevel
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import perceive
from nhc_descriptors.structures.species import Species, all_species
from nhc_descriptors.pipelines.compute import jobs
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.library import library_conformers
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.settings.method import Method
from nhc_descriptors.study.results import Failure, LigandResult
from nhc_descriptors.execution.store import Store

# Each stage's typical share of a ligand's time, for one species.
_SHARES = {"search": 0.06, "optimisation": 0.125, "refinement": 0.05, "properties": 0.07}
_DFT_SHARES = {"properties": 0.25}
# In kcal/mol: how much too high each level can rank a conformer that DFT would keep. docs/validation.md has the errors.
_DFT_MARGINS = {"gfn1-corrected": 3.0, "gfn1": 8.0, "gfn2": 8.0}
_NO_SHIELDINGS = "no NMR shieldings, since PySCF has no maintained module for them"


class Pipeline:
    """``advance`` is told each share of the ligand's work that is done."""

    def __init__(
        self, ligand: Ligand, study: Study, manifest: Manifest, store: Store, advance: Callable[[float], None]
    ) -> None:
        self._ligand, self._workflow, self._store, self._advance = ligand, manifest.workflow, store, advance
        self._own = {study.path / ensemble.file: ensemble for ensemble in manifest.ensembles_of(ligand)}
        self._method = Method(manifest, store)
        self._failures: list[Failure] = []
        self._conformers: dict[str, asyncio.Task[list[Conformer]]] = {}

    async def run(self) -> tuple[LigandResult, dict[str, list[Conformer]]]:
        """The ligand's result, and the conformers that it covers."""
        async with asyncio.TaskGroup() as tasks:
            self._start_searches(tasks)
            described = {name: tasks.create_task(self._described(name)) for name in self._conformers}
            references = {name: tasks.create_task(self._reference(name)) for name in REFERENCES}
        found = {name: task.result() for name, task in described.items() if task.result()}
        levels = self._workflow.levels
        solvents = {level.name for level in self._workflow.properties.solvent_levels}
        with_energy = dict.fromkeys(level for pairs in found.values() for _, each in pairs for level in each.energies)
        ensembles, row = aggregate(
            {name: [_with_energy(*pair, levels.ranking) for pair in pairs] for name, pairs in found.items()},
            {name: task.result() for name, task in references.items() if task.result()},
            [levels.main, *(level for level in with_energy if level not in solvents)],
            levels.ranking,
            self._workflow.conformers.temperature,
            self._workflow.plugins.descriptors,
        )
        if self._workflow.pyscf:
            self._failures.append(Failure(self._ligand.name, "", "descriptors", "undefined", _NO_SHIELDINGS))
        for name, ensemble in ensembles.items():
            if empty := [ensemble.names[n] for n in np.flatnonzero(np.isnan(ensemble.values).any(axis=0))]:
                cause = f"the ligand's atoms, or their places in some conformer, give no {', '.join(empty)}"
                self._failures.append(Failure(self._ligand.name, name, "descriptors", "undefined", cause))
        result = LigandResult.of(ensembles, row, self._failures)
        return result, {name: [conformer for conformer, _ in pairs] for name, pairs in found.items()}

    async def conformers(self) -> tuple[dict[str, list[Conformer]], list[Failure]]:
        """Each species' representatives alone, as starts for another program."""
        async with asyncio.TaskGroup() as tasks:
            self._start_searches(tasks)
        return {name: task.result() for name, task in self._conformers.items()}, sorted(self._failures, key=str)

    def _start_searches(self, tasks: asyncio.TaskGroup) -> None:
        for name in self._workflow.species_names:
            self._conformers[name] = tasks.create_task(self.representatives(all_species()[name]))

    async def representatives(self, species: Species) -> list[Conformer]:
        settings = self._workflow.conformers
        reuses = self._workflow.search.program == "library" and not self._own
        if reuses and (known := library_conformers(self._ligand.smiles, species.name)):
            return known
        starts = await self._starts(species)
        conformers = await self._optimised(species.name, "optimisation", starts)
        window = settings.window + _DFT_MARGINS[self._workflow.xtb_level] * self._workflow.ranks_with_dft
        conformers = low_and_distinct(conformers, window)
        if not species.starts_from:
            conformers += await self._optimised(species.name, "refinement", metal_turns(conformers, settings.refined))
            conformers = low_and_distinct(conformers, window)
        if not conformers:
            cause = "every start was rejected or failed" if starts else "no structure to start from"
            self._failures.append(Failure(self._ligand.name, species.name, "", "failed", f"no conformer: {cause}"))
        return representatives(conformers, settings.representatives, settings.lowest)

    async def _starts(self, species: Species) -> list[Geometry]:
        workflow = self._workflow
        if own := {path: ensemble for path, ensemble in self._own.items() if ensemble.species == species.name}:
            self._reject(species.name, "ensemble", [cause for ensemble in own.values() for cause in ensemble.dropped])
            limits = (workflow.search.window, workflow.conformers.candidates)
            work = [self._store.result(jobs.own_starts, read_text(path), *limits) for path in own]
            return [start for starts in await self._each(species.name, "search", work) for start in starts]
        if species.starts_from:
            parents = [conformer for name in species.starts_from for conformer in await self._conformers[name]]
            return [perceive(conformer.geometry).reduced_to(species) for conformer in parents]
        search = (
            self._ligand.smiles,
            species,
            workflow.seed,
            workflow.search,
            workflow.conformers.candidates,
            workflow.xtb_level,
        )
        searches = await self._each(species.name, "search", [self._store.result(jobs.find_conformers, *search)])
        self._reject(species.name, "search", [cause for found in searches for cause in found.dropped])
        return [conformer.geometry for found in searches for conformer in found.representatives]

    def _reject(self, species: str, stage: str, causes: Sequence[str]) -> None:
        self._failures += [Failure(self._ligand.name, species, stage, "rejected", cause) for cause in causes]

    async def _optimised(self, species: str, stage: str, starts: Sequence[Geometry]) -> list[Conformer]:
        optimise = self._method.optimised_again if stage == "DFT optimisation" else self._method.optimised

        async def sound(number: int, start: Geometry) -> list[Conformer]:
            try:
                before = perceive(start)
                conformer = await optimise(start)
                checked(conformer.geometry, before)
            except StructureError as error:
                self._reject(species, f"{stage} {number}", [str(error)])
                return []
            return [conformer]

        found = await self._each(species, stage, [sound(n, start) for n, start in enumerate(starts, start=1)])
        return [conformer for kept in found for conformer in kept]

    async def _described(self, species: str) -> list[tuple[Conformer, Described]]:
        ranking = self._workflow.levels.ranking

        async def described(conformer: Conformer) -> tuple[Conformer, Described]:
            found = await self._method.described(conformer.geometry)
            if self._workflow.pyscf:
                return Conformer(conformer.geometry, found.energies[ranking]), found
            return conformer, found

        conformers = await self._conformers[species]
        if conformers and self._method.optimises_again:
            again = await self._optimised(species, "DFT optimisation", [each.geometry for each in conformers])
            conformers = low_and_distinct(again, math.inf)
            if not conformers:
                cause = "no conformer: every DFT optimisation was rejected or failed"
                self._failures.append(Failure(self._ligand.name, species, "", "failed", cause))
        pairs = await self._each(species, "properties", [*map(described, conformers)])
        pairs.sort(key=lambda pair: pair[0].energy)
        window = self._workflow.conformers.window / HARTREE_TO_KCAL
        return [pair for pair in pairs if pair[0].energy <= pairs[0][0].energy + window]

    async def _reference(self, name: str) -> dict[str, float]:
        """A reference species' energy by level, from its lowest isomer. All ligands share its stored jobs."""
        # A correction that is fitted to conformers says nothing of isomers.
        ranking = self._workflow.levels.ranking if self._workflow.pyscf else GAS.name

        async def energies(template: str) -> dict[str, float]:
            isomer = await lowest_of_template(self._store, template, self._workflow.xtb_level)
            if self._method.optimises_again:
                isomer = await self._method.optimised_again(isomer.geometry)
            perceive(isomer.geometry)
            return energies_by_level(await self._method.energies(isomer.geometry))

        try:
            isomers = await asyncio.gather(*map(energies, REFERENCES[name]))
        except NhcError as error:
            self._failures.append(Failure(self._ligand.name, name, "reference", "failed", str(error)))
            return {}
        return min(isomers, key=lambda isomer: isomer[ranking])

    async def _each[T](self, species: str, stage: str, work: Sequence[Awaitable[T]]) -> list[T]:
        """The results, in order, of the work that did not fail. The rest is recorded."""

        async def attempt(number: int, item: Awaitable[T]) -> list[T]:
            try:
                return [await item]
            except NhcError as error:
                step = stage if stage == "search" else f"{stage} {number}"
                self._failures.append(Failure(self._ligand.name, species, step, "failed", str(error)))
                return []
            finally:
                self._advance((_DFT_SHARES if self._workflow.pyscf else _SHARES).get(stage, 0.0) / len(work))

        outcomes = await asyncio.gather(*(attempt(n, item) for n, item in enumerate(work, start=1)))
        return [result for outcome in outcomes for result in outcome]


def _with_energy(conformer: Conformer, described: Described, ranking_level: str) -> Described:
    """The ranking level may be none of those that give properties."""
    return replace(described, energies={ranking_level: conformer.energy} | described.energies)


async def lowest_of_template(store: Store, template: str, level: GeometryLevel) -> Conformer:
    """A reference species, optimised from its template and from the turns about its bonds to the metal."""
    first = await store.result(jobs.optimise, all_species()[template].fragment(), level)
    turned = [await store.result(jobs.optimise, turn, level) for turn in metal_turns([first], 1)]
    return min([first, *turned], key=lambda isomer: isomer.energy)
