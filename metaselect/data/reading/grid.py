"""Finding the table in rows of text cells: titles above it, its header, and notes or totals below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np
import pyarrow as pa

from metaselect.arrays import Ints
from metaselect.data.cells import GAPS_AMONG_NUMBERS, decimal_evidence, tidy
from metaselect.data.reading.sheet import Options, Sheet
from metaselect.data.table import check_size, position_names
from metaselect.errors import InputError, counted

Row = tuple[int, list[str]]

HEAD_ROWS = 200
CHUNK_CELLS = 500_000
TARGET_NAMES = ("class", "target", "label", "classes", "labels", "outcome", "diagnosis", "species", "y")
_NUMERIC = re.compile(r"[-+\N{MINUS SIGN}($€£¥ ]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[ %$€£)]*-?")
_SUMMARY = re.compile(r"(?:grand |sub)?totals?:?|sum|summe|gesamt|average|mean", re.IGNORECASE)


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def read_grid(rows: Iterable[list[str]], options: Options, about_rows: int = 0) -> Sheet:
    """Rows are numbered as a spreadsheet would show them."""
    numbered = ((line, row) for line, row in enumerate(rows, start=1) if any(map(str.strip, row)))
    head = list(islice(numbered, 1))
    check_size(0, len(head[0][1]) if head else 0, "The table")
    head += islice(numbered, HEAD_ROWS)
    if not head:
        raise InputError("The file is empty.")
    notes, first = [], _first_table_row(head)
    if first:
        notes.append(f"Skipped {counted(first, 'row')} above the table, which starts in row {head[first][0]}.")
    head = head[first:]
    body = [row for _, row in head[1:]]
    has_header = _is_header(head[0][1], body) if options.header is None else options.header
    width = max(len(head[0][1]) if has_header else 0, _commonest(len(row) for _, row in head[has_header:] or head))
    if width < 2:
        raise InputError("Only one column was found. Name the separator, or check that this is a table.")
    check_size(about_rows, width, "The table")
    if has_header:
        names = _header_names(head[0][1], body, width)
    else:
        names = position_names(width)
        notes += [f"Found no header; the columns are called x1 to x{width} (override: header)."] * (
            options.header is None
        )
    columns, lines = to_columns(_without_footer(chain(head[has_header:], numbered), notes), len(names))
    # Spreadsheets leave empty columns at both sides of a table.
    used = [
        j
        for j, name in enumerate(names)
        if (has_header and name) or any(map(tidy, columns[j].unique().to_pylist()[:3]))
    ]
    sample = [cell for row in body for cell in row[:200]]
    point, comma = decimal_evidence(pa.array(sample, pa.string()))
    decimal = "," if comma > point else "." if point else None
    notes += ["Read commas as decimal marks (override: decimal)."] * (decimal == "," and not options.decimal)
    names = [names[j] for j in used] if has_header else position_names(len(used))
    return Sheet(names, [columns[j] for j in used], lines, decimal=decimal, notes=notes)


def to_columns(rows: Iterator[Row], width: int) -> tuple[list[pa.Array], Ints]:
    """Store the cells compactly, a chunk at a time, and check that every row has the table's width."""
    chunks, lines = [], []
    while chunk := list(islice(rows, CHUNK_CELLS // width + 1)):
        cells: list[str] = []
        for line, row in chunk:
            cells += row if len(row) == width else _fitted(row, width, line)
            lines.append(line)
        chunks.append(pa.array(cells, pa.large_string()))
    if not lines:
        raise InputError("The file has a header but no rows.")
    columns = [
        pa.concat_arrays([chunk.take(np.arange(j, len(chunk), width)) for chunk in chunks]) for j in range(width)
    ]
    return columns, np.array(lines)


def _fitted(row: list[str], width: int, line: int) -> list[str]:
    if len(row) > width and not _filled(row[width:]):
        return row[:width]
    cause = "The file may be cut off, or a quote left open." if len(row) < width else "A separator may need quotes."
    raise InputError(f"Row {line} has {counted(len(row), 'cell')} where the table has {width}. {cause}")


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _commonest(values: Iterable[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def _first_table_row(head: list[Row]) -> int:
    """Titles, comments and key-value lines are narrower or emptier than the table, and start with text."""
    rows = [row for _, row in head]
    width, filled = _commonest(map(len, rows)), _commonest(map(_filled, rows))
    for index, row in enumerate(rows[:-1]):
        lead = next(cell.strip() for cell in row if cell.strip())
        narrow = _filled(row) == 1 < filled or _filled(row) <= filled / 2 or len(row) < width - 1
        comment = lead.startswith("#") and len(row) != width
        above_header = _filled(row) < _filled(rows[index + 1]) or len(row) != len(rows[index + 1])
        above_header = (
            above_header and not any(map(looks_numeric, rows[index + 1])) and any(map(looks_numeric, rows[-1]))
        )
        is_title = _filled(row) == 1 or len(row) < width or (index + 2 < len(rows) and _has_header_below(rows, index))
        if not (
            comment
            or (narrow and is_title and not looks_numeric(lead))
            or (above_header and _has_header_below(rows, index))
        ):
            return index
    return 0


def _has_header_below(rows: list[list[str]], index: int) -> bool:
    full = _commonest(map(_filled, rows))
    below = next((k for k in range(index + 1, len(rows)) if _filled(rows[k]) >= full - 1), index + 1)
    return _is_header(rows[below], rows[below + 1 :])


def _is_header(first: list[str], body: list[list[str]]) -> bool:
    """A header is text above numbers, or names that never recur in columns whose values do."""
    cells = [cell.strip() for cell in first]
    if not body:
        return not any(map(looks_numeric, cells))
    names_numbers = data_numbers = fresh = recurring = 0
    for j, cell in enumerate(cells[:50] + cells[50:][-1:]):
        position = j if j < 50 else len(cells) - 1
        below = [row[position].strip() for row in body if position < len(row)]
        below = [value for value in below if value.lower() not in GAPS_AMONG_NUMBERS]
        if not below or cell.lower() in GAPS_AMONG_NUMBERS:
            continue
        if cell.lower() in TARGET_NAMES[:-1] and below.count(cell) < 2:
            return True
        if sum(map(looks_numeric, below)) > len(below) / 2:
            data_numbers += looks_numeric(cell)
            names_numbers += not looks_numeric(cell)
        elif len(set(below)) <= len(below) / 2:
            recurring += below.count(cell) > 1
            fresh += cell not in below
    counting = [str(k) for k in range(len(cells))]
    if len(cells) > 2 and (cells[:-1] == counting[:-1] or cells[1:-1] == counting[:-2]) and len(cells) > 3:
        return cells not in [[cell.strip() for cell in row] for row in body] and not recurring
    if names_numbers or data_numbers:
        return names_numbers >= data_numbers or (names_numbers > 0 and not recurring and names_numbers + fresh > 1)
    return fresh > recurring or not recurring


def _header_names(header: list[str], body: list[list[str]], width: int) -> list[str]:
    names = [tidy(cell) for cell in header]
    if len(names) == width - 1 and any(_filled(row[-1:]) for row in body):
        return ["", *names]  # R writes no name above its row names.
    while len(names) > 1 and not names[-1] and body and len(body[0]) < len(names):
        names.pop()
    names[0] = re.sub(r"^#\s*(?=\w)", "", names[0])
    return names + [""] * (width - len(names)) * (len(names) >= len(header))


def _without_footer(rows: Iterator[Row], notes: list[str]) -> Iterator[Row]:
    """Hold back rows that look like a note or a total until it is clear whether the table goes on."""
    held: list[Row] = []
    for line, row in rows:
        lead = row[0].strip()
        if ((len(row) < 3 or not row[-1]) and _filled(row) == 1 and " " in lead and not looks_numeric(lead)) or (
            len(lead) > 2 and _SUMMARY.fullmatch(lead) and all(looks_numeric(c) for c in row[1:] if c.strip())
        ):
            held.append((line, row))
        else:
            yield from held
            held.clear()
            yield line, row
    if held:
        notes.append(f"Skipped {counted(len(held), 'row')} of notes or totals below the table, from row {held[0][0]}.")
