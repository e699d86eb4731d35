"""Text with one row per line: finding its separator and splitting it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple, TextIO

from metaselect import limits
from metaselect.data.columns.numbers import EITHER
from metaselect.data.options import Options
from metaselect.data.reading.grid import read_grid
from metaselect.data.reading.layout import looks_numeric
from metaselect.data.sheet import Sheet
from metaselect.errors import InputError

SEPARATORS = ("\t", ";", "|", ",", " ")
SNIFFED_CHARACTERS = 2_000_000
_UNCUT = re.compile(r"[\t;|,]|^\d+ -?\d+$")
PADDING = "\x1a\0"
"""Old programs end a file with these."""


class Extent(NamedTuple):
    """What a first pass over a text found."""

    breaks: int
    last: str
    """Its last character."""


def read_delimited(text: TextIO, extent: Extent, options: Options, in_pieces: bool = False) -> Iterator[Sheet]:
    rows = 0 if in_pieces else extent.breaks
    limits.ROWS.check(rows - 1, "The file")
    head = text.read(SNIFFED_CHARACTERS) + text.readline()
    if stated := re.match(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', head):  # Excel's way to name the separator
        head = head[stated.end() :]
    named = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.separator or "", options.separator)
    if named is not None and len(named) != 1:
        raise InputError(f"The separator must be one character, 'tab' or 'space', not {named!r}.")
    first_lines = io.StringIO(head.rstrip(PADDING), newline="").readlines()
    separator = named or (stated and stated[1]) or max(SEPARATORS, key=lambda mark: _fitness(first_lines, mark))
    lines = chain(first_lines, (line.rstrip(PADDING) for line in text) if extent.last in PADDING else text)
    for sheet in read_grid(split_rows(lines, separator, _quote(head, separator)), options, rows, in_pieces):
        # Semicolons come from places that write 1.234 for a thousand, so a point cannot be presumed there.
        decimal = sheet.decimal or (EITHER if separator == ";" else None)
        yield replace(sheet, decimal=decimal, may_be_cut=extent.last not in "\n\r")


def split_rows(lines: Iterable[str], separator: str, quote: str = '"') -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    reader = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
    try:
        yield from reader
    except csv.Error as error:
        raise InputError(
            f"Line {reader.line_num} cannot be split ({error}). A quote may have been left open."
        ) from error


def _quote(head: str, separator: str) -> str:
    """Single quotes count only if they enclose a cell, none is left open, and no cell starts with a double one."""
    mark = re.escape(separator)
    encloses = re.search(rf"(?m)(?:^|{mark}) *'[^'\n]*' *(?:{mark}|\r?$)", head)
    rival = re.search(rf"(?m)(?:^|{mark}) *(?:\"|'[^'\n]*\n)", head)
    return "'" if encloses and not rival else '"'


def _fitness(lines: list[str], separator: str) -> float:
    """High if this separator cuts the first rows to one width, into many cells that hold no other separator."""
    try:
        rows = [row for row in islice(split_rows(lines, separator), 100) if "".join(row).strip()]
    except InputError:
        return 0.0
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0.0
    [(width, regular)] = widths.most_common(1)
    cells = [cell for row in rows[-10:] for cell in row[:50]]
    numbers = [cell for cell in cells if looks_numeric(cell) and not re.search(r"\t|^\d+ \d+$|,$", cell)]
    uncut = sum(bool(_UNCUT.search(cell)) for cell in cells if cell not in numbers)
    # Spaces also stand inside text, so they count fully only between numbers.
    weight = 0.5 if separator == " " and len(numbers) <= len(cells) / 2 else 1
    return weight * (regular / len(rows)) ** 2 * (1 - 1 / width) * (1 - 0.9 * uncut / len(cells))
