"""`infer` decides what kind of column some cells make, and `read` applies that decision to later rows."""

from typing import Any

import numpy as np
import pyarrow as pa

from metaselect.data.columns import numbers
from metaselect.data.columns.cells import BLANKS, GAPS, Distinct
from metaselect.data.columns.documents import Texts, words_per_text
from metaselect.data.columns.fields import MOST_CATEGORIES, Cells, Column, Field, Kind
from metaselect.data.columns.identifiers import is_near_unique
from metaselect.data.columns.number_columns import as_numbers, infer_numbers, of_numbers, plain_numbers
from metaselect.data.columns.time_columns import as_dates, as_durations, infer_times


def infer(cells: Cells) -> Column:
    """Decide what a column is from all of its cells, and read it."""
    array = cells.array
    if pa.types.is_timestamp(array.type) or pa.types.is_date(array.type):
        return as_dates(cells, Field(Kind.DATE))
    if pa.types.is_temporal(array.type):
        return as_durations(cells, Field(Kind.DURATION))
    if (plain := plain_numbers(cells)) is not None:
        return of_numbers(plain, cells.name, Field())
    if cells.is_declared and len(array.dictionary) <= MOST_CATEGORIES:
        return as_categories(cells)
    if not len(cells.distinct.texts):
        return of_numbers(np.full(len(array), np.nan), cells.name, Field())
    column = infer_times(cells) or (None if cells.is_declared else infer_numbers(cells))
    return column or (as_free_text(cells) if _is_free_text(cells.distinct) else as_categories(cells))


def read(cells: Cells, field: Field) -> Column:
    """Read later rows of a column as its first rows were read, whatever type they come in."""
    match field.kind:
        case Kind.EMPTY:
            return Column(field, np.full(len(cells.array), np.nan))
        case Kind.CATEGORY:
            return _as_known_categories(cells, field)
        case Kind.TEXT:
            return as_free_text(cells)
        case Kind.DATE:
            return as_dates(cells, field)._replace(field=field)
        case Kind.DURATION:
            return as_durations(cells, field)._replace(field=field)
    return as_numbers(cells, field)


def as_categories(cells: Cells) -> Column:
    distinct = cells.distinct.sorted()
    field = Field(Kind.CATEGORY, distinct.texts.to_pylist())
    return Column(field, distinct.per_row(np.arange(len(distinct.texts))))


def as_free_text(cells: Cells) -> Column:
    distinct = (cells.without(GAPS) if cells.is_declared else cells.distinct).sorted()
    return Column(Field(Kind.TEXT), distinct.per_row(np.arange(len(distinct.texts))), Texts(distinct.texts))


def _as_known_categories(cells: Cells, field: Field) -> Column:
    """A value that was not seen before counts as a gap."""
    distinct = cells.without(BLANKS)
    code_of: dict[Any, int] = {numbers.meaning(name): code for code, name in enumerate(field.names)}
    code_of |= {name: code for code, name in enumerate(field.names)}
    codes = [code_of.get(text, code_of.get(numbers.meaning(text), np.nan)) for text in distinct.texts.to_pylist()]
    return Column(field, distinct.per_row(codes))


def _is_free_text(distinct: Distinct) -> bool:
    """Sentences, or phrases that seldom repeat. Names of two words and a few stock phrases are not."""
    counts = distinct.counts
    if len(counts) <= MOST_CATEGORIES and not is_near_unique(counts):
        return False
    words = words_per_text(distinct.texts)
    return bool(words >= 5 or (words >= 2.5 and len(counts) >= counts.sum() / 5))
