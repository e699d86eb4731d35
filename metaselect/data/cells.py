"""What the cells of one column mean: numbers however they are spelt, categories, and gaps."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metaselect.arrays import Floats, Ints
from metaselect.data.stored import GUARD
from metaselect.errors import CellError

BLANKS = ("", "?", "<null>", "nan", "#n/a")
GAPS = (*BLANKS, "na", "n/a", "null", "<na>")
# Among categories these may be answers; among numbers they can only be gaps.
GAPS_AMONG_NUMBERS = (*GAPS, "none", "-", "--", ".", "n.a.", "\N{EN DASH}", "\N{EM DASH}")

EITHER = "either"
_FLAGS = {"false": "0", "true": "1"}

_GROUPED = r"[1-9]\d{{0,2}}(?:[{marks} '\x{{2019}}]\d{{3}})+"
_NUMBER = {
    decimal: rf"(?i)^[+-]?(?:(?:(?:{_GROUPED.format(marks=other)}|\d+)(?:[{decimal}]\d*)?|[{decimal}]\d+)"
    r"(?:e[+-]?\d+)?|inf|infinity)$"
    for decimal, other in (".,", ",.")
}

# NFKC would fold these too, but would also turn 10² into 102.
_LOOKALIKES = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys([0xAD, 0x200B, 0x2060, 0xFEFF])


class Column(NamedTuple):
    values: Floats
    categories: Sequence[str] | None = None


def tidy(text: str) -> str:
    """Text that looks the same is the same, whatever its spaces, invisible marks or full-width forms."""
    return " ".join(unicodedata.normalize("NFC", text).translate(_LOOKALIKES).split())


def spell(value: Any) -> str:
    """A value as text, the same for 1 and 1.0."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return str(value)


def from_series(series: pd.Series) -> pa.Array:
    """Numbers stay numbers, a `category` column becomes a dictionary, and all else is text."""
    if series.dtype.kind in "iu" and not series.hasnans:
        return pa.array(np.asarray(series))  # Floats would merge long ids.
    if series.dtype.kind in "fiub":
        return pa.array(series.to_numpy(dtype=np.float64, na_value=np.nan), from_pandas=True)
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:  # lists or records in cells
        codes, distinct = pd.factorize(series.map(str, na_action="ignore"))
    text = pa.array([spell(value) for value in distinct], pa.string()).take(pa.array(codes, mask=codes < 0))
    return text.dictionary_encode() if isinstance(series.dtype, pd.CategoricalDtype) else text


def as_text(cells: pa.Array, gaps: Sequence[str] = GAPS) -> pa.Array:
    """Cells as tidy text, with null for a gap."""
    text = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    if pc.any(pc.match_substring_regex(text, r"[^ -~]|  ")).as_py():
        coded = text.dictionary_encode()
        text = pa.array(map(tidy, coded.dictionary.to_pylist()), pa.large_string()).take(coded.indices)
    if pc.any(pc.starts_with(text, "'")).as_py():
        text = pc.replace_substring_regex(text, GUARD, r"\1")
    is_gap = pc.is_in(pc.utf8_lower(text), pa.array([gap.lower() for gap in gaps], pa.large_string()))
    return pc.if_else(is_gap, None, text)


def as_categories(cells: pa.Array, known: Sequence[str] | None = None, gaps: Sequence[str] = BLANKS) -> Column:
    """Codes into the sorted categories, or into `known`, where anything new counts as a gap."""
    text = as_text(cells, gaps)
    found = sorted(pc.unique(text.drop_null()).to_pylist())
    codes = _floats(pc.index_in(text, pa.array(found, pa.large_string())))
    if known is None:
        return Column(codes, found)
    code_of = {key: code for keys in (map(_meaning, known), known) for code, key in enumerate(keys)}
    recoded = [code_of.get(name, code_of.get(_meaning(name), np.nan)) for name in found]
    return Column(np.array([*recoded, np.nan])[np.nan_to_num(codes, nan=-1).astype(int)], known)


def _meaning(text: str) -> float | str:
    """The same for TRUE, 1 and 1.0, between which a column changes with the way it was read."""
    try:
        return float(_FLAGS.get(text.lower(), text))
    except ValueError:
        return text


def without(numbers: Floats, missing: Sequence[str]) -> Floats:
    """NaN in place of the numbers that stand for a gap, however the file spells them."""
    codes = [code for code in map(_meaning, missing) if isinstance(code, float)]
    return np.where(np.isin(numbers, codes), np.nan, numbers) if codes else numbers


def read_numbers(text: pa.Array, decimal: str) -> Floats:
    """The cells as numbers, with NaN wherever one is not a number under this decimal mark."""
    coded = text.dictionary_encode(null_encoding="encode")
    return _distinct_numbers(coded.dictionary, decimal)[coded.indices.to_numpy()]


def _distinct_numbers(text: pa.Array, decimal: str) -> Floats:
    bare = pc.replace_substring_regex(pc.replace_substring(text, "\N{MINUS SIGN}", "-"), r"\s*[$€£¥%]\s*", "")
    bare = pc.replace_substring_regex(bare, r"^\(([\d.,]+)\)$|^([\d.,]+)-$", r"-\1\2")
    valid = pc.if_else(pc.match_substring_regex(bare, _NUMBER[decimal]), bare, None)
    digits = pc.replace_substring_regex(valid, rf"[^\w{decimal}+-]", "")
    numbers = _floats(pc.replace_substring(digits, decimal, "."))
    return np.where(_floats(pc.ends_with(text, "%")) == 1, numbers / 100, numbers)


def decimal_evidence(cells: pa.Array) -> tuple[int, int]:
    """How many cells are numbers only with a decimal point, and how many only with a decimal comma."""
    text = as_text(cells)
    point, comma = (~np.isnan(read_numbers(text, mark)) for mark in ".,")
    comma &= _floats(pc.match_substring_regex(text, r"^[$£¥][1-9]\d{0,2},\d{3}$")) != 1
    return int((point & ~comma).sum()), int((comma & ~point).sum())


def type_column(
    cells: pa.Array,
    name: str,
    *,
    decimal: str | None = None,
    missing: Sequence[str] = (),
    lines: Ints | None = None,
    numeric: bool = False,
) -> Column:
    """Read a column as numbers if it is made of them, and as categories otherwise.

    `decimal` settles cells such as 1,234: it is '.', ',', EITHER, or None for "a point, unless a comma shows up".
    """
    if pa.types.is_dictionary(cells.type) and not numeric:
        return as_categories(cells, gaps=(*BLANKS, *missing))
    if decimal in (".", None) and not missing:
        try:
            _floats(cells[:10])  # Arrow words an error for every cell that is text, so try a few first.
            return Column(_floats(cells))
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    text = as_text(cells, (*GAPS_AMONG_NUMBERS, *missing))
    for flag, digit in _FLAGS.items() if numeric else ():
        text = pc.replace_substring_regex(text, f"(?i)^{flag}$", digit)
    numbers = _numbers_by_likelier_mark(text, name, decimal, lines)
    stray = np.isnan(numbers) & text.is_valid().to_numpy(zero_copy_only=False)
    if not stray.any():
        return Column(without(numbers, missing))
    if numeric or _mostly_numbers(numbers, text.filter(stray)):
        first = int(stray.argmax())
        raise CellError(
            f"Column {name!r} is mostly numbers, but {_row(first, lines)}",
            f"holds {text[first].as_py()!r}.",
            "Correct the cell, or name that text as 'missing', or name the column as 'categorical'.",
        )
    return as_categories(cells, gaps=(*GAPS, *missing))


def _numbers_by_likelier_mark(text: pa.Array, name: str, decimal: str | None, lines: Ints | None) -> Floats:
    point = read_numbers(text, ".")
    if decimal in (".", None) and not pc.any(pc.match_substring(text, ",")).as_py():
        return point
    comma = read_numbers(text, ",")
    advantage = int(np.isnan(comma).sum() - np.isnan(point).sum())
    if advantage:
        return point if advantage > 0 else comma
    differ = (point != comma) & ~np.isnan(point) & ~np.isnan(comma)
    if decimal in (None, EITHER) and differ.any():
        first = int(differ.argmax())
        raise CellError(
            f"In column {name!r}, {_row(first, lines)}",
            f"holds {text[first].as_py()!r}, which could be {point[first]:g} or {comma[first]:g}.",
            "Set 'decimal' to '.' or ','.",
        )
    return comma if decimal == "," else point


def _mostly_numbers(numbers: Floats, strays: pa.Array) -> bool:
    """False for a scale such as 2, 3, 4, 'more', where the text is one of a few common answers."""
    found = numbers[~np.isnan(numbers)]
    if len(np.unique(found)) <= 10:
        return len(strays) < min(len(found), max(3, 0.05 * len(found)))
    return len(found) > len(strays) or len(pc.unique(strays)) <= 2


def _floats(cells: pa.Array) -> Floats:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _row(index: int, lines: Ints | None) -> str:
    return f"row {index + 1 if lines is None else lines[index]}"
