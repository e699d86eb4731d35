"""Deciding once, for files and frames alike, which columns are features, of what kind, and which is the group."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from metaselect import limits
from metaselect.arrays import Ints
from metaselect.data.columns import identifiers, kinds, times, vectors
from metaselect.data.columns.fields import Cells, Column, Kind
from metaselect.data.columns.time_columns import AmbiguousDates
from metaselect.data.names import find_column, unique_names
from metaselect.data.options import Options
from metaselect.data.schema import NUMBERS, Schema, assemble, cells_of, sparse_column
from metaselect.data.sheet import Sheet, is_sparse
from metaselect.errors import InputError, listing

DENSE_COLUMNS, DENSE_CELLS = 256, 10_000_000
"""A sparse matrix within either of these is made dense. Beyond both it is reduced, as free text is."""


class Inference:
    """The schema and values of some of a sheet's columns, with the identifiers among them and notes on each guess.

    With `as_given`, no column is taken for an identifier.
    """

    def __init__(self, sheet: Sheet, positions: Sequence[int], options: Options, as_given: bool = False) -> None:
        self.sheet, self.options = sheet, options
        self._categorical, self._text, kept = (
            {find_column(column, sheet.names) for column in columns}
            for columns in (options.categorical, options.text, [*options.keep, *filter(None, [options.time])])
        )
        self._kept = set(positions) if as_given else kept | self._categorical | self._text
        self._features: dict[int, int | Column | list[Column]] = {}
        """By position: a column of the sheet's matrix, a column that was read, or the components of a vector."""
        self._left_out: dict[int, str] = {}
        self._identifiers: dict[str, Ints] = {}
        self._coded: list[int] = []

        self._read(positions)
        self.group = identifiers.choose_group(self._identifiers)
        """The name of the repeating identifier whose rows should stay together, if there is one."""
        self._leave_out_member_numbers()
        if not self._features:
            raise InputError(" ".join(["No feature column is left.", *self._notes_on_identifiers()]))
        names, parts = self._in_order()
        limits.check_size(len(sheet), len(names))
        self.typed = assemble(sheet, names, parts, options.missing)
        fields = {j: part.field for j, part in enumerate(parts) if isinstance(part, Column) and part.field != NUMBERS}
        inputs = [sheet.names[j] for j in positions]
        left_out = [sheet.names[j] for j in sorted(self._left_out)]
        self.schema = Schema(names, fields, inputs, sheet.is_named, options.missing, identifiers=left_out)
        if self.group is not None and not identifiers.has_identifier_name(self.group) and self._repeats_whole_rows():
            self.group = None

    def _repeats_whole_rows(self) -> bool:
        """Whether the group repeats only in rows that are identical anyway, which no split parts."""
        codes, values = self._identifiers[str(self.group)], self.typed.values
        rows = np.flatnonzero(codes >= 0)
        first_of_group = np.empty(codes.max() + 1, dtype=np.int64)
        first_of_group[codes[rows]] = rows
        return np.array_equal(values[rows], values[first_of_group[codes[rows]]], equal_nan=True)

    def _read(self, positions: Sequence[int]) -> None:
        sheet = self.sheet
        in_matrix = [j for j in positions if j not in sheet.arrays]
        if is_sparse(sheet.matrix) and len(in_matrix) > max(DENSE_COLUMNS, DENSE_CELLS / max(1, len(sheet))):
            self._features[in_matrix[0]] = sparse_column(sheet, in_matrix)
            in_matrix = []
        self._features |= {j: j for j in in_matrix}
        undecided = []
        for j in sorted(sheet.arrays.keys() & set(positions) | self._worth_a_look(in_matrix)):
            self._features.pop(j, None)
            try:
                self._read_column(j, cells_of(sheet, j, self.options, self.options.missing), len(positions))
            except AmbiguousDates:
                undecided.append(j)
        # One table writes its dates one way, so another column may settle the order.
        orders = {each.field.spelling for each in self._features.values() if isinstance(each, Column)} & {"dmy", "mdy"}
        for j in undecided:
            cells = cells_of(sheet, j, self.options, self.options.missing)
            self._read_column(
                j, replace(cells, date_order=next(iter(orders)) if len(orders) == 1 else None), len(positions)
            )

    def _worth_a_look(self, in_matrix: list[int]) -> set[int]:
        """The columns of the matrix that may be more than plain numbers. An array without names has none."""
        sheet, chosen = self.sheet, (self._categorical | self._text) & set(in_matrix)
        if not (in_matrix and sheet.is_named and len(sheet)):
            return chosen
        numbers = sheet.numbers(in_matrix)
        may_be_date_or_empty = ~(np.fmin.reduce(numbers, axis=0) < 1900_00_00)
        chosen |= {in_matrix[k] for k in np.flatnonzero(may_be_date_or_empty | identifiers.row_counters(numbers))}
        return chosen | {j for j in in_matrix if self._has_telling_name(j)}

    def _has_telling_name(self, position: int) -> bool:
        header = self.sheet.headers[position]
        is_index = identifiers.is_unnamed_index(header, position)
        return is_index or identifiers.has_identifier_name(header) or times.has_date_name(header)

    def _read_column(self, position: int, cells: Cells, column_count: int) -> None:
        header = self.sheet.headers[position]
        if position in self._categorical:
            self._features[position] = kinds.as_categories(cells)
        elif position in self._text:
            self._features[position] = kinds.as_free_text(cells)
        elif (matrix := vectors.read_vectors(cells.array, cells.name, cells.lines)) is not None:
            self._features[position] = [Column(NUMBERS, component) for component in matrix.T]
        elif position in self._kept:
            self._features[position] = kinds.infer(cells)
        elif identifiers.is_unnamed_index(header, position):
            self._left_out[position] = "an index without a name"
        elif identifiers.has_identifier_name(header) and not identifiers.is_only_a_noun(header):
            self._read_named_identifier(position, cells)
        else:
            column = kinds.infer(cells)
            # A frame of one column was passed to be used.
            reason = _names_rows(column, header) if column_count > 1 or cells.is_from_file else None
            if reason is None:
                self._features[position] = column
            else:
                self._leave_out(position, cells, reason)

    def _read_named_identifier(self, position: int, cells: Cells) -> None:
        counts = cells.distinct.counts
        if identifiers.is_identifier(self.sheet.headers[position], counts[counts > 0]):
            self._leave_out(position, cells, "named as an identifier")
        else:
            self._features[position] = kinds.as_categories(cells)
            self._coded.append(position)

    def _leave_out(self, position: int, cells: Cells, reason: str) -> None:
        self._left_out[position] = reason
        if reason != "a row counter":
            self._identifiers[cells.name] = cells.distinct.codes

    def _leave_out_member_numbers(self) -> None:
        for position in self._coded if self.group is not None else ():
            numbers = kinds.infer(replace(cells_of(self.sheet, position, self.options, ()), is_from_file=False))
            groups = self._identifiers[str(self.group)]
            if numbers.field.kind is Kind.NUMBER and identifiers.numbers_members(numbers.values, groups):
                del self._features[position]
                self._left_out[position] = "named as an identifier"

    def _in_order(self) -> tuple[list[str], list[int | Column]]:
        names: list[str] = []
        parts: list[int | Column] = []
        for position in sorted(self._features):
            feature, name = self._features[position], self.sheet.names[position]
            if isinstance(feature, list):
                names += vectors.component_names(name, len(feature))
                parts += feature
            else:
                is_block = isinstance(feature, Column) and feature.field.kind is Kind.SPARSE
                names.append("sparse columns" if is_block else name)
                parts.append(feature)
        return unique_names(names), parts

    def notes(self) -> list[str]:
        """Each guess, with the columns that it is about and the option that overrides it."""
        return [*self._notes_on_identifiers(), *self._notes_on_kinds()]

    def override(self, *options: str) -> str:
        return f"(override: {' or '.join(options)}{'' if self.sheet.is_file else ', in metaselect.load'})"

    def _notes_on_identifiers(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for position, reason in sorted(self._left_out.items()):
            by_reason.setdefault(reason, []).append(self.sheet.names[position])
        return [f"Left out {listing(names)}: {why} {self.override('keep')}." for why, names in by_reason.items()]

    def _notes_on_kinds(self) -> list[str]:
        subjects: dict[str, list[str]] = {}
        for position, feature in sorted(self._features.items()):
            if not isinstance(feature, int) and position not in self._categorical | self._text:
                for sentence in self._sentences_about(position, feature):
                    subjects.setdefault(sentence, []).append(self.sheet.names[position])
        schema, values = self.schema, self.typed.values
        doubtful = identifiers.doubtful(values) if self.sheet.is_named else []
        if amounts := [j for j in doubtful if schema.fields.get(j, NUMBERS).kind is Kind.NUMBER]:
            sentence = "Kept {}: whole numbers that nearly all differ. Ignore any that is an id."
            subjects[sentence] = [schema.columns[j] for j in amounts]
        return [sentence.format(listing(names)) for sentence, names in subjects.items()]

    def _sentences_about(self, position: int, feature: Column | list[Column]) -> list[str]:
        """Each has {} where the names of its columns go."""
        if isinstance(feature, list):
            return [f"Read {{}} as lists of {len(feature):,} numbers, with a column for each."]
        field, sentences = feature.field, []
        if field.kind is Kind.SPARSE:
            return [f"The {len(field.names):,} sparse columns from {{}} on are reduced to their leading components."]
        if field.kind is Kind.DATE and field.spelling:
            first = "day" if field.spelling == "dmy" else "month"
            sentences.append(f"Read {{}} as dates with the {first} first.")
        elif field.kind in (Kind.DATE, Kind.DURATION, Kind.TEXT, Kind.NUMBER_OR_WORD):
            sentences.append(f"Read {{}} as {field.kind} {self.override('categorical')}.")
        if field.has_strays:
            sentences.append(f"In {{}}, cells that are not {field.kind} count as gaps.")
        if position in self._coded:
            sentences.append(f"Read {{}} as categories: too few values for an identifier {self.override('group')}.")
        if field.kind is Kind.CATEGORY and len(set(map(str.casefold, field.names))) < len(field.names):
            sentences.append("In {}, values that differ only in case count as different categories.")
        return sentences


def _names_rows(column: Column, header: str) -> str | None:
    """Why a column's values make it an identifier, or None."""
    kind, filled = column.field.kind, column.values[~np.isnan(column.values)]
    if kind is Kind.NUMBER and identifiers.row_counters(column.values[:, None])[0]:
        return "a row counter"
    if kind is Kind.CATEGORY and identifiers.is_near_unique(np.bincount(filled.astype(np.int64))):
        return "text that differs in nearly every row"
    may_name_people = identifiers.is_only_a_noun(header) and kind in (Kind.NUMBER, Kind.CATEGORY)
    if may_name_people and not (filled % 1).any():
        counts = np.unique(filled, return_counts=True)[1]
        return "named as an identifier" if identifiers.is_identifier(header, counts) else None
    return None
