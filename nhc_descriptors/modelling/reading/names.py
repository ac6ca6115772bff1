"""Telling which ligand a name in another table means."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from nhc_descriptors.core.errors import InputError
from nhc_descriptors.core.text import split_names


def loose(name: str) -> str:
    """Return a name without case, spaces or typography, except where they tell benzene or a footnote mark apart."""
    name = re.sub(r"(?<=\d)(?=[⁰¹²³⁴-⁹])|(?=c\d.*c\d)", "^", name)
    return "".join(unicodedata.normalize("NFKC", name).casefold().split())


def match(names: Iterable[str], known: Sequence[str], aliases: bool = True) -> dict[str, str]:
    """The known name that each name means: the same, or else the only one that differs by case, spaces or an alias."""
    names, exact = list(dict.fromkeys(names)), set(known)
    found = {name: name for name in names if name in exact}
    for key in (loose, _catalogued) if aliases else (loose,):
        if len(found) < len(names):
            uses, owners = Counter(map(key, known)), {key(name): name for name in known}
            found = {name: owners[key(name)] for name in names if uses[key(name)] == 1} | found
    return found


def _catalogued(name: str) -> str:
    from nhc_descriptors.ligands.catalogue import look_up

    return entry.name if (entry := look_up(name)) else name


def with_suggestions(names: Sequence[str], known: Sequence[str]) -> str:
    """Names for a message, the first of them with the known name that each may be a slip for."""
    close = {name: get_close_matches(name, known, n=1, cutoff=0.75) for name in names[:30]}
    return ", ".join(f"{name!r} (perhaps {close[name][0]!r})" if close.get(name) else repr(name) for name in names)


def named_ligands(items: str | Iterable[str], known: Sequence[str], option: str) -> list[str]:
    names = split_names(items, lambda item: match([item], known))
    found = match(names, known)
    if unknown := [name for name in names if name not in found]:
        raise InputError(f"{option}: no such ligand among those that can be used: {with_suggestions(unknown, known)}")
    return list(dict.fromkeys(found[name] for name in names))
