"""The options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from metaselect.errors import InputError

FILE = click.Path(dir_okay=False, path_type=Path)


def comma_separated(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [part for value in values for part in value.split(",") if part]


def _columns(name: str, text: str) -> Any:
    return click.option(name, metavar="COL,COL", multiple=True, callback=comma_separated, help=text)


READING = {
    "target": click.option("--target", metavar="COL", help="The class column: a name, or a position from 1."),
    "ignore": _columns("--ignore", "Leave these columns out."),
    "keep": _columns("--keep", "Keep these although they look like identifiers."),
    "categorical": _columns("--categorical", "Read these as categories."),
    "text": _columns("--text", "Read these as free text."),
    "missing": click.option("--missing", metavar="TEXT", multiple=True, help="One more text that means a gap."),
    "header": click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    "separator": click.option("--separator", help="One character, 'tab' or 'space'."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark."),
    "date_order": click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 01/02/2024."),
    "encoding": click.option("--encoding", help="The text encoding, such as cp1250."),
    "sheet": click.option("--sheet", help="The sheet of a workbook."),
    "exact_labels": click.option("--exact-labels", is_flag=True, help="Take the labels exactly as they are spelt."),
    "group": click.option("--group", metavar="COL", help="A column whose rows belong together, such as a patient."),
    "bag": click.option("--bag", metavar="COL", help="The column that names each row's bag."),
    "time": click.option(
        "--time", metavar="COL", help="A column of dates or numbers; the latest rows are then tested."
    ),
    "positive": click.option("--positive", metavar="CLASS", help="The positive class. A bag has it if any row does."),
}


def with_options(*options: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """One decorator for several, which help lists in this order."""

    def decorate(function: Any) -> Any:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def check_targets(inputs: list[str | Path], paths: list[Path | None]) -> None:
    """Find out before the work, not after it, that a file cannot be written."""
    taken = list(map(Path, inputs))
    for path in filter(None, paths):
        if any(path.resolve() == other.resolve() for other in taken):
            raise InputError(f"Writing {path} would overwrite the data or another file in use. Choose another name.")
        if not path.parent.is_dir():
            raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
        taken.append(path)
