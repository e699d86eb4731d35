"""The kinds of column, and a column before and after it is read."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

import pyarrow as pa

from metaselect import limits
from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.columns.cells import BLANKS, GAPS, GAPS_AMONG_NUMBERS, Distinct, from_arrow, is_number_list
from metaselect.data.columns.documents import SparseRows, Texts
from metaselect.errors import CellError

MOST_CATEGORIES = 64
"""A category with more values than this has "many", and no longer gets a 0/1 column for each."""


class Kind(StrEnum):
    NUMBER = "numbers"
    CATEGORY = "categories"
    DATE = "dates"
    DURATION = "times or durations"
    TEXT = "free text"
    NUMBER_OR_WORD = "numbers with some words"
    SPARSE = "sparse counts"
    EMPTY = "empty"


@dataclass(frozen=True)
class Field:
    """What a column is, with all that is needed to read later rows of it alike."""

    kind: Kind = Kind.NUMBER
    names: Sequence[str] = ()
    """The categories, or the columns of a sparse matrix."""
    spelling: str | None = None
    """What the column settled: its decimal mark, 'dmy' or 'mdy' for dates, or 'minutes' for 45:10."""
    utc_offset: float | None = None
    has_strays: bool = False
    """Whether some cells were not of this kind and became gaps, as later ones then may too."""

    def __setstate__(self, state: dict[str, Any]) -> None:
        """A saved model holds the kind as plain text."""
        self.__dict__.update(state, kind=Kind(state["kind"]))


class NumbersAndWords(NamedTuple):
    """The distinct cells of a column such as 1, 2, 'refused': first the numbers, then the words."""

    numbers: Floats
    words: Sequence[str]

    def content(self) -> bytes:
        return self.numbers.tobytes() + repr(self.words).encode()


Contents = Texts | SparseRows | NumbersAndWords


class Column(NamedTuple):
    field: Field
    values: Floats
    """Numbers, seconds, or codes into the field's categories or into `contents`. A gap is NaN."""
    contents: Contents | None = None


@dataclass(frozen=True)
class Cells:
    """A column as it came, with what the file and the user say about its spelling."""

    array: pa.Array
    name: str
    lines: Ints
    is_from_file: bool = False
    missing: Sequence[str] = ()
    decimal: str | None = None
    """'.', ',', `numbers.EITHER`, or None for a point unless a comma shows up."""
    date_order: str | None = None

    @property
    def is_declared(self) -> bool:
        """Whether the source says that this is a category."""
        return pa.types.is_dictionary(self.array.type)

    @cached_property
    def distinct(self) -> Distinct:
        """Among declared categories, words such as 'NA' are values."""
        return self.without(BLANKS if self.is_declared else GAPS)

    @cached_property
    def measurements(self) -> Distinct:
        return self.without(GAPS_AMONG_NUMBERS)

    def without(self, gaps: Sequence[str]) -> Distinct:
        array = self.array
        limits.TEXT_BYTES.check(array.nbytes, f"Column {self.name!r}")
        if is_number_list(array):  # Arrow cannot compare lists.
            array = from_arrow(pa.array([None if cell is None else str(cell) for cell in array.to_pylist()]))
        return Distinct.of(array, (*gaps, *self.missing))

    def fault(self, chosen: Bools, opening: str, fault: str, remedy: str, kind: type = CellError) -> CellError:
        """An error that quotes the first cell among some of the `measurements`."""
        row = self.measurements.first_row(chosen)
        text = self.measurements.texts[self.measurements.codes[row]].as_py()
        return kind(f"{opening} row {self.lines[row]}", f"holds {text!r}{fault}.", remedy)


def check_later_strays(cells: Cells, is_stray: Bools, field: Field) -> None:
    """In later rows a cell of another kind is a gap, unless most cells are: then the column is not the same."""
    counts = cells.measurements.counts
    if not field.has_strays and counts[is_stray].sum() > counts.sum() / 2:
        opening = f"Column {cells.name!r} held {field.kind} in training, but"
        raise cells.fault(is_stray, opening, "", "Check that this is the same column.")
