"""Turning dates, text and many-valued categories into a bounded number of plain columns, learnt from training rows."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from metaselect.arrays import Bools, Floats, Ints
from metaselect.data.columns.documents import Texts
from metaselect.data.columns.fields import MOST_CATEGORIES, Kind, NumbersAndWords
from metaselect.data.columns.times import DAY, calendar_parts
from metaselect.data.copies import copy_codes
from metaselect.data.encoding import common_values
from metaselect.data.names import unique_names
from metaselect.data.schema import Schema
from metaselect.data.table import Table
from metaselect.data.terms import TOPICS, TermWeights, Topics, ridge_weights

TARGET_FOLDS = 5
TARGET_CLASSES = 10
"""The target is encoded for at most this many classes, the commonest."""
PRIOR_ROWS = 10
"""A category's class shares are shrunk towards the table's as if it had this many more rows."""
FLAGS_BESIDE_TARGET = 16
"""Where the target is encoded, only this many values keep a 0/1 column."""


class Piece(NamedTuple):
    """Some of the columns that one column turns into. `categories` is set for one column of codes."""

    values: Floats
    suffixes: Sequence[str]
    categories: Sequence[str] | None = None


class Expansion:
    """Learns from one table what each column turns into, and applies that to others with the same schema.

    With labels, text and many-valued categories also get a target encoding (Micci-Barreca 2001). That of the training
    rows is cross-fitted, so `fit_transform` differs from `transform`, as in scikit-learn's `TargetEncoder`.
    """

    def fit_transform(self, table: Table, labels: Ints | None = None, units: Ints | None = None) -> Table:
        """`labels` are class codes. Rows of one unit share a fold of the cross-fitting, as copies do."""
        self._expanders: dict[int, _Expander] = {}
        for j, field in table.schema.fields.items():
            if field.kind in _EXPANDERS:
                self._expanders[j] = _EXPANDERS[field.kind](j)
            elif field.kind is Kind.CATEGORY and len(field.names) > MOST_CATEGORIES and labels is not None:
                self._expanders[j] = _ManyValues(j)
        target = None if labels is None or self.is_idle else _Target(table, labels, units)
        pieces = {j: each.fit_transform(table, target) for j, each in self._expanders.items()}
        widths = [
            sum(len(each.suffixes) for each in pieces[j]) if j in pieces else 1 for j in range(len(table.columns))
        ]
        self.column_of = np.arange(len(widths)).repeat(widths)
        """For each column that it gives, the table's column behind it."""
        return _joined(table, pieces)

    def transform(self, table: Table) -> Table:
        return _joined(table, {j: each.transform(table) for j, each in self._expanders.items()})

    @property
    def is_idle(self) -> bool:
        return not self._expanders


def has_target_encoding(schema: Schema) -> bool:
    """Whether an expansion that is given labels would use them."""
    has_many_values = any(len(names) > MOST_CATEGORIES for names in schema.categories.values())
    return has_many_values or bool(schema.positions(Kind.TEXT, Kind.SPARSE))


def encoded_width(table: Table) -> int:
    """About how many columns a classifier gets, with one for each category."""
    widths = {Kind.DATE: 5, Kind.TEXT: TOPICS + 1, Kind.SPARSE: TOPICS + 1, Kind.NUMBER_OR_WORD: 3}
    width = len(table.columns)
    for field in table.schema.fields.values():
        flags = len(field.names) if len(field.names) <= MOST_CATEGORIES else FLAGS_BESIDE_TARGET + 2
        width += (flags if field.kind is Kind.CATEGORY else widths.get(field.kind, 1)) - 1
    return width


def _joined(table: Table, pieces: Mapping[int, list[Piece]]) -> Table:
    if not pieces:
        has_durations = table.schema.positions(Kind.DURATION)
        return Table(table.values, table.columns, table.categories) if has_durations else table
    blocks: list[Floats] = []
    names: list[str] = []
    categories = {}
    for j, name in enumerate(table.columns):
        for piece in pieces.get(j, [Piece(table.values[:, j], [""], table.categories.get(j))]):
            if piece.categories is not None:
                categories[len(names)] = piece.categories
            blocks.append(piece.values)
            names += [f"{name} {suffix}" if suffix else name for suffix in piece.suffixes]
    return Table(np.column_stack(blocks), unique_names(names), categories)


class _Target:
    """The training rows' centred class indicators, and the folds in which they are cross-fitted."""

    def __init__(self, table: Table, labels: Ints, units: Ints | None) -> None:
        counts = np.bincount(labels)
        # With two classes, one indicator says all.
        classes = np.sort(np.argsort(-counts, kind="stable")[: TARGET_CLASSES if len(counts) > 2 else 1])
        self.indicators = (labels[:, None] == classes).astype(np.float64)
        self.suffixes = [f"target {k + 1}" for k in range(len(classes))]
        unit = copy_codes(table) if units is None else np.unique(units, return_inverse=True)[1]
        self.fold = np.random.default_rng(0).permutation(unit.max() + 1)[unit] % TARGET_FOLDS

    def centred(self, rows: Bools | slice) -> Floats:
        chosen = self.indicators[rows]
        return chosen - chosen.sum(axis=0) / max(1, len(chosen))

    def cross_fitted(self, predict: Callable[[Bools], Floats]) -> Piece:
        """`predict` learns from the rows that it is given, and encodes the others."""
        values = np.empty_like(self.indicators)
        for fold in np.unique(self.fold):
            values[self.fold == fold] = predict(self.fold != fold)
        return Piece(values, self.suffixes)


class _Expander:
    def __init__(self, column: int) -> None:
        self.column = column

    def fit_transform(self, table: Table, target: _Target | None) -> list[Piece]:
        raise NotImplementedError

    def transform(self, table: Table) -> list[Piece]:
        raise NotImplementedError


class _Calendar(_Expander):
    """The instant in days, and those parts of the calendar that vary among the training rows."""

    def fit_transform(self, table: Table, target: _Target | None) -> list[Piece]:
        parts = calendar_parts(table.values[:, self.column])
        self.varying = [name for name, values in parts.items() if np.fmin.reduce(values) < np.fmax.reduce(values)]
        return self.transform(table)

    def transform(self, table: Table) -> list[Piece]:
        seconds = table.values[:, self.column]
        parts = calendar_parts(seconds)
        values = np.column_stack([seconds / DAY, *(parts[name] for name in self.varying)])
        return [Piece(values, ["", *self.varying])]


class _NumbersAndWords(_Expander):
    """The numbers with a gap for each word, and the words with a gap for each number."""

    def fit_transform(self, table: Table, target: _Target | None) -> list[Piece]:
        numbers, words = cast(NumbersAndWords, table.contents[self.column])
        codes = table.codes(self.column) - len(numbers)
        counts = np.bincount(codes[codes >= 0], minlength=len(words))
        commonest = np.sort(np.argsort(-counts, kind="stable")[: MOST_CATEGORIES - 1])
        self.words = [words[code] for code in commonest if counts[code]]
        return self.transform(table)

    def transform(self, table: Table) -> list[Piece]:
        numbers, words = cast(NumbersAndWords, table.contents[self.column])
        codes, code_of = table.codes(self.column), {word: code for code, word in enumerate(self.words)}
        # The last entry of each is for a gap, whose code is -1.
        as_number = np.concatenate([numbers, np.full(len(words) + 1, np.nan)])
        as_word = np.concatenate([numbers * np.nan, [code_of.get(word, np.nan) for word in words], [np.nan]])
        return [Piece(as_number[codes], [""]), Piece(as_word[codes], ["word"], self.words)]


class _ManyValues(_Expander):
    """A category's commonest values with the rest pooled, and how each value shifts the shares of the classes.

    Its tables have a last entry for gaps. New values are read as gaps, so that entry shifts nothing.
    """

    def fit_transform(self, table: Table, target: _Target | None) -> list[Piece]:
        assert target is not None
        names, codes = table.categories[self.column], table.codes(self.column)
        common = common_values(np.bincount(codes[codes >= 0], minlength=len(names)), FLAGS_BESIDE_TARGET)
        self.names = unique_names([*(names[code] for code in common), "(other)"])
        self.pooled = np.full(len(names) + 1, float(len(common)))
        self.pooled[common] = np.arange(len(common))
        self.shifts, self.suffixes = self._shifts(codes, target.centred(slice(None))), target.suffixes
        held_out = target.cross_fitted(lambda known: self._shifts(codes[known], target.centred(known))[codes[~known]])
        return [self.transform(table)[0], held_out]

    def _shifts(self, codes: Ints, centred: Floats) -> Floats:
        filled, size = codes >= 0, len(self.pooled)
        sums = np.column_stack([np.bincount(codes[filled], column[filled], size) for column in centred.T])
        return sums / (np.bincount(codes[filled], minlength=size)[:, None] + PRIOR_ROWS)

    def transform(self, table: Table) -> list[Piece]:
        codes = table.codes(self.column)
        return [Piece(self.pooled[codes], [""], self.names), Piece(self.shifts[codes], self.suffixes)]


class _Terms(_Expander):
    """The leading topics of a text or a sparse matrix, and a ridge regression of the classes on all of its terms."""

    def fit_transform(self, table: Table, target: _Target | None) -> list[Piece]:
        counts, codes = self._counts(table)
        self.weights = TermWeights(counts)
        weighted = self.weights(counts)
        self.topics, self.coefficients = Topics(weighted), None
        if target is None:
            return [self._topics(weighted, codes)]
        rows = weighted[codes]
        self.coefficients, self.suffixes = ridge_weights(rows, target.centred(slice(None))), target.suffixes
        held_out = target.cross_fitted(lambda known: rows[~known] @ ridge_weights(rows[known], target.centred(known)))
        return [self._topics(weighted, codes), held_out]

    def transform(self, table: Table) -> list[Piece]:
        counts, codes = self._counts(table)
        weighted = self.weights(counts)
        if self.coefficients is None:
            return [self._topics(weighted, codes)]
        return [self._topics(weighted, codes), Piece((weighted @ self.coefficients)[codes], self.suffixes)]

    def _counts(self, table: Table) -> tuple[Any, Ints]:
        """The counts of the distinct texts among these rows, and each row's place among them."""
        used, codes = np.unique(table.codes(self.column), return_inverse=True)
        counts = cast(Texts, table.contents[self.column]).counts[used[used >= 0]]
        if counts.shape[0] < len(used):  # A gap becomes a last text without terms.
            counts.resize(len(used), counts.shape[1])
            codes = (codes - 1) % len(used)
        return counts, codes

    def _topics(self, weighted: Any, codes: Ints) -> Piece:
        scores = self.topics(weighted)
        return Piece(scores[codes], [f"topic {k + 1}" for k in range(scores.shape[1])])


_EXPANDERS: Mapping[Kind, type[_Expander]] = {
    Kind.DATE: _Calendar,
    Kind.NUMBER_OR_WORD: _NumbersAndWords,
    Kind.TEXT: _Terms,
    Kind.SPARSE: _Terms,
}
