"""The names of columns."""

from collections.abc import Sequence

from metaselect.data.columns.cells import tidy
from metaselect.errors import InputError, suggestion


def find_column(wanted: str | int, names: Sequence[str]) -> int:
    """The index of a column given by name, or by position counted from 1."""
    text = tidy(str(wanted))
    if not isinstance(wanted, int) and text in names:
        return names.index(text)
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    alike = [j for j, name in enumerate(names) if tidy(name).casefold() == text.casefold()]
    if len(alike) == 1:
        return alike[0]
    raise InputError(f"There is no column {text!r} among the {len(names)}. {suggestion(text, names)}")


def position_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def unique_names(names: Sequence[object]) -> list[str]:
    """Names as text, with a repeated one numbered."""
    unique: dict[str, None] = {}
    for name in map(str, names):
        candidate, copy = name, 1
        while candidate in unique:
            copy += 1
            candidate = f"{name} ({copy})"
        unique[candidate] = None
    return list(unique)
