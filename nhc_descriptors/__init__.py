"""Conformer-aware descriptors for N-heterocyclic carbene ligands and their palladium complexes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nhc_descriptors.core.calculation import Calculation as Calculation
    from nhc_descriptors.core.errors import CalculationError as CalculationError
    from nhc_descriptors.core.errors import InputError as InputError
    from nhc_descriptors.core.errors import NhcError as NhcError
    from nhc_descriptors.core.errors import OutputError as OutputError
    from nhc_descriptors.core.errors import StructureError as StructureError
    from nhc_descriptors.core.geometry import Geometry as Geometry
    from nhc_descriptors.descriptors.quantities import Quantity as Quantity
    from nhc_descriptors.descriptors.quantities import Sample as Sample
    from nhc_descriptors.explore.neighbours import diverse as diverse
    from nhc_descriptors.explore.neighbours import similar as similar
    from nhc_descriptors.explore.screening import screen as screen
    from nhc_descriptors.ligands.catalogue import list_ligands as list_ligands
    from nhc_descriptors.ligands.enumeration import enumerate_ligands as enumerate_ligands
    from nhc_descriptors.ligands.ligand import Ligand as Ligand
    from nhc_descriptors.modelling.estimators import CorrelationPruner as CorrelationPruner
    from nhc_descriptors.modelling.estimators import PairRegressor as PairRegressor
    from nhc_descriptors.modelling.estimators import RecommendedRegressor as RecommendedRegressor
    from nhc_descriptors.modelling.fitting import ModelResult as ModelResult
    from nhc_descriptors.modelling.model_file import Model as Model
    from nhc_descriptors.modelling.prediction import predict as predict
    from nhc_descriptors.modelling.replicates import analyse_screen as analyse_screen
    from nhc_descriptors.modelling.screens import read_screen as read_screen
    from nhc_descriptors.parsers.level import Level as Level
    from nhc_descriptors.parsers.record import Record as Record
    from nhc_descriptors.report.model_folder import model as model
    from nhc_descriptors.report.plots import draw_ligand as draw_ligand
    from nhc_descriptors.report.plots import plot_conformer_energies as plot_conformer_energies
    from nhc_descriptors.report.plots import plot_ligand_space as plot_ligand_space
    from nhc_descriptors.report.plots import plot_steric_map as plot_steric_map
    from nhc_descriptors.report.study_page import write_report as write_report
    from nhc_descriptors.sterics.measure import measure_sterics as measure_sterics
    from nhc_descriptors.study.costs import estimate as estimate
    from nhc_descriptors.study.doctor import doctor as doctor
    from nhc_descriptors.study.folder import Study as Study
    from nhc_descriptors.study.library import library as library
    from nhc_descriptors.study.outputs.parsing import parse as parse
    from nhc_descriptors.study.outputs.reading import read as read
    from nhc_descriptors.study.protocol.preparing import prepare as prepare
    from nhc_descriptors.study.running import run as run
    from nhc_descriptors.study.single_steps import build as build
    from nhc_descriptors.study.single_steps import search_conformers as search_conformers

__version__ = "0.2.0"

# Imported on first use, so that a command loads only the libraries that it needs.
_HOMES = {
    "CalculationError": "core.errors",
    "InputError": "core.errors",
    "NhcError": "core.errors",
    "StructureError": "core.errors",
    "list_ligands": "ligands.catalogue",
    "Ligand": "ligands.ligand",
    "CorrelationPruner": "modelling.estimators",
    "PairRegressor": "modelling.estimators",
    "RecommendedRegressor": "modelling.estimators",
    "ModelResult": "modelling.fitting",
    "Model": "modelling.model_file",
    "predict": "modelling.prediction",
    "analyse_screen": "modelling.replicates",
    "read_screen": "modelling.screens",
    "model": "report.model_folder",
    "measure_sterics": "sterics.measure",
    "Study": "study.folder",
    "parse": "study.outputs.parsing",
    "read": "study.outputs.reading",
    "prepare": "study.protocol.preparing",
    "doctor": "study.doctor",
    "run": "study.running",
    "build": "study.single_steps",
    "search_conformers": "study.single_steps",
    "Calculation": "core.calculation",
    "Geometry": "core.geometry",
    "Quantity": "descriptors.quantities",
    "Sample": "descriptors.quantities",
    "diverse": "explore.neighbours",
    "similar": "explore.neighbours",
    "screen": "explore.screening",
    "enumerate_ligands": "ligands.enumeration",
    "Level": "parsers.level",
    "Record": "parsers.record",
    "OutputError": "core.errors",
    "draw_ligand": "report.plots",
    "plot_conformer_energies": "report.plots",
    "plot_ligand_space": "report.plots",
    "plot_steric_map": "report.plots",
    "write_report": "report.study_page",
    "estimate": "study.costs",
    "library": "study.library",
}
__all__ = list(_HOMES)


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return __all__
