from collections.abc import Iterator

from metaselect import defaults
from metaselect.errors import counted
from metaselect.report.blocks import Block, Grid, Heading, Text
from metaselect.studies.profile.result import Profiles

FITS_A_TERMINAL = 7


def blocks(result: Profiles) -> Iterator[Block]:
    table = result.complexity
    yield Heading(f"Complexity of {counted(len(table), 'problem')}", is_title=True)
    if "verdicts" in result.findings:
        yield Heading("Verdicts")
        verdicts = result.findings["verdicts"]
        grades = verdicts["verdict"].str.partition(":")[0]
        shown = verdicts[["problem", "expected_error", "auc", "leaks"]].assign(verdict=grades)
        yield Grid(shown.rename(columns={"expected_error": "error", "auc": "AUC"}), {"error": ".1%"})
        yield Text("The error and the AUC are those of quick models on rows that they had not seen.", quiet=True)
        yield Grid(verdicts[["problem", "verdict"]], html_only=True)
        yield Heading("Measures")
    if table.shape[1] <= FITS_A_TERMINAL:
        yield Grid(table.reset_index())
        return
    order = sorted(table.columns, key=lambda name: name not in defaults.HEADLINE_MEASURES)
    yield Grid(table[order[:FITS_A_TERMINAL]].reset_index())
    yield Text(f"The report and complexity.csv have all {table.shape[1]} measures.", quiet=True)
    yield Heading("All measures", html_only=True)
    yield Grid(table.reset_index(), html_only=True)
    yield Grid(result.summaries.reset_index(), html_only=True)
