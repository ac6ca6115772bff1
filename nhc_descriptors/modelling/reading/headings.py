"""What the headings of users' tables mean. Each name is as `heading_key` gives it."""

import re

from nhc_descriptors.core.text import heading_key

LIGAND = (
    *("ligand", "ligandname", "ligands", "nhc", "carbene", "azolium", "catalyst", "precatalyst", "catalystname"),
    *("complex", "phosphine", "name", "compound", "ligandid", "catalystid", "label", "id"),
)
#: What a table may say about a ligand beside its descriptors.
FACTS = {
    "smiles": ("metasmiles", "smiles", "ligandsmiles", "canonicalsmiles", "isomericsmiles", "structure", "inchi"),
    "core": ("metacore", "core", "backbone"),
    "wingtip": ("metawingtip", "wingtip", "wingtips", "rgroup"),
}
CONDITION = ("condition", "conditions", "reactionconditions", "conditionname", "conditionid")
REPLICATE = ("replicate", "rep", "repeat", "run", "trial", "duplicate", "replicateno", "replicateid", "runno")
METHOD = ("method", "platingmethod", "protocol", "analyticalmethod")
#: The headings given to the titles between a screen's rows, with a repeated header below them and without one.
BLOCK, SUBHEADING = "block title", "subheading"


def _words(alone: str, anywhere: str = "(?!)") -> re.Pattern[str]:
    return re.compile(rf"(?<![a-z])(?:{alone})(?![a-z])|{anywhere}", re.IGNORECASE)


#: A number or code that only identifies its row.
SERIAL = re.compile(
    r"(?i:^(index|level.?0|idx|entry|well|vial|order|position|sample|exp|experiment|barcode|label|id|timestamp|"
    r"notebook|unnamed[\W\d]*)?[\W_]*(no|nr|num|number|index)?\W*$|^id[\W_]|[\W_]c?id$)|[a-z]I[Dd]$"
)
_BOOKKEEPING = re.compile(
    r"(row|col|column|cas|batch|lot|plate|run|ligand|catalyst|compound)(no|nr|number|index)?|cid|inchikey|date|year|"
    r"operator|chemist|notes?|comments?|remarks|ref|reference|set|fold|price|cost|split\d*|subheading"
)
_AMOUNTS = r"temp(erature)?|time|conc(entration)?|loading|eq|equiv(alents)?|pressure|(?-i:pH)|^t(?![-\w])|mol ?%"
_UNITS = r"[\W_]*(c|k|h|min|s|m|mm|mol|bar|atm)?\W*"
_REAGENTS = r"solvent|base|substrate|additive|electrophile|nucleophile|halide|amine|boronic|reagent|reaction|metal"
#: Something that a screen varies. A `SETTING` is nothing more, unlike "base A", which may head a column of results.
VARIABLE = _words(_AMOUNTS, f"{_REAGENTS}|atmosphere|oxidant|reductant|catalyst|precursor")
SETTING = re.compile(rf"(?i)((pd|ni|cat|catalyst|ligand|base|reaction)[\W_]*)?({_AMOUNTS}){_UNITS}|{_REAGENTS}")
YIELD, CONVERSION = re.compile("(?i)yield"), _words("conv", "conversion")
#: A result of the reaction, and a property of the ligand.
OUTCOME = _words(
    r"(?-i:[de]\.?[er]|EE|ER|DR|^Ee)|ton|tof|conv|k_?obs|(^|initial.)rate|(^|peak.|product.|gc.|lc.)area|lcap|(dd|δδ)g",
    "yield|conversion|selectivity|enantiomeric|turnover",
)
PROPERTY = _words(r"v.?bur|buried|tep|tolman|(cone|bite).angle|sterimol|homo|lumo|pka|mw(?=\W*(g|$))|dipole", "__")
SPREAD = _words(r"r?sd|std|stdev|(?<!-)sem(?=\W*$)|err|error|dev|deviation|uncertainty")
SUMMARY = _words("mean|average|avg|median|total|sum")


def is_bookkeeping(heading: str) -> bool:
    is_label = any(heading_key(heading) in names for names in (LIGAND, REPLICATE, *FACTS.values()))
    return bool(is_label or SERIAL.search(heading) or _BOOKKEEPING.fullmatch(heading_key(heading)))


def statistics(names: list[str]) -> set[str]:
    """Return the headings of spreads, and of means that stand beside the values that they were taken from."""
    subjects = {name: heading_key(SUMMARY.sub("", without_replicate(name)[0])) for name in names}
    measured = {subjects[name] for name in names if not (SUMMARY.search(name) or SPREAD.search(name))}
    means = {name for name in names if SUMMARY.search(name) and measured and subjects[name] in {"", *measured}}
    is_protecting_group = names.count("SEM") == 1 and len(measured) > 1 and not means
    return means | {name for name in names if SPREAD.search(name) and not (name == "SEM" and is_protecting_group)}


def without_replicate(heading: str) -> tuple[str, str]:
    """Split ``EtOH rep 2`` into ``("EtOH", "2")``. A bare number counts only after "yield" or "conversion"."""
    found = re.fullmatch(rf"(?i)(.*?)[\W_]*(?<![a-z])(?:{'|'.join(REPLICATE)})[\W_]*(\d+|[a-h])\W*", heading)
    found = found or re.fullmatch(r"(?i)(.*(?:yield|conversion|conv))[\W_]*(\d)[\W_]*", heading)
    return (found[1], found[2]) if found else (heading, "")


def without_response(heading: str) -> str:
    """Shorten ``Yield EtOH (%)`` to ``EtOH``."""
    return re.sub(r"(?i)yields?|conversion|(?<![a-z])conv(?![a-z])|[(\[]?%[)\]]?$", "", heading).strip(" _/-:,.")
