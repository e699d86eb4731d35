"""A table with its labels, its groups and the story of how it was read."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from metaselect import limits
from metaselect.arrays import Floats, Ints
from metaselect.data.columns.cells import Distinct, spell
from metaselect.data.columns.fields import Kind
from metaselect.data.columns.numbers import meaning
from metaselect.data.inference import Inference
from metaselect.data.names import find_column
from metaselect.data.options import Options
from metaselect.data.sheet import Sheet
from metaselect.data.table import Table, row_ranks
from metaselect.errors import InputError, counted, listing, suggestion

MANY_CLASSES = 50
MOST_REPEATED_ROWS = 200


@dataclass(frozen=True, eq=False)
class Dataset:
    """A classification table. `labels` and `groups` are codes from 0 into `classes` and `group_names`.

    Rows that were read for prediction may lack a label, and then have the code -1.
    """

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
    family: str = ""
    """Data sets that share rows or an origin have one family, and a study holds them out together."""
    target: str = "class"
    positive: str | None = None
    """The class that scores such as F1 are about, if the user named one."""
    group_column: str = "bag"
    notes: Sequence[str] = field(default_factory=tuple)
    weights: Floats | None = None
    """How much each row counts, if not all alike."""
    times: Floats | None = None
    """When each row was recorded, if validation is to run forward."""
    time_column: str = "time"
    naming_columns: Sheet | None = field(default=None, repr=False)
    """The columns that name rows or groups, as they were read."""
    loaded_by: str | None = None
    """The Python expression that reads it again, if it came from a file."""

    @classmethod
    def of(cls, X: Any, y: Any = None, groups: Any = None, time: Any = None, sample_weight: Any = None) -> Dataset:
        """Check and convert what a caller passed. Rows without a label are left out."""
        if isinstance(X, Dataset):
            if y is not None or groups is not None:
                raise InputError("A loaded data set has its labels and groups already; pass it alone.")
            if time is None and sample_weight is None and (X.labels >= 0).all():
                return X
            dataset = X
        elif y is None:
            raise InputError("Pass the class of each row as y.")
        else:
            if isinstance(X, Table):
                dataset = cls.with_labels(X, y, np.arange(1, len(X) + 1))
            else:
                sheet = Sheet.of(X)
                options = Options(time=time if isinstance(time, str | int) else None)
                dataset = cls.inferred(Inference(sheet, range(len(sheet.names)), options), y, find_group=groups is None)
                time = time if options.time is None else sheet.names[find_column(time, sheet.names)]
            dataset = replace(dataset, target=str(getattr(y, "name", None) or "class"))
            dataset = dataset if groups is None else dataset.with_groups(groups)
        dataset = dataset if time is None else dataset.with_times(time)
        if sample_weight is not None:
            dataset = dataset.with_weights(to_weights(sample_weight, len(dataset)) * (dataset.labels >= 0))
        dataset = dataset.labelled().checked()
        return dataset if isinstance(X, Dataset) else dataset.not_continuous()

    @classmethod
    def with_labels(cls, table: Table, y: Any, lines: Ints) -> Dataset:
        return cls(table, *to_codes(y, "y", len(table)), lines)

    @classmethod
    def inferred(cls, inference: Inference, y: Any, find_group: bool) -> Dataset:
        """The features that were inferred, with their notes, and perhaps grouped by an identifier that repeats."""
        sheet, table, column = inference.sheet, Table.typed(inference.schema, inference.typed), inference.group
        dataset = cls.with_labels(table, y, sheet.lines).noting(*inference.notes())
        dataset = replace(dataset, naming_columns=sheet.only(inference.schema.identifiers))
        if column is None or not find_group:
            return dataset
        ids = Distinct.of(sheet.cells(sheet.names.index(column))).sorted()
        codes, names = ids.codes, group_names(ids.texts.to_pylist())
        if (is_gap := codes < 0).any():  # Nothing says that rows without an id belong together.
            codes[is_gap] = len(names) + row_ranks(table.values[is_gap])
            names += [f"(no id {k + 1})" for k in range(codes.max() + 1 - len(names))]
        else:
            codes, names = to_codes(np.array(names, dtype=object)[codes], "groups", len(codes))
        return replace(dataset, groups=codes, group_names=names, group_column=column).noting(
            f"{column!r} repeats, so it is the group: rows with one value stay together in every split "
            f"{inference.override('group', 'ignore', 'keep')}."
        )

    def with_groups(self, groups: Any) -> Dataset:
        codes, names = to_codes(groups, "groups", len(self))
        if (lost := (codes < 0) & (self.labels >= 0)).any():
            raise InputError(f"Row {self.lines[lost.argmax()]} has no group or bag. Fill it in or remove the row.")
        return replace(self, groups=codes, group_names=names)

    def with_times(self, time: Any) -> Dataset:
        """`time` names a feature of dates or numbers, or holds a date or a number for each row."""
        is_column = isinstance(time, str | int)
        table = self.table if is_column else Table.of(pd.DataFrame({"time": time}), as_given=True)
        position = table.position(time) if is_column else 0
        name, known = table.columns[position], table.schema.fields.get(position)
        if len(table) != len(self):
            raise InputError(f"time must hold one value for each of the {len(self):,} rows, not {len(table):,}.")
        if known is not None and known.kind not in (Kind.NUMBER, Kind.DATE, Kind.DURATION):
            raise InputError(f"The time {name!r} must hold dates or numbers, but it holds {known.kind}.")
        times = table.values[:, position]
        if not np.fmin.reduce(times) < np.fmax.reduce(times):
            raise InputError(f"The time {name!r} has one value or none, so no row is later than another.")
        return replace(self, times=times, time_column=name)

    def with_weights(self, weights: Floats) -> Dataset:
        """Rows of weight 0 are left out. Small whole numbers are counts, so they give what repeated rows would."""
        if not (weights % 1).any() and weights.sum() <= max(2 * len(self), MOST_REPEATED_ROWS):
            return self.take(np.repeat(np.arange(len(self)), weights.astype(np.int64)))
        return replace(self, weights=weights).take(weights > 0)

    def labelled(self) -> Dataset:
        """Without the rows that lack a label."""
        if unlabelled := int(np.count_nonzero(self.labels < 0)):
            return self.take(self.labels >= 0).noting(f"Left out {counted(unlabelled, 'row')} without a label.")
        return self

    def not_continuous(self) -> Dataset:
        """This data set, or an InputError if its labels are amounts that happen to be whole numbers.

        Amounts leave gaps in their range, and many occur once. Numbered classes seldom do both.
        """
        classes = self.classes
        if len(classes) > MANY_CLASSES and all(isinstance(label, int | float) for label in classes):
            has_gaps = classes[-1] - classes[0] > 1.2 * len(classes)
            if has_gaps and (self.counts == 1).mean() >= 0.2:
                raise continuous_target(self.target, len(classes), len(self))
        return self

    def checked(self) -> Dataset:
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
        """The class of each row, or None where it has none."""
        classes = [*self.classes, None] if (self.labels < 0).any() else self.classes
        return pd.Series(classes, name=self.target).take(self.labels).reset_index(drop=True)

    def identifiers_of(self, rows: Ints) -> pd.DataFrame:
        """The columns that name these rows or their groups, as text."""
        if self.naming_columns is None:
            return pd.DataFrame(index=range(len(rows)))
        return self.naming_columns.take(rows).as_text()

    @property
    def class_names(self) -> list[str]:
        """The classes as text."""
        return [spell(label) for label in self.classes]

    @property
    def counts(self) -> Ints:
        """The number of rows in each class."""
        return np.bincount(self.labels, minlength=len(self.classes))

    @property
    def shares(self) -> Floats:
        """Each class's share of the rows, by weight."""
        totals = np.bincount(self.labels, self.weights, len(self.classes))
        return totals / totals.sum()

    @property
    def positive_code(self) -> int:
        """The class that scores such as F1 are about: the one that was named, or else the rarest."""
        if self.positive in self.class_names:
            return self.class_names.index(self.positive)
        labels = self.labels
        if self.is_bagged and self.groups is not None:
            labels = labels[np.unique(self.groups, return_index=True)[1]]
        return len(self.classes) - 1 - int(np.bincount(labels)[::-1].argmin())

    def with_positive(self, positive: Any) -> Dataset:
        """A copy whose positive class is named. None leaves it as it is."""
        if positive is None:
            return self
        # A spec's `true` must find a file's TRUE, and 1 its 1.0.
        alike = [name for name in self.class_names if meaning(name) == meaning(spell(positive))]
        if not alike:
            raise InputError(f"There is no class {spell(positive)!r}. {suggestion(spell(positive), self.class_names)}")
        return replace(self, positive=spell(positive) if spell(positive) in alike else alike[0])

    @property
    def case_count(self) -> int:
        """The number of things with a label of their own: bags, or else rows."""
        return len(self.group_names) if self.is_bagged else len(self)

    def all_notes(self) -> list[str]:
        """The notes, and what becomes of gaps."""
        gaps = np.isnan(self.table.values).sum(axis=0)
        if not gaps.any():
            return list(self.notes)
        where = listing((self.table.columns[j] for j in np.flatnonzero(gaps).tolist()), 5)
        how = "with the column's median, or as a category of their own"
        return [*self.notes, f"Filled {counted(gaps.sum(), 'gap')} in {where}: {how}."]

    def noting(self, *notes: str) -> Dataset:
        """A copy with more notes."""
        return replace(self, notes=(*self.notes, *notes))

    def take(self, rows: Any) -> Dataset:
        """Some of the rows. Classes and groups that no longer occur lose their codes."""
        labels, classes = _compact(self.labels[rows], self.classes)
        table = self.table.take(rows).without_unused_texts()
        weights, times = (None if each is None else each[rows] for each in (self.weights, self.times))
        taken = replace(
            self, table=table, labels=labels, classes=classes, lines=self.lines[rows], weights=weights, times=times
        )
        if self.naming_columns is not None:
            taken = replace(taken, naming_columns=self.naming_columns.take(np.arange(len(self))[rows]))
        if self.groups is None:
            return taken
        groups, names = _compact(self.groups[rows], self.group_names)
        return replace(taken, groups=groups, group_names=names)

    def canonical_order(self) -> Ints:
        """The rows sorted by content, so that what is drawn from a seed does not depend on the file's order."""
        return self._canonical_order.copy()

    @cached_property
    def _canonical_order(self) -> Ints:
        keys = [self.weights, self.times, self.labels, row_ranks(self.table.values), self.groups]
        return np.lexsort([key for key in keys if key is not None])

    def in_canonical_order(self) -> Dataset:
        """The same rows in `canonical_order`. If they are in it already, they are not copied."""
        order = self._canonical_order
        return self.take(slice(None) if (order[:-1] < order[1:]).all() else order)

    @cached_property
    def digest(self) -> str:
        """A hash of everything that a computation can see."""
        table = self.table
        digest = hashlib.sha256(repr((table.values.shape, table.columns, table.schema.fields, self.is_bagged)).encode())
        for contents in table.contents.values():
            digest.update(contents.content())
        for array in (self.table.values, self.labels, self.groups, self.weights, self.times):
            digest.update(b"" if array is None else np.ascontiguousarray(array).data)
        return digest.hexdigest()


def features_and_groups(X: Any) -> tuple[Table, Ints | None]:
    """The features of an array or a frame, and the codes of a repeating identifier if it has one."""
    if not isinstance(X, Dataset):
        sheet = Sheet.of(X)
        X = Dataset.inferred(Inference(sheet, range(len(sheet.names)), Options()), np.zeros(len(sheet)), True)
    return X.table, X.groups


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
    if column.dtype.kind in "iub":  # These have no gaps, and pandas takes longer to start than NumPy to finish.
        distinct = np.unique(column)
        return distinct.searchsorted(column), distinct.tolist()
    codes, distinct = pd.factorize(column, sort=True)
    return codes.astype(np.int64), distinct.tolist()


def to_weights(values: Any, rows: int) -> Floats:
    weights = np.asarray(values, dtype=np.float64)
    if weights.shape != (rows,):
        raise InputError(f"sample_weight must hold a number for each of the {rows:,} rows, not {weights.shape}.")
    if not (np.isfinite(weights) & (weights >= 0)).all() or not weights.any():
        raise InputError("sample_weight must hold finite numbers, with none below zero and not all zero.")
    return weights


def group_names(texts: list[str]) -> list[Any]:
    """Whole numbers become integers if that keeps their spelling."""
    plain = all(text.isascii() and text.isdecimal() and str(int(text)) == text for text in texts)
    return [int(text) for text in texts] if plain else texts


def continuous_target(target: str, values: int, rows: int) -> InputError:
    return InputError(
        f"The target {target!r} looks continuous: {values:,} different values in {rows:,} rows. "
        "Name the class column as the target, or cut this one into classes. If each value is a class, write them "
        "as text or set 'exact_labels'."
    )


def _compact(codes: Ints, names: Sequence[Any]) -> tuple[Ints, Sequence[Any]]:
    occurs = np.bincount(codes + 1, minlength=len(names) + 1)[1:] > 0  # A row without a label has the code -1.
    if occurs.all():
        return codes, names
    return np.append(np.cumsum(occurs) - 1, -1)[codes], [names[code] for code in np.flatnonzero(occurs).tolist()]
