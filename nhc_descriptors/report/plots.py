"""A study's plots as matplotlib figures. Each takes a study, its folder, or ``library``."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.files import PathLike
from nhc_descriptors.ligands.sources import LigandSource, resolve_one
from nhc_descriptors.report.axes import MOST_LABELS, short
from nhc_descriptors.report.page import BLUE, GREY, figure_style
from nhc_descriptors.report.views import MAP_COLOURS, MAP_LEVELS, Pose, drawing, ligand_plane, poses
from nhc_descriptors.sterics.steric_map import SPHERE
from nhc_descriptors.study.folder import Study


def plot_ligand_space(study: PathLike, colour: str = "free__vbur_sambvca__M2.00__boltz") -> Figure:
    """The ligands on their first two principal components, coloured by a descriptor."""
    table = Study.open(study).descriptors
    if colour not in table.select_dtypes("number"):
        raise InputError(f"{study}: has no descriptor {colour!r} to colour by")
    places, titles = ligand_plane(table)
    with figure_style():
        figure = Figure(figsize=(8, 6))
        axes = figure.subplots()
        figure.colorbar(axes.scatter(places["x"], places["y"], c=table[colour], plotnonfinite=True), label=colour)
        for name, x, y in places.itertuples() if len(places) <= MOST_LABELS else ():
            axes.annotate(short(name), (x, y), (4, 3), textcoords="offset points", fontsize=7)
        axes.set(xlabel=titles[0], ylabel=titles[1])
    return figure


def plot_steric_map(study: PathLike, ligand: str, species: str = "trans", conformer: int = 1) -> Figure:
    """The NHC's height around the binding site, in the ``sambvca`` convention. Conformer 1 is the lowest."""
    found = _poses(Study.open(study), ligand, species)
    if not 1 <= conformer <= len(found):
        raise InputError(f"{ligand} has the conformers 1 to {len(found)} of {species}, not {conformer}")
    across = np.linspace(-SPHERE, SPHERE, 281)
    with figure_style():
        figure = Figure(figsize=(5, 4.2))
        axes = figure.subplots()
        heights = found[conformer - 1].heights(len(across))
        bands = axes.contourf(across, across, heights, MAP_LEVELS, cmap=MAP_COLOURS, extend="both")
        figure.colorbar(bands, label="Height towards the metal's far side, Å")
        axes.add_patch(Circle((0, 0), SPHERE, fill=False, color=GREY))
        axes.set(aspect=1, xlabel="Å, from N to N", ylabel="Å", title=f"{short(ligand)}, {species} {conformer}")
    return figure


def plot_conformer_energies(study: PathLike, ligand: str) -> Figure:
    """Each species' conformers, above its lowest."""
    opened = Study.open(study)
    counts = opened.status().drop(columns="state")
    species = [name for name in counts.columns if ligand not in counts.index or counts.at[ligand, name]]
    with figure_style():
        figure = Figure(figsize=(5, 4))
        axes = figure.subplots()
        for n, name in enumerate(map(str, species)):
            axes.hlines([pose.energy for pose in _poses(opened, ligand, name)], n - 0.3, n + 0.3, color=BLUE)
        axes.set_xticks(range(len(species)), species)
        axes.set(ylabel=f"kcal/mol at {opened.levels.ranking}", title=short(ligand))
    return figure


def draw_ligand(ligand: LigandSource) -> str:
    """The structure as the text of an SVG file."""
    return drawing(resolve_one(ligand).smiles)


def _poses(study: Study, ligand: str, species: str) -> list[Pose]:
    wanted = study.manifest().workflow.chemistry.named(species)
    return poses(study.stored_conformers(ligand, wanted.name), wanted)
