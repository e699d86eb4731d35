"""Columns that name rows and do not describe them. They fake separability."""

import re

import numpy as np

from metaselect.data.cells import Column

FEWEST_ROWS_TO_JUDGE = 10
NEAR_UNIQUE = 0.8
_IDENTIFIER = re.compile(r"(?i:(?:^|[\s_.-])(?:id|uuid|guid)$|^id[\s_.-]|^row[\s_.]?(?:names?|id|number)$)|[a-z]I[Dd]$")
_UNNAMED = re.compile(r"|Unnamed: \d+|__index_level_\d+__")


def by_name(name: str, position: int) -> str | None:
    """Why this is an identifier, or None."""
    if _IDENTIFIER.search(name):
        return "named as an identifier"
    return "an index without a name" if position == 0 and _UNNAMED.fullmatch(name) else None


def by_content(column: Column) -> str | None:
    """Why this is an identifier, or None."""
    values = column.values
    if column.categories is not None:
        filled = np.count_nonzero(~np.isnan(values))
        differs = filled >= FEWEST_ROWS_TO_JUDGE and len(column.categories) >= NEAR_UNIQUE * filled
        return "text that differs in nearly every row" if differs else None
    if not _whole_numbers(column):
        return None
    return "a row counter" if np.ptp(values) == len(values) - 1 and (np.diff(np.sort(values)) == 1).all() else None


def is_doubtful(column: Column) -> bool:
    """Whole numbers that nearly all differ: an amount looks just like an id."""
    return _whole_numbers(column) and len(np.unique(column.values)) >= NEAR_UNIQUE * len(column.values)


def _whole_numbers(column: Column) -> bool:
    values = column.values
    if column.categories is not None or len(values) < FEWEST_ROWS_TO_JUDGE or not values[0].is_integer():
        return False
    return bool((values == np.floor(values)).all())
