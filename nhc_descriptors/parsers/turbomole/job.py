"""One folder's TURBOMOLE files as records: which outputs are current, and which steps belong together.

File names prove nothing. An output is judged by the geometry, the level and the start time that it prints.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from nhc_descriptors.core.errors import OutputError, UnfinishedOptimisationError
from nhc_descriptors.core.geometry import Geometry
from nhc_descriptors.core.level import Level
from nhc_descriptors.parsers.record import Reading, Record, UnusableOutput, same_atoms, same_structure
from nhc_descriptors.parsers.turbomole.data_groups import control_shieldings, group, read_coord, read_energies
from nhc_descriptors.parsers.turbomole.results import read_run
from nhc_descriptors.parsers.turbomole.runs import OPTIMISERS, SCF_PROGRAMS, Run, split_runs

DATA_FILES = ("control", "coord", "energy")
_GRADIENTS = ("grad", "rdgrad")
_PROPERTY_PROGRAMS = (*SCF_PROGRAMS, "mpshift", "force", "freeh", "eiger")
_SAME_ENERGY = 5e-9  # hartree; the energy file has 13 digits
_CRITERIA_MET = re.compile(r"Energy change +yes.*MAX gradient +yes", re.DOTALL)


@dataclass(eq=False)
class _Step:
    """A run, with its record or else the cause of its failure."""

    run: Run
    geometry: Geometry | None = None
    level: Level | None = None
    record: Record | None = None
    cause: str | None = None
    ends_optimisation: bool = False
    #: Whether its failure is that of the optimisation, and not of its own SCF.
    spoils_geometry: bool = False

    def refusal(self, cause: str | None = None, stale: bool = False) -> UnusableOutput:
        return UnusableOutput(
            self.run.path,
            cause or self.cause or "",
            self.geometry,
            stale,
            self.level,
            self.spoils_geometry and not cause,
        )

    def has_energy(self, energy: float) -> bool:
        found = self.record.energy if self.record else None
        return found is not None and abs(found - energy) < _SAME_ENERGY * max(1.0, abs(energy) / 1000)

    def shares_level(self, other: "_Step") -> bool:
        """One that was cut off before it printed its dielectric shares a level with any."""
        return bool(self.level and other.level and self.level.follows(other.level)) and (
            self.cause is not None or self.level == other.level
        )


def read_job(
    folder: str, outputs: Mapping[str, str], data: Mapping[str, str], names: Collection[str], cosmo_files: list[Record]
) -> Reading:
    """``outputs`` holds texts by path, ``data`` those of the `DATA_FILES`, and ``names`` all the folder's files."""
    control = data.get("control", "")
    coord, energies = read_coord(data.get("coord", control)), read_energies(data.get("energy", control))
    converged = "GEO_OPT_CONVERGED" in names
    steps = [step for path, text in outputs.items() for step in _steps(path, text, converged)]
    steps.sort(key=lambda step: step.run.started)
    current, stale = _without_stale(steps, coord, energies)
    unfinished = (group(control, "actual step") or "").strip()
    if error := _broken_optimisation(names, unfinished):
        known = [step.geometry for step in current if step.geometry]
        causes = [step.cause for step in current if step.cause and step.run.is_scf and not step.ends_optimisation]
        error = type(error)("; ".join([str(error), *causes[-1:]]))
        return Reading([], [UnusableOutput.of(folder, error, coord or next(iter(known), None))])
    if group(control, "cosmo") is not None and not any(step.run.is_scf for step in steps):
        for step in current:  # without its SCF's output, a property step may not show the continuum
            if step.record and step.level and not step.level.solvent:
                step.record = replace(step.record, level=replace(step.level, solvent="cosmo"))
    reading = _assembled(current, energies)
    if unfinished and not reading.refused:
        reading.refused.append(UnusableOutput(folder, f"{unfinished} did not finish ($actual step in control)", coord))
    if not any(step.run.program == "mpshift" for step in steps):
        _add_control_shieldings(reading.records, control_shieldings(folder, control, coord))
    # A .cosmo file repeats its SCF, and is also written by one that failed.
    known = [step.geometry for step in steps if step.geometry and step.run.is_scf]
    reading.records.extend(
        record for record in cosmo_files if record.geometry and not any(same_atoms(record.geometry, g) for g in known)
    )
    if not reading.records and not reading.refused and (steps or control):
        cause = "its outputs are all of an earlier geometry" if stale else "the job has no SCF output; has it run?"
        reading.refused.append(UnusableOutput(folder, cause, coord))
    return reading + Reading([], stale)


def _broken_optimisation(names: Collection[str], unfinished: str) -> OutputError | None:
    if "GEO_OPT_RUNNING" in names:
        return UnfinishedOptimisationError("the optimisation is still running, or was killed (GEO_OPT_RUNNING)")
    if "GEO_OPT_FAILED" in names:
        return UnfinishedOptimisationError("the optimisation failed (GEO_OPT_FAILED)")
    if "not.converged" in names and "GEO_OPT_CONVERGED" not in names:
        return UnfinishedOptimisationError("the optimisation did not converge (not.converged)")
    if unfinished in (*SCF_PROGRAMS, *_GRADIENTS, *OPTIMISERS):
        return OutputError(f"{unfinished} did not finish ($actual step in control)")
    return None


def _steps(path: str, text: str, marked_converged: bool) -> list[_Step]:
    """Return an output's steps. Of an optimisation, only those after its last move count."""
    runs = split_runs(path, text)
    moves = [n for n, run in enumerate(runs) if run.program in OPTIMISERS]
    if not moves:
        return [*map(_step, runs)]
    move, steps = runs[moves[-1]], [*map(_step, runs[moves[-1] + 1 :])]
    last = next((step for step in steps if step.run.is_scf), None)
    if last is None:
        return [
            _Step(
                move,
                cause="the optimisation was cut off before its last SCF",
                ends_optimisation=True,
                spoils_geometry=True,
            )
        ]
    # Another gradient program would have optimised another state or method than this SCF's.
    last.ends_optimisation = all(run.program in (*SCF_PROGRAMS, *_GRADIENTS, *OPTIMISERS) for run in runs[: moves[-1]])
    if not (marked_converged or "CRITERIA FULFILLED" in text or _CRITERIA_MET.search(move.text)):
        last.spoils_geometry = not last.cause
        last.record, last.cause = None, last.cause or "the optimisation has not converged"
    elif last.record and last.ends_optimisation:
        last.record = replace(last.record, optimised=True)
    return steps


def _step(run: Run) -> _Step:
    step = _Step(run, cause=run.failure)
    try:
        step.geometry, step.level = run.geometry(), run.level()
        if step.cause is None:
            step.record = read_run(run, step.geometry, step.level)
    except OutputError as error:
        step.cause = step.cause or str(error)
    return step


def _without_stale(
    steps: list[_Step], coord: Geometry | None, energies: list[float]
) -> tuple[list[_Step], list[UnusableOutput]]:
    """The folder's present geometry is that of its coord, or else of its last energy, or of its one optimisation."""
    by_energy = [step.geometry for step in steps if energies and step.has_energy(energies[-1])]
    present = coord or next(iter(by_energy), None)
    optimisations = [step for step in steps if step.ends_optimisation]

    def is_stale(step: _Step) -> bool:
        if step.geometry is None:
            return False
        if present is not None:
            return same_atoms(step.geometry, present) and not same_structure(step.geometry, present)
        if energies and any(map(step.has_energy, energies)):
            return True
        if len(optimisations) != 1 or (last := optimisations[0]) is step or last.geometry is None:
            return False
        moved = same_atoms(step.geometry, last.geometry) and not same_structure(step.geometry, last.geometry)
        return moved and step.run.started < last.run.started and step.shares_level(last)

    stale = [step for step in steps if is_stale(step)]
    refusals = [step.refusal("it is of an earlier geometry than its folder's last job", True) for step in stale]
    return [step for step in steps if step not in stale], refusals


def _assembled(steps: list[_Step], energies: list[float]) -> Reading:
    """``steps`` are in order of time."""
    scfs = [step for step in steps if step.run.is_scf and step.record]
    newest = max((step.run.started for step in steps if step.record), default="")
    kept: list[_Step] = []
    refused = []
    # Of repeats the last counts, unless the energy file vouches for another.
    vouched = [step for step in steps if energies and step.has_energy(energies[-1])]
    for step in reversed([step for step in steps if step not in vouched] + vouched):
        if not step.run.is_scf or step.geometry is None or step.level is None:
            continue
        first = next((k for k in kept if same_structure(k.geometry, step.geometry) and _repeats(k, step)), None)
        if first is None:
            kept.append(step)
        elif first.record and step.record and step.has_energy(first.record.energy or 0.0):
            first.record = first.record.completed_by(step.record)
        elif first.record and step.record and step.record.optimised:
            first.record = replace(first.record, optimised=True)
    kept.sort(key=lambda step: step.run.started)
    alone: list[_Step] = []
    for step in reversed(steps):
        if step.record and not step.run.is_scf:
            owner = _owner(step, scfs, kept) or next((a for a in alone if _goes_with(step, a)), None)
            if owner is None and (step.geometry or not kept):
                alone.append(step)
            elif owner and owner.record:
                owner.record = _with_step(owner.record, step.record)
        elif step.cause and (step in kept or _is_last_word(step, steps, newest)):
            refused.append(step.refusal())
    return Reading([step.record for step in kept + alone if step.record], refused)


def _repeats(first: _Step, second: _Step) -> bool:
    charges = {(step.record.charge, step.record.multiplicity) for step in (first, second) if step.record}
    return (first.shares_level(second) or second.shares_level(first)) and len(charges) < 2


def _is_last_word(step: _Step, steps: list[_Step], newest_result: str) -> bool:
    """Whether a failed step still matters: no later run has done its work, and it is one that gives results."""
    if not any(other.record for other in steps):
        return step.run.program not in _GRADIENTS or len(steps) == 1
    if step.run.program not in _PROPERTY_PROGRAMS and not step.ends_optimisation:
        return False
    if step.run.is_scf and step.geometry and step.level:
        return False  # it has been weighed against its repeats
    done = [other for other in steps if other.record and other.run.program == step.run.program]
    if step.run.is_scf or step.ends_optimisation:
        return step.run.started > newest_result or not step.run.started
    return not any(other.run.started >= step.run.started for other in done)


def _owner(step: _Step, scfs: list[_Step], kept: list[_Step]) -> _Step | None:
    """The SCF whose orbitals a property step used: the last that fits and ran before it, or the only one."""
    fitting = [scf for scf in scfs if _goes_with(step, scf)]
    before = [scf for scf in fitting if scf.run.started <= step.run.started]
    if not before and len({scf.level for scf in fitting}) != 1:
        return None
    used = (before or fitting)[-1]
    return next((k for k in kept if k.record and same_structure(k.geometry, used.geometry) and _repeats(k, used)), None)


def _goes_with(step: _Step, other: _Step) -> bool:
    assert step.record and other.record
    if step.run.program == "eiger":  # which prints no geometry
        mine, theirs = step.record.homo, other.record.homo
        return mine is not None and theirs is not None and abs(mine - theirs) < 2e-5
    if step.run.program == "freeh":  # nor does this
        return step.run.started >= other.run.started or other.run.program == "force"
    if other.run.program == "freeh":
        return step.run.program == "force"
    if not (step.level and other.level and same_structure(step.geometry, other.geometry)):
        return False
    # Whether every version's property steps say that COSMO is on is not known.
    unsaid = not step.level.solvent and other.run.started <= step.run.started
    return step.level.follows(other.level.in_gas if unsaid else other.level)


def _with_step(record: Record, step: Record) -> Record:
    if step.homo is not None and step.level is None:  # eiger has more digits than an old SCF's table
        return replace(record, homo=step.homo, lumo=step.lumo)
    if step.thermochemistry:  # whose zero-point energy has fewer digits than that of aoforce
        step = replace(step, zero_point_energy=None)
    return record.completed_by(step)


def _add_control_shieldings(records: list[Record], found: Record | None) -> None:
    if found and found.level:
        fitting = [n for n, record in enumerate(records) if record.level and found.level.follows(record.level)]
        fitting = [n for n in fitting if same_structure(records[n].geometry, found.geometry)]
        if fitting:
            records[fitting[-1]] = records[fitting[-1]].completed_by(found)
        else:
            records.append(found)
