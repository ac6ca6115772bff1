"""One ligand's way from its SMILES to its descriptors. Each step starts as soon as its input is there."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from itertools import batched, chain
from typing import Any, NamedTuple

from nhc_descriptors.conformers.outside import SearchResult
from nhc_descriptors.conformers.selection import low_and_distinct, representatives, unlike
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import NhcError, StructureError
from nhc_descriptors.core.failure import Failure, Status
from nhc_descriptors.core.files import read_text
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.descriptors.table import Described
from nhc_descriptors.engines.engine import Engine
from nhc_descriptors.execution.store import Store
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.pipelines.assembly import assemble
from nhc_descriptors.pipelines.compute import jobs
from nhc_descriptors.pipelines.compute.geometry_work import GeometryWork
from nhc_descriptors.settings.method import Method
from nhc_descriptors.settings.workflow import Workflow
from nhc_descriptors.structures.checks import checked
from nhc_descriptors.structures.perception import as_species
from nhc_descriptors.structures.species import Species
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.library import library_conformers
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import LigandResult


class _Stage(NamedTuple):
    """``share`` is its usual part of a species' time, and ``share_with_dft`` that with DFT's properties."""

    name: str
    share: float
    share_with_dft: float = 0.0
    #: Whether a failure says which start or conformer it is.
    is_numbered: bool = True


_SEARCH = _Stage("search", 0.24, is_numbered=False)
_FURTHER_STARTS = _Stage("refinement", 0.0, is_numbered=False)
_OPTIMISATION, _REFINEMENT = _Stage("optimisation", 0.5), _Stage("refinement", 0.2)
_FINAL_OPTIMISATION, _PROPERTIES = _Stage("DFT optimisation", 0.0), _Stage("properties", 0.28, 1.0)
#: So many starts are optimised at once, and know the minima of those before. It does not follow the number of cores,
#: so that no result does.
_WAVE = 4


def search_job(
    smiles: str, species: Species, workflow: Workflow, method: Method
) -> tuple[Callable[..., SearchResult], *tuple[Any, ...]]:
    """Return the job that searches one species' conformers, followed by its arguments."""
    arguments = smiles, species, workflow.seed, workflow.search, workflow.conformers.candidates
    if workflow.search.program == "crest":
        return jobs.search_with_crest, *arguments, method.optimisers[-1]
    return jobs.search_with_force_field, *arguments, method.optimisers[-1].follows_dft


class Pipeline:
    """``advance`` is told each share of the ligand's work that is done."""

    def __init__(
        self,
        ligand: Ligand,
        study: Study,
        manifest: Manifest,
        method: Method,
        store: Store,
        advance: Callable[[float], None] = lambda share: None,
    ) -> None:
        self._ligand, self._manifest, self._workflow = ligand, manifest, manifest.workflow
        self._method, self._store, self._advance = method, store, advance
        self._chemistry, self._work = manifest.workflow.chemistry, GeometryWork(manifest, method, store)
        self._own = {study.path / ensemble.file: ensemble for ensemble in manifest.ensembles_of(ligand)}
        self._failures: list[Failure] = []
        self._conformers: dict[str, asyncio.Task[list[Conformer]]] = {}

    async def run(self) -> tuple[LigandResult, dict[str, list[Conformer]]]:
        """Return the ligand's result, and the conformers that it covers."""
        async with asyncio.TaskGroup() as tasks:
            self._start_searches(tasks)
            described = {name: tasks.create_task(self._described(s)) for name, s in self._chemistry.species.items()}
            references = {name: tasks.create_task(self._reference(name)) for name in self._chemistry.references}
        found = {name: task.result() for name, task in described.items() if task.result()}
        ranking, engines = self._manifest.levels.ranking, self._method.properties
        solvents = {level.name for engine in engines for level in engine.solvation_levels}
        with_energy = dict.fromkeys(level for pairs in found.values() for _, each in pairs for level in each.energies)
        for engine in (engine for engine in engines if engine.lacks):
            self._note("", "descriptors", "undefined", engine.lacks)
        result = assemble(
            self._ligand.name,
            self._manifest,
            {name: [_with_energy(*pair, ranking) for pair in pairs] for name, pairs in found.items()},
            {name: task.result() for name, task in references.items() if task.result()},
            [level for level in with_energy if level not in solvents],
            self._failures,
        )
        return result, {name: [conformer for conformer, _ in pairs] for name, pairs in found.items()}

    async def conformers(self) -> tuple[dict[str, list[Conformer]], list[Failure]]:
        """Return each species' representatives alone, as starts for another program."""
        async with asyncio.TaskGroup() as tasks:
            self._start_searches(tasks)
        return {name: task.result() for name, task in self._conformers.items()}, sorted(self._failures, key=str)

    def _start_searches(self, tasks: asyncio.TaskGroup) -> None:
        for name, species in self._chemistry.species.items():
            self._conformers[name] = tasks.create_task(self._representatives(species))

    async def _representatives(self, species: Species) -> list[Conformer]:
        settings, engines = self._workflow.conformers, self._method.optimisers
        reuses = self._workflow.search.program == "library" and not self._own
        if reuses and (known := library_conformers(self._ligand.smiles, species, self._chemistry)):
            return known
        starts, window = await self._starts(species), settings.window + self._method.margin
        conformers = await self._optimised(species, _OPTIMISATION, starts, engines, window)
        if conformers and settings.refined and not species.starts_from:
            work = [self._store.result(jobs.further_starts, conformers, species, settings.refined)]
            further = [start for found in await self._each(species, _FURTHER_STARTS, work) for start in found]
            conformers = await self._optimised(species, _REFINEMENT, further, engines, window, conformers)
        if not conformers:
            cause = "every start was rejected or failed" if starts else "no structure to start from"
            self._note(species.name, "", "failed", f"no conformer: {cause}")
        return representatives(conformers, species, settings.representatives, settings.lowest)

    async def _starts(self, species: Species) -> list[Geometry]:
        workflow = self._workflow
        if own := {path: ensemble for path, ensemble in self._own.items() if ensemble.species == species.name}:
            for cause in (cause for ensemble in own.values() for cause in ensemble.dropped):
                self._note(species.name, "ensemble", "rejected", cause)
            limits = (workflow.search.window, workflow.conformers.candidates)
            work = [self._store.result(jobs.own_starts, read_text(path), species, *limits) for path in own]
            return [start for starts in await self._each(species, _SEARCH, work) for start in starts]
        if species.starts_from:
            reduced = [
                as_species(conformer.geometry, self._chemistry.species[name]).reduced_to(species)
                for name in species.starts_from
                for conformer in await self._conformers[name]
            ]
            return unlike(reduced, species)
        job = search_job(self._ligand.smiles, species, workflow, self._method)
        searches = await self._each(species, _SEARCH, [self._store.result(*job)])
        for cause in (cause for found in searches for cause in found.dropped):
            self._note(species.name, _SEARCH.name, "rejected", cause)
        return [conformer.geometry for found in searches for conformer in found.representatives]

    async def _optimised(
        self,
        species: Species,
        stage: _Stage,
        starts: Sequence[Geometry],
        engines: Sequence[Engine],
        window: float,
        earlier: Sequence[Conformer] = (),
    ) -> list[Conformer]:
        """Return the distinct minima within ``window`` kcal/mol of the lowest, the ``earlier`` ones included."""

        async def sound(number: int, start: Geometry, known: list[Conformer]) -> list[Conformer]:
            try:
                before = as_species(start, species)
                if conformer := await self._work.optimised_if_new(before, engines, known, window):
                    checked(conformer.geometry, before)
                    return [conformer]
            except StructureError as error:
                self._note(species.name, f"{stage.name} {number}", "rejected", str(error))
            return []

        found = list(earlier)
        for wave in batched(enumerate(starts, start=1), _WAVE, strict=False):
            work = [sound(number, start, found) for number, start in wave]
            results = await self._each(species, stage, work, wave[0][0], len(starts))
            found = low_and_distinct([*found, *chain.from_iterable(results)], species, window)
        return found

    async def _described(self, species: Species) -> list[tuple[Conformer, Described]]:
        async def described(conformer: Conformer) -> tuple[Conformer, Described]:
            found = await self._work.described(as_species(conformer.geometry, species))
            if self._method.ranks_by_properties:
                return Conformer(conformer.geometry, found.energies[self._manifest.levels.ranking]), found
            return conformer, found

        conformers = await self._conformers[species.name]
        if conformers and (final := self._method.final_optimiser):
            starts = [each.geometry for each in conformers]
            conformers = await self._optimised(species, _FINAL_OPTIMISATION, starts, [final], math.inf)
            if not conformers:
                self._note(species.name, "", "failed", "no conformer: every DFT optimisation was rejected or failed")
        pairs = await self._each(species, _PROPERTIES, [*map(described, conformers)])
        pairs.sort(key=lambda pair: pair[0].energy)
        window = self._workflow.conformers.window / HARTREE_TO_KCAL
        return [pair for pair in pairs if pair[0].energy <= pairs[0][0].energy + window]

    async def _reference(self, name: str) -> dict[str, float]:
        try:
            return await self._work.reference_energies(self._chemistry.references[name])
        except NhcError as error:
            self._note(name, "reference", "failed", str(error))
            return {}

    async def _each[T](
        self, species: Species, stage: _Stage, work: Sequence[Awaitable[T]], first: int = 1, total: int = 0
    ) -> list[T]:
        """Return the results, in order, of the work that did not fail. The rest is recorded.

        Where the work is a part of the stage's ``total``, its numbers start at ``first``.
        """
        share = (stage.share_with_dft if self._method.ranks_by_properties else stage.share) / len(self._conformers)

        async def attempt(number: int, item: Awaitable[T]) -> list[T]:
            try:
                return [await item]
            except NhcError as error:
                step = f"{stage.name} {number}" if stage.is_numbered else stage.name
                self._note(species.name, step, "failed", str(error))
                return []
            finally:
                self._advance(share / (total or len(work)))

        outcomes = await asyncio.gather(*(attempt(n, item) for n, item in enumerate(work, start=first)))
        return [result for outcome in outcomes for result in outcome]

    def _note(self, species: str, stage: str, status: Status, cause: str) -> None:
        self._failures.append(Failure(self._ligand.name, species, stage, status, cause))


def _with_energy(conformer: Conformer, described: Described, ranking_level: str) -> Described:
    """The ranking level may be none of those that give properties."""
    return replace(described, energies={ranking_level: conformer.energy} | described.energies)
