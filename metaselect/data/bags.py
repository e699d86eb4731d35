"""Bags: cases that have several rows and one label."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.typing import DataFrameGroupBy

from metaselect.arrays import Floats, Ints
from metaselect.data.columns.cells import spell
from metaselect.data.dataset import Dataset, to_codes
from metaselect.data.sampling import group_labels
from metaselect.data.schema import Schema
from metaselect.data.sheet import is_frame, is_sparse
from metaselect.data.table import Table, row_ranks
from metaselect.errors import InputError, counted, listing, suggestion

CELLS_OF_SMALL_BAG = 1000


@dataclass(frozen=True, eq=False)
class Bags:
    """The members of all bags in one table, bag after bag, and in a fixed order inside each."""

    members: Table
    sizes: Ints

    @classmethod
    def of(cls, X: Any, like: Schema | Table | None = None) -> Bags:
        """Convert a list of arrays or frames. With `like`, columns are found by name and read as they were there."""
        if isinstance(X, Bags):
            return Bags(Table.of(X.members, like), X.sizes)
        return cls.grouped(*cls.stacked(X, like))

    @staticmethod
    def stacked(X: Any, like: Schema | Table | None = None) -> tuple[Table, Ints]:
        """A list of bags as one long table in the order given, and each row's bag."""
        if isinstance(X, Bags):
            return Table.of(X.members, like), X.owner
        if is_frame(X) or isinstance(X, DataFrameGroupBy) or not len(X):
            raise InputError("Pass a list with one array or data frame for each bag.")
        parts = [_as_pandas(bag) if is_frame(bag) else _matrix(bag) for bag in X]
        for number, part in enumerate(parts, start=1):
            if part.ndim != 2 or not len(part):
                raise InputError(f"Bag {number} must be a table of at least one row, but its shape is {part.shape}.")
            if part.shape[1] != parts[0].shape[1] or _names(part) != _names(parts[0]):
                raise InputError(f"Bag {number} does not have the same columns as the first bag.")
        stacked = pd.concat(parts) if isinstance(parts[0], pd.DataFrame) else np.concatenate(parts)
        return Table.of(stacked, like), np.repeat(np.arange(len(parts)), [len(part) for part in parts])

    @classmethod
    def grouped(cls, table: Table, bag: Ints) -> Bags:
        """Gather a long table by the bag code of each row."""
        return cls(table.take(np.lexsort((row_ranks(table.values), bag))), np.bincount(bag))

    def __len__(self) -> int:
        return len(self.sizes)

    @cached_property
    def starts(self) -> Ints:
        """The first member of each bag."""
        return np.cumsum(self.sizes) - self.sizes

    @cached_property
    def owner(self) -> Ints:
        """The bag of each member."""
        return np.repeat(np.arange(len(self)), self.sizes)

    def take(self, chosen: Ints) -> Bags:
        """Some of the bags, in the order given."""
        sizes = self.sizes[chosen]
        rows = np.arange(sizes.sum()) + np.repeat(self.starts[chosen] - (np.cumsum(sizes) - sizes), sizes)
        return Bags(self.members.take(rows), sizes)

    def to_frames(self) -> list[pd.DataFrame]:
        """A data frame for each bag."""
        frame = self.members.to_frame()
        return [frame.iloc[start : start + size] for start, size in zip(self.starts, self.sizes, strict=True)]

    def content_order(self) -> Ints:
        """The bags sorted by their members, whatever their names or positions."""
        ranks = np.split(row_ranks(self.members.values).astype(">i8"), self.starts[1:])
        return np.array(sorted(range(len(self)), key=lambda bag: ranks[bag].tobytes()))

    def reduce(self, operation: np.ufunc, values: Floats) -> Floats:
        """Fold per-member values into one row per bag, for example with `np.maximum`."""
        if values.size <= CELLS_OF_SMALL_BAG * len(self):
            return operation.reduceat(values, self.starts, axis=0)
        # reduceat walks down one column at a time, which is slow for large bags.
        return np.array([operation.reduce(rows, axis=0) for rows in np.split(values, self.starts[1:])])

    def mean(self, values: Floats) -> Floats:
        """Average a matrix of per-member values over each bag."""
        return self.reduce(np.add, values) / self.sizes[:, None]

    def least(self, score: Floats) -> Table:
        """The member of each bag with the lowest score. NaN comes last."""
        return self.members.take(np.lexsort((score, self.owner))[self.starts])


def _as_pandas(frame: Any) -> pd.DataFrame:
    return frame if isinstance(frame, pd.DataFrame) else pa.table(frame).to_pandas(types_mapper=pd.ArrowDtype)


def _matrix(bag: Any) -> Any:
    matrix = np.asarray(bag)
    return matrix if matrix.dtype.kind in "fiub" else np.asarray(bag, dtype=object)


def _names(part: Any) -> set[Any] | None:
    return set(part.columns) if isinstance(part, pd.DataFrame) else None


def bag_dataset(X: Any, y: Any = None, bags: Any = None, positive: Any = None) -> Dataset:
    """A data set from a long table with bag ids, or from a list of bags. An ordinary table stays one."""
    if bags is None and is_list_of_bags(X):
        listed = Bags.of(X)
        labels, classes = to_codes(y, "y", len(listed))
        y = np.array([*classes, None], dtype=object)[labels][listed.owner]
        X, bags = listed.members, np.argsort(listed.content_order())[listed.owner]
    elif isinstance(bags, str) and is_frame(X):
        X = _as_pandas(X)
        if bags not in X.columns:
            raise InputError(f"There is no column {bags!r}. {suggestion(bags, map(str, X.columns))}")
        X, bags = X.drop(columns=bags), X[bags]
    dataset = Dataset.of(X, y, bags)
    if isinstance(name := getattr(bags, "name", None), str):
        dataset = replace(dataset, group_column=name)
    return dataset.with_positive(positive) if bags is None else as_bagged(dataset, positive)


def is_list_of_bags(X: Any) -> bool:
    if isinstance(X, Dataset | Table | os.PathLike) or is_frame(X) or is_sparse(X):
        return False
    return isinstance(X, Bags) or (len(X) > 0 and np.ndim(next(iter(X))) == 2)


def as_bagged(dataset: Dataset, positive: Any = None) -> Dataset:
    """Make each group a bag with one label. With `positive`, a bag has that class if any of its rows does."""
    groups = dataset.groups
    assert groups is not None
    if positive is not None:
        dataset = _positive_if_any(dataset, groups, str(dataset.with_positive(positive).positive))
    mixed = np.unique(groups[group_labels(dataset.labels, groups)[groups] != dataset.labels])
    if len(mixed):
        found = [dataset.class_names[label] for label in np.unique(dataset.labels[groups == mixed[0]])]
        others = f" (and of {counted(len(mixed) - 1, 'other bag')})" if len(mixed) > 1 else ""
        raise InputError(
            f"The rows of bag {spell(dataset.group_names[mixed[0]])!r}{others} disagree on the label: "
            f"{listing(found)}. State a rule: with --positive CLASS (positive in Python and in a spec), "
            "a bag has that class if any of its rows does."
        )
    return replace(dataset, is_bagged=True)


def _positive_if_any(dataset: Dataset, groups: Ints, positive: str) -> Dataset:
    names = dataset.class_names
    is_positive = (np.bincount(groups, dataset.labels == names.index(positive)) > 0)[groups]
    if is_positive.all():
        raise InputError(f"Every bag has a row of class {positive!r}, which leaves only one class.")
    rest: Sequence[Any] = [label for label in dataset.classes if spell(label) != positive]
    negative = rest[0] if len(rest) == 1 else f"not {positive}"
    classes = [negative, dataset.classes[names.index(positive)] if len(rest) == 1 else positive]
    ruled = replace(dataset, labels=is_positive.astype(np.int64), classes=classes, positive=positive)
    return ruled.noting(f"A bag is {positive!r} if any of its rows is, and {spell(negative)!r} otherwise.")
