"""Excel workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from metaselect import limits
from metaselect.data.cells import spell
from metaselect.data.reading.grid import read_grid
from metaselect.data.reading.sheet import Options, Sheet
from metaselect.errors import InputError, describe, suggestion


def read_workbook(data: bytes, options: Options) -> Sheet:
    with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles that it skips
        book = _open(data, values=True)
        pages = {page.title: page for page in book.worksheets}
        if options.sheet is not None and options.sheet not in pages:
            raise InputError(f"There is no sheet {options.sheet!r}. {suggestion(options.sheet, pages)}")
        title = options.sheet or max(pages, key=lambda name: _prominence(pages[name]))
        sheet = read_grid(_rows(pages[title], data), options)
    if len(pages) == 1 or options.sheet:
        return sheet
    return replace(
        sheet, notes=[f"Read the sheet {title!r}, the fullest of {len(pages)} (override: sheet).", *sheet.notes]
    )


def _open(data: bytes, values: bool) -> Any:
    import openpyxl

    try:
        limits.FILE_BYTES.check(
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), "The file"
        )
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=values)
    except (zipfile.BadZipFile, KeyError, OSError, SyntaxError) as error:
        raise InputError(f"This is a cut-off workbook, or a zip file that is not .xlsx ({describe(error)}).") from error
    for page in book.worksheets:
        page.reset_dimensions()  # Many writers state a wrong size.
    return book


def _prominence(page: Any) -> tuple[bool, int]:
    filled = sum(cell is not None for row in islice(page.iter_rows(values_only=True), 1000) for cell in row)
    return page.sheet_state == "visible", filled


def _rows(page: Any, data: bytes) -> Iterator[list[str]]:
    rows = list(page.iter_rows(values_only=True))
    if any(None in row and any(row) for row in rows):
        _check_formulas(rows, _open(data, values=False)[page.title])
    width = max(map(len, rows), default=0)
    return (["" if cell is None else spell(cell) for cell in row] + [""] * (width - len(row)) for row in rows)


def _check_formulas(rows: list[tuple[Any, ...]], formulas: Any) -> None:
    """A formula that no spreadsheet program has calculated reads as empty, which would pass for a gap."""
    uncalculated, calculated = [], False
    for values, row in zip(rows, formulas.iter_rows(), strict=True):
        for value, cell in zip(values, row, strict=False):
            if cell.data_type == "f":
                calculated |= value is not None
                uncalculated += [cell.coordinate] * (value is None)
    if uncalculated and not calculated:
        raise InputError(f"The formula in cell {uncalculated[0]} has no stored value. Open the workbook and save it.")
