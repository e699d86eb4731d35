"""A table with its labels, its groups and the story of how it was read."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect import limits
from metaselect.arrays import Ints
from metaselect.data import identifiers
from metaselect.data.cells import Column, spell
from metaselect.data.table import Table, row_ranks
from metaselect.errors import InputError, counted, listing


@dataclass(frozen=True, eq=False)
class Dataset:
    """A classification table. `labels` and `groups` are codes from 0 into `classes` and `group_names`."""

    table: Table
    labels: Ints
    classes: Sequence[Any]
    lines: Ints
    """Each row's number where it came from: its line in a file, or its position from 1."""
    groups: Ints | None = None
    group_names: Sequence[Any] = ()
    is_bagged: bool = False
    """Whether each group is one case with one label, and not merely rows to keep together."""
    name: str = "data"
    target: str = "class"
    group_column: str = "bag"
    notes: Sequence[str] = field(default_factory=tuple)

    @classmethod
    def of(cls, X: Any, y: Any = None, groups: Any = None, lines: Ints | None = None, target: str = "") -> "Dataset":
        """Check and convert what a caller passed. Rows without a label are left out."""
        if isinstance(X, Dataset):
            if y is not None or groups is not None:
                raise InputError("A loaded data set has its labels and groups already; pass it alone.")
            return X
        if y is None:
            raise InputError("Pass the class of each row as y.")
        table = Table.of(X)
        labels, classes = to_codes(y, "y", len(table))
        lines = np.arange(1, len(table) + 1) if lines is None else lines
        dataset = cls(table, labels, classes, lines, target=target or str(getattr(y, "name", None) or "class"))
        if groups is not None:
            codes, names = to_codes(groups, "groups", len(table))
            if (lost := (codes < 0) & (labels >= 0)).any():
                raise InputError(f"Row {lines[lost.argmax()]} has no group or bag. Fill it in or remove the row.")
            dataset = replace(dataset, groups=codes, group_names=names)
        if unlabelled := int((labels < 0).sum()):
            dataset = dataset.take(labels >= 0).noting(f"Left out {counted(unlabelled, 'row')} without a label.")
        return dataset.checked()

    def checked(self) -> "Dataset":
        """This data set, or an InputError if it is no classification problem."""
        if not len(self):
            raise InputError("There is no row with a label.")
        if len(self.classes) < 2:
            raise InputError(
                f"The target {self.target!r} has only one class, {spell(self.classes[0])!r}. At least two are needed."
            )
        fractional = any(isinstance(label, float) and not label.is_integer() for label in self.classes)
        if fractional and len(self.classes) > min(20, len(self) / 2):
            raise continuous_target(self.target, len(self.classes), len(self))
        limits.CLASSES.check(len(self.classes), f"The target {self.target!r}")
        if self.groups is not None and len(self.group_names) < 2:
            raise InputError("All rows are in one group, so no row has a neighbour in another. Leave the groups out.")
        return self

    def __len__(self) -> int:
        return len(self.labels)

    @property
    def X(self) -> pd.DataFrame:
        """The features as a data frame."""
        return self.table.to_frame()

    @property
    def y(self) -> pd.Series:
        """The class of each row."""
        return pd.Series(self.classes, name=self.target).take(self.labels).reset_index(drop=True)

    @property
    def class_names(self) -> list[str]:
        """The classes as text."""
        return [spell(label) for label in self.classes]

    @property
    def counts(self) -> Ints:
        """The number of rows in each class."""
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def case_count(self) -> int:
        """The number of things with a label of their own: bags, or else rows."""
        return len(self.group_names) if self.is_bagged else len(self)

    def all_notes(self) -> list[str]:
        """The notes, what becomes of gaps, and identifiers that the caller kept."""
        notes, table = list(self.notes), self.table
        if gaps := int(np.isnan(table.values).sum()):
            notes.append(f"Filled {counted(gaps, 'gap')}: with the column's median, or as a category of their own.")
        kept = [
            name
            for j, name in enumerate(table.columns)
            if identifiers.by_name(name, j)
            or identifiers.by_content(Column(table.values[:, j], table.categories.get(j)))
        ]
        if kept:
            notes.append(f"Used {listing(kept)} as given, though an identifier like that can fake separability.")
        return notes

    def noting(self, *notes: str) -> "Dataset":
        """A copy with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def take(self, rows: Any) -> "Dataset":
        """Some of the rows. Classes and groups that no longer occur lose their codes."""
        labels, classes = _compact(self.labels[rows], self.classes)
        taken = replace(self, table=self.table.take(rows), labels=labels, classes=classes, lines=self.lines[rows])
        if self.groups is None:
            return taken
        groups, names = _compact(self.groups[rows], self.group_names)
        return replace(taken, groups=groups, group_names=names)

    def canonical_order(self) -> Ints:
        """The rows sorted by content, so that what is drawn from a seed does not depend on the file's order."""
        keys = [self.labels, row_ranks(self.table.values)]
        return np.lexsort(keys if self.groups is None else [*keys, self.groups])

    def in_canonical_order(self) -> "Dataset":
        """A copy in `canonical_order`."""
        return self.take(self.canonical_order())

    @cached_property
    def digest(self) -> str:
        """A hash of everything that a computation can see."""
        schema = (self.table.values.shape, list(self.table.columns), self.table.categories, self.is_bagged)
        digest = hashlib.sha256(repr(schema).encode())
        for array in (self.table.values, self.labels, self.groups):
            digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()


def to_codes(values: Any, name: str, rows: int) -> tuple[Ints, list[Any]]:
    """Codes into the sorted distinct values, with -1 for a gap."""
    if isinstance(values, list | tuple) or (isinstance(values, pd.Series) and not isinstance(values.dtype, np.dtype)):
        # Neither mixed labels nor nullable integers survive a plain conversion.
        values = np.array(values, dtype=object)
    column = np.asarray(values)
    if column.ndim == 2 and column.shape[1] == 1:
        column = column[:, 0]
    if column.shape != (rows,):
        raise InputError(f"{name} must hold one value for each of the {rows:,} rows, but its shape is {column.shape}.")
    codes, distinct = pd.factorize(column, sort=True)
    return codes.astype(np.int64), distinct.tolist()


def continuous_target(target: str, values: int, rows: int) -> InputError:
    return InputError(
        f"The target {target!r} looks continuous: {values:,} different values in {rows:,} rows. "
        "Name the class column as the target, or cut this one into classes."
    )


def _compact(codes: Ints, names: Sequence[Any]) -> tuple[Ints, Sequence[Any]]:
    occurs = np.bincount(codes, minlength=len(names)) > 0
    if occurs.all():
        return codes, names
    return (np.cumsum(occurs) - 1)[codes], [names[code] for code in np.flatnonzero(occurs).tolist()]
