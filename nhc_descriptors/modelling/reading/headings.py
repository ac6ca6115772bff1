"""What the headings of users' tables mean. Each name is as `heading_key` gives it."""

import re

from nhc_descriptors.core.text import heading_key

LIGAND = (
    *("ligand", "ligandname", "ligands", "nhc", "catalyst", "precatalyst", "catalystname", "complex", "phosphine"),
    *("name", "compound", "ligandid", "catalystid", "label", "id"),
)
#: What a table may say about a ligand beside its descriptors.
FACTS = {
    "smiles": ("metasmiles", "smiles", "ligandsmiles", "canonicalsmiles", "isomericsmiles", "structure", "inchi"),
    "core": ("metacore", "core", "backbone"),
    "wingtip": ("metawingtip", "wingtip", "wingtips", "rgroup"),
}
CONDITION = ("condition", "conditions", "reactionconditions", "conditionname", "conditionid")
REPLICATE = ("replicate", "rep", "repeat", "run", "trial", "duplicate", "plate")
METHOD = ("method", "platingmethod", "protocol", "analyticalmethod")

_BOOKKEEPING = {
    *("index", "level0", "idx", "no", "nr", "num", "number", "entry", "row", "col", "column", "well", "vial", "order"),
    *("position", "cas", "casno", "casnumber", "cid", "inchikey", "date", "batch", "lot", "operator", "chemist"),
    *("note", "notes", "comment", "comments", "remarks", "ref", "reference", "sample", "experiment", "exp", "year"),
    *("set", "fold", "price", "cost", "sd", "std", "stdev", "sem", "error", "barcode", "notebook", "timestamp"),
    *LIGAND,
    *REPLICATE,
    *METHOD,
    *(heading for headings in FACTS.values() for heading in headings),
}
_NUMBERED = re.compile(
    r"(unnamed|split)\d*|(ligand|catalyst|compound|entry|sample|plate|run|well|row)(no|nr|number|index)"
)
_IDENTIFIER = re.compile(r"(?i:^meta__|^id[\W_]|[\W_]c?id$)|[a-z]I[Dd]$")
_VARIABLE = re.compile(
    r"solvent|base|temp|time|conc|substrate|additive|loading|equiv|electrophile|nucleophile|halide|amine|boronic|"
    r"reagent|reaction|pressure|atmosphere|metal|oxidant|reductant|^t[ckh]?$|^ph$"
)
_REPEAT_MARK = re.compile(rf"[\W_]*(?<![a-z])(?:{'|'.join(REPLICATE)})[\W_]*(\d+|[a-h])\W*$", re.IGNORECASE)
_SPREAD = re.compile(r"(?<![a-z])(sd|std|stdev|sem|err|error|dev|deviation|uncertainty)(?![a-z])", re.IGNORECASE)
_SUMMARY = re.compile(r"(?<![a-z])(mean|average|avg|median|total|sum)(?![a-z])", re.IGNORECASE)


def is_ligand(heading: str) -> bool:
    return heading_key(heading) in LIGAND


def is_bookkeeping(heading: str) -> bool:
    key = heading_key(heading)
    return not key or key in _BOOKKEEPING or bool(_NUMBERED.fullmatch(key) or _IDENTIFIER.search(heading))


def is_variable(heading: str) -> bool:
    """Whether it names something that a screen varies, such as the solvent."""
    return bool(_VARIABLE.search(heading_key(heading)))


def is_yield(heading: str) -> bool:
    return "yield" in heading.casefold()


def is_conversion(heading: str) -> bool:
    return bool(re.search(r"conversion|(?<![a-z])conv(?![a-z])", heading.casefold()))


def is_derived(heading: str) -> bool:
    """Whether it names a mean or spread of other columns."""
    return bool(_SPREAD.search(heading) or _SUMMARY.search(heading))


def is_spread(heading: str) -> bool:
    return bool(_SPREAD.search(heading))


def without_replicate(heading: str) -> tuple[str, str]:
    """``EtOH rep 2`` as ``("EtOH", "2")``. A bare number counts only after "yield" or "conversion"."""
    if found := _REPEAT_MARK.search(heading):
        return heading[: found.start()], found[1]
    if found := re.fullmatch(r"(.*(?:yield|conversion|conv))[\W_]*(\d)[\W_]*", heading, re.IGNORECASE):
        return found[1], found[2]
    return heading, ""


def without_response(heading: str) -> str:
    """``Yield EtOH (%)`` as ``EtOH``."""
    return re.sub(r"(?i)yields?|conversion|(?<![a-z])conv(?![a-z])|[(\[]?%[)\]]?$", "", heading).strip(" _/-:,.")
