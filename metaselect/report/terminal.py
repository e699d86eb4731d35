"""Pages in the terminal. Text is never read as markup."""

from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text as Plain

from metaselect.report.blocks import Block, Code, Grid, Heading, Text, printable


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
                console.print(_table(block))
                if len(block.frame) > block.terminal_rows:
                    console.print(Plain(f"and {len(block.frame) - block.terminal_rows:,} more", "dim"))


def _table(grid: Grid) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 0, 0, 1), header_style="")
    rows = grid.cells(grid.terminal_rows)
    for position, (name, is_number) in enumerate(grid.headers):
        # Headers of numbers break at spaces, so that it is text that gives way when the terminal is narrow.
        width = max(map(len, [*name.split(), *(row[position] for row in rows), " "])) if is_number else None
        table.add_column(Plain(name), justify="right" if is_number else "left", overflow="fold", width=width)
    for row in rows:
        table.add_row(*map(Plain, row))
    return table
