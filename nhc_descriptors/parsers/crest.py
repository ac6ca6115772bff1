"""CREST's ensembles: one record for each conformer."""

import re
from pathlib import Path

from nhc_descriptors.core.errors import InputError, OutputError
from nhc_descriptors.core.level import Level
from nhc_descriptors.core.structure_files import ensemble_frames
from nhc_descriptors.parsers.record import Record

ENSEMBLE_NAME = re.compile(r".*crest_(conformers|ensemble).*\.xyz")


def read_crest(path: str, text: str, log: str) -> list[Record]:
    """``log`` is CREST's own output, if there is one. Only that states the level."""
    if log and "CREST terminated normally" not in log:
        raise OutputError("CREST did not end normally, so its ensemble is unfinished")
    try:
        conformers = ensemble_frames(text, Path(path))
    except InputError as error:
        raise OutputError(str(error).removeprefix(path).lstrip(":, ")) from None
    if not text.endswith("\n"):
        raise OutputError("the ensemble is cut off")
    call = "".join(re.findall(r"Command line input:\s*[>$] *(.*)", log)[-1:])
    version = "".join(re.findall(r"Version (\d[\w.]*\w)", log)[:1])
    charge = re.search(r"-+chrg +(-?\d+)", call)
    return [
        Record(path, "CREST", version, _level(call), each.geometry, charge and int(charge[1]), None, True, each.energy)
        for each in conformers
    ]


def _level(call: str) -> Level:
    """Kept apart from xtb's, since CREST's energies can hold restraints, and its GFN-FF differs."""
    if not call or ".toml" in call:
        return Level("crest")
    method = re.search(r"-+(gfn ?[012f]f?|gff)", call)
    solvent = re.search(r"-+(alpb|gbsa|g) +(\S+)", call)
    name = method[1].replace(" ", "").replace("gff", "gfnff") if method else "gfn2"
    return Level(
        f"crest-{name}", solvent=f"{'alpb' if solvent[1] == 'alpb' else 'gbsa'}-{solvent[2]}" if solvent else ""
    )
