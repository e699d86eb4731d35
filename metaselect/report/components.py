"""The list of installed components."""

from collections.abc import Iterator

import pandas as pd

from metaselect.registry.components import KINDS
from metaselect.registry.lookup import installed
from metaselect.report.blocks import Block, Grid, Heading, Text

LEGEND = "* marks what is used when none of its kind is named."


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    for kind in KINDS:
        rows = [
            (entry.label + "*" * entry.component.default, entry.component.summary, *entry.owner[:2])
            for entry in installed().entries(kind)
        ]
        yield f"{kind.kind.capitalize()}s", pd.DataFrame(rows, columns=[kind.kind, "summary", "package", "version"])


def blocks() -> Iterator[Block]:
    yield Text(LEGEND, quiet=True)
    for title, table in _tables():
        yield Heading(title)
        yield Grid(table, terminal_rows=len(table))


def as_markdown() -> str:
    lines = ["# Components", "", f"Written by `metaselect plugins --markdown`. \\{LEGEND}"]
    for title, table in _tables():
        lines += ["", f"## {title}", "", "| Name | Summary | Package |", "| --- | --- | --- |"]
        lines += [
            f"| `{name}` | {summary} | {package} |".replace("*`", "`\\*")
            for name, summary, package, _ in table.to_numpy()
        ]
    return "\n".join(lines)
