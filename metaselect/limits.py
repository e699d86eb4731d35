"""The sizes past which input is refused at once. docs/limits.md lists them."""

from typing import NamedTuple

from metaselect.errors import InputError


class Limit(NamedTuple):
    most: int
    unit: str
    remedy: str

    def check(self, count: int, subject: str) -> None:
        if count > self.most:
            raise InputError(f"{subject} is past the limit of {self.most:,} {self.unit}. {self.remedy}")


FILE_BYTES = Limit(2_000_000_000, "bytes, unpacked", "Take a sample of its rows.")
ROWS = Limit(20_000_000, "rows", "Take a sample of its rows.")
COLUMNS = Limit(200_000, "columns", "Check that rows and columns are not swapped, or select features first.")
SPARSE_COLUMNS = Limit(2_000_000, "sparse columns", "Drop the rarest terms first.")
CELLS = Limit(500_000_000, "cells", "Take a sample of its rows or columns.")
ENCODED_CELLS = Limit(
    250_000_000, "cells, with one column per category", "Lower max_rows, or ignore some categorical columns."
)
STORED_VALUES = Limit(100_000_000, "stored values", "Take a sample of its rows, or drop the rarest terms.")
VECTOR = Limit(20_000, "numbers", "Reduce it first, or pass it as a sparse matrix.")
TEXT_BYTES = Limit(500_000_000, "bytes of text", "Take a sample of its rows, or ignore the column.")
MODEL_BYTES = Limit(1_000_000_000, "bytes, unpacked", "Use fewer members, or train on fewer rows.")
CLASSES = Limit(1_000, "classes", "Check that the target is the class column, or merge rare classes.")
PROBLEMS = Limit(50_000, "problems", "Use 'decompose: one_vs_rest' or 'none', or split the study.")
GRID = Limit(500, "settings of one component", "List fewer values.")
SPEC_BYTES = Limit(1_000_000, "bytes", "Name many files with one pattern, such as 'tables/*.csv'.")
SPEC_VALUES = Limit(100_000, "values, with aliases expanded", "Remove nested aliases.")


def check_size(rows: int, columns: int, is_sparse: bool = False) -> None:
    ROWS.check(rows, "The table")
    if is_sparse:
        SPARSE_COLUMNS.check(columns, "The table")
    else:
        COLUMNS.check(columns, "The table")
        CELLS.check(rows * columns, "The table")
