"""The versions of installed libraries, some of which come with an optional extra."""

from importlib.metadata import PackageNotFoundError, version

from nhc_descriptors.core.errors import MissingProgramError

_EXTRAS = {
    "AaronTools": "[aarontools]",
    "pyscf": "[dft]",
    "pyscf-dispersion": "[dft]",
    "distributed": "[cluster]",
    "dask-jobqueue": "[cluster]",
}


def library_version(library: str) -> str:
    try:
        return version(library)
    except PackageNotFoundError:
        remedy = f'run `pip install ".{_EXTRAS.get(library, "")}"` in the project\'s folder'
        raise MissingProgramError(f"{library} is not installed; {remedy}") from None
