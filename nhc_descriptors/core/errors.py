"""The package's errors. Each message names the item, the cause and, where there is one, the remedy."""


class NhcError(Exception):
    """Root of every error that this package raises on purpose."""


class InputError(NhcError):
    """A ligand, file, option or setting cannot be used as given."""


class StructureError(NhcError):
    """A geometry is not the species that it should be."""


class CalculationError(NhcError):
    """A calculation did not converge, crashed or ran out of time."""


class OutputError(NhcError):
    """A program's output is unconverged, cut off or not understood, so none of its numbers is used."""


class UnfinishedOptimisationError(OutputError):
    """An output's optimisation did not reach a minimum, so other jobs on its last geometry are on none either."""

    def __init__(self, cause: str = "the optimisation did not converge") -> None:
        super().__init__(cause)


class DamagedStudyError(InputError):
    """A study's ``study.json`` is missing or cannot be read."""


class MissingProgramError(InputError):
    """An outside program or an optional extra is not installed."""
