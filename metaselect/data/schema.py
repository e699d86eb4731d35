"""What was decided about a table's columns, and reading later rows by those decisions."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from metaselect.arrays import Floats
from metaselect.data.columns import kinds, vectors
from metaselect.data.columns.cells import tidy
from metaselect.data.columns.documents import SparseRows
from metaselect.data.columns.fields import Cells, Column, Contents, Field, Kind
from metaselect.data.columns.numbers import without
from metaselect.data.options import Options
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, MissingColumns, listing

NUMBERS = Field()
CACHED_ROWS = 4096


class Typed(NamedTuple):
    """A sheet's features in one float matrix, with what the codes of some columns stand for."""

    values: Floats
    contents: Mapping[int, Contents]


@dataclass(frozen=True, eq=False)
class Schema:
    """The name and kind of each feature. It holds no rows."""

    columns: Sequence[str]
    fields: Mapping[int, Field] = field(default_factory=dict)
    """By position. A column that is not listed holds plain numbers."""
    inputs: Sequence[str] | None = None
    """The columns that were offered as features, identifiers among them. Rows without names must have these."""
    is_named: bool = True
    missing: Sequence[str] = ()
    target: str | None = None
    identifiers: Sequence[str] = ()
    """The columns that name a row or its group. They are no features, but go with any output about the rows."""

    @cached_property
    def categories(self) -> Mapping[int, Sequence[str]]:
        return {j: each.names for j, each in self.fields.items() if each.kind is Kind.CATEGORY}

    def positions(self, *wanted: Kind) -> list[int]:
        return [j for j, each in self.fields.items() if each.kind in wanted]

    def agrees_with(self, other: Schema) -> bool:
        """Whether values and codes mean the same under both."""
        return self is other or (list(self.columns) == list(other.columns) and self._meanings == other._meanings)

    @cached_property
    def _meanings(self) -> dict[int, Any]:
        unlike_numbers = ((j, each) for j, each in self.fields.items() if each.kind not in (Kind.NUMBER, Kind.EMPTY))
        return {j: (each.kind, list(each.names), each.utc_offset) for j, each in unlike_numbers}

    def read(self, sheet: Sheet, options: Options | None = None) -> Typed:
        """Read a sheet's columns by name, whatever their order and types. Other columns are ignored."""
        options = options or Options()
        missing = (*self.missing, *options.missing)
        position_of = self._positions_in(sheet)
        parts: list[int | Column] = []
        components = self._components(sheet, position_of)
        for j, name in enumerate(self.columns):
            known = self.fields.get(j, NUMBERS)
            if known.kind is Kind.SPARSE:
                parts.append(sparse_column(sheet, [position_of[member] for member in known.names]))
            elif name in components:
                parts.append(Column(known, components[name]))
            elif known is NUMBERS and position_of[name] not in sheet.arrays:
                parts.append(position_of[name])
            else:
                parts.append(kinds.read(cells_of(sheet, position_of[name], options, missing), known))
        return assemble(sheet, self.columns, parts, missing)

    @cached_property
    def _needed(self) -> list[str]:
        sparse = {j: self.fields[j].names for j in self.positions(Kind.SPARSE)}
        return [name for j, column in enumerate(self.columns) for name in sparse.get(j, [column])]

    def _positions_in(self, sheet: Sheet) -> dict[str, int]:
        """Where the sheet has each column. Columns go by position only where one side has no names."""
        position_of = {name: j for j, name in enumerate(sheet.names)}
        absent = [name for name in self._needed if name not in position_of]
        if not sheet.is_named or (absent and not self.is_named):
            layouts = [list(self.inputs or self._needed), self._needed]
            layout = next((names for names in layouts if len(names) == len(sheet.names)), None)
            if layout is None:
                raise MissingColumns(f"X has {len(sheet.names)} features, but {len(layouts[0])} were seen in fit.")
            return {name: j for j, name in enumerate(layout)}
        if absent:  # A file's names are tidied and a frame's are not.
            tidied = {tidy(name): j for name, j in position_of.items()}
            for name in [*absent, *filter(None, map(vectors.vector_name, absent))]:
                if tidy(name) in tidied:
                    position_of.setdefault(name, tidied[tidy(name)])
        lacking = [name for name in absent if name not in position_of and vectors.vector_name(name) not in position_of]
        if lacking:
            raise MissingColumns(f"The table lacks columns that were seen in training: {listing(lacking)}.")
        return position_of

    def _components(self, sheet: Sheet, position_of: Mapping[str, int]) -> dict[str, Floats]:
        """The features that the sheet holds as lists of numbers."""
        names_by_vector: dict[str, list[str]] = {}
        for name in self.columns:
            if name not in position_of and (vector := vectors.vector_name(name)) in position_of:
                names_by_vector.setdefault(str(vector), []).append(name)
        components: dict[str, Floats] = {}
        for vector, names in names_by_vector.items():
            cells = cells_of(sheet, position_of[vector], Options(), ())
            matrix = vectors.read_vectors(cells.array, vector, sheet.lines)
            if matrix is None and not len(cells.distinct.texts):
                matrix = np.full((len(sheet), len(names)), np.nan)
            if matrix is None or matrix.shape[1] != len(names):
                raise InputError(f"Column {vector!r} held lists of {len(names)} numbers in training, but not here.")
            components |= dict(zip(vectors.component_names(vector, len(names)), matrix.T, strict=True))
        return components


def cells_of(sheet: Sheet, position: int, options: Options, missing: Sequence[str]) -> Cells:
    decimal, date_order = options.decimal or sheet.decimal, options.date_order or sheet.date_order
    return Cells(sheet.cells(position), sheet.names[position], sheet.lines, sheet.is_file, missing, decimal, date_order)


def sparse_column(sheet: Sheet, positions: Sequence[int]) -> Column:
    """Many mostly empty columns as one, whose codes stand for whole rows."""
    names = [sheet.names[j] for j in positions]
    if any(j in sheet.arrays for j in positions):
        parts = [kinds.read(cells_of(sheet, j, Options(), ()), NUMBERS).values for j in positions]
        matrix = csr_array(np.column_stack(parts))
    else:
        matrix = csr_array(sheet.part_of_matrix(positions))
    if np.isinf(matrix.data).any():
        raise InputError("The sparse table holds an infinite value. Replace it with a number.")
    rows, codes = SparseRows.of(matrix)
    return Column(Field(Kind.SPARSE, names), codes, rows)


def assemble(sheet: Sheet, names: Sequence[str], parts: Sequence[int | Column], missing: Sequence[str]) -> Typed:
    """Join columns that were read and columns of the sheet's matrix, which are given by their positions."""
    from_matrix = {j: part for j, part in enumerate(parts) if isinstance(part, int)}
    columns = {j: part for j, part in enumerate(parts) if isinstance(part, Column)}
    numbers = without(sheet.numbers(list(from_matrix.values())), missing) if from_matrix else np.empty((len(sheet), 0))
    if columns:
        plain, numbers = numbers, np.empty((len(sheet), len(parts)))
        numbers[:, list(from_matrix)] = plain
        for first in range(0, len(sheet), CACHED_ROWS):
            for j, column in columns.items():
                numbers[first : first + CACHED_ROWS, j] = column.values[first : first + CACHED_ROWS]
    values = np.ascontiguousarray(numbers)
    check_finite(values, names, sheet.lines)
    return Typed(values, {j: column.contents for j, column in columns.items() if column.contents is not None})


def check_finite(values: Floats, names: Sequence[str], lines: Any = None) -> None:
    """Refuse an infinite value, naming its cell."""
    if np.count_nonzero(np.isinf(values)):
        row, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"Column {names[column]!r} holds an infinite value in row "
            f"{row + 1 if lines is None else lines[row]}. Replace it with a number or leave the cell empty."
        )
