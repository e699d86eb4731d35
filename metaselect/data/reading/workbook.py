"""Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

lazy import openpyxl

from metaselect import limits
from metaselect.data.columns.cells import spell
from metaselect.data.options import Options
from metaselect.data.reading.grid import read_grid
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, describe, suggestion
from metaselect.quiet import quiet


def read_workbook(data: bytes, options: Options) -> Sheet:
    with quiet():  # openpyxl warns of styles that it skips
        book = _open(data, values=True)
        pages = {page.title: page for page in book.worksheets}
        if options.sheet is not None and options.sheet not in pages:
            raise InputError(f"There is no sheet {options.sheet!r}. {suggestion(options.sheet, pages)}")
        title = options.sheet or max(pages, key=lambda name: _prominence(pages[name]))
        [sheet] = read_grid(_rows(pages[title], data), options)
    if len(pages) == 1 or options.sheet:
        return sheet
    return replace(
        sheet, notes=[f"Read the sheet {title!r}, the fullest of {len(pages)} (override: sheet).", *sheet.notes]
    )


def _open(data: bytes, values: bool) -> Any:
    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        limits.FILE_BYTES.check(sum(part.file_size for part in parts), "The file")
        # The quicker, read-only mode does not tell which cells are merged.
        is_plain = not _mentions(data, "xl/worksheets/", rb"mergeCell ")
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=is_plain, data_only=values)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"This is a cut-off workbook, or a zip file that is not .xlsx ({describe(error)}).") from error
    for page in book.worksheets if is_plain else ():
        page.reset_dimensions()  # Many writers state a wrong size.
    return book


def _mentions(data: bytes, prefix: str, pattern: bytes) -> bool:
    """Whether the XML of some parts of the workbook has a pattern."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return any(re.search(pattern, archive.read(name)) for name in archive.namelist() if name.startswith(prefix))


def _prominence(page: Any) -> tuple[bool, int]:
    filled = sum(cell is not None for row in islice(page.iter_rows(values_only=True), 1000) for cell in row)
    return page.sheet_state == "visible", filled


def _rows(page: Any, data: bytes) -> Iterator[list[str]]:
    rows = [list(row) for row in page.iter_rows(values_only=True)]
    if _mentions(data, "xl/worksheets/", rb"<(?:\w+:)?f[ >]"):
        awaits_calculation = _mentions(data, "xl/workbook.xml", rb'fullCalcOnLoad="(?:1|true)"')
        _check_formulas(rows, _open(data, values=False)[page.title], awaits_calculation)
    for merged in getattr(page, "merged_cells", ()):
        _fill(rows[merged.min_row - 1 : merged.max_row], merged.min_col - 1, merged.max_col)
    width = max(map(len, rows), default=0)
    return (["" if cell is None else spell(cell) for cell in row] + [""] * (width - len(row)) for row in rows)


def _fill(rows: list[list[Any]], start: int, stop: int) -> None:
    """Give every cell of a merged range its value, unless it is a title: text across a row without numbers."""
    if rows and (stop - start == 1 or any(isinstance(cell, int | float) for cell in rows[0])):
        for row in rows:
            row[start:stop] = [rows[0][start]] * len(row[start:stop])


def _check_formulas(rows: list[list[Any]], formulas: Any, awaits_calculation: bool) -> None:
    """Programs that write formulas without calculating them store nothing or 0, which would pass for data."""
    stored = {
        cell.coordinate: value
        for values, row in zip(rows, formulas.iter_rows(), strict=False)
        for value, cell in zip(values, row, strict=False)
        if cell.data_type == "f"
    }
    if stored and set(stored.values()) <= ({None, 0} if awaits_calculation else {None}):
        raise InputError(
            f"The formula in cell {next(iter(stored))} has no stored value. "
            "Open the workbook in a spreadsheet program, let it calculate, and save it."
        )
