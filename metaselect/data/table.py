"""The one in-memory form of a feature table, and the conversion to it from arrays and frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from metaselect import limits
from metaselect.arrays import Floats, Ints
from metaselect.data import cells
from metaselect.errors import InputError, listing, suggestion


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of features in one float matrix. A gap is NaN; a categorical column holds codes into `categories`."""

    values: Floats
    columns: Sequence[str]
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Any, like: "Table | None" = None) -> "Table":
        """Convert an array or a frame. With `like`, columns take that table's types and category codes."""
        if isinstance(X, Table):
            if like is None or X.categories is like.categories or not (X.categories or like.categories):
                return X
            X = X.to_frame()
        named = isinstance(X, pd.DataFrame)
        if not named:
            X = _as_matrix(X)
        check_size(*X.shape)
        names = unique_names(X.columns.tolist()) if named else position_names(X.shape[1])
        if like is not None:
            X, names = _in_fitted_order(X, names, like), list(like.columns)
        kinds = {dtype.kind for dtype in set(X.dtypes)} if named else {X.dtype.kind}
        if kinds <= set("fiub") and (like is None or not like.categories):
            numbers = X.to_numpy(dtype=np.float64, na_value=np.nan) if named else X
            table = cls(np.ascontiguousarray(numbers, dtype=np.float64), names)
        else:
            frame = pd.DataFrame(X)
            typed = [_typed(frame.iloc[:, j], name, j, like) for j, name in enumerate(names)]
            table = cls.from_columns(names, typed)
        table.check_finite()
        return table

    @classmethod
    def from_columns(cls, names: Sequence[str], columns: Sequence[cells.Column]) -> "Table":
        """Join typed columns of equal length."""
        categories = {j: column.categories for j, column in enumerate(columns) if column.categories is not None}
        return cls(np.ascontiguousarray(np.array([column.values for column in columns]).T), names, categories)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Any) -> "Table":
        """The same columns for some of the rows."""
        return Table(self.values[rows], self.columns, self.categories)

    def select(self, columns: Sequence[int]) -> "Table":
        """Some of the columns for the same rows."""
        categories = {new: self.categories[old] for new, old in enumerate(columns) if old in self.categories}
        return Table(self.values[:, list(columns)], [self.columns[j] for j in columns], categories)

    def position(self, column: str | int) -> int:
        """The index of a column given by name, or by position counted from 1."""
        return find_column(column, self.columns)

    @property
    def numeric(self) -> Ints:
        """The indices of the columns that are not categorical."""
        is_numeric = np.ones(len(self.columns), dtype=bool)
        is_numeric[list(self.categories)] = False
        return np.flatnonzero(is_numeric)

    def to_frame(self) -> pd.DataFrame:
        """A data frame of float and `category` columns."""
        frame = pd.DataFrame(self.values, columns=list(self.columns), copy=True)
        for j, names in self.categories.items():
            codes = np.nan_to_num(self.values[:, j], nan=-1).astype(int)
            frame.isetitem(j, pd.Categorical.from_codes(codes, list(names)))
        return frame

    def check_finite(self, lines: Ints | None = None) -> None:
        """Refuse an infinite value, naming its cell."""
        if np.isinf(self.values).any():
            row, column = np.argwhere(np.isinf(self.values))[0]
            raise InputError(
                f"Column {self.columns[column]!r} holds an infinite value in row "
                f"{row + 1 if lines is None else lines[row]}. Replace it with a number or leave the cell empty."
            )


def row_ranks(values: Floats) -> Ints:
    """Each row's place in lexicographic order. Identical rows share a place."""
    if values.shape[1] == 0:
        return np.zeros(len(values), dtype=np.int64)
    ranks = np.unique(values[:, 0], return_inverse=True)[1]
    # Most rows are told apart by their first columns, which spares sorting them whole.
    for width in (8, None) if values.shape[1] > 32 else (None,):
        if not (tied := np.bincount(ranks)[ranks] > 1).any():
            break
        ranks *= len(values)
        ranks[tied] += _ranks_by_all_columns(values[tied, :width])
        ranks = np.unique(ranks, return_inverse=True)[1]
    return ranks


def _ranks_by_all_columns(values: Floats) -> Ints:
    # With the sign folded in, big-endian bytes sort like the numbers, so one sort does for all columns.
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    keys = bits.astype(">i8", order="C").view(f"V{8 * values.shape[1]}").ravel()
    return np.unique(keys, return_inverse=True)[1]


def find_column(wanted: str | int, names: Sequence[str]) -> int:
    text = cells.tidy(str(wanted))
    if not isinstance(wanted, int) and text in names:
        return names.index(text)
    if text.isdecimal() and 1 <= int(text) <= len(names):
        return int(text) - 1
    alike = [j for j, name in enumerate(names) if name.casefold() == text.casefold()]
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


def check_size(rows: int, columns: int, subject: str = "The table") -> None:
    limits.ROWS.check(rows, subject)
    limits.COLUMNS.check(columns, subject)
    limits.CELLS.check(rows * columns, subject)


def _as_matrix(X: Any) -> Any:
    if hasattr(X, "toarray"):
        check_size(*X.shape)
        return X.toarray()
    try:
        matrix = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
        if isinstance(X, list | tuple) and matrix.ndim == 2 and np.asarray(X).dtype.kind in "fiub":
            matrix = matrix.astype(np.float64)
    except ValueError as error:
        raise InputError("The rows of X differ in length.") from error
    if matrix.ndim != 2 or matrix.shape[1] == 0:
        raise InputError(f"X must be a table of rows and at least one column, but its shape is {matrix.shape}.")
    return matrix


def _in_fitted_order(X: Any, names: list[str], like: Table) -> Any:
    if len(names) != len(like.columns):
        raise InputError(f"X has {len(names)} features, but {len(like.columns)} were seen in fit.")
    unnamed = position_names(len(names))
    if names == list(like.columns) or unnamed in (names, list(like.columns)):
        return X
    if absent := [name for name in like.columns if name not in set(names)]:
        raise InputError(f"X lacks columns that were seen in fit: {listing(absent)}.")
    return X.iloc[:, pd.Index(names).get_indexer(like.columns)]


def _typed(series: pd.Series, name: str, position: int, like: Table | None) -> cells.Column:
    if series.dtype.kind == "c":
        raise InputError(f"Complex data not supported: column {name!r}.")
    if like is None:
        return cells.type_column(cells.from_series(series), name)
    if position in like.categories:
        return cells.as_categories(cells.from_series(series), like.categories[position])
    return cells.type_column(cells.from_series(series), name, numeric=True)
