"""Users' text: tidied, compared, named in messages, and kept from running in a spreadsheet."""

import re
from collections.abc import Callable, Iterable

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_INVISIBLE = re.compile("[\0\u200b\ufeff]")


def escaped(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def unescaped(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def tidy(cell: object) -> str:
    """A cell as text without stray spaces."""
    if isinstance(cell, float):
        return f"{cell:.15g}" if cell == cell else ""
    return "" if cell is None else " ".join(_INVISIBLE.sub("", str(cell)).split())


def heading_key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading.casefold())


def heading_words(heading: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", heading.casefold()))


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names for a message."""
    names = list(names)
    return ", ".join(map(repr, names[:most])) + (f" and {len(names) - most} more" if len(names) > most else "")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def split_names(items: str | Iterable[str], is_name: Callable[[str], object]) -> list[str]:
    """Each item is one name, or several with commas between them."""
    items = [items] if isinstance(items, str) else items
    parts = (part.strip() for item in items for part in ([item] if is_name(item.strip()) else item.split(",")))
    return list(filter(None, parts))
