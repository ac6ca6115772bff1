"""From files to a study's tables. Each step is stored, so a rerun repeats only what changed."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.metadata import version

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.conformer import Conformer
from nhc_descriptors.core.errors import InputError, NhcError
from nhc_descriptors.core.failure import Failure
from nhc_descriptors.core.plugins import installed
from nhc_descriptors.descriptors.table import Described
from nhc_descriptors.execution.store import Store
from nhc_descriptors.execution.workers import Workers, in_turns
from nhc_descriptors.ligands.ligand import Ligand
from nhc_descriptors.parsers.discovery import Source
from nhc_descriptors.parsers.record import Reading, Record, UnusableOutput
from nhc_descriptors.parsers.sources import PARSER_VERSION, read_source
from nhc_descriptors.parsers.turbomole.ibo import NEEDS_PYSCF, can_compute_ibo
from nhc_descriptors.pipelines.assembly import assemble
from nhc_descriptors.pipelines.collect import jobs
from nhc_descriptors.pipelines.collect.calculations import (
    all_energies,
    as_calculation,
    cosmo_rs_calculations,
    records_by_level,
)
from nhc_descriptors.pipelines.collect.joining import Group, join, state_of
from nhc_descriptors.pipelines.collect.levels import energies_of
from nhc_descriptors.pipelines.collect.survey import Survey
from nhc_descriptors.settings.fingerprints import parsed_fingerprint
from nhc_descriptors.settings.versions import plugin_versions
from nhc_descriptors.structures.species import Species
from nhc_descriptors.study.export import write_tables
from nhc_descriptors.study.folder import Study
from nhc_descriptors.study.manifest import Manifest
from nhc_descriptors.study.results import LigandResult, Progress
from nhc_descriptors.study.saving import save_ligand

_SHARES = {"reading": 0.2, "identifying": 0.1, "describing": 0.7}
_GONE = (
    "the outputs that this ligand was read from are gone or unreadable, and its last row is in the study's `earlier` "
    "folder; bring the outputs back, give their new folder, or take the ligand out of study.json"
)


async def tabulate(
    study: Study,
    manifest: Manifest,
    sources: Sequence[Source],
    workers: Workers,
    progress: Progress | None = None,
    earlier: Mapping[Ligand, list[Failure]] = {},
) -> None:
    """Write the study. ``earlier`` holds the ligands that are expected, with what went wrong before their jobs."""
    wanted, workflow = manifest.parsed, manifest.workflow
    assert wanted
    readers = {name: version(name) for name in ("cclib", *["pyscf"] * can_compute_ibo())}
    readers |= plugin_versions("parsers", installed("parsers"))
    versions = manifest.programs | readers | {"nhc_descriptors": PARSER_VERSION}
    store = Store(study.path / "calculations", workers, versions)
    done, finished, total = 0.0, 0, 0

    def advancing(stage: str) -> Callable[[float], None]:
        def advance(share: float) -> None:
            nonlocal done
            done += share * _SHARES[stage]
            if progress:
                progress(done, finished, total)

        return advance

    survey = await _survey(store, sources, manifest, advancing)
    if not survey.ligands and not earlier:
        causes = [str(failure) for failure in survey.general_failures()]
        raise InputError("\n".join(["no output of an NHC or of its palladium complexes was found", *causes[:10]]))
    found = {ligand.name: ligand for ligand in survey.ligands}
    expected = {ligand.name: ligand for ligand in earlier}
    gone = _gone(study.manifest().ligands, [*survey.ligands, *earlier])
    earlier = {**earlier, **{ligand: [Failure(ligand.name, "", "output", "failed", _GONE)] for ligand in gone}}
    general = survey.general_failures()
    manifest = manifest.model_copy(
        update={
            "fingerprint": str(parsed_fingerprint(workflow, manifest.programs, survey.levels)),
            "method_fingerprint": None,
            "levels": survey.levels,
            "ligands": [*(expected | found | expected).values(), *gone],
            "parsed": wanted.model_copy(update={"found": survey.found_levels, "readers": readers}),
        }
    )
    describer, total = _Describer(survey, store, manifest), len(manifest.ligands)

    async def finish(ligand: Ligand) -> None:
        nonlocal finished
        if ligand.name in found:
            result, conformers = await describer.result(found[ligand.name], earlier.get(ligand, []))
        else:
            absent = [Failure(ligand.name, "", "output", "failed", "no output of this ligand was found")]
            explained = any(failure.status == "failed" for failure in earlier[ligand])
            result, conformers = LigandResult.of({}, {}, earlier[ligand] + absent * (not explained)), {}
        save_ligand(study, manifest, ligand, result, conformers)
        finished += 1
        advancing("describing")(1 / total)

    await in_turns(finish, manifest.ligands, workers)
    general += [Failure("", "", "descriptors", "undefined", NEEDS_PYSCF)] * describer.lacked_pyscf
    manifest = manifest.model_copy(update={"refused": manifest.refused + general})
    study.save_manifest(manifest)
    write_tables(study, manifest)


def _gone(stored: list[Ligand], present: list[Ligand]) -> list[Ligand]:
    """Return the stored ligands that are not present, apart from those that were renamed or lost their name."""
    structures, names = {each.smiles for each in present}, {each.name.casefold() for each in present}
    return [ligand for ligand in stored if ligand.smiles not in structures and ligand.name.casefold() not in names]


async def _survey(
    store: Store, sources: Sequence[Source], manifest: Manifest, advancing: Callable[[str], Callable[[float], None]]
) -> Survey:
    assert manifest.parsed
    reading = Reading()
    outcomes = await store.each(read_source, [(source,) for source in sources], 50, advancing("reading"))
    for source, outcome in zip(sources, outcomes, strict=True):
        if isinstance(outcome, NhcError):
            outcome = Reading([], [UnusableOutput(source.folder, str(outcome))])
        reading.records.extend(outcome.records)
        reading.refused.extend(outcome.refused)
    groups, homeless = join(reading)
    known = manifest.workflow.chemistry.known
    calls = [(group.geometry, _likeliest_first(known, group)) for group in groups.all]
    identities = await store.each(jobs.identify, calls, 25, advancing("identifying"))
    for group, identity in zip(groups.all, identities, strict=True):
        if isinstance(identity, jobs.Identity):
            group.identity = identity
        else:
            homeless += group.refused
            if group.records:
                homeless.append(UnusableOutput(group.path, str(identity), stale=not isinstance(identity, NhcError)))
    return Survey(groups, homeless, manifest.parsed, manifest.workflow.chemistry, manifest.workflow.conformers.window)


def _likeliest_first(known: Sequence[Species], group: Group) -> tuple[Species, ...]:
    """Of species with the same atoms, a geometry is the one whose charge and spin it was optimised with."""
    optimised = {state_of(record) for record in group.records if record.optimised}
    states = optimised or {*map(state_of, group.records)}
    return tuple(sorted(known, key=lambda species: (species.charge, species.multiplicity) not in states))


class _Describer:
    def __init__(self, survey: Survey, store: Store, manifest: Manifest) -> None:
        self._survey, self._store, self._workflow = survey, store, manifest.workflow
        self._manifest = manifest
        self._ibo = manifest.parsed.ibo if manifest.parsed else "none"
        self._definitions, self._plugins = manifest.definitions, manifest.workflow.plugins.descriptors
        self._references = survey.references()
        self.lacked_pyscf = False

    async def result(self, ligand: Ligand, earlier: list[Failure]) -> tuple[LigandResult, dict[str, list[Conformer]]]:
        survey, levels = self._survey, self._survey.levels
        failures = earlier + survey.failures(ligand)
        described: dict[str, list[Described]] = {}
        conformers: dict[str, list[Conformer]] = {}
        for species, groups in survey.conformers(ligand).items():
            causes: list[str] = []
            kind, radii = self._workflow.chemistry.species[species], self._workflow.sterics.radii
            inputs = await asyncio.gather(*(self._calculations(group, kind, causes) for group in groups))
            calls = [(kind, calculations, radii, self._plugins, self._definitions) for calculations in inputs]
            for group, values in zip(groups, await self._store.each(jobs.conformer_values, calls, 10), strict=True):
                if isinstance(values, NhcError):
                    causes.append(f"{group.path}: {values}")
                    continue
                assert group.identity
                energies = all_energies(group, survey.names, levels)
                bound = energies_of(group.bound_ligand, survey.names) if group.bound_ligand else {}
                described.setdefault(species, []).append(
                    Described(values, energies, bound, group.identity.symmetry_order)
                )
                conformers.setdefault(species, []).append(Conformer(group.geometry, energies[levels.ranking]))
            failures += [Failure(ligand.name, species, "descriptors", "failed", cause) for cause in causes]
        others = sorted({level for group in described.values() for each in group for level in each.energies})
        return assemble(ligand.name, self._manifest, described, self._references, others, failures), conformers

    async def _calculations(self, group: Group, species: Species, causes: list[str]) -> list[Calculation]:
        main, calculations, analysed = self._survey.levels.main, [], set()
        for level, record in records_by_level(group, self._survey.names, main):
            calculation = as_calculation(level, record, group, self._survey.names)
            if record.orbital_stamp and level not in analysed and self._ibo in ("all", "main" if level == main else ""):
                analysed.add(level)
                try:
                    calculation = await self._with_ibo(calculation, record, species)
                except NhcError as error:
                    causes.append(f"{record.path}: no IBO charges: {error}")
            calculations.append(calculation)
        return calculations + cosmo_rs_calculations(group)

    async def _with_ibo(self, calculation: Calculation, record: Record, species: Species) -> Calculation:
        if not can_compute_ibo():
            self.lacked_pyscf = True
            return calculation
        charges, orbitals = await self._store.result(jobs.intrinsic_orbitals, record, species)
        return replace(
            calculation,
            charges=calculation.charges | {"ibo": charges},
            orbitals=orbitals if species.is_free_carbene else calculation.orbitals,
        )
