from collections.abc import Iterator

from metaselect.errors import counted
from metaselect.report.blocks import Block, Grid, Heading, Text
from metaselect.studies.comparison.result import TableComparison


def blocks(result: TableComparison) -> Iterator[Block]:
    first, second = result.first, result.second
    yield Heading(f"{first.name} compared with {second.name}", is_title=True)
    yield Text(f"The first has {counted(len(first), 'row')}, and the second {len(second):,}.", quiet=True)
    yield Heading("Findings")
    yield from map(Text, result.findings)
    if len(result.columns):
        yield Heading("Columns, most shifted first")
        columns = result.columns[["column", "shift", "needed", "has_drifted"]].rename(
            columns={"has_drifted": "drifted"}
        )
        yield Grid(columns, {"shift": ".0%", "needed": ".0%"}, terminal_rows=8)
        yield Text(
            "shift: the share of the rows that would have to change for the column to look alike in both. needed: how "
            "much worse the tables are told apart when the column is shuffled.",
            quiet=True,
        )
    if len(result.shared):
        yield Heading("Rows that are in both")
        shared = result.shared.set_axis(["row in the first", "row in the second"], axis=1)
        yield Grid(shared, dict.fromkeys(shared, "d"), terminal_rows=5)
        yield Text("In a file, rows are numbered as lines, with the header as line 1.", quiet=True)
    if len(table := result.measures):
        yield Heading("Measures")
        shown = table[["first", "second", "difference"]].assign(
            spread=(table["first_spread"] ** 2 + table["second_spread"] ** 2) ** 0.5
        )
        shown = shown.assign(real=table["is_real"], **{"what it says": table["summary"]})
        yield Grid(shown.reset_index(), terminal_rows=200)
        yield Text(
            "difference: the second less the first, on samples of one size, since most measures move with the rows. "
            "spread: its standard error. real: it is larger than sampling explains.",
            quiet=True,
        )
