"""The command that applies a saved model."""

import sys
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import click

from metaselect.cli import output
from metaselect.cli.options import FILE, READING, check_targets, with_options
from metaselect.errors import counted
lazy from metaselect.data.load import load, load_in_pieces
lazy from metaselect.data.stored import replacing, write_table
lazy from metaselect.estimators.saving import load_model

_OF_THE_FILE = ("missing", "header", "separator", "decimal", "date_order", "encoding", "sheet")
"""What each column is was settled in training, so only these reading options apply."""


@click.command(epilog="MODEL is a file from `recommend --save`. DATA needs its columns, in any order, but no labels.")
@click.argument("model", type=FILE)
@click.argument("data")
@click.option("--save", type=FILE, help="Write the CSV here instead of printing it.")
@click.option("--trust", metavar="NAME,NAME", default="", help="Other packages' classes that the model may hold.")
@with_options(*(READING[key] for key in _OF_THE_FILE))
def predict(model: Path, data: str, save: Path | None, trust: str, **reading: Any) -> None:
    """Give each row of a file its class and its probabilities, as CSV."""
    check_targets([data, model], [save])
    estimator = load_model(model, trust.split(","))
    if hasattr(estimator, "bag_column_"):  # The rows of a bag may lie anywhere in the file.
        pieces: Any = [load(data, like=estimator, labels=False, **reading)]
    else:
        pieces = load_in_pieces(data, estimator, **reading)
    count, told = 0, 0
    with nullcontext(sys.stdout) if save is None else replacing(save) as target:
        for piece in pieces:
            output.notes(piece.notes[told:])
            table = estimator.predict_table(piece)
            write_table(table, target, append=count > 0)
            count, told = count + len(table), len(piece.notes)
    if save:
        output.note(f"Wrote {counted(count, 'prediction')} to {save}")
