"""The one in-memory form of a feature table, and the conversion to it from arrays and frames."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta, timezone
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect.arrays import Floats, Ints
from metaselect.data.columns.documents import SparseRows, Texts
from metaselect.data.columns.fields import Contents, Field, Kind, NumbersAndWords
from metaselect.data.inference import Inference
from metaselect.data.names import find_column
from metaselect.data.options import Options
from metaselect.data.schema import Schema, Typed
from metaselect.data.sheet import Sheet

SORTED_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """Rows of features in one float matrix. A gap is NaN; a categorical column holds codes into `categories`.

    A table that was read may also hold dates as seconds, and texts as codes into `contents`. Those are expanded to
    numbers before any plugin sees the table.
    """

    values: Floats
    columns: Sequence[str]
    categories: Mapping[int, Sequence[str]] = field(default_factory=dict)
    contents: Mapping[int, Contents] = field(default_factory=dict, repr=False)
    read_by: Schema | None = field(default=None, repr=False)

    @classmethod
    def of(cls, X: Any, like: Schema | Table | None = None, as_given: bool = False) -> Table:
        """Convert an array, a sparse matrix, a frame or a loaded data set.

        With `like`, its columns are found by name and read as they were there. Otherwise their kinds are inferred, and
        identifiers are left out unless `as_given` is set.
        """
        schema = like.schema if isinstance(like, Table) else like
        if not isinstance(X, pd.DataFrame) and isinstance(getattr(X, "table", None), Table):
            X = X.table
        if isinstance(X, Table):
            if schema is None or X.schema.agrees_with(schema):
                return X
            sheet = replace(Sheet.of(X.to_frame()), is_named=X.schema.is_named)
        else:
            sheet = Sheet.of(X)
        if schema is not None:
            return cls.typed(schema, schema.read(sheet))
        inference = Inference(sheet, range(len(sheet.names)), Options(), as_given)
        return cls.typed(inference.schema, inference.typed)

    @classmethod
    def typed(cls, schema: Schema, typed: Typed) -> Table:
        """The table of what a schema has read."""
        return cls(typed.values, schema.columns, schema.categories, typed.contents, schema)

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def schema(self) -> Schema:
        """The names and kinds of the columns, by which later rows can be read."""
        if self.read_by is not None:
            return self.read_by
        return Schema(self.columns, {j: Field(Kind.CATEGORY, names) for j, names in self.categories.items()})

    def take(self, rows: Any) -> Table:
        """The same columns for some of the rows."""
        return Table(self.values[rows], self.columns, self.categories, self.contents, self.schema)

    def without_unused_texts(self) -> Table:
        """Drop the texts of rows that are gone, so that a sample of a huge table does not count all of their words."""
        wasteful = {
            j: each for j, each in self.contents.items() if isinstance(each, Texts) and len(each.texts) > 2 * len(self)
        }
        if not wasteful:
            return self
        values, contents = self.values.copy(), dict(self.contents)
        for j, texts in wasteful.items():
            filled = ~np.isnan(values[:, j])
            used, values[filled, j] = np.unique(values[filled, j].astype(np.int64), return_inverse=True)
            contents[j] = Texts(texts.texts.take(used))
        return replace(self, values=values, contents=contents)

    def select(self, columns: Sequence[int]) -> Table:
        """Some of the numeric and categorical columns, for the same rows."""
        categories = {new: self.categories[old] for new, old in enumerate(columns) if old in self.categories}
        return Table(self.values[:, list(columns)], [self.columns[j] for j in columns], categories)

    def position(self, column: str | int) -> int:
        """The index of a column given by name, or by position counted from 1."""
        return find_column(column, self.columns)

    @property
    def numeric(self) -> Ints:
        """The indices of the columns that hold numbers, and not codes."""
        is_numeric = np.ones(len(self.columns), dtype=bool)
        is_numeric[[*self.categories, *self.contents]] = False
        return np.flatnonzero(is_numeric)

    def codes(self, column: int) -> Ints:
        """A coded column as integers, with -1 for a gap."""
        return np.nan_to_num(self.values[:, column], nan=-1).astype(np.int64)

    def to_frame(self) -> pd.DataFrame:
        """A data frame of floats, categories, dates, durations and text, which reads back as this table."""
        frame = pd.DataFrame(self.values, columns=list(self.columns), copy=True)
        for j, known in self.schema.fields.items():
            if known.kind not in (Kind.NUMBER, Kind.EMPTY, Kind.SPARSE):
                frame.isetitem(j, self._as_pandas(j, known))
        for j, rows in self.contents.items():
            if isinstance(rows, SparseRows):
                block = rows.to_frame(self.codes(j), self.schema.fields[j].names)
                frame = pd.concat([frame.iloc[:, :j], block, frame.iloc[:, j + 1 :]], axis=1)
        return frame

    def _as_pandas(self, column: int, known: Field) -> Any:
        if known.kind is Kind.CATEGORY:
            return pd.Categorical.from_codes(self.codes(column), list(known.names))
        if isinstance(contents := self.contents.get(column), Texts | NumbersAndWords):
            cells = contents.texts.to_pylist() if isinstance(contents, Texts) else [*contents.numbers, *contents.words]
            return np.array([*cells, None], dtype=object)[self.codes(column)]
        elapsed = np.round(self.values[:, column] * 1e6).astype("timedelta64[us]")
        if known.kind is Kind.DURATION:
            return elapsed
        dates = pd.DatetimeIndex(np.datetime64(0, "us") + elapsed)
        return dates if known.utc_offset is None else dates.tz_localize(timezone(timedelta(seconds=known.utc_offset)))


def row_ranks(values: Floats) -> Ints:
    """Each row's place in lexicographic order. Identical rows share a place."""
    if values.shape[1] == 0:
        return np.zeros(len(values), dtype=np.int64)
    order = values[:, 0].argsort()
    first = values[order, 0]
    if np.count_nonzero(first[:-1] < first[1:]) == len(values) - 1:  # The first column alone tells all rows apart.
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return ranks
    ranks = np.unique(values[:, 0], return_inverse=True)[1]
    # Most rows are told apart by their first columns, which spares sorting them whole.
    start = 1
    while start < values.shape[1] and (tied := np.flatnonzero(np.bincount(ranks)[ranks] > 1)).size:
        stop = start + max(1, min(32 * start, SORTED_CELLS // len(tied)))
        ranks *= len(values)
        ranks[tied] += _ranks_by_all_columns(values[tied, start:stop])
        ranks, start = np.unique(ranks, return_inverse=True)[1], stop
    return ranks


def _ranks_by_all_columns(values: Floats) -> Ints:
    # With the sign folded in, big-endian bytes sort like the numbers, so one sort does for all columns.
    bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.int64)
    bits ^= (bits >> 63) | np.int64(-(2**63))
    keys = bits.astype(">i8", order="C").view(f"V{8 * values.shape[1]}").ravel()
    return np.unique(keys, return_inverse=True)[1]
