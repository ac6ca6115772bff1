"""Whether two tables have made their columns by the same method."""

from collections.abc import Iterable

from nhc_descriptors.core.fingerprint import Fingerprint


def differing_columns(names: Iterable[str], fingerprint: str, other: str) -> list[str]:
    """Return those of the columns whose values would not compare between tables with these fingerprints."""
    if fingerprint == other:
        return []
    from nhc_descriptors.descriptors.keys import column_key  # loads the chemistry, which equal tables do without

    first, second = Fingerprint.read(fingerprint), Fingerprint.read(other)
    return [name for name in names if column_key(name, first) != column_key(name, second)]
