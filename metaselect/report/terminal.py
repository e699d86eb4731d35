"""Pages in the terminal. Text is never read as markup."""

from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text as Plain

from metaselect.report.blocks import Block, Code, Grid, Heading, Text, printable

GAP = 2
LONGEST_WORD = 30
"""A longer word is broken across lines."""


def show(blocks: Iterable[Block], console: Console) -> None:
    for block in blocks:
        match block:
            case _ if block.html_only:
                pass
            case Heading():
                console.print(Plain(("" if block.is_title else "\n") + printable(block.text), "bold"))
            case Text():
                console.print(Plain(printable(block.text), "dim" if block.quiet else ""))
            case Code():
                console.print(
                    Plain("\n".join("  " + printable(line) for line in block.text.splitlines())), soft_wrap=True
                )
            case Grid():
                for position, table in enumerate(_tables(block, console.width)):
                    console.print(table, new_line_start=position > 0)
                if len(block.frame) > block.terminal_rows:
                    console.print(Plain(f"and {len(block.frame) - block.terminal_rows:,} more", "dim"))


def _tables(grid: Grid, room: int) -> Iterator[Table]:
    """Columns that do not fit go on in another table, which repeats the first column."""
    rows, headers = grid.cells(grid.terminal_rows), grid.headers
    widths = [_least_width([name, *(row[column] for row in rows)]) for column, (name, _) in enumerate(headers)]
    parts = [[0]] if headers else []
    for column in range(1, len(headers)):
        if len(parts[-1]) > 1 and sum(widths[each] + GAP for each in parts[-1]) + widths[column] > room:
            parts.append([0])
        parts[-1].append(column)
    for part in parts:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1), header_style="")
        for column in part:
            # Headers of numbers break at spaces, and text takes the room that is left.
            name, is_number = headers[column]
            width = widths[column] if is_number else None
            table.add_column(Plain(name), justify="right" if is_number else "left", overflow="fold", width=width)
        for row in rows:
            table.add_row(*(Plain(row[column]) for column in part))
        yield table


def _least_width(cells: Sequence[str]) -> int:
    return min(LONGEST_WORD, max((cell_len(word) for cell in cells for word in cell.split()), default=1))
