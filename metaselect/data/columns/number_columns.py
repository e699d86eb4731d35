"""Columns of numbers, and what becomes of the words among them."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from metaselect.arrays import Bools, Floats
from metaselect.data.columns import numbers, times
from metaselect.data.columns.cells import as_floats, is_number, matches
from metaselect.data.columns.fields import Cells, Column, Field, Kind, NumbersAndWords, check_later_strays

SCALE_POINTS = 10
"""Words among so few different numbers, as in 2, 3, 4 and 'more', are points of one scale."""
SLIP_SHARE, COMMON_WORD_ROWS = 0.02, 5
"""Words in more rows than this, or one word in this many, were written on purpose."""

_ANSWER = (
    r"(?i)refus|declin|unknown|unsure|not |n't |dont |^no |other|missing|more|less|never|pending|withheld|^dk$|^[<>≤≥]"
)
_NAMES_A_CODE = re.compile(r"(?i)zip|postal|plz|code$")


def plain_numbers(cells: Cells, field: Field | None = None) -> Floats | None:
    if is_number(cells.array):
        return numbers.without(as_floats(cells.array), cells.missing)
    decimal = cells.decimal or (field and field.spelling)
    if cells.is_declared or decimal not in (".", None) or cells.missing:
        return None
    return numbers.plain_numbers(cells.array)


def of_numbers(values: Floats, name: str, field: Field) -> Column:
    """Numbers, unless there are none at all, each is a date such as 20240131, or the name says that they are dates."""
    filled = values[~np.isnan(values)]
    if not len(filled):
        return Column(Field(Kind.EMPTY), values)
    if filled[0] >= 1900_00_00 and not np.isnan(times.compact_dates(filled)).any():
        return Column(Field(Kind.DATE), times.compact_dates(values))
    if times.has_date_name(name) and not np.isnan(times.counted_dates(filled)).any():
        return Column(Field(Kind.DATE), times.counted_dates(values))
    return Column(field, values)


def infer_numbers(cells: Cells) -> Column | None:
    """Numbers, perhaps with words among them. None if the column is one of categories."""
    if not numbers.may_hold_numbers(cells.distinct.texts):
        return None
    found, mark = _numbers(cells, Field())
    distinct, is_word = cells.measurements, np.isnan(found)
    if not is_word.any():
        return of_numbers(numbers.without(distinct.per_row(found), cells.missing), cells.name, Field(spelling=mark))
    word_counts, number_rows = distinct.counts[is_word], distinct.counts[~is_word].sum()
    if (number_rows <= word_counts.sum() and len(word_counts) > SCALE_POINTS) or _are_codes(cells, is_word):
        return None
    if cells.is_from_file:
        _refuse_slips(cells, is_word)
    if len(np.unique(found[~is_word])) <= SCALE_POINTS:
        return None
    return _numbers_and_words(cells, found, Field(Kind.NUMBER_OR_WORD, spelling=mark))


def as_numbers(cells: Cells, field: Field) -> Column:
    """Later rows of a column of numbers. TRUE and FALSE count as 1 and 0, as they do in a frame."""
    if field.kind is Kind.NUMBER and (plain := plain_numbers(cells, field)) is not None:
        return Column(field, plain)
    found, _ = _numbers(cells, field)
    if field.kind is Kind.NUMBER_OR_WORD:
        return _numbers_and_words(cells, found, field)
    distinct = cells.measurements
    flags = pc.index_in(pc.utf8_lower(distinct.texts), pa.array(list(numbers.FLAGS), pa.large_string()))
    found = np.fmin(found, as_floats(flags))
    is_word = np.isnan(found)
    check_later_strays(cells, is_word, field)
    if cells.is_from_file and is_word.any() and not _are_codes(cells, is_word):
        _refuse_slips(cells, is_word)
    return Column(field, numbers.without(distinct.per_row(found), cells.missing))


def _are_codes(cells: Cells, is_word: Bools) -> bool:
    """Postal and other codes, some of which happen to be all digits: 60614 beside 60614-2210 or V45."""
    texts = cells.measurements.texts
    digits = texts.filter(~is_word)
    same_width = matches(digits, r"^\d{5,}$").all() and len(pc.unique(pc.utf8_length(digits))) == 1
    # A measurement's words are answers or bounds, which few different words suffice for.
    many_coded_words = matches(texts.filter(is_word), r"^[A-Za-z]+[-. ]?\d").sum() > SCALE_POINTS
    has_code = bool(matches(texts.filter(is_word), r"\d").any())
    return bool(_NAMES_A_CODE.search(cells.name) or (same_width and has_code) or many_coded_words)


def _refuse_slips(cells: Cells, is_word: Bools) -> None:
    """A few words that are neither common nor known answers are slips of the pen, which the user should see."""
    distinct = cells.measurements
    word_counts, number_rows = distinct.counts[is_word], distinct.counts[~is_word].sum()
    are_few = word_counts.sum() <= max(2, SLIP_SHARE * number_rows) and word_counts.sum() < number_rows
    is_slip = is_word & (distinct.counts < COMMON_WORD_ROWS) & ~matches(distinct.texts, _ANSWER)
    if are_few and is_slip.any():
        remedy = "Correct the cell, or name that text as 'missing', or name the column as 'categorical'."
        raise cells.fault(is_slip, f"Column {cells.name!r} is mostly numbers, but", "", remedy)


def _numbers(cells: Cells, field: Field) -> tuple[Floats, str | None]:
    """Each of the `measurements` as a number or NaN, under the decimal mark that reads more of them."""
    texts, counts = cells.measurements.texts, cells.measurements.counts
    decimal = cells.decimal if cells.decimal in (".", ",") else field.spelling or cells.decimal
    point = numbers.read_numbers(texts, ".")
    if decimal in (".", None) and not pc.match_substring(texts, ",").true_count:
        return point, None
    comma = numbers.read_numbers(texts, ",")
    if lead := counts[np.isnan(comma)].sum() - counts[np.isnan(point)].sum():
        return (point, ".") if lead > 0 else (comma, ",")
    differ = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if decimal in (None, numbers.EITHER) and differ.any():
        first = cells.measurements.codes[cells.measurements.first_row(differ)]
        readings = f", which could be {point[first]:g} or {comma[first]:g}"
        raise cells.fault(differ, f"In column {cells.name!r},", readings, "Set 'decimal' to '.' or ','.")
    return (comma, ",") if decimal == "," else (point, None)


def _numbers_and_words(cells: Cells, found: Floats, field: Field) -> Column:
    distinct, is_word = cells.measurements, ~np.isfinite(found)
    values = numbers.without(found, cells.missing)
    known = np.unique(values[np.isfinite(values)])
    spelt = distinct.texts.filter(is_word).to_numpy(zero_copy_only=False)
    words, word_codes = np.unique(spelt, return_inverse=True)
    codes = np.where(np.isnan(values), np.nan, np.searchsorted(known, values))
    codes[is_word] = len(known) + word_codes
    return Column(field, distinct.per_row(codes), NumbersAndWords(known, words.tolist()))
