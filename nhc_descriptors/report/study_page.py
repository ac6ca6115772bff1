"""A study's report: the call behind ``nhc report``."""

import base64
import io
import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from ase.data import covalent_radii
from ase.data.colors import jmol_colors
from matplotlib.colors import to_hex
from PIL import Image

from nhc_descriptors.core.arrays import Floats
from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike, as_list, check_not_input, write_atomically
from nhc_descriptors.core.own_files import OwnFiles
from nhc_descriptors.core.text import listing
from nhc_descriptors.execution.workers import Workers
from nhc_descriptors.modelling.space import space_columns
from nhc_descriptors.report.page import data_address, render
from nhc_descriptors.report.views import MAP_COLOURS, MAP_LEVELS, drawing, ligand_plane, poses
from nhc_descriptors.structures.species import Species
from nhc_descriptors.study.folder import Study

MAX_LIGANDS = 5000
_KEY_COLUMNS = {
    "trans__vbur_sambvca__M2.00__boltz": "Buried volume at the metal",
    "free__vbur_4.0__C2__mean": "Buried volume at C2",
    "trans__cone_angle__Pd__boltz": "Cone angle",
    "free__sigma_orbital__boltz": "σ orbital",
    "free__pi_orbital__boltz": "π orbital",
    "trans__quadrupole_anisotropy__mean": "Anisotropy",
    "trans__nhc_loss_energy__boltz": "NHC binding",
    "trans__dms_loss_energy__boltz": "DMS loss",
}
_BANDS = matplotlib.colormaps[MAP_COLOURS](np.linspace(0, 1, len(MAP_LEVELS) + 1))
_PALETTE = [*np.rint(255 * _BANDS[:, :3]).astype(int).ravel().tolist(), 255, 255, 255]
_MAP_POINTS = 141
_BATCH = 200  # ligands; fewer are drawn sooner than a worker starts
#: A name, a SMILES, and the species that have conformers.
_Ligand = tuple[str, str, list[Species]]


def write_report(
    study: PathLike, output: PathLike | None = None, *, columns: str | Iterable[str] = (), jobs: int | None = None
) -> Path:
    """Write one offline web page of a study's structures, conformers and steric maps.

    Args:
        study: A study, its folder, or ``library`` for the shipped one.
        output: The HTML file, which is replaced. The default is the study's ``report.html``, which is replaced only if
            it is a report as it was written.
        columns: Further descriptors for the page's table.
        jobs: The number of cores to use. The default is all.

    Returns:
        The file's path.

    Example:
        >>> nhc.write_report("my_study").name
        'report.html'
    """
    opened = Study.open(study)
    manifest = opened.manifest()
    default = Path("library.html") if opened.is_library else opened.path / "report.html"
    path = Path(output or default)
    written = OwnFiles(default.parent, "report", "move it away, or name the report's file with -o")
    check_not_input([path], [study])
    written.check([] if output else [path])
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path}: the report is a web page, so end its name with .html")
    if len(manifest.ligands) > MAX_LIGANDS:
        raise InputError(f"{study}: more than a report's limit of {MAX_LIGANDS} ligands")
    explained = opened.columns
    if unknown := [name for name in as_list(columns) if name not in explained.index[explained["family"] != "meta"]]:
        raise InputError(f"{study}: has no descriptor {listing(unknown)}; columns.csv lists them")
    titles = {name: title for name, title in _KEY_COLUMNS.items() if name in explained.index}
    titles |= {name: name for name in as_list(columns) if name not in titles}
    facts = ["ligand", "meta__smiles", "meta__core", "meta__wingtip", "meta__fingerprint", "meta__complete"]
    table = opened.table("descriptors", [*facts, *titles, *space_columns(list(explained.index))]).set_index("ligand")
    summaries = {ligand.name: summary for ligand, summary in opened.summaries(manifest).items()}
    if set(table["meta__fingerprint"]) - {manifest.fingerprint} or set(table.index) - set(summaries):
        raise InputError(f"{study}: its tables are older than its settings; run the study to its end")
    problems = manifest.failures(summaries.values())
    axes = [
        {"title": title, **explained.loc[name, ["unit", "meaning"]], "name": name} for name, title in titles.items()
    ]
    values = table[list(titles)]
    with suppress(InputError):  # too few ligands for a map
        places, components = ligand_plane(table)
        axes, values = axes + [{"title": title} for title in components], values.join(places)
    rows = [
        {"name": name, "smiles": smiles, "core": core, "wingtip": wingtip, "complete": complete, "values": numbers}
        for (name, smiles, core, wingtip, _, complete), numbers in zip(
            table[facts[1:]].fillna("").itertuples(),
            values.round(4).astype(object).where(values.notna(), None).to_numpy().tolist(),
            strict=True,
        )
    ]
    species = manifest.workflow.chemistry.species
    work = [(row["name"], row["smiles"], [species[name] for name in summaries[row["name"]].counts]) for row in rows]
    details = _all_details(opened, work, jobs)
    page = render(
        "study.html",
        title="The NHC library" if opened.is_library else opened.path.absolute().name,
        manifest=manifest,
        pending=len(manifest.ligands) - len(summaries),
        problems=sorted(problems, key=lambda problem: problem.status),
        overview={"axes": axes, "shown": len(titles), "ligands": rows},
        details=details,
        bands=[*map(to_hex, _BANDS)],
        scale=[*map(to_hex, matplotlib.colormaps["viridis"](np.linspace(0, 0.95, 32)))],
    )
    if output:
        write_atomically(path, page)
    if path.resolve() == default.resolve():
        written.write(default, page)
    return path


def _all_details(study: Study, work: list[_Ligand], jobs: int | None) -> list[Any]:
    if len(work) <= _BATCH:
        return _details(work, study)
    batches = Workers(jobs, math.inf).in_batches(_details, work, _BATCH // 4, study)
    return [detail for batch in batches for detail in batch]


def _details(ligands: list[_Ligand], study: Study) -> list[Any]:
    """What the page reads only when a ligand is chosen."""
    return [
        {
            "drawing": data_address(drawing(smiles).encode(), "svg+xml"),
            "species": [_ensemble(study, name, each) for each in species],
        }
        for name, smiles, species in ligands
    ]


def _ensemble(study: Study, ligand: str, species: Species) -> dict[str, Any]:
    found = poses(study.stored_conformers(ligand, species.name), species)
    graphs: dict[bytes, dict[str, Any]] = {}
    conformers = []
    for pose in found:
        numbers, bonds = pose.structure.geometry.numbers, pose.structure.bonds
        key = numbers.tobytes() + bonds.tobytes()
        graphs.setdefault(key, {"numbers": numbers.tolist(), "bonds": bonds.ravel().tolist()})
        hundredths = base64.b64encode(np.rint(100 * pose.positions).astype("<i2").tobytes()).decode()
        conformers.append({"energy": round(pose.energy, 2), "graph": list(graphs).index(key), "positions": hundredths})
    elements = {number: (to_hex(jmol_colors[number]), covalent_radii[number]) for number in set(numbers.tolist())}
    return {
        "name": species.name,
        "formula": species.formula,
        "map": _picture(found[0].heights(_MAP_POINTS)),
        "elements": elements,
        "graphs": list(graphs.values()),
        "conformers": conformers,
    }


def _picture(heights: Floats) -> str:
    bands = np.where(np.isnan(heights), len(_BANDS), np.digitize(heights, MAP_LEVELS))
    image, png = Image.fromarray(bands[::-1].astype(np.uint8)), io.BytesIO()
    image.putpalette(_PALETTE)
    image.save(png, "png")
    return data_address(png.getvalue(), "png")
