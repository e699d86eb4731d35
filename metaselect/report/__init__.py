"""Showing results. A page is a list of blocks, which the terminal and HTML each render."""

import io
import os
from importlib import import_module
from pathlib import Path

import pandas as pd
lazy from rich.console import Console

from metaselect.errors import writing
from metaselect.report.blocks import Block, Grid, Heading, Text
from metaselect.studies.result import Result
lazy from metaselect.report import html, paper
lazy from metaselect.report.terminal import show


def own_blocks(result: Result) -> list[Block]:
    # Imported by name, so that showing one kind of result does not load the libraries of the others.
    return list(import_module(f"metaselect.report.pages.{result.page}").blocks(result))


def page(result: Result) -> list[Block]:
    blocks = own_blocks(result)
    if result.failures:
        by_cause = pd.DataFrame(result.failures).groupby(["problem", "reason"], sort=False)["item"].agg(", ".join)
        table = by_cause.reset_index()[["problem", "item", "reason"]]
        blocks += [Heading(f"Not computed: {len(result.failures):,}"), Grid(table, terminal_rows=10)]
    return blocks


def as_text(result: Result, width: int = 100) -> str:
    buffer = io.StringIO()
    show(_with_notes(result), Console(file=buffer, width=width, force_jupyter=False))
    return buffer.getvalue().rstrip()


def as_html(result: Result, standalone: bool = True) -> str:
    return html.render(_with_notes(result), standalone)


def write_html(result: Result, path: str | os.PathLike[str]) -> None:
    with writing(path):
        Path(path).write_text(as_html(result), encoding="utf-8")


def write_folder(result: Result, folder: Path) -> None:
    """The page as report.html, with its figures and tables as files for a paper."""
    blocks = _with_notes(result)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "report.html").write_text(html.render(blocks, standalone=True), encoding="utf-8")
        paper.write_files(blocks, folder)


def _with_notes(result: Result) -> list[Block]:
    return page(result) + [Heading("Notes")] * bool(result.notes) + [Text(note, quiet=True) for note in result.notes]
