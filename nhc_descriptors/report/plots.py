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
    """Plot a study's ligands on their first two principal components.

    Args:
        study: A study, its folder, or ``library`` for the shipped one.
        colour: The descriptor that colours the points.

    Returns:
        A matplotlib figure.

    Example:
        >>> nhc.plot_ligand_space("library", "free__homo__boltz").savefig("space.png")
    """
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
    """Plot the NHC's height around the binding site, in the ``sambvca`` convention.

    Args:
        study: A study, its folder, or ``library`` for the shipped one.
        ligand: The ligand's name.
        species: The species' name.
        conformer: The conformer's number, where 1 is the lowest.

    Returns:
        A matplotlib figure, whose axes and heights are in Å.

    Example:
        >>> nhc.plot_steric_map("library", "IPr").savefig("map.png")
    """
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
    """Plot the energies of each species' conformers above its lowest.

    Args:
        study: A study, its folder, or ``library`` for the shipped one.
        ligand: The ligand's name.

    Returns:
        A matplotlib figure, in kcal/mol at the ranking level.

    Example:
        >>> nhc.plot_conformer_energies("library", "IPr").savefig("energies.png")
    """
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
    """Draw a ligand's structure, with the carbene's lone pair at the bottom.

    Args:
        ligand: One catalogue name, SMILES, structure file or `Ligand`.

    Returns:
        The text of an SVG file.

    Example:
        >>> "<svg" in nhc.draw_ligand("IMes")
        True
    """
    return drawing(resolve_one(ligand).smiles)


def _poses(study: Study, ligand: str, species: str) -> list[Pose]:
    wanted = study.manifest().workflow.chemistry.named(species)
    return poses(study.stored_conformers(ligand, wanted.name), wanted)
