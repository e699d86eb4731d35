"""The cells of a column as text: tidied, with gaps recognised, and reduced to their distinct values."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.stored import GUARD

SPREADSHEET_ERRORS = ("#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")
BLANKS = ("", "?", "<null>", "nan", *SPREADSHEET_ERRORS)
GAPS = (*BLANKS, "na", "n/a", "null", "<na>", "nat")
# Among categories these may be answers; among numbers and dates they can only be gaps.
GAPS_AMONG_NUMBERS = (*GAPS, "none", "-", "--", ".", "n.a.", "\N{EN DASH}", "\N{EM DASH}")

# Full-width forms and invisible marks. NFKC would fold these too, but would also turn 10² into 102.
_LOOKALIKES = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | dict.fromkeys([0xAD, 0x200B, 0x2060, 0xFEFF])
_NEEDS_TIDYING = r"[^ -~]|  "


class Distinct(NamedTuple):
    """A column as its distinct tidy texts, so that each is parsed once however often it occurs."""

    texts: pa.Array
    codes: Ints
    """Each row's position in `texts`, or -1 for a gap."""

    @classmethod
    def of(cls, cells: pa.Array, gaps: Sequence[str] = GAPS) -> Distinct:
        coded = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
        # Tidying can make two spellings equal, so the texts are encoded a second time.
        tidied = as_text(coded.dictionary, gaps).dictionary_encode()
        return cls(tidied.dictionary, np.append(_indices(tidied), -1)[_indices(coded)])

    @property
    def counts(self) -> Ints:
        """How many rows hold each text."""
        return np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]

    def per_row(self, values: Any) -> Floats:
        """Spread one value per text over the rows, with NaN at the gaps."""
        return np.append(values, np.nan)[self.codes]

    def first_row(self, chosen: Bools) -> int:
        """The first row that holds one of the chosen texts."""
        return int(np.append(chosen, False)[self.codes].argmax())

    def sorted(self) -> Distinct:
        """The texts that occur, in alphabetical order, so that codes do not depend on the order of the rows."""
        order = pc.sort_indices(self.texts).to_numpy().astype(np.int64)
        order = order[self.counts[order] > 0]
        place = np.full(len(self.texts) + 1, -1)
        place[order] = np.arange(len(order))
        return Distinct(self.texts.take(order), place[self.codes])


def tidy(text: str) -> str:
    """Text that looks the same is the same, whatever its spaces, invisible marks or full-width forms."""
    folded = text if text.isascii() else unicodedata.normalize("NFC", text).translate(_LOOKALIKES)
    return " ".join(folded.split())


def spell(value: Any) -> str:
    """A value as text, the same for 1 and 1.0."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def as_text(cells: pa.Array, gaps: Sequence[str] = GAPS) -> pa.Array:
    """Cells as tidy text, with null for a gap."""
    if pa.types.is_floating(cells.type):  # Arrow would write 1e+15 for a long code.
        cells = pa.array([spell(value) for value in as_floats(cells).tolist()], pa.large_string())
    text = pc.utf8_trim_whitespace(cells.cast(pa.large_string()))
    untidy = pc.match_substring_regex(text, _NEEDS_TIDYING)
    if untidy.true_count:
        tidied = pa.array(map(tidy, text.filter(untidy).to_pylist()), pa.large_string())
        text = pc.replace_with_mask(text, untidy, tidied)
    if pc.starts_with(text, "'").true_count:
        text = pc.replace_substring_regex(text, GUARD, r"\1")
    is_gap = pc.is_in(pc.utf8_lower(text), pa.array([gap.lower() for gap in gaps], pa.large_string()))
    return pc.if_else(is_gap, pa.scalar(None, pa.large_string()), text) if is_gap.true_count else text


def as_floats(cells: pa.Array) -> Floats:
    """Numbers, or text that Arrow reads as numbers, with NaN for null."""
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> Bools:
    """Which texts a regular expression is found in. They must have no nulls."""
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def from_series(series: pd.Series) -> pa.Array:
    """A pandas column in Arrow's types. A column of Python objects becomes text, unless they are lists of numbers."""
    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    if isinstance(series.dtype, pd.CategoricalDtype):
        codes = series.array.codes
        names = pa.array([spell(name) for name in series.dtype.categories.tolist()], pa.large_string())
        return pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), names)
    if series.dtype.kind in "fiubMm" or isinstance(series.dtype, pd.ArrowDtype | pd.StringDtype):
        return from_arrow(pa.array(series.array, from_pandas=True))
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:  # Lists and records cannot be hashed.
        return _from_containers(series)
    return pa.array([spell(value) for value in distinct], pa.large_string()).take(pa.array(codes, mask=codes < 0))


def _from_containers(series: pd.Series) -> pa.Array:
    try:
        return from_arrow(pa.array(series, from_pandas=True))
    except pa.ArrowInvalid, pa.ArrowTypeError:  # of mixed types
        return pa.array(series.map(str, na_action="ignore"), pa.large_string(), from_pandas=True)


def from_arrow(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    """Narrow Arrow's many types to numbers, times, lists of numbers, text and dictionaries of text."""
    cells = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    kind, types = cells.type, pa.types
    if types.is_dictionary(kind):
        return pa.DictionaryArray.from_arrays(cells.indices.cast(pa.int64()), from_arrow(cells.dictionary))
    if types.is_floating(kind) or types.is_boolean(kind) or types.is_decimal(kind) or types.is_null(kind):
        return cells.cast(pa.float64(), safe=False)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        return cells.cast(pa.large_string())
    if types.is_integer(kind) or (types.is_temporal(kind) and not types.is_interval(kind)) or is_number_list(cells):
        return cells
    return pa.array([None if value is None else spell(value) for value in cells.to_pylist()], pa.large_string())


def is_number(cells: pa.Array) -> bool:
    return pa.types.is_floating(cells.type) or pa.types.is_integer(cells.type)


def is_number_list(cells: pa.Array) -> bool:
    is_list = isinstance(cells.type, pa.ListType | pa.LargeListType | pa.FixedSizeListType)
    return is_list and is_number(cells.values)


def _indices(coded: pa.DictionaryArray) -> Ints:
    indices = coded.indices.fill_null(-1) if coded.null_count else coded.indices
    return indices.to_numpy().astype(np.int64)
