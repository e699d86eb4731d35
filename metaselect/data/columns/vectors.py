"""A list of numbers in each cell, such as an embedding."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaselect import limits
from metaselect.arrays import Floats, Ints
from metaselect.data.columns.cells import as_floats, as_text, is_number_list, matches
from metaselect.errors import InputError

COMMON_LENGTH = 0.9
"""The share of lists that must have one length. Lists of many lengths are tags, not coordinates."""

_NUMBER = r"(?:[-+]?[\d.]+(?:e[-+]?\d+)?|nan)"
# As JSON, Python, NumPy and PostgreSQL write them. (1,234) is an accountant's negative, so a tuple needs its spaces.
_LIST = rf"^[\[{{] ?(?:{_NUMBER}(?:(?:, ?| ){_NUMBER})*)? ?[\]}}]$|^\({_NUMBER}(?:, {_NUMBER})+\)$"
_COMPONENT = re.compile(r"(.*)\[\d+\]")


def component_names(name: str, length: int) -> list[str]:
    return [f"{name}[{k}]" for k in range(length)]


def vector_name(component: str) -> str | None:
    """'t' for 't[2]', and None for a name that is no component's."""
    found = _COMPONENT.fullmatch(component)
    return found[1] if found else None


def read_vectors(cells: pa.Array, name: str, lines: Ints) -> Floats | None:
    """A matrix with a column per component, or None if the cells are not vectors. An empty list is a gap."""
    lists = cells if is_number_list(cells) else _parsed(cells)
    if lists is None:
        return None
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    filled = lengths > 0
    length = int(np.bincount(lengths[filled], minlength=1).argmax())
    odd = filled & (lengths != length)
    if not filled.any() or odd.sum() > (1 - COMMON_LENGTH) * filled.sum():
        return None
    if odd.any():
        raise InputError(
            f"Column {name!r} holds lists of {length} numbers, but row {lines[odd.argmax()]} has "
            f"{lengths[odd.argmax()]}. Correct the cell, or name the column as 'text'."
        )
    limits.VECTOR.check(length, f"The list in column {name!r}")
    limits.CELLS.check(len(lists) * length, f"Column {name!r}")
    matrix = np.full((len(lists), length), np.nan)
    matrix[filled] = as_floats(lists.flatten()).reshape(-1, length)
    return matrix


def _parsed(cells: pa.Array) -> pa.Array | None:
    if not (pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type)):
        return None
    if not pc.match_substring_regex(cells, r"^\s*[\[{(]\s*[-+.\d]").true_count:
        return None
    text = pc.utf8_lower(as_text(cells))
    if not matches(text.drop_null(), _LIST).all():
        return None
    inside = pc.utf8_trim(pc.replace_substring(text, ",", " "), "[]{}() ")
    try:
        return pc.ascii_split_whitespace(pc.if_else(pc.equal(inside, ""), None, inside)).cast(pa.list_(pa.float64()))
    except pa.ArrowInvalid:  # such as [1.2.3], or NumPy's "..." for what it left out
        return None
