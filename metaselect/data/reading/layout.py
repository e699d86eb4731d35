"""Finding the table among rows of text cells: titles above it, its header, and notes or totals below it."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

from metaselect.data.columns.cells import GAPS_AMONG_NUMBERS, tidy
from metaselect.errors import counted

Row = tuple[int, list[str]]

TARGET_NAMES = ("class", "target", "label", "classes", "labels", "outcome", "diagnosis", "species", "y")
JUDGED_COLUMNS = 50
_NUMERIC = re.compile(r"[-+\N{MINUS SIGN}($€£¥ ]*[.,]?\d[\d.,'\s]*(?:[eE][-+]?\d+)?[ %$€£)]*-?")
_SUMMARY = re.compile(r"(?:grand |sub)?totals?:?|sum|summe|gesamt|average|mean", re.IGNORECASE)


def looks_numeric(cell: str) -> bool:
    return _NUMERIC.fullmatch(cell.strip()) is not None


def count_filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def commonest(values: Iterable[int]) -> int:
    counts = Counter(values)
    return max(counts, key=lambda value: (counts[value], value))


def first_table_row(rows: list[list[str]]) -> int:
    """Titles, comments and key-value lines are narrower or emptier than the table, and start with text."""
    width, full = commonest(map(len, rows)), commonest(map(count_filled, rows))

    def has_header_below(index: int) -> bool:
        below = next((k for k in range(index + 1, len(rows)) if count_filled(rows[k]) >= full - 1), index + 1)
        return is_header(rows[below], rows[below + 1 :])

    def is_above_table(index: int) -> bool:
        row, following = rows[index : index + 2]
        lead = next(cell.strip() for cell in row if cell.strip())
        if lead.startswith("#") and len(row) != width:
            return True
        if not looks_numeric(lead) and (count_filled(row) <= full / 2 or len(row) < width - 1):
            return count_filled(row) == 1 or len(row) < width or has_header_below(index)
        differs = count_filled(row) < count_filled(following) or len(row) != len(following)
        names_follow = not any(map(looks_numeric, following)) and any(map(looks_numeric, rows[-1]))
        return differs and names_follow and has_header_below(index)

    return next((index for index in range(len(rows) - 1) if not is_above_table(index)), 0)


def is_header(first: list[str], body: list[list[str]]) -> bool:
    """A header is text above numbers, or names that never recur in columns whose values do."""
    cells = [cell.strip() for cell in first]
    if not body:
        return not any(map(looks_numeric, cells))
    judged = {*range(min(len(cells), JUDGED_COLUMNS)), len(cells) - 1}
    signs = Counter(_sign(cells[j], [row[j].strip() for row in body if j < len(row)]) for j in judged)
    if signs["target's name"]:
        return True
    words, numbers = signs["above numbers"] + signs["fresh"], signs["number"] + signs["odd number"]
    if _numbers_columns(cells):
        return not signs["recurs"] and cells not in [[cell.strip() for cell in row] for row in body]
    if numbers > signs["above numbers"]:  # Columns may be named by years or wavelengths, which then rise.
        rises = _rises(cells) and not any(map(_rises, body[:20]))
        named = (rises and words > 0 and numbers > 2) or (_rises(cells) and signs["odd number"] > signs["number"])
        return not signs["recurs"] and (named or (signs["above numbers"] > 0 and words > 1))
    return bool(signs["above numbers"]) or signs["fresh"] > signs["recurs"] or not signs["recurs"]


def _sign(cell: str, column: list[str]) -> str | None:
    """What a first cell is to the column below it."""
    below = [value for value in column if value.lower() not in GAPS_AMONG_NUMBERS]
    if not below or cell.lower() in GAPS_AMONG_NUMBERS:
        return None
    if len(cell) > 1 and cell.lower() in TARGET_NAMES and below.count(cell) < 2:
        return "target's name"
    if sum(map(looks_numeric, below)) > len(below) / 2:
        if not looks_numeric(cell):
            return "above numbers"
        # A whole number above fractions, or one with more digits than any below.
        is_odd = cell.isdecimal() and sum(value.lstrip("-").isdecimal() for value in below) < len(below) / 50
        return "odd number" if is_odd or _digits(cell) > max(map(_digits, below)) else "number"
    if len(set(below)) <= len(below) / 2 and below.count(cell) != 1:
        return "recurs" if cell in below else "fresh"
    return None


def _digits(number: str) -> int:
    return len(re.split(r"[.,]", number.lstrip("-+"))[0])


def _rises(row: list[str]) -> bool:
    numbers = [float(cell.replace(",", ".")) for cell in row if re.fullmatch(r"\s*\d+(?:[.,]\d+)?\s*", cell)]
    return len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))


def _numbers_columns(cells: list[str]) -> bool:
    """pandas names the columns of an array 0, 1, 2, perhaps after its index and before a label."""
    counting = [str(k) for k in range(len(cells))]
    return len(cells) > 3 and (cells[:-1] == counting[:-1] or cells[1:-1] == counting[:-2])


def header_names(header: list[str], body: list[list[str]], width: int) -> list[str]:
    names = [tidy(cell) for cell in header]
    if len(names) == width - 1 and any(count_filled(row[-1:]) for row in body):
        return ["", *names]  # R writes no name above its row names.
    while len(names) > 1 and not names[-1] and body and len(body[0]) < len(names):
        names.pop()
    names[0] = re.sub(r"^#\s*(?=\w)", "", names[0])
    return names + [""] * (width - len(header))


def without_footer(rows: Iterator[Row], notes: list[str]) -> Iterator[Row]:
    """Hold back rows that look like a note or a total until it is clear whether the table goes on."""
    held: list[Row] = []
    for line, row in rows:
        lead = row[0].strip()
        is_note = " " in lead and count_filled(row) == 1 and not looks_numeric(lead)
        if is_note or (_SUMMARY.fullmatch(lead) and all(looks_numeric(cell) for cell in row[1:] if cell.strip())):
            held.append((line, row))
        else:
            yield from held
            held.clear()
            yield line, row
    if held:
        notes.append(f"Skipped {counted(len(held), 'row')} of notes or totals below the table, from row {held[0][0]}.")
