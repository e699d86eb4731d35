"""A page's figures and tables as files for a paper: SVG and PDF in `plots/`, and LaTeX in `latex/`."""

import re
from collections.abc import Sequence
from pathlib import Path

from metaselect.data.names import unique_names
from metaselect.report.blocks import Block, Grid, Heading, Picture
from metaselect.report.svg import write_pdf

MOST_ROWS, MOST_FILES = 300, 200
_SPECIAL = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "<": "$<$", ">": "$>$"}
_SPECIAL |= {"|": "$|$", "[": "{[}", "*": "{*}", **{sign: f"\\{sign}" for sign in "&%$#_{}"}}


def write_files(blocks: Sequence[Block], folder: Path) -> None:
    """A table is named after the heading above it."""
    heading, tables = "table", []
    for block in blocks:
        if isinstance(block, Heading):
            heading = block.text
        elif isinstance(block, Grid) and 0 < len(block.frame) <= MOST_ROWS:
            tables.append((heading, block))
    for stem, (_, grid) in zip(_stems([heading for heading, _ in tables]), tables[:MOST_FILES], strict=False):
        (folder / "latex").mkdir(parents=True, exist_ok=True)
        (folder / "latex" / f"{stem}.tex").write_text(as_latex(grid), encoding="utf-8")
    pictures = [block for block in blocks if isinstance(block, Picture)][:MOST_FILES]
    for stem, picture in zip(_stems([each.name for each in pictures]), pictures, strict=True):
        (folder / "plots").mkdir(parents=True, exist_ok=True)
        (folder / "plots" / f"{stem}.svg").write_text(picture.svg, encoding="utf-8")
        write_pdf(picture, folder / "plots" / f"{stem}.pdf")


def _stems(names: Sequence[str]) -> list[str]:
    safe = [re.sub(r"[^\w-]+", "_", name).strip("_").lower()[-60:] or "_" for name in names]
    return [re.sub(r"[^\w-]+", "_", name) for name in unique_names(safe)]


def as_latex(grid: Grid) -> str:
    """A tabular for the booktabs package."""

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell.translate(str.maketrans(_SPECIAL)) for cell in cells) + r" \\"

    columns = "".join("r" if is_number else "l" for _, is_number in grid.headers)
    head, body = line([name for name, _ in grid.headers]), map(line, grid.cells(MOST_ROWS))
    parts = [
        rf"\begin{{tabular}}{{{columns}}}",
        r"\toprule",
        head,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(parts) + "\n"
