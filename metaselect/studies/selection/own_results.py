"""The user's own scores, from a file, in place of cross-validating classifiers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from metaselect.data.columns.cells import as_text
from metaselect.data.columns.kinds import read
from metaselect.data.load import source_name
from metaselect.data.options import Options
from metaselect.data.reading.files import read_file
from metaselect.data.schema import NUMBERS, cells_of
from metaselect.errors import InputError, listing
from metaselect.evaluation.scores import Score

METHOD_COLUMNS = ("classifier", "algorithm", "method", "model", "learner")
REPEAT_COLUMNS = ("fold", "seed", "repeat", "repetition", "run")


def read_losses(path: Path, problems: Sequence[str], score: Score, are_losses: bool) -> tuple[pd.DataFrame, list[str]]:
    """A row for each problem and a column for each classifier, and notes on how the file was read."""
    try:
        table = _wide(path, score)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    known, notes = set(problems), []
    table = table.groupby([name if name in known else source_name(name) for name in table.index]).mean()
    if not known & set(table.index):
        raise InputError(f"The first column of {path} names none of the data sets, which are {listing(problems, 3)}.")
    if strangers := sorted(set(table.index) - known):
        notes.append(f"{path.name} has results for {listing(strangers)}, which are not among the data sets.")
    if absent := sorted(known - set(table.index)):
        notes.append(f"{path.name} has no results for {listing(absent)}, so the selectors leave those out.")
    if np.isfinite(score.highest_loss) and (highest := table.max(axis=None)) > 1:
        if highest > 100:
            raise InputError(f"{path} holds {highest:g}, which is no {score.name}. Set 'scoring' to what it holds.")
        table, notes = table / 100, [*notes, f"The results in {path.name} are read as percentages."]
    notes.append(
        f"{path.name} is taken to hold the {score.loss_name if are_losses else score.name} of each classifier."
    )
    # `of_loss` is its own inverse.
    losses = table if are_losses else score.of_loss(table)
    return losses.reindex(pd.Index(problems, name="problem")).rename_axis(columns=None), notes


def _wide(path: Path, score: Score) -> pd.DataFrame:
    """The first column names the data set. Then come a column for each classifier, or its name and its score."""
    sheet = read_file(path, Options(header=True))
    heads = [name.casefold() for name in sheet.names]
    method = next((j for j, head in enumerate(heads) if j and head in METHOD_COLUMNS), None)
    numeric = [j for j, head in enumerate(heads) if j and j != method and head not in REPEAT_COLUMNS]
    if method is not None and len(numeric) > 1:
        numeric = [j for j in numeric if heads[j] in ("score", score.name, score.loss_name)][:1]
    if not numeric:
        raise InputError(f"It needs a column of results for each classifier, or one named 'score' or {score.name!r}.")
    texts = {j: as_text(sheet.cells(j), [""]).to_pylist() for j in (0, method or 0)}
    columns = {sheet.names[j]: read(cells_of(sheet, j, Options(), ()), NUMBERS).values for j in numeric}
    table = pd.DataFrame(columns, pd.Index(texts[0]))
    if method is None:
        return table[table.index.notna()]
    return table.iloc[:, 0].groupby([table.index, np.array(texts[method], dtype=object)]).mean().unstack()
