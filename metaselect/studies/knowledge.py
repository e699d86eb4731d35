"""The knowledge base that ships in the package."""

import os
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from metaselect.errors import InputError
from metaselect.studies.meta_dataset import MetaDataset

SHIPPED = Path(__file__).parents[1] / "data" / "knowledge"
PEERS = 50


@cache
def shipped() -> MetaDataset:
    return MetaDataset.load(SHIPPED)


def open_knowledge(source: MetaDataset | str | os.PathLike[str] | None) -> MetaDataset:
    """The shipped base, or one that can treat a new table as it treated its own."""
    if source is None:
        return shipped()
    knowledge = source if isinstance(source, MetaDataset) else MetaDataset.load(source)
    if not knowledge.recipe.get("measures"):
        raise InputError("This knowledge base does not say how its measures were taken, as an ASlib scenario cannot.")
    if not knowledge.recipe.get("classifiers"):
        raise InputError("This knowledge base was made from a file of results, so it has no classifier to train.")
    return knowledge


def whole_tables(knowledge: MetaDataset) -> pd.Index:
    """The largest problem of each source, so that a table counts once however often it was sampled or split."""
    problems = knowledge.problems
    return problems.index if "rows" not in problems else pd.Index(problems.groupby("source")["rows"].idxmax())


def peers(knowledge: MetaDataset, rows: int, classes: int) -> pd.Index:
    """The known problems that are nearest in their numbers of rows and classes, at most one of each source."""
    problems = knowledge.problems
    distance = np.log(problems["rows"] / rows).abs() + 2 * np.log(problems["classes"] / classes).abs()
    nearest = problems.assign(distance=distance).sort_values("distance", kind="stable").drop_duplicates("source")
    return nearest.index[:PEERS]


def percentiles(values: pd.Series, knowledge: MetaDataset, rows: int, classes: int) -> pd.Series:
    """Where each measure's value lies among the known tables of a like size, from 0 to 100, or NaN if they lack it."""
    known = knowledge.complexity.loc[peers(knowledge, rows, classes)].reindex(columns=values.index)
    share = (known.lt(values).sum() + known.le(values).sum()) / (2 * known.count())
    return 100 * share.where(values.notna())
