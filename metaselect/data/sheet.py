"""Named columns of cells whose kinds are not yet known. Every file, frame and array becomes one of these first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from metaselect import limits
from metaselect.arrays import Floats, Ints
from metaselect.data.columns.cells import as_text, from_arrow, from_series
from metaselect.data.names import position_names, unique_names
from metaselect.errors import InputError

LARGEST_EXACT_FLOAT = 2**53


@dataclass(frozen=True, eq=False)
class Sheet:
    """Columns that came as numbers stay together in one matrix, which keeps wide and sparse tables quick."""

    headers: list[str]
    """As the source has them: they may repeat or be empty."""
    arrays: Mapping[int, pa.Array]
    """The cells by position, for each column that is not in `matrix`. Declared categories are dictionary arrays."""
    lines: Ints
    """Each row's number in the source."""
    matrix: Any = None
    """The other columns in their order, as a dense or a SciPy sparse matrix."""
    is_named: bool = True
    is_file: bool = False
    target: str | None = None
    bag: str | None = None
    decimal: str | None = None
    date_order: str | None = None
    may_be_cut: bool = False
    """The file does not end with a line break."""
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, X: Any) -> Sheet:
        """Convert an array, a sparse matrix, or a pandas, polars or Arrow table."""
        if isinstance(X, pd.DataFrame):
            return _of_pandas(X)
        if is_frame(X):
            return _of_arrow(X if isinstance(X, pa.Table) else pa.table(X))
        if hasattr(X, "collect"):
            raise InputError("This is a lazy frame. Call its collect() first.")
        if is_sparse(X):  # before the conversion, which takes memory for every column
            limits.check_size(X.shape[0], X.shape[-1], is_sparse=True)
            limits.STORED_VALUES.check(X.nnz, "The sparse table")
        matrix = X.tocsc() if is_sparse(X) else _as_matrix(X)
        limits.check_size(matrix.shape[0], matrix.shape[1], is_sparse=is_sparse(X))
        names = position_names(matrix.shape[1])
        if matrix.dtype.kind not in "fiub":
            return replace(_of_pandas(pd.DataFrame(matrix, columns=names)), is_named=False)
        return cls(names, {}, np.arange(1, matrix.shape[0] + 1), matrix.astype(np.float64, copy=False), is_named=False)

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def names(self) -> list[str]:
        """A different name for each column."""
        if not self.is_named:
            return self.headers
        return unique_names([header or f"column {j + 1}" for j, header in enumerate(self.headers)])

    @cached_property
    def _place_in_matrix(self) -> Ints:
        in_matrix = np.ones(len(self.headers), dtype=bool)
        in_matrix[list(self.arrays)] = False
        return np.cumsum(in_matrix) - 1

    def cells(self, position: int) -> pa.Array:
        if position in self.arrays:
            return self.arrays[position]
        return pa.array(self.numbers([position])[:, 0], from_pandas=True)

    def part_of_matrix(self, positions: Sequence[int]) -> Any:
        """Some of the columns that are in `matrix`, as dense or as sparse as it is."""
        if not self.arrays and positions == list(range(len(self.headers))):
            return self.matrix
        places = self._place_in_matrix[positions]
        return self.matrix if np.array_equal(places, np.arange(self.matrix.shape[1])) else self.matrix[:, places]

    def numbers(self, positions: Sequence[int]) -> Floats:
        """Some of the columns that are in `matrix`, as a dense one."""
        limits.check_size(len(self), len(positions))
        part = self.part_of_matrix(positions)
        return part.toarray() if is_sparse(part) else part

    def only(self, names: Sequence[str]) -> Sheet | None:
        """Those of the named columns that the sheet has, or None."""
        present = [name for name in names if name in self.names]
        arrays = dict(enumerate(self.cells(self.names.index(name)) for name in present))
        return Sheet(present, arrays, self.lines) if present else None

    def as_text(self) -> pd.DataFrame:
        texts = (as_text(self.cells(j), gaps=()).to_numpy(zero_copy_only=False) for j in range(len(self.names)))
        return pd.DataFrame(dict(zip(self.names, texts, strict=True)), dtype=object)

    def take(self, rows: Ints) -> Sheet:
        arrays = {position: cells.take(rows) for position, cells in self.arrays.items()}
        matrix = None if self.matrix is None else self.matrix[rows]
        return replace(self, arrays=arrays, lines=self.lines[rows], matrix=matrix)


def is_sparse(X: Any) -> bool:
    return hasattr(X, "tocsc")


def is_frame(X: Any) -> bool:
    """Whether this is a table with named columns. polars and others offer theirs through Arrow's stream interface."""
    return isinstance(X, pd.DataFrame) or (hasattr(X, "__arrow_c_stream__") and hasattr(X, "columns"))


def _of_pandas(frame: pd.DataFrame) -> Sheet:
    dtypes = frame.dtypes.tolist()
    is_number = np.array([dtype.kind in "fiub" for dtype in dtypes], dtype=bool)
    stored_sparse = np.array([isinstance(dtype, pd.SparseDtype) and dtype.fill_value == 0 for dtype in dtypes], bool)
    limits.check_size(len(frame), len(dtypes), is_sparse=bool(stored_sparse.any()))
    names = [str(name) for name in frame.columns]
    if complex_names := [name for name, dtype in zip(names, dtypes, strict=True) if dtype.kind == "c"]:
        raise InputError(f"Complex data not supported: column {complex_names[0]!r}.")
    if stored_sparse.any():
        in_matrix, matrix = stored_sparse, frame.iloc[:, stored_sparse].sparse.to_coo().tocsc().astype(np.float64)
    else:
        in_matrix, matrix = _dense_numbers(frame, is_number)
    arrays = {j: from_series(frame.iloc[:, j]) for j in np.flatnonzero(~in_matrix).tolist()}
    return Sheet(names, arrays, np.arange(1, len(frame) + 1), matrix)


def _dense_numbers(frame: pd.DataFrame, is_number: Any) -> tuple[Any, Floats | None]:
    if not is_number.any():
        return is_number, None
    matrix = (frame if is_number.all() else frame.iloc[:, is_number]).to_numpy(dtype=np.float64, na_value=np.nan)
    # Floats would merge long identifiers, so those keep their own type.
    is_long = np.fmax.reduce(matrix, axis=0, initial=0) >= LARGEST_EXACT_FLOAT
    in_matrix = is_number.copy()
    in_matrix[is_number] = ~is_long
    return in_matrix, matrix[:, ~is_long] if is_long.any() else matrix


def _of_arrow(table: pa.Table) -> Sheet:
    limits.check_size(*table.shape)
    arrays = dict(enumerate(map(from_arrow, table.columns)))
    return Sheet(table.column_names, arrays, np.arange(1, len(table) + 1))


def _as_matrix(X: Any) -> Any:
    try:
        matrix = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if isinstance(X, list | tuple) and matrix.ndim == 2 and np.asarray(X).dtype.kind in "fiub":
            matrix = matrix.astype(np.float64)
    except ValueError as error:
        raise InputError("The rows of X differ in length.") from error
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(f"X must be a table of rows and at least one column, but its shape is {matrix.shape}.")
    return matrix
