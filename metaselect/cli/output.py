"""Results go to standard output; progress and notes to standard error."""

import json
import sys
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

import click
lazy from rich import progress as bars
lazy from rich.console import Console

lazy from metaselect.progress import Progress
lazy from metaselect.report import page
lazy from metaselect.report.terminal import show
lazy from metaselect.studies.result import Result

MOST_NOTES = 20
LOG_SECONDS = 5


def printable(text: str) -> str:
    """Users' text must not steer the terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def note(text: str) -> None:
    click.secho(printable(text), file=sys.stderr, dim=True)


@contextmanager
def progress() -> Iterator[Progress]:
    """A bar in a terminal, and otherwise a line every few seconds."""
    if not sys.stderr.isatty():
        last = time.monotonic() - LOG_SECONDS + 1

        def log(stage: str, done: int, total: int) -> None:
            nonlocal last
            if 0 < done < total and time.monotonic() - last > LOG_SECONDS:
                last = time.monotonic()
                note(f"{stage}: {done:,} of {total:,}")

        yield log
        return
    columns = (
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)


def notes(texts: Sequence[str]) -> None:
    for text in texts[:MOST_NOTES]:
        note(text)
    if len(texts) > MOST_NOTES:
        note(f"{len(texts) - MOST_NOTES:,} more notes are in the report.")


def present(result: Result, as_json: bool, told: Collection[str] = ()) -> None:
    """`told` holds the notes that were printed before the work began."""
    notes([text for text in result.notes if text not in told])
    if as_json:
        click.echo(json.dumps(result.to_dict(), allow_nan=False, indent=1))
    else:
        show(page(result), Console())
