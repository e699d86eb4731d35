"""From rows of text cells to named columns."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from metaselect.arrays import Ints
from metaselect.data.columns.numbers import decimal_evidence
from metaselect.data.names import position_names
from metaselect.data.options import Options
from metaselect.data.reading import layout
from metaselect.data.reading.layout import Row
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError, counted
from metaselect.limits import check_size

HEAD_ROWS = 200
CHUNK_CELLS = 250_000
CHUNK_ROWS = 5000
"""So that a narrow table of long texts is taken in small chunks too."""
PIECE_CELLS = 1_000_000
"""A file that is read in pieces gives up to twice this many cells at a time."""


def read_grid(
    rows: Iterable[list[str]], options: Options, about_rows: int = 0, in_pieces: bool = False
) -> Iterator[Sheet]:
    """One sheet, or else one for each piece. Rows are numbered as a spreadsheet would show them."""
    numbered = ((line, row) for line, row in enumerate(rows, start=1) if any(map(str.strip, row)))
    notes: list[str] = []
    head = _head_of_table(numbered, notes)
    first, body = head[0][1], [row for _, row in head[1:]]
    has_header = layout.is_header(first, body) if options.header is None else options.header
    width = max(len(first) * has_header, layout.commonest(map(len, body or [first])))
    if width < 2:
        raise InputError("Only one column was found. Name the separator, or check that this is a table.")
    check_size(about_rows, width)

    names = layout.header_names(first, body, width) if has_header else [""] * width
    pieces = to_columns(layout.without_footer(chain(head[has_header:], numbered), notes), len(names), in_pieces)
    columns, lines = next(pieces)
    # Spreadsheets leave empty columns at both sides of a table.
    used = [j for j, name in enumerate(names) if name or any(map(str.strip, columns[j].unique()[:20].to_pylist()))]
    if has_header and options.header is None and sum(map(layout.looks_numeric, first)) > len(first) / 2:
        notes.append(f"Took row {head[0][0]} for the header, although it is mostly numbers (override: header).")
    if not has_header and options.header is None:
        notes.append(f"Found no header; the columns are called x1 to x{len(used)} (override: header).")

    point, comma = decimal_evidence(pa.array([cell for row in body for cell in row[:200]], pa.string()))
    decimal = "," if comma > point else "." if point else None
    if decimal == "," and not options.decimal:
        notes.append("Read commas as decimal marks (override: decimal).")
    names = [names[j] for j in used] if has_header else position_names(len(used))
    for cells, numbers in chain([(columns, lines)], pieces):
        yield Sheet(names, dict(enumerate(cells[j] for j in used)), numbers, decimal=decimal, notes=list(notes))


def _head_of_table(numbered: Iterator[Row], notes: list[str]) -> list[Row]:
    head = list(islice(numbered, 1))
    if not head:
        raise InputError("The file is empty.")
    check_size(0, len(head[0][1]))
    head += islice(numbered, HEAD_ROWS)
    if first := layout.first_table_row([row for _, row in head]):
        notes.append(f"Skipped {counted(first, 'row')} above the table, which starts in row {head[first][0]}.")
    return head[first:]


def to_columns(rows: Iterator[Row], width: int, in_pieces: bool = False) -> Iterator[tuple[list[pa.Array], Ints]]:
    """Store the cells compactly, a chunk at a time, and check that every row has the table's width."""
    columns: list[list[pa.Array]] = [[] for _ in range(width)]
    lines: list[Ints] = []
    per_piece = PIECE_CELLS // CHUNK_CELLS

    def first(chunks: int) -> tuple[list[pa.Array], Ints]:
        """The first chunks, joined and then let go."""
        return [pa.concat_arrays(_popped(each, chunks)) for each in columns], np.concatenate(_popped(lines, chunks))

    for cells, numbers in _chunks(rows, width):
        # As many stay behind, so that the last piece is never too small to judge a column by.
        if in_pieces and len(lines) == 2 * per_piece:
            yield first(per_piece)
        lines.append(numbers)
        by_column = cells.take(np.arange(len(cells)).reshape(-1, width).T.ravel())
        for j, column in enumerate(columns):
            column.append(by_column.slice(j * len(numbers), len(numbers)))
    if not lines:
        raise InputError("The file has a header but no rows.")
    whole = first(len(lines))
    pa.default_memory_pool().release_unused()
    yield whole


def _chunks(rows: Iterator[Row], width: int) -> Iterator[tuple[pa.Array, Ints]]:
    """The cells of some rows, one row after another, and the rows' numbers."""
    while True:
        cells: list[str] = []
        lines = []
        for line, row in islice(rows, min(CHUNK_ROWS, CHUNK_CELLS // width + 1)):
            cells += row if len(row) == width else _fitted(row, width, line)
            lines.append(line)
        if not lines:
            return
        yield pa.array(cells, pa.string()), np.array(lines)


def _popped(items: list[Any], count: int) -> list[Any]:
    return [items.pop(0) for _ in range(count)]


def _fitted(row: list[str], width: int, line: int) -> list[str]:
    if len(row) > width and not layout.count_filled(row[width:]):
        return row[:width]
    cause = "The file may be cut off, or a quote left open." if len(row) < width else "A separator may need quotes."
    raise InputError(f"Row {line} has {counted(len(row), 'cell')} where the table has {width}. {cause}")
