"""The text of a table's ``meta__fingerprint``, which says by what method its columns were made."""

from dataclasses import dataclass, field
from typing import Self

#: The parts that every table has: all that decides the conformers and their weights, and the main level.
CONFORMERS, MAIN_LEVEL = "conformers", "main"
#: The parts that a table has only where it differs from the default.
REACTIONS, PLUGINS = "reactions", "plugins"


@dataclass(frozen=True)
class Fingerprint:
    """``whole`` is a digest of all the settings. Each of the ``parts`` is one of those that some columns depend on.

    A table of version 0.3.0 or earlier has no parts.
    """

    whole: str
    parts: dict[str, str] = field(default_factory=dict)

    @classmethod
    def read(cls, text: str) -> Self:
        whole, *parts = text.split() or [""]
        return cls(whole, dict(part.partition("=")[::2] for part in parts))

    def __str__(self) -> str:
        return " ".join([self.whole, *(f"{name}={value}" for name, value in self.parts.items())])


def species_part(name: str) -> str:
    return f"species-{name}"


def engine_part(plugin: str) -> str:
    return f"engine-{plugin}"
