"""A geometry's records as the calculations that descriptors take."""

from dataclasses import replace

from nhc_descriptors.core.calculation import Calculation
from nhc_descriptors.core.geometry import Molecule
from nhc_descriptors.core.level import Level, Levels, slug
from nhc_descriptors.core.units import HARTREE_TO_KCAL
from nhc_descriptors.parsers.record import Record, same_structure
from nhc_descriptors.pipelines.collect.joining import Group, state_of
from nhc_descriptors.pipelines.collect.levels import LevelNames, energies_of, in_order

_RS_PROPERTIES = {
    "area": "cavity_area",
    "volume": "cavity_volume",
    **{name: name for name in ("hbond_acceptor_moment", "hbond_donor_moment")},
    **{f"sigma_moment_{n}": f"sigma_moment_{n}" for n in range(2, 7)},  # the first is the charge
}


def records_by_level(group: Group, names: LevelNames, main: str) -> list[tuple[str, Record]]:
    """Return those of the species' own state, the main level's first. A lone property step gets its SCF's level."""
    records = [record for record in in_order(group.records) if group.is_own_state(record)]

    def level_of(record: Record) -> str:
        assert record.level
        fitting = {names.of(r) for r in records if r.energy is not None and r.level and record.level.follows(r.level)}
        return fitting.pop() if record.energy is None and len(fitting) == 1 else names.of(record)

    return sorted(((level_of(record), record) for record in records), key=lambda pair: (pair[0] != main, pair[0]))


def as_calculation(level: str, record: Record, group: Group, names: LevelNames) -> Calculation:
    """Return the record's calculation, with the ionisation energy and electron affinity where the ions were run."""
    gas = names.in_gas(level)
    calculation = replace(record.calculation, level=names.levels[level], gas_level=names.levels[gas] if gas else None)
    ions = [other for other in group.records if other.charge in (1, -1) and names.of(other) == level]
    for ion in ions if state_of(record) == (0, 1) else ():
        if ion.energy is not None and record.energy is not None and ion.multiplicity in (None, 2):
            charges = ion.charges if same_structure(ion.geometry, record.geometry, 0.01) else {}
            if ion.charge == 1:
                calculation = replace(calculation, ionisation_energy=ion.energy - record.energy, cation_charges=charges)
            else:
                calculation = replace(calculation, electron_affinity=record.energy - ion.energy, anion_charges=charges)
    return calculation


def cosmo_rs_calculations(group: Group) -> list[Calculation]:
    """Return one calculation for what the parameter set alone gives, and one for each solvent and temperature."""
    terms: dict[str, dict[str, float]] = {}
    for results in (record.cosmo_rs for record in group.cosmo_rs if record.cosmo_rs):
        level = slug(f"cosmo-rs-{results.parameters}")
        stated = {name: results.properties[key] for key, name in _RS_PROPERTIES.items() if key in results.properties}
        terms[level] = stated | terms.get(level, {})
        for mixture in (mixture for mixture in results.mixtures if mixture.fraction == 0):
            name = slug(f"{level}-{mixture.solvent}-{mixture.temperature:g}k")
            terms[name] = {key: value for key, value in mixture.terms.items() if key != "ln_gamma"} | terms.get(
                name, {}
            )
    return [
        Calculation(Molecule.of(group.geometry), Level(name), "COSMOtherm", None, solvation_terms=terms[name])
        for name in sorted(terms)
    ]


def all_energies(group: Group, names: LevelNames, levels: Levels) -> dict[str, float]:
    """Return a geometry's energies by level.

    A gas-phase ranking energy plus a solvent's Gsolv is a level of its own.
    """
    energies = energies_of(group, names)
    if levels.ranking in energies and not names.levels[levels.ranking].solvent:
        for each in cosmo_rs_calculations(group):
            if "gsolv" in each.solvation_terms:
                gsolv = each.solvation_terms["gsolv"] / HARTREE_TO_KCAL
                energies[f"{levels.ranking}+{each.level.name}"] = energies[levels.ranking] + gsolv
    return energies


def contents(group: Group, names: LevelNames, levels: Levels) -> set[tuple[str, str]]:
    """What is known of a geometry, as pairs of a level and a kind of result."""
    found = {(each.level.name, term) for each in cosmo_rs_calculations(group) for term in each.solvation_terms}
    for level, record in records_by_level(group, names, levels.main):
        stated = {"energy": record.energy, "orbital energies": record.homo, "dipole": record.dipole}
        stated |= {"quadrupole": record.quadrupole, "shieldings": record.shieldings, "cavity": record.cavity}  # type: ignore[dict-item]
        kinds = [kind for kind, value in stated.items() if value is not None]
        kinds += [f"{scheme} charges" for scheme in record.charges] + ["bond orders"] * bool(record.bond_orders)
        found |= {(level, kind) for kind in kinds}
    if group.bound_ligand:
        found |= {(level, "energy of the bound NHC") for level in energies_of(group.bound_ligand, names)}
    return found
