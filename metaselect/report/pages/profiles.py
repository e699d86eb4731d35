from collections.abc import Iterator

from metaselect import defaults
from metaselect.errors import counted
from metaselect.report.blocks import Block, Grid, Heading, Text
from metaselect.studies.profile.result import Profiles

FITS_A_TERMINAL = 7


def blocks(result: Profiles) -> Iterator[Block]:
    table = result.complexity
    yield Heading(f"Complexity of {counted(len(table), 'problem')}", is_title=True)
    if table.shape[1] <= FITS_A_TERMINAL:
        yield Grid(table.reset_index(), html_rows=1000)
        return
    order = sorted(table.columns, key=lambda name: name not in defaults.HEADLINE_MEASURES)
    yield Grid(table[order[:FITS_A_TERMINAL]].reset_index())
    yield Text(f"The report and complexity.csv have all {table.shape[1]} measures.", quiet=True)
    yield Heading("All measures", html_only=True)
    yield Grid(table.reset_index(), html_rows=1000, html_only=True)
    if "verdicts" in result.findings:
        yield Heading("Verdicts")
        yield Grid(result.findings["verdicts"], terminal_rows=10)
